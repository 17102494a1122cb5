"""The bus of a real node: rclpy's topics and timers, and tf2."""

import contextlib
import time
import traceback
from collections import deque
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.time import Time
from std_msgs.msg import Bool

from grid_astar_planner.model.geometry import Transform
from grid_astar_planner.model.messages import (
    bare_frame,
    corners_from_ros,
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
    deserialize_odometry,
    drive_to_ros,
    grid_to_ros,
    header_now,
    odometry_to_ros,
    polygon_to_ros,
    pose_array_to_ros,
    range_to_ros,
    ros_time_ns,
    scan_to_ros,
    serialize_path,
    velocity_to_ros,
)
from grid_astar_planner.ros.qos import (
    NEWEST,
    TRANSIENT_LOCAL,
    PollingNode,
    subscribe_matching_reliability,
    subscribe_once,
)
from grid_astar_planner.ros.rclpy_private import take_waiting
from grid_astar_planner.ros.status import StatusPublisher
from grid_astar_planner.sensing.messages import cloud_from_ros, range_from_ros, scan_from_ros
from grid_astar_planner.wiring.bus import Bus
from grid_astar_planner.wiring.topics import ODOM, PLANNER_STATUS, Header, Qos, T, Topic
from grid_astar_planner.wiring.worker import Worker

_WARNING_PERIOD = 10.0  # s
_JUMP_BACK = 0.5  # s; the least that counts as a jump, and how long old transforms may follow one

_READERS: dict[str, Callable[[Any], Any]] = {
    'diagnostic_msgs/DiagnosticStatus': status_from_ros,
    'geometry_msgs/PolygonStamped': corners_from_ros,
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
    'sensor_msgs/Range': range_from_ros,
    'std_msgs/String': lambda message: message.data.strip(),
}
_WRITERS: dict[str, Callable[[Any, Any], Any]] = {  # called with the value and a header or None
    'ackermann_msgs/AckermannDriveStamped': drive_to_ros,
    'geometry_msgs/PolygonStamped': polygon_to_ros,
    'geometry_msgs/PoseArray': pose_array_to_ros,
    'geometry_msgs/Twist': velocity_to_ros,
    'geometry_msgs/TwistStamped': velocity_to_ros,
    'nav_msgs/OccupancyGrid': grid_to_ros,
    'nav_msgs/Odometry': odometry_to_ros,
    'nav_msgs/Path': serialize_path,
    'sensor_msgs/LaserScan': scan_to_ros,
    'sensor_msgs/PointCloud2': cloud_to_ros,
    'sensor_msgs/Range': range_to_ros,
    'std_msgs/Bool': lambda value, _: Bool(data=value),
}


def message_type(topic: Topic[Any]) -> Any:
    package, name = topic.type.split('/')
    return getattr(import_module(f'{package}.msg'), name)


def _read(topic: Topic[T], message: Any) -> tuple[T, str, float]:
    """Return a message's value, frame and stamp, or raise ValueError. Odometry comes as CDR."""
    if topic.type == ODOM.type:
        message = deserialize_odometry(message)
    value, header = _READERS[topic.type](message), getattr(message, 'header', None)
    if header is None:
        return value, '', 0.0
    return value, frame_of(header), seconds_from_ros(header.stamp)


class RosBus(Bus):
    """The `Bus` on an rclpy node. It subscribes to tf at `listen_to_tf` or the first lookup."""

    def __init__(self, node: PollingNode) -> None:
        self.node = node
        self._polls: list[Callable[[], None]] = []  # each reads what waits on one topic
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._last_now = 0.0
        self._tf_clearings: deque[float] = deque()  # steady times at which to clear tf's buffer
        self._due: dict[Callable[[], None], None] = {}  # the calls for `soon`, as an ordered set

    def now(self) -> float:
        """Also clear tf's buffer if time has jumped back, or tf2 would refuse new transforms."""
        now = ros_time_ns(self.node) * 1e-9
        if now < self._last_now - _JUMP_BACK and self._listener:
            self._tf_clearings = deque([0.0, self.steady() + _JUMP_BACK])
        self._last_now = now
        if self._tf_clearings:
            with contextlib.suppress(IndexError):  # another thread has just emptied the deque
                if self._tf_clearings[0] <= self.steady():
                    self._tf_clearings.popleft()
                    self._poll_tf()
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
        """Of a stream, read only the newest message, so that a flood builds up no backlog."""
        newest: list[tuple[Any, float]] = []

        def read(message: Any, arrival: float) -> None:
            try:
                value, frame, stamp = _read(topic, message)
            except ValueError as error:
                return on_error(error)
            return callback(value, Header(frame, stamp, arrival))

        def read_now(message: Any) -> None:
            read(message, self.now())

        def read_newest() -> None:
            read(*newest.pop())

        def read_soon(message: Any) -> None:
            newest[:] = [(message, self.now())]
            self.soon(read_newest)

        node, kind = self.node, message_type(topic)
        if topic.type == ODOM.type:  # reading its CDR costs less than deferring it would
            node.create_subscription(kind, topic.name, read_now, NEWEST, raw=True)
        elif topic.qos == Qos.STREAM:
            node.create_subscription(kind, topic.name, read_soon, NEWEST)
        elif topic.qos == Qos.LARGE_STREAM:
            subscribe_matching_reliability(node, kind, topic.name, read_soon)
        elif topic.qos == Qos.TRANSIENT_LOCAL:
            subscribe_once(node, kind, topic.name, read_now, topic.depth)
        else:
            node.create_subscription(kind, topic.name, read_now, topic.depth)

    def sample(self, topic: Topic[T], callback: Callable[[T, Header], None]) -> None:
        kind, is_raw = message_type(topic), topic.type == ODOM.type
        subscription = self.node.subscribe_polled(kind, topic.name, NEWEST, raw=is_raw)

        def poll() -> None:
            for message in take_waiting(subscription):
                with contextlib.suppress(ValueError):  # the watchdog reports it
                    value, frame, stamp = _read(topic, message)
                    callback(value, Header(frame, stamp, self.now()))

        self._polls.append(poll)

    def publisher(self, topic: Topic[T]) -> Any:
        if topic.type == PLANNER_STATUS.type:
            return StatusPublisher(self.node, topic.name)
        return _Publisher(self.node, topic)

    def every(self, period: float, callback: Callable[[], None], *, steady: bool = True) -> None:
        def on_timer() -> None:
            for poll in self._polls:
                poll()
            callback()

        self.node.create_timer(period, on_timer, clock=self._steady_clock if steady else None)

    def at_least_every(self, period: float, callback: Callable[[], None]) -> Callable[[], None]:
        """Use a new clock: on a shared one, a reset makes EventsExecutor misfire other timers."""
        clock = Clock(clock_type=ClockType.STEADY_TIME)
        timer = self.node.create_timer(period, callback, clock=clock)
        return lambda: timer.reset()

    def soon(self, callback: Callable[[], None]) -> None:
        if not self._due:
            self.node.executor.create_task(self._call_due)
        self._due[callback] = None

    def _call_due(self) -> None:
        """Exit cleanly on an exception, which in a task would crash the events executor."""
        while self._due:
            callback = next(iter(self._due))
            try:
                callback()
            except Exception:  # noqa: BLE001
                traceback.print_exc()
                raise SystemExit(1) from None
            del self._due[callback]

    def worker(self, step: Callable[[], None]) -> Worker:
        return Worker(step).start()

    def look_up(self, parent: str, child: str, stamp: float | None = None) -> Transform:
        failure = f'no transform from {child!r} to {parent!r}'
        if self._listener is None:
            raise LookupError(f'{failure} (tf2_ros is not installed)')
        from tf2_ros import TransformException

        self._poll_tf()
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
        self.node.get_logger().warning(text, throttle_duration_sec=_WARNING_PERIOD)

    def listen_to_tf(self) -> 'RosBus':
        _ = self._listener
        return self

    @cached_property
    def _listener(self) -> Any:
        """/tf is read before each lookup, and on timers so that no rare frame drops out."""
        try:
            from tf2_ros import Buffer, TransformListener
        except ImportError:
            return None

        listener = TransformListener(Buffer(), self.node)
        self.node.stop_serving(listener.tf_sub)
        self._polls.append(self._poll_tf)
        return listener

    def _poll_tf(self) -> None:
        for message in take_waiting(self._listener.tf_sub):
            self._listener.callback(message)


class _Publisher:
    def __init__(self, node: PollingNode, topic: Topic[Any]) -> None:
        qos = TRANSIENT_LOCAL if topic.qos == Qos.TRANSIENT_LOCAL else 1
        self._node, self._write = node, _WRITERS[topic.type]
        self._publisher = node.create_publisher(message_type(topic), topic.name, qos)
        self._has_header = hasattr(message_type(topic), 'header')

    def publish(self, value: Any, frame: str = '') -> None:
        header = header_now(self._node, frame) if self._has_header else None
        self._publisher.publish(self._write(value, header))

    def has_subscribers(self) -> bool:
        return bool(self._publisher.get_subscription_count())
