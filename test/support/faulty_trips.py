"""The three nodes' wiring on a robot that fails, judged by where the robot truly is."""

import itertools
import math

import numpy as np
from real_lidars import imperfect_robot

from grid_astar_planner import load_map
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.localisation import Odometry
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.sim.robot import SimulatedRobot
from grid_astar_planner.sim.simulation import Simulation
from grid_astar_planner.wiring.topics import PLANNER_STATUS

NEAR_DOOR, FAR_DOOR = (6.0, 2.0), (6.0, 6.2)  # of the map 'rooms'
FAULTS = ('none', 'frozen', 'jump', 'stalled', 'car', 'dark', 'glass', 'door', 'doors', 'follower')
BOUND = 400.0  # s
GLASS_ANGLE = math.radians(8)  # to its normal, within which glass returns


class FaultyRobot(SimulatedRobot):
    """Set the attributes to make it fail."""

    frozen_pose = None
    pose_offset = (0.0, 0.0, 0.0)
    is_stalled = is_car = False
    without_glass = None  # the world as beams see it that are not along x

    def odometry(self):
        pose, velocity, _ = super().odometry()
        return Odometry(
            self.frozen_pose or Pose(*np.add(pose, self.pose_offset).tolist()), velocity
        )

    def drive(self, command, seconds):
        if self.is_car:  # it turns no tighter than on a radius of 1 m
            command = command._replace(
                yaw=float(np.clip(command.yaw, -abs(command.x), abs(command.x)))
            )
        super().drive(REST if self.is_stalled else command, seconds)

    def put_glass(self, x, y, width):
        """Add a pane across the x axis, between two posts."""
        for end in (-width / 2, width / 2):
            self.drop_box((x, y + end), 0.1)
        self.without_glass = self.world.copy()
        for along in np.arange(-width / 2, width / 2, 0.04):
            self.drop_box((x, y + along), 0.05)

    def scans(self, now):
        scans = super().scans(now)
        if self.without_glass:
            solid, self.world = self.world, self.without_glass
            for (_, mount, scan), (*_, through) in zip(scans, super().scans(now), strict=True):
                angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
                oblique = np.abs(np.sin(angles + mount.yaw + self.pose.yaw)) > math.sin(
                    GLASS_ANGLE
                )
                scan.ranges[oblique] = through.ranges[oblique]
            self.world = solid
        return scans


class FaultyTrip:
    """`events` maps a time to what happens then. `statuses` are the planner's, with times."""

    def __init__(self, start, world=None, seed=0, **settings):
        world = world or load_map('rooms')
        self.simulation = Simulation(world, start, settings, seed)
        self.robot, self.bus = self.simulation.robot, self.simulation.bus
        self.robot.__class__ = FaultyRobot
        self.events, self.statuses = {}, []
        self.bus.subscribe(
            PLANNER_STATUS, lambda it, _: self.statuses.append((self.bus.steady(), it))
        )
        self.simulation.show(world)

    def at(self, time, **attributes):
        self.events[time] = lambda: vars(self.robot).update(attributes)

    def freeze_pose(self):
        self.robot.frozen_pose = self.robot.odometry().pose

    def kill_follower(self):
        self.bus._timers = [
            it for it in self.bus._timers if 'wire_follower' not in it[1].__qualname__
        ]
        self.bus._channels['plan'].subscribers.pop()

    def shut(self, door):
        """Return whether it did: a door does not shut on the robot, or just in front of it."""
        if is_clear := math.dist(self.robot.pose[:2], door) > 1.6:
            for along in np.arange(-0.6, 0.61, 0.1):
                self.robot.drop_box((door[0], door[1] + along), 0.15)
        return is_clear

    def run(self, *goals, time_limit=BOUND, drops=()):
        def on_step(time, _):
            for due in sorted(when for when in self.events if when <= time):
                self.events.pop(due)()

        self.result = self.simulation.run(goals, drops, time_limit, on_step)
        self.ended_at, self.ending = self.statuses[-1]
        return self.result

    def causes(self):
        return [cause for cause, _ in itertools.groupby(it.cause for _, it in self.statuses)]


def random_trip(seed):
    """Return a finished trip between the two rooms, its goal, and the fault that it met."""
    rng, fault = np.random.default_rng(seed), FAULTS[seed % len(FAULTS)]
    speed = rng.choice([0.25, 0.5])
    settings = imperfect_robot(seed // len(FAULTS)) | {'max_linear_speed': float(speed)}
    if fault == 'dark':
        settings['sim_dark_share'] = 0.4
    start = (rng.uniform(3, 4), rng.uniform(1, 3), rng.uniform(-3, 3))
    goal = (rng.uniform(7.5, 9), rng.uniform(1.5, 3), rng.uniform(-3, 3))
    trip, when = FaultyTrip(start, seed=seed, **settings), rng.uniform(0, 3 / speed)
    if fault == 'frozen':
        trip.events[when] = trip.freeze_pose
    elif fault == 'jump':
        trip.at(when, pose_offset=rng.uniform(-0.8, 0.8, 3))
        trip.at(when + rng.uniform(0.5, 3), pose_offset=(0, 0, 0))
    elif fault == 'stalled':
        trip.at(when, is_stalled=True)
    elif fault == 'car':
        trip.robot.is_car = True
    elif fault == 'dark':
        trip.robot.drop_box((rng.uniform(4.9, 5.2), rng.uniform(1, 3)), rng.uniform(0.1, 0.4))
    elif fault == 'glass':
        trip.robot.put_glass(rng.choice([5.0, 6.0]), 2.0, rng.uniform(1.3, 2.5))
    elif fault in ('door', 'doors'):
        trip.events[when / 3] = lambda: [
            trip.shut(it) for it in (NEAR_DOOR, FAR_DOOR)[: len(fault) - 3]
        ]
    elif fault == 'follower':
        trip.events[when] = trip.kill_follower
    trip.run(goal)
    return trip, goal, fault
