"""Publishing a node's `Status`."""

import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from grid_astar_planner.model.status import Level, Status
from grid_astar_planner.ros.conversions import header_now
from grid_astar_planner.ros.qos import TRANSIENT_LOCAL

_REPEAT_PERIOD = 1.0  # s, as in REP 107
_LOG_PERIOD = 1.0  # s


class StatusPublisher:
    """A transient local status topic, repeated on /diagnostics and in the log."""

    def __init__(self, node: Node, topic: str) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticStatus, topic, TRANSIENT_LOCAL)
        self._diagnostics = node.create_publisher(DiagnosticArray, '/diagnostics', 10)
        self._status: Status | None = None
        self._logged: tuple[Level, str] | None = None
        self._logged_at = 0.0
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        node.create_timer(_REPEAT_PERIOD, self._repeat, clock=steady)

    def publish(self, status: Status, frame: str = '') -> None:
        """Publish a changed status. Log an error at once, and others once a `_LOG_PERIOD`."""
        if status != self._status:
            self._status = status
            self._publisher.publish(self._to_ros(status))
            if status.level == Level.ERROR or time.monotonic() - self._logged_at >= _LOG_PERIOD:
                self._log(status)

    def _to_ros(self, status: Status) -> DiagnosticStatus:
        values = {'cause': str(status.cause), **status.values}
        return DiagnosticStatus(
            level=bytes([status.level]),
            name=self._node.get_fully_qualified_name(),
            message=status.message,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )

    def _repeat(self) -> None:
        if (status := self._status) is not None:
            header, message = header_now(self._node, ''), self._to_ros(status)
            self._diagnostics.publish(DiagnosticArray(header=header, status=[message]))
            self._log(status)

    def _log(self, status: Status) -> None:
        level = status.level
        # An error is logged again if its text changes: DDS may name a second publisher late.
        key = (level, status.message if level == Level.ERROR else status.cause)
        if key == self._logged:
            return
        self._logged, self._logged_at = key, time.monotonic()
        logger = self._node.get_logger()
        # rclpy ties each line that logs to one severity, so these calls cannot be merged.
        if level == Level.OK:
            logger.info(status.message)
        elif level == Level.WARN:
            logger.warning(status.message)
        else:
            logger.error(status.message)
