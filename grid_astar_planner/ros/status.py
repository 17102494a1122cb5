"""Telling operators and other nodes how a node is doing."""

import time
from collections.abc import Callable
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from grid_astar_planner.ros.qos import LATCHED, subscribe_once
from grid_astar_planner.safety.verdict import Level

_REPEAT_PERIOD = 1.0  # s, as in REP 107
_LOG_PERIOD = 1.0  # s
_WATCHDOG_BACKLOG = 100  # a latch that is reset at once must not be missed


class WatchdogStatus(NamedTuple):
    """What other nodes need to know of the watchdog."""

    level: Level
    cause: str
    last_reset_ns: int | None  # ROS time


def _level_and_cause(status: DiagnosticStatus) -> tuple[Level, str]:
    """Read a status that is worded as 'cause: detail'. STALE counts as ERROR."""
    return Level(min(ord(status.level), Level.ERROR)), status.message.partition(':')[0]


def subscribe_to_watchdog(node: Node, callback: Callable[[WatchdogStatus], None]) -> None:
    """Call `callback` for each of the watchdog's statuses.

    A reset proves that there was a latch. If a false status has hidden it, it is reported then.
    """
    last: WatchdogStatus | None = None

    def on_status(message: DiagnosticStatus) -> None:
        nonlocal last
        reset = {pair.key: pair.value for pair in message.values}.get('last_reset_ns', '')
        reset_ns = int(reset) if reset.isdecimal() else None
        status = WatchdogStatus(*_level_and_cause(message), reset_ns)
        if last and last.level != Level.ERROR and reset_ns not in (None, last.last_reset_ns):
            callback(WatchdogStatus(Level.ERROR, 'it has just been reset', last.last_reset_ns))
        callback(status)
        last = status if reset_ns or not last else last._replace(level=status.level)

    subscribe_once(node, DiagnosticStatus, 'watchdog/status', on_status, _WATCHDOG_BACKLOG)


class StatusPublisher:
    """A latched status topic, repeated on /diagnostics and in the log."""

    def __init__(self, node: Node, topic: str) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticStatus, topic, LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, '/diagnostics', 10)
        self._status: DiagnosticStatus | None = None
        self._logged: tuple[Level, str] | None = None
        self._logged_at = 0.0
        node.create_timer(
            _REPEAT_PERIOD, self._repeat, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def publish(self, level: Level, message: str, **values: object) -> None:
        """Publish the status if it has changed. Word it as 'cause: detail'.

        A new level or cause is logged at once, unless that would flood the log.
        """
        status = DiagnosticStatus(
            level=bytes([level]),
            name=self._node.get_fully_qualified_name(),
            message=message,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        if status != self._status:
            self._status = status
            self._publisher.publish(status)
            if level == Level.ERROR or time.monotonic() - self._logged_at >= _LOG_PERIOD:
                self._log(status)

    def _repeat(self) -> None:
        if self._status is not None:
            report = DiagnosticArray(status=[self._status])
            report.header.stamp = self._node.get_clock().now().to_msg()
            self._diagnostics.publish(report)
            self._log(self._status)

    def _log(self, status: DiagnosticStatus) -> None:
        level, cause = _level_and_cause(status)
        # An error's detail counts too: DDS may name a second publisher only after announcing it.
        news = (level, status.message if level == Level.ERROR else cause)
        if news == self._logged:
            return
        self._logged, self._logged_at = news, time.monotonic()
        logger = self._node.get_logger()
        # rclpy ties each line that logs to one severity, so these calls cannot be merged.
        if level == Level.OK:
            logger.info(status.message)
        elif level == Level.WARN:
            logger.warning(status.message)
        else:
            logger.error(status.message)
