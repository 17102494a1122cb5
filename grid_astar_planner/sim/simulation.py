"""The planner, the follower and the watchdog driving a simulated robot, without ROS."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from grid_astar_planner.control.follower import PERIOD
from grid_astar_planner.model.geometry import Floats, Pose, Transform, checked_pose
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.localisation import Odometry
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.safety.verdict import Verdict
from grid_astar_planner.settings.catalog import check_names
from grid_astar_planner.settings.navigation import FollowerConfig, NavigatorConfig
from grid_astar_planner.settings.robots import with_description
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.settings.watchdog import WatchdogConfig
from grid_astar_planner.sim.bus import SimulatedBus
from grid_astar_planner.sim.robot import SimulatedRobot
from grid_astar_planner.wiring.follower import wire_follower
from grid_astar_planner.wiring.planner import PlannerWiring
from grid_astar_planner.wiring.topics import (
    GOAL_POSE,
    MAP,
    ODOM,
    PLAN,
    PLANNER_STATUS,
    Header,
    scan_topic,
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
    """The three nodes and a robot on one bus. Each command reaches the base one step late."""

    def __init__(
        self, world: Grid, start: Sequence[float], settings: Mapping[str, Any], seed: int
    ) -> None:
        check_names(settings)
        # A map may well show nothing in range of the start, and this lidar is never covered.
        settings = {'allow_empty_world': True, **with_description(settings)}
        settings['pose_source'] = 'odometry'
        self._config, sensors = NavigatorConfig.pick(settings), SimulatorConfig.pick(settings)
        walls_from = self._config.planner.occupied_threshold
        self._robot = SimulatedRobot(
            world, checked_pose('start', start), sensors, walls_from, seed
        )
        mounts = {
            lidar.topic: _transform_of(sensors.mount_of(lidar)) for lidar in sensors.robot.lidars
        }
        self._bus = bus = SimulatedBus(_EPOCH, PERIOD, mounts)
        self._run, self._goal_has_yaw, self._command = Run(), True, REST
        self._verdict = Verdict(Level.OK, Cause.IDLE, '')
        bus.subscribe(PLAN, self._on_path)
        bus.subscribe(PLANNER_STATUS, self._on_status)
        PlannerWiring(bus, self._config)
        self._follower = wire_follower(bus, FollowerConfig.pick(settings))
        WatchdogWiring(bus, WatchdogConfig.pick(settings), on_verdict=self._on_verdict)

    def _on_path(self, poses: Floats, _: Header) -> None:
        if len(poses) > 1 and not self._goal_has_yaw:
            poses[-1, 2] = poses[-2, 2]
        self._run.paths.append((self._bus.steady(), poses))

    def _on_status(self, status: Status, _: Header) -> None:
        self._run.status = status.message

    def _on_verdict(self, verdict: Verdict) -> None:
        if verdict.stop and not self._verdict.stop:
            self._run.stops.append((self._bus.steady(), verdict.reason))
        self._verdict = verdict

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
        self._bus.publisher(MAP).publish(believed, _FRAME)
        self._bus.publisher(GOAL_POSE).publish(checked_pose('goal', goal), _FRAME)
        rows, rest_pose, rest_time = [], robot.pose, 0.0
        for step in range(int(time_limit / PERIOD) + 1):
            time = step * PERIOD
            while drops and drops[0].time <= time:
                run.drops.append(drops.pop(0))
                robot.drop_box(run.drops[-1][1:3], run.drops[-1].size)
            rows.append((time, *robot.pose))
            on_step(time, robot.pose)

            run.collided = robot.touches()
            run.reached = self._follower.arrived and robot.velocity == REST and not run.collided
            if robot.pose.distance_to(rest_pose) > 0.05:
                rest_pose, rest_time = robot.pose, time
            given_up = time - rest_time > self._config.obstacle_lifetime + 10
            if run.collided or run.reached or given_up:
                break
            self._step()
        else:
            run.status = f'out of time: {run.status}'
        run.trajectory = np.array(rows)
        run.status = 'collided: the body touched an obstacle' if run.collided else run.status
        if not (run.reached or run.collided) and self._verdict.stop:
            run.status = self._verdict.reason
        return run

    def _step(self) -> None:
        robot, bus = self._robot, self._bus
        bus.publisher(ODOM).publish(Odometry(robot.estimated_pose, robot.velocity), _FRAME)
        for lidar, _, scan in robot.due_scans(bus.now()):
            bus.publisher(scan_topic(lidar)).publish(scan, lidar.topic)
        bus.spin()
        robot.drive(self._command, PERIOD)
        self._command = self._verdict.velocity


def _transform_of(mount: Mount) -> Transform:
    cos, sin = math.cos(mount.yaw / 2), math.sin(mount.yaw / 2)
    return Transform(
        (mount.x, mount.y, 0), (cos, sin, 0, 0) if mount.upside_down else (0, 0, sin, cos)
    )
