"""The interface that hides ROS from a node's logic, and subscriptions that the nodes share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol, TypeVar

from grid_astar_planner.model.geometry import Transform
from grid_astar_planner.model.localisation import Localisation, Odometry, PoseConfig, StampedPose
from grid_astar_planner.model.watchdog_state import WatchdogMonitor, WatchdogState
from grid_astar_planner.people.moving_obstacles import MovingObstacles
from grid_astar_planner.sensing.cloud import Cloud
from grid_astar_planner.wiring.topics import (
    MOVING_OBSTACLES,
    ODOM,
    WATCHDOG_STATUS,
    Header,
    T,
    Topic,
)
from grid_astar_planner.wiring.worker import Worker

T_contra = TypeVar('T_contra', contravariant=True)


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

    def sample(self, topic: Topic[T], callback: Callable[[T, Header], None]) -> None:
        """Like `subscribe`, for a stream that matters only to `every`'s callbacks."""
        self.subscribe(topic, callback)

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
    if config.pose_source == 'odometry':
        bus.subscribe(ODOM, on_odometry)
    elif with_velocity:
        bus.sample(ODOM, on_odometry)
    return localisation
