"""The bus of a real node: rclpy's topics and timers, and tf2."""

import contextlib
import time
from collections import deque
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Bool

from grid_astar_planner.model.geometry import Transform
from grid_astar_planner.model.messages import (
    bare_frame,
    frame_of,
    grid_from_ros,
    odometry_from_ros,
    patch_from_ros,
    pose_from_ros,
    poses_from_ros,
    seconds_from_ros,
    speed_limit_from_ros,
    status_from_ros,
    transform_from_ros,
    velocity_from_ros,
)
from grid_astar_planner.ros.conversions import (
    cloud_to_ros,
    grid_to_ros,
    header_now,
    serialize_path,
    velocity_to_ros,
)
from grid_astar_planner.ros.qos import (
    NEWEST,
    TRANSIENT_LOCAL,
    subscribe_matching_reliability,
    subscribe_once,
)
from grid_astar_planner.ros.status import StatusPublisher
from grid_astar_planner.sensing.messages import cloud_from_ros, scan_from_ros
from grid_astar_planner.wiring.bus import Bus
from grid_astar_planner.wiring.topics import PLANNER_STATUS, Header, Qos, T, Topic
from grid_astar_planner.wiring.worker import Worker

_COMPLAINT_PERIOD = 10.0  # s
_JUMP_BACK = 0.5  # s; also how long transforms from before such a jump may still arrive

_READERS: dict[str, Callable[[Any], Any]] = {
    'diagnostic_msgs/DiagnosticStatus': status_from_ros,
    'geometry_msgs/PoseStamped': lambda message: pose_from_ros(message.pose),
    'geometry_msgs/Twist': velocity_from_ros,
    'geometry_msgs/TwistStamped': velocity_from_ros,
    'map_msgs/OccupancyGridUpdate': patch_from_ros,
    'nav2_msgs/SpeedLimit': speed_limit_from_ros,
    'nav_msgs/OccupancyGrid': grid_from_ros,
    'nav_msgs/Odometry': odometry_from_ros,
    'nav_msgs/Path': poses_from_ros,
    'sensor_msgs/LaserScan': scan_from_ros,
    'sensor_msgs/PointCloud2': cloud_from_ros,
}
_WRITERS: dict[str, Callable[[Any, Any], Any]] = {  # each also takes a header
    'geometry_msgs/Twist': lambda velocity, _: velocity_to_ros(velocity),
    'geometry_msgs/TwistStamped': velocity_to_ros,
    'nav_msgs/OccupancyGrid': grid_to_ros,
    'nav_msgs/Path': serialize_path,
    'sensor_msgs/PointCloud2': cloud_to_ros,
    'std_msgs/Bool': lambda value, _: Bool(data=value),
}


def message_type(topic: Topic[Any]) -> Any:
    package, name = topic.type.split('/')
    return getattr(import_module(f'{package}.msg'), name)


class RosBus(Bus):
    """tf2 is loaded by `listen_to_tf`, or else by the first lookup."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._latest = 0.0
        self._tf_clearings: deque[float] = deque()  # steady times

    def now(self) -> float:
        """tf2 would refuse every transform after the time has jumped back, so it is cleared."""
        now = float(self._node.get_clock().now().nanoseconds * 1e-9)
        if now < self._latest - _JUMP_BACK and self._listener:
            self._tf_clearings = deque([0.0, self.steady() + _JUMP_BACK])
        self._latest = now
        with contextlib.suppress(IndexError):  # there is none, or another thread took it
            if self._tf_clearings[0] <= self.steady():
                self._tf_clearings.popleft()
                self._listener.buffer.clear()
        return now

    def steady(self) -> float:
        return time.monotonic()

    def subscribe(
        self,
        topic: Topic[T],
        callback: Callable[[T, Header], None],
        on_error: Callable[[ValueError], None] = print,
    ) -> None:
        def on_message(message: Any) -> None:
            try:
                value = _READERS[topic.type](message)
            except ValueError as error:
                return on_error(error)
            header = getattr(message, 'header', None)
            origin = (frame_of(header), seconds_from_ros(header.stamp)) if header else ('', 0.0)
            return callback(value, Header(*origin, self.now()))

        if topic.qos == Qos.TRANSIENT_LOCAL:
            subscribe_once(self._node, message_type(topic), topic.name, on_message, topic.depth)
        elif topic.qos == Qos.LARGE_STREAM:
            subscribe_matching_reliability(self._node, message_type(topic), topic.name, on_message)
        else:
            qos = NEWEST if topic.qos == Qos.STREAM else topic.depth
            self._node.create_subscription(message_type(topic), topic.name, on_message, qos)

    def publisher(self, topic: Topic[T]) -> Any:
        if topic.type == PLANNER_STATUS.type:
            return StatusPublisher(self._node, topic.name)
        return _Publisher(self._node, topic)

    def every(self, period: float, callback: Callable[[], None], *, steady: bool = True) -> None:
        self._node.create_timer(period, callback, clock=self._steady_clock if steady else None)

    def soon(self, callback: Callable[[], None]) -> None:
        callback()

    def worker(self, step: Callable[[], None]) -> Worker:
        return Worker(step).start()

    def look_up(self, parent: str, child: str, stamp: float | None = None) -> Transform:
        failure = f'no transform from {child!r} to {parent!r}'
        if self._listener is None:
            raise LookupError(f'{failure} (tf2_ros is not installed)')
        from tf2_ros import TransformException

        when = Time(nanoseconds=round(max(stamp or 0, 0) * 1e9))
        try:
            found = self._listener.buffer.lookup_transform(
                bare_frame(parent), bare_frame(child), when
            )
        except TransformException as error:
            raise LookupError(f'{failure} ({str(error).strip()})') from None
        link = found.transform
        return transform_from_ros(
            link.translation, link.rotation, seconds_from_ros(found.header.stamp)
        )

    def warn(self, text: str) -> None:
        self._node.get_logger().warning(text, throttle_duration_sec=_COMPLAINT_PERIOD)

    def listen_to_tf(self) -> 'RosBus':
        _ = self._listener
        return self

    @cached_property
    def _listener(self) -> Any:
        try:
            from tf2_ros import Buffer, TransformListener
        except ImportError:
            return None
        return TransformListener(Buffer(), self._node)


class _Publisher:
    def __init__(self, node: Node, topic: Topic[Any]) -> None:
        qos = TRANSIENT_LOCAL if topic.qos == Qos.TRANSIENT_LOCAL else 1
        self._node, self._write = node, _WRITERS[topic.type]
        self._publisher = node.create_publisher(message_type(topic), topic.name, qos)

    def publish(self, value: Any, frame: str = '') -> None:
        self._publisher.publish(self._write(value, header_now(self._node, frame)))

    def has_subscribers(self) -> bool:
        return bool(self._publisher.get_subscription_count())
