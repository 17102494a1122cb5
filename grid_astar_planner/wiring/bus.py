"""What a node needs of the world round it, and the inputs that several nodes share."""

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
    MOVERS,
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

_CLOUD_PERIOD = 0.09  # s; only the watchdog needs every cloud


class Publisher(Protocol[T_contra]):
    """One topic's sending end."""

    def publish(self, value: T_contra, frame: str = '') -> None: ...

    def has_subscribers(self) -> bool: ...


class Bus(ABC):
    """Topics, time and tf2. All callbacks run on one thread."""

    @abstractmethod
    def now(self) -> float:
        """Return ROS time in seconds."""

    @abstractmethod
    def steady(self) -> float:
        """Return the seconds of a clock that never stalls."""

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
    def every(
        self, period: float, callback: Callable[[], None], *, steady: bool = True
    ) -> None: ...

    def at_least_every(self, period: float, callback: Callable[[], None]) -> Callable[[], None]:
        """Like `every`, but return a function with which the next call may be put off."""
        self.every(period, callback)
        return lambda: None

    @abstractmethod
    def soon(self, callback: Callable[[], None]) -> None:
        """Call it as soon as the inputs of this moment are in."""

    @abstractmethod
    def worker(self, step: Callable[[], None]) -> Worker: ...

    @abstractmethod
    def look_up(self, parent: str, child: str, stamp: float | None = None) -> Transform:
        """Return a transform, by default the latest, or raise LookupError. It never waits."""

    @abstractmethod
    def warn(self, text: str) -> None:
        """Log a complaint that may be made many times a second."""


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
    """Read its clouds, but at most one in each `period`."""
    reader, read_at = CloudReader(camera.topic, robot), -math.inf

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
    """The same for a node that can do without a faulty sensor, since the watchdog stops for it."""

    def on_reading(seen: Observation | SensorFault) -> None:
        if isinstance(seen, SensorFault):
            bus.warn(f"ignoring '{seen.source}', which {seen.detail}")
        else:
            callback(seen)

    subscribe_to_sensors(bus, robot, on_reading, _CLOUD_PERIOD)


def subscribe_to_watchdog(bus: Bus, callback: Callable[[WatchdogState], None]) -> None:
    monitor = WatchdogMonitor(callback)
    bus.subscribe(WATCHDOG_STATUS, lambda status, _: monitor.on_status(status))


def subscribe_to_moving_obstacles(
    bus: Bus, callback: Callable[[MovingObstacles, float], None]
) -> None:
    """Call back with each report of the watchdog's, in the robot's frame, and its stamp."""

    def on_cloud(cloud: Cloud, header: Header) -> None:
        try:
            callback(MovingObstacles.of(cloud), header.stamp)
        except ValueError as error:
            bus.warn(f"ignoring '{MOVERS.name}': {error}")

    bus.subscribe(MOVERS, on_cloud)


def localise(bus: Bus, config: PoseConfig, *, with_velocity: bool = False) -> Localisation:
    """Return a localisation that keeps itself up to date."""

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
