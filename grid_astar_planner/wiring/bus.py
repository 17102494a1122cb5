"""The interface that hides ROS from a node's logic, and subscriptions that the nodes share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Protocol, TypeVar

from grid_astar_planner.model.camera import Camera
from grid_astar_planner.model.geometry import Transform
from grid_astar_planner.model.lidar import Lidar
from grid_astar_planner.model.localisation import Localisation, Odometry, PoseConfig, StampedPose
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.watchdog_state import WatchdogMonitor, WatchdogState
from grid_astar_planner.people.moving_obstacles import MovingObstacles
from grid_astar_planner.sensing.cloud import Cloud, CloudReader
from grid_astar_planner.sensing.observation import Observation, SensorFault
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.wiring.topics import (
    MOVING_OBSTACLES,
    ODOM,
    WATCHDOG_STATUS,
    Header,
    T,
    Topic,
    cloud_topic,
    scan_topic,
)
from grid_astar_planner.wiring.worker import Worker

T_contra = TypeVar('T_contra', contravariant=True)

_MIN_CLOUD_PERIOD = 0.09  # s between clouds that are read; only the watchdog needs every one


class Publisher(Protocol[T_contra]):
    """Publishes on one topic. `frame` goes into the header, if the message has one."""

    def publish(self, value: T_contra, frame: str = '') -> None: ...

    def has_subscribers(self) -> bool: ...


class Bus(ABC):
    """Topics, time and tf2. All callbacks run on one thread."""

    @abstractmethod
    def now(self) -> float:
        """Return ROS time in seconds."""

    @abstractmethod
    def steady(self) -> float:
        """Return steady time in seconds, which goes on while ROS time is paused."""

    @abstractmethod
    def subscribe(
        self,
        topic: Topic[T],
        callback: Callable[[T, Header], None],
        on_error: Callable[[ValueError], None] = print,
    ) -> None:
        """Call `callback` for each message, or `on_error` if it is malformed."""

    @abstractmethod
    def publisher(self, topic: Topic[T]) -> Publisher[T]: ...

    @abstractmethod
    def every(self, period: float, callback: Callable[[], None], *, steady: bool = True) -> None:
        """Start a timer on the steady clock, or else on ROS time."""

    def at_least_every(self, period: float, callback: Callable[[], None]) -> Callable[[], None]:
        """Like `every`, but return a function that resets the timer."""
        self.every(period, callback)
        return lambda: None

    @abstractmethod
    def soon(self, callback: Callable[[], None]) -> None:
        """Call `callback` once, after the messages that are waiting now have been handled."""

    @abstractmethod
    def worker(self, step: Callable[[], None]) -> Worker: ...

    @abstractmethod
    def look_up(self, parent: str, child: str, stamp: float | None = None) -> Transform:
        """Return a transform, by default the latest, or raise LookupError. It never waits."""

    @abstractmethod
    def warn(self, text: str) -> None:
        """Log a warning. It is throttled, so it may be called for every message."""


def subscribe_to_sensors(
    bus: Bus,
    robot: Robot,
    callback: Callable[[Observation | SensorFault], None],
    cloud_period: float = 0.0,
) -> None:
    """Read every sensor's messages. A new kind of sensor adds its reader here."""

    def on_scan(lidar: Lidar, scan: Scan, header: Header) -> None:
        mount = lidar.find_mount(robot.robot_base_frame, header.frame, bus.look_up)
        callback(scan.read(lidar, mount, header.arrival))

    for lidar in robot.lidars:
        bus.subscribe(scan_topic(lidar), partial(on_scan, lidar))
    for camera in robot.cameras:
        subscribe_to_camera(bus, robot, camera, callback, cloud_period)


def subscribe_to_camera(
    bus: Bus,
    robot: Robot,
    camera: Camera,
    callback: Callable[[Observation | SensorFault], None],
    period: float = 0.0,
) -> None:
    """Read the camera's clouds, but at most one in each `period`."""
    reader = CloudReader(camera.topic, robot)
    read_at = -math.inf

    def on_cloud(cloud: Cloud, header: Header) -> None:
        nonlocal read_at
        if abs(header.arrival - read_at) >= period:
            read_at = header.arrival
            mount = camera.find_mount(robot.robot_base_frame, header.frame, bus.look_up)
            callback(reader.read(cloud, mount, header.arrival))

    bus.subscribe(cloud_topic(camera), on_cloud)


def subscribe_to_observations(
    bus: Bus, robot: Robot, callback: Callable[[Observation], None]
) -> None:
    """Like `subscribe_to_sensors`, but only log a sensor's fault: the watchdog stops for it."""

    def on_reading(reading: Observation | SensorFault) -> None:
        if isinstance(reading, SensorFault):
            bus.warn(f"ignoring '{reading.source}', which {reading.detail}")
        else:
            callback(reading)

    subscribe_to_sensors(bus, robot, on_reading, _MIN_CLOUD_PERIOD)


def subscribe_to_watchdog(bus: Bus, callback: Callable[[WatchdogState], None]) -> None:
    monitor = WatchdogMonitor(callback)
    bus.subscribe(WATCHDOG_STATUS, lambda status, _: monitor.on_status(status))


def subscribe_to_moving_obstacles(
    bus: Bus, callback: Callable[[MovingObstacles, float], None]
) -> None:
    """Pass on the watchdog's moving obstacles, in the robot's frame, with their stamp."""

    def on_cloud(cloud: Cloud, header: Header) -> None:
        try:
            callback(MovingObstacles.of(cloud), header.stamp)
        except ValueError as error:
            bus.warn(f"ignoring '{MOVING_OBSTACLES.name}': {error}")

    bus.subscribe(MOVING_OBSTACLES, on_cloud)


def localise(bus: Bus, config: PoseConfig, *, with_velocity: bool = False) -> Localisation:
    """Return a `Localisation` that is connected to tf, and to odometry if it needs that."""

    def look_up(parent: str, child: str, stamp: float | None) -> StampedPose:
        found = bus.look_up(parent, child, stamp)
        return StampedPose(found.stamp, found.pose)

    def on_odometry(odometry: Odometry, header: Header) -> None:
        localisation.on_velocity(odometry.velocity, header.arrival)
        localisation.on_odometry(odometry.pose, *header, odometry.child)

    localisation = Localisation(config, look_up)
    if with_velocity or config.pose_source == 'odometry':
        bus.subscribe(ODOM, on_odometry)
    return localisation
