"""The planner, the follower and the watchdog driving a simulated robot, without ROS."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from grid_astar_planner.geometry import Floats, Pose, checked_pose
from grid_astar_planner.navigation.follower import PERIOD, Follower
from grid_astar_planner.navigation.localisation import Localisation
from grid_astar_planner.navigation.navigator import Navigator
from grid_astar_planner.planning.grid import Grid
from grid_astar_planner.safety.velocity import REST
from grid_astar_planner.safety.verdict import Level
from grid_astar_planner.safety.watchdog import Watchdog
from grid_astar_planner.settings.catalog import check_names
from grid_astar_planner.settings.navigation import FollowerConfig, NavigatorConfig
from grid_astar_planner.settings.robots import with_description
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.settings.watchdog import WatchdogConfig
from grid_astar_planner.sim.robot import SimulatedRobot

_FRAME = 'map'
_STEPS_PER_PLAN = 2
_FLOOR_RESOLUTION = 0.05  # m
_EPOCH = 1.0  # s; the clock's first reading, since a stamp of 0 means none


class Drop(NamedTuple):
    """A square box, `size` metres wide, that appears at (x, y) after `time` seconds."""

    time: float
    x: float
    y: float
    size: float = 0.4


@dataclass
class Run:
    """What happened. Times are in seconds from the start."""

    reached: bool = False
    collided: bool = False
    status: str = ''  # the planner's last word, or the watchdog's if it holds a stop
    trajectory: Floats = field(default_factory=lambda: np.empty((0, 4)))  # t, x, y, yaw
    paths: list[tuple[float, Floats]] = field(default_factory=list)  # when, poses; may be empty
    stops: list[tuple[float, str]] = field(default_factory=list)  # when the watchdog began one
    drops: list[Drop] = field(default_factory=list)  # those that fell


def empty_floor(world: Grid) -> Grid:
    """Return a map that covers `world` and shows nothing."""
    rows, cols = (math.ceil(n * world.resolution / _FLOOR_RESOLUTION) for n in world.data.shape)
    return Grid(np.broadcast_to(np.int8(0), (rows, cols)), _FLOOR_RESOLUTION, world.origin)


def simulate(
    world: Grid,
    start: Sequence[float],
    goal: Sequence[float],
    *,
    believed: Grid | None = None,
    settings: Mapping[str, Any] | None = None,
    drops: Iterable[Drop] = (),
    time_limit: float = 1800.0,
    seed: int = 0,
    on_step: Callable[[float, Pose], None] = lambda time, pose: None,
) -> Run:
    """Drive from `start` to `goal` through `world`, planning on `believed` (by default `world`).

    `settings` are those of any node, by name. The run ends on arrival, on contact, at
    `time_limit`, or when the robot has stood still for longer than a mark lives.
    """
    return _Simulation(world, start, settings or {}, seed).run(
        goal, believed or world, sorted(drops), time_limit, on_step
    )


class _Simulation:
    """Does the nodes' wiring. Each command reaches the base one step late."""

    def __init__(
        self, world: Grid, start: Sequence[float], settings: Mapping[str, Any], seed: int
    ) -> None:
        check_names(settings)
        # A map may well show nothing in range of the start, and this lidar is never covered.
        settings = {'allow_empty_world': True, **with_description(settings)}
        settings['pose_source'] = 'odometry'
        self._config = config = NavigatorConfig.pick(settings)
        self._robot = SimulatedRobot(
            world,
            checked_pose('start', start),
            SimulatorConfig.pick(settings),
            config.occupied_threshold,
            seed,
        )
        self._localisation = Localisation(config)
        self._navigator = Navigator(config, self._localisation, self)
        self._follower = Follower(FollowerConfig.pick(settings))
        self._watchdog = Watchdog(WatchdogConfig.pick(settings))
        self._run, self._time = Run(), 0.0
        self._goal_has_yaw, self._stop, self._command = True, '', REST

    def path(self, poses: Floats, frame: str) -> None:
        if len(poses) > 1 and not self._goal_has_yaw:
            poses = poses.copy()
            poses[-1, 2] = poses[-2, 2]
        self._run.paths.append((self._time, poses))
        self._follower.on_path(poses, frame)

    def status(self, level: Level, message: str, **values: object) -> None:
        self._run.status = message

    def run(
        self,
        goal: Sequence[float],
        believed: Grid,
        drops: list[Drop],
        time_limit: float,
        on_step: Callable[[float, Pose], None],
    ) -> Run:
        run, robot = self._run, self._robot
        self._goal_has_yaw = len(goal) == 3
        self._navigator.map.on_map(believed, _FRAME, _EPOCH)
        self._navigator.on_goal(checked_pose('goal', goal), _FRAME)
        rows, rest_pose, rest_time = [], robot.pose, 0.0
        for step in range(int(time_limit / PERIOD) + 1):
            self._time = step * PERIOD
            while drops and drops[0].time <= self._time:
                run.drops.append(drops.pop(0))
                robot.drop_box(run.drops[-1][1:3], run.drops[-1].size)
            rows.append((self._time, *robot.pose))
            on_step(self._time, robot.pose)

            run.collided = robot.touches()
            run.reached = self._follower.arrived and robot.velocity == REST and not run.collided
            if robot.pose.distance_to(rest_pose) > 0.05:
                rest_pose, rest_time = robot.pose, self._time
            given_up = self._time - rest_time > self._config.obstacle_lifetime + 10
            if run.collided or run.reached or given_up:
                break
            self._step(_EPOCH + self._time, planning=step % _STEPS_PER_PLAN == 0)
        else:
            run.status = f'out of time: {run.status}'
        run.trajectory = np.array(rows)
        run.status = 'collided: the body touched an obstacle' if run.collided else run.status
        if not (run.reached or run.collided) and self._stop:
            run.status = self._stop
        return run

    def _step(self, now: float, planning: bool) -> None:
        robot, navigator, watchdog = self._robot, self._navigator, self._watchdog
        self._localisation.on_odometry(robot.estimated_pose, _FRAME, now, now)
        watchdog.on_odometry(robot.velocity, now)
        for lidar, mount, scan in robot.due_scans(now):
            watchdog.on_scan(lidar.topic, scan, mount, now)
            beams = scan.beams(mount, lidar)
            navigator.map.on_scan(scan, beams, now)
            self._follower.on_scan(lidar.topic, beams, scan.earliest)
        if planning:
            navigator.supervise(now)
            navigator.replan(now)

        if (request := self._follower.request(self._localisation, now)) is not None:
            watchdog.on_request(request, now)
        verdict = watchdog.decide(now)
        navigator.on_watchdog(verdict.level, verdict.cause)
        if verdict.stop and not self._stop:
            self._run.stops.append((self._time, verdict.reason))
        self._stop = verdict.reason if verdict.stop else ''
        robot.drive(self._command, PERIOD)
        self._command = verdict.velocity
