"""A MiR100's shift on Nav2's warehouse: rounds, lanes, a speed zone, a shelf, walkers, pallets."""

import math
import resource
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from shared_data import shared_file

from grid_astar_planner import Grid, Planner, PlannerConfig, load_map
from grid_astar_planner.model.geometry import Pose, as_points, as_xy, wrap_angle
from grid_astar_planner.model.grid import FREE
from grid_astar_planner.model.route import Route
from grid_astar_planner.sim.people import PERSON_RADIUS, Crowd
from grid_astar_planner.sim.robot import LEG_RADIUS
from grid_astar_planner.sim.simulation import Simulation
from grid_astar_planner.wiring.topics import PLANNER_STATUS, SPEED_MASK

NORTH, SOUTH = math.pi / 2, -math.pi / 2
STOPS = [
    (3.5, -12.0, NORTH),
    (11.0, 1.5, 0.0),
    (0.5, -9.0, SOUTH),
    (-12.5, -10.0, NORTH),
    (-3.0, 3.0, 0.0),
    (-5.0, -14.0, SOUTH),
]
SHELF_STOPS = 1, 3
LANES = [(3.5, -21, 3.5, -5, 3), (0.5, -5, 0.5, -21, 3), (-5.5, -5, -5.5, -21, 5)]
SETTINGS = {
    'robot': 'mir100',
    'sim_pose_noise': 0.005,
    'one_way_lanes': [' '.join(map(str, lane)) for lane in LANES],
    'load_footprints': ['shelf [[0.7, 0.65], [-0.65, 0.65], [-0.65, -0.65], [0.7, -0.65]]'],
    'waypoint_pause_duration': 3000,
    'goal_tolerance': 0.0,
    'arrival_tolerance': 0.03,
    'arrival_yaw_tolerance': 0.03,
    'yaw_goal_tolerance': 0.02,
}
WALKERS, WALK_PERIOD = 4, 1800.0
BRUSHING = PERSON_RADIUS + 0.1  # m from the robot to the middle of someone who passes it
PALLET_SIZE, PALLET_PERIOD = 1.0, 60.0
NOTICING = 5.0  # s that the robot may need to find that a pallet has gone


class Miss(NamedTuple):
    time: float
    status: str
    is_blocked: bool  # a pallet stood at the stop, or pallets closed every way to it


@dataclass
class Log:
    errors: list = field(default_factory=list)  # at each stop that was reached: m and rad
    missed: list = field(default_factory=list)
    contacts: list = field(default_factory=list)  # with anything that stands still
    wrong_way: float = 0.0  # m; the furthest that the robot lost ground in a lane
    lifts: int = 0
    distance: float = 0.0
    memory: list = field(default_factory=list)  # the process's peak in MiB, each hour

    def summary(self):
        shift, turn = np.max(self.errors, axis=0)
        return (
            f'{self.distance:.0f} m, {self.lifts} lifts, {len(self.errors)} stops within '
            f'{shift:.3f} m and {turn:.3f} rad, {len(self.missed)} missed, '
            f'{self.wrong_way:.3f} m against a lane, MiB by hour {np.round(self.memory)}'
        )


@cache
def warehouse():
    return load_map(shared_file('ros/nav2/warehouse.yaml'))


def speed_mask():
    """Half speed at the head of the middle aisle."""
    return Grid(np.full((4, 6), 50), 1.0, (1.0, -4.0, 0.0))


def open_places():
    """Places with a metre of room, in the part of the warehouse that the round uses."""
    planner = Planner(warehouse(), PlannerConfig(robot_radius=1.0))
    places = warehouse().centres(np.argwhere(np.isfinite(planner.cost_to_go(STOPS[0])))[:, ::-1])
    return places[places[:, 1] < 6]


def walkers(places, rng):
    """Each goes from place to place, and stands at half of them."""
    planner, walks = Planner(warehouse(), PlannerConfig(robot_radius=0.4)), {}
    for name in range(WALKERS):
        rows, pace = [(0.0, *rng.choice(places))], rng.uniform(0.8, 1.4)
        while rows[-1][0] < WALK_PERIOD:
            time, *here = rows[-1]
            walk = Route(planner.plan(here, rng.choice(places)).poses)
            steps = np.column_stack([time + walk.distances / pace, walk.poses[:, :2]])
            rows += steps[:0:-15][::-1].tolist()
            if rng.random() < 0.5:
                rows.append((rows[-1][0] + rng.uniform(2, 20), *rows[-1][1:]))
        walks[str(name)] = rows
    return Crowd(walks)


class Shift:
    def __init__(self, seed):
        self.log, self._rng, self._places = Log(), np.random.default_rng(seed), open_places()
        self.simulation = simulation = Simulation(warehouse(), (3.5, -20.0, NORTH), SETTINGS, seed)
        self._robot, self._crowd = simulation.robot, walkers(self._places, self._rng)
        self._pallets, self._gone, self._furthest, self._touching = {}, {}, {}, set()
        self._shelf_at, self._legs, self._is_at_stop = None, [], False
        self._robot.carry('shelf')
        self._put_shelf_down(SHELF_STOPS[0], Pose(*STOPS[SHELF_STOPS[0]]))
        simulation.bus.publisher(SPEED_MASK).publish(speed_mask(), 'map')
        simulation.show(warehouse())
        simulation.bus.subscribe(PLANNER_STATUS, lambda status, _: self._on_status(status))
        self.round = simulation.start_round(STOPS, loops=10**6)

    @property
    def now(self):
        return self.simulation.bus.steady()

    def work(self, seconds):
        end, robot, log = self.now + seconds, self._robot, self.log
        while self.now < end:
            before, stood = robot.pose, robot.people
            self._move_walkers()
            self._move_pallets()
            self.simulation.step()
            self._check_contacts(stood)
            self._check_lanes()
            log.distance += robot.pose.distance_to(before)
            if self._is_at_stop:
                self._work_at_stop()
            if self.simulation.bus.ticks % 72_000 == 0:
                log.memory.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
        return log

    def _on_status(self, status):
        goal, self.status = Pose(*STOPS[self.round.index]), status
        if status.cause == 'arrived':
            pose, self._is_at_stop = self._robot.pose, True
            self.log.errors.append((pose.distance_to(goal), abs(wrap_angle(pose.yaw - goal.yaw))))
        elif status.detail.startswith('gave up'):
            just_gone = [place for place, time in self._gone.items() if self.now < time + NOTICING]
            is_taken = any(math.dist(goal[:2], at) < 2 for at in [*self._pallets, *just_gone])
            is_blocked = is_taken or not self._has_way_to(goal)
            self.log.missed.append(Miss(round(self.now), status.message, is_blocked))

    def _has_way_to(self, goal):
        """Whether the true world has a way along the lanes, for the body and its two margins."""
        robot = self.simulation.watchdog.robot
        margins = robot.safety_margin + self.simulation.config.pose_tolerance
        radius, world = robot.body.inner_radius + margins, self._robot.world
        config = PlannerConfig(robot_radius=radius, one_way_lanes=SETTINGS['one_way_lanes'])
        costs = Planner(world, config).cost_to_go(goal[:2])
        col, row = world.to_grid(self._robot.pose[:2]).astype(int)
        return np.isfinite(costs[row - 5 : row + 6, col - 5 : col + 6]).any()

    def _work_at_stop(self):
        """Lift the shelf where it stands, and put it down at the other of its stops."""
        self._is_at_stop, index = False, self.round.index
        self.simulation.result.paths.clear()  # the simulator's own records would grow
        self.simulation.result.stops.clear()
        if index == self._shelf_at:
            for leg in self._legs:
                self._robot.drop_box(leg, 2 * LEG_RADIUS, FREE)
            self.simulation.carry('shelf')
            self._shelf_at, self.log.lifts = None, self.log.lifts + 1
        elif index in SHELF_STOPS and self._shelf_at is None:
            self._put_shelf_down(index, self._robot.pose)

    def _put_shelf_down(self, index, pose):
        self._shelf_at, self._legs = index, pose.to_parent(as_xy(self._robot.legs))
        for leg in self._legs:
            self._robot.drop_box(leg, 2 * LEG_RADIUS)
        self.simulation.carry('')

    def _move_walkers(self):
        """They never wait for the robot, but brush past it, and not through it."""
        robot, body = self._robot, self.simulation.watchdog.robot.body
        robot.people = self._crowd.at(self.now % WALK_PERIOD)
        for name, centre in robot.people.items():
            if abs(centre - complex(*robot.pose[:2])) < body.radius + BRUSHING:
                local = as_points(robot.pose.from_parent((centre.real, centre.imag)))
                outwards = local + np.arange(0, 2, 0.01) * local / abs(local)
                place = outwards[(body.clearance(outwards) > BRUSHING).argmax()]
                robot.people[name] = complex(*robot.pose.to_parent((place.real, place.imag)))

    def _move_pallets(self):
        """About one comes each minute, 3 m or more from the robot, and stays for up to ten."""
        for place in [place for place, until in self._pallets.items() if until < self.now]:
            self._robot.drop_box(place, PALLET_SIZE, FREE)
            self._gone[place] = self._pallets.pop(place)
        if self._rng.random() < 0.05 / PALLET_PERIOD:
            place = tuple(self._rng.choice(self._places))
            taken = [self._robot.pose[:2], *self._legs, *self._pallets]
            if np.abs(as_points(taken) - complex(*place)).min() > 3:
                self._robot.drop_box(place, PALLET_SIZE)
                self._pallets[place] = self.now + self._rng.uniform(60, 600)

    def _check_contacts(self, stood):
        """A person counts who was standing still when the robot began to touch them."""
        robot, before = self._robot, self._touching
        self._touching = set(touched := robot.people_touched())
        for name in self._touching - before:
            if stood.get(name) == robot.people[name] and touched[name] > 0:
                self.log.contacts.append((self.now, 'a person'))
        if robot.touches():
            self.log.contacts.append((self.now, 'an obstacle'))

    def _check_lanes(self):
        for lane in LANES:
            start, end = complex(*lane[:2]), complex(*lane[2:4])
            place = (complex(*self._robot.pose[:2]) - start) / (end - start) * abs(end - start)
            if 0 < place.real < abs(end - start) and abs(place.imag) < lane[4] / 2:
                self._furthest[lane] = max(self._furthest.get(lane, 0), place.real)
                self.log.wrong_way = max(self.log.wrong_way, self._furthest[lane] - place.real)
            else:
                self._furthest.pop(lane, None)
