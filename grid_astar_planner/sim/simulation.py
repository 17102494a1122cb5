"""The planner, the follower and the watchdog driving a simulated robot, without ROS."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from grid_astar_planner.control.speed import PERIOD
from grid_astar_planner.model.geometry import Floats, FramedPose, Pose, checked_pose
from grid_astar_planner.model.grid import Grid, Patch
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.navigation.navigator import TripRequest
from grid_astar_planner.navigation.rounds import Round
from grid_astar_planner.safety.decision import Decision
from grid_astar_planner.settings.catalog import check_names
from grid_astar_planner.settings.navigation import FollowerConfig, NavigatorConfig
from grid_astar_planner.settings.robots import with_description
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.settings.watchdog import WatchdogConfig
from grid_astar_planner.sim.bus import SimulatedBus
from grid_astar_planner.sim.people import Crowd
from grid_astar_planner.sim.robot import SimulatedRobot, solid_cells
from grid_astar_planner.sim.sensors import SensorPublisher, sensor_mounts
from grid_astar_planner.wiring.follower import wire_follower
from grid_astar_planner.wiring.planner import PlannerWiring
from grid_astar_planner.wiring.topics import (
    KEEPOUT_MASK,
    LOAD,
    MAP,
    MAP_UPDATES,
    ODOM,
    PLAN,
    PLANNER_STATUS,
    SPEED_MASK,
    Header,
)
from grid_astar_planner.wiring.watchdog import WatchdogWiring

_FRAME = 'map'
_FLOOR_RESOLUTION = 0.05  # m
_EPOCH = 1.0  # s; the clock's first reading, since a stamp of 0 means none


class Drop(NamedTuple):
    """A square box, `size` metres wide, that appears at (x, y) after `time` seconds."""

    time: float
    x: float
    y: float
    size: float = 0.4


class Touch(NamedTuple):
    """A person and the robot have begun to overlap."""

    time: float
    person: str
    speed: float  # m/s at which the robot was moving towards them; negative is away


@dataclass
class Run:
    """What happened. Times are in seconds from the start."""

    reached: bool = False
    collided: bool = False
    status: str = ''  # the planner's last status message
    goal_offset: float = 0.0  # m, if it arrived short of the goal
    trajectory: Floats = field(default_factory=lambda: np.empty((0, 4)))  # t, x, y, yaw
    paths: list[tuple[float, Floats]] = field(default_factory=list)  # time, poses (may be empty)
    stops: list[tuple[float, str]] = field(default_factory=list)  # the watchdog's: time, reason
    drops: list[Drop] = field(default_factory=list)  # those whose time came
    touches: list[Touch] = field(default_factory=list)
    missed: list[tuple[int, str]] = field(default_factory=list)  # a round's waypoints, and why


def empty_floor(world: Grid) -> Grid:
    """Return a map of free cells that covers `world`."""
    rows, cols = (math.ceil(n * world.resolution / _FLOOR_RESOLUTION) for n in world.data.shape)
    return Grid(np.broadcast_to(np.int8(0), (rows, cols)), _FLOOR_RESOLUTION, world.origin)


def simulate(
    world: Grid,
    start: Sequence[float],
    goal: Sequence[float],
    *,
    waypoints: Sequence[Sequence[float]] = (),
    planner_map: Grid | None = None,
    settings: Mapping[str, Any] | None = None,
    drops: Iterable[Drop] = (),
    people: Crowd | None = None,
    keepout_mask: Grid | None = None,
    speed_mask: Grid | None = None,
    glass: Grid | None = None,
    stairs: Grid | None = None,
    time_limit: float = 1800.0,
    seed: int = 0,
    on_step: Callable[[float, Pose], None] = lambda time, pose: None,
) -> Run:
    """Drive from `start` to `goal` through `world`. The planner gets `planner_map`, or `world`.

    The robot stops at any `waypoints` first. `settings` are those of any node, by name. The
    obstacles of `glass` are hidden from lidars and cameras, and those of `stairs` are drops. The
    run ends when the planner ends the trip, on contact with anything but a person, in a fall, or
    at `time_limit`.
    """
    simulation = Simulation(world, start, settings or {}, seed)
    simulation.people, threshold = people, simulation.config.planner.occupied_threshold
    simulation.robot.glass = glass and solid_cells(glass, threshold)
    simulation.robot.stairs = stairs and solid_cells(stairs, threshold)
    for topic, mask in ((KEEPOUT_MASK, keepout_mask), (SPEED_MASK, speed_mask)):
        if mask:
            simulation.bus.publisher(topic).publish(mask, _FRAME)
    simulation.show(planner_map or world)
    return simulation.run([*waypoints, goal], drops, time_limit, on_step, bool(waypoints))


def _trip_request(goals: Sequence[Sequence[float]]) -> TripRequest:
    poses = [FramedPose(checked_pose('goal', goal), _FRAME) for goal in goals]
    return TripRequest(poses, any_yaw=len(goals[-1]) == 2)


class Simulation:
    """The three nodes and a robot on one bus. Each command reaches the base one step late."""

    def __init__(
        self, world: Grid, start: Sequence[float], settings: Mapping[str, Any], seed: int = 0
    ) -> None:
        check_names(settings)
        # An empty scan here means that nothing is in range, and never that the lidar is covered.
        settings = {'allow_empty_world': True, **with_description(settings)}
        settings['pose_source'] = 'odometry'
        config, sensors = NavigatorConfig.pick(settings), SimulatorConfig.pick(settings)
        pose, threshold = checked_pose('start', start), config.planner.occupied_threshold
        self.robot = SimulatedRobot(world, pose, sensors, threshold, seed)
        self.bus = bus = SimulatedBus(_EPOCH, PERIOD, sensor_mounts(self.robot, sensors))
        self._sensors = SensorPublisher(bus, self.robot, sensors, PERIOD)
        self.result, self.config = Run(), config
        self.is_remote_in_range = True  # for emergency_stop_timeout
        self._decision = Decision(Level.OK, Cause.IDLE, '')
        self._status = Status(Level.OK, Cause.IDLE, '')  # the planner's
        self._command = REST
        self._map: Grid | None = None
        self.people: Crowd | None = None
        self._touching: dict[str, float] = {}
        bus.subscribe(PLAN, lambda poses, _: self.result.paths.append((bus.steady(), poses)))
        bus.subscribe(PLANNER_STATUS, self._on_status)
        self.planner = PlannerWiring(bus, config)
        self.behaviors = wire_follower(bus, FollowerConfig.pick(settings))
        self.watchdog = WatchdogWiring(
            bus, WatchdogConfig.pick(settings), self._on_decision
        ).watchdog

    def show(self, grid: Grid) -> None:
        """Publish a map. `step` then sends patches, so that it never exceeds `map_timeout`."""
        self._map = grid
        self.bus.publisher(MAP).publish(grid, _FRAME)

    def carry(self, load: str) -> None:
        """Lift a load, or with '' put it down, and tell the nodes."""
        self.robot.carry(load)
        self.bus.publisher(LOAD).publish(load)

    def start(self, goals: Sequence[Sequence[float]]) -> list[Status]:
        """Begin a trip, and return a list to which its final status will be added."""
        endings: list[Status] = []
        self.planner.start(replace(_trip_request(goals), on_end=endings.append))
        return endings

    def start_round(self, waypoints: Sequence[Sequence[float]], **options: Any) -> Round:
        """Begin a round. `options` are its other fields."""
        requests = [_trip_request([waypoint]) for waypoint in waypoints]
        self.planner.start(begun := Round(self.planner.navigator, requests, **options))
        return begun

    def run(
        self,
        goals: Sequence[Sequence[float]],
        drops: Iterable[Drop] = (),
        time_limit: float = 1800.0,
        on_step: Callable[[float, Pose], None] = lambda time, pose: None,
        is_round: bool = False,
    ) -> Run:
        run, robot, pending = self.result, self.robot, sorted(drops)
        endings = [] if is_round else self.start(goals)
        missed = self.start_round(goals, on_end=endings.append).missed if is_round else []
        rows = []
        while (time := self.bus.steady()) <= time_limit:
            while pending and pending[0].time <= time:
                run.drops.append(drop := pending.pop(0))
                robot.drop_box((drop.x, drop.y), drop.size)
            rows.append((time, *robot.pose))
            on_step(time, robot.pose)
            run.collided = robot.touches() or robot.has_fallen()
            if run.collided or (endings and robot.velocity == REST):
                break
            self.step()
        run.trajectory = np.array(rows)
        run.missed = [(index, ending.message) for index, ending in missed]
        if robot.has_fallen():
            run.status = 'collided: the robot fell down the stairs'
        elif run.collided:
            run.status = 'collided: the body touched an obstacle'
        elif not endings:
            run.status = f'out of time: {run.status}'
        elif endings[0].cause == self._status.cause == Cause.ARRIVED:
            run.reached, run.goal_offset = True, float(self._status.values['goal_offset'])
        return run

    def step(self) -> None:
        robot, bus = self.robot, self.bus
        self._move_people()
        patch_ticks = max(int(self.config.map_timeout / 2 / PERIOD), 1)
        if self._map and self.config.map_timeout and bus.ticks % patch_ticks == 0:
            bus.publisher(MAP_UPDATES).publish(Patch(0, 0, self._map.data[:1, :1]), _FRAME)
        bus.publisher(ODOM).publish(robot.odometry(), _FRAME)
        self._sensors.publish(bus.now())
        if self.is_remote_in_range:
            self.watchdog.on_emergency_stop(False, b'remote', bus.ticks)
        bus.spin()
        robot.drive(self._command, PERIOD)
        self._command = self._decision.velocity

    def _move_people(self) -> None:
        time = self.bus.steady()
        if self.people:
            self.robot.people = self.people.at(time)
        before, self._touching = self._touching, self.robot.people_touched()
        for name, speed in self._touching.items():
            if name not in before:
                self.result.touches.append(Touch(time, name, speed))

    def _on_status(self, status: Status, _: Header) -> None:
        self._status, self.result.status = status, status.message

    def _on_decision(self, decision: Decision) -> None:
        if decision.stop and not self._decision.stop:
            self.result.stops.append((self.bus.steady(), decision.reason))
        self._decision = decision
