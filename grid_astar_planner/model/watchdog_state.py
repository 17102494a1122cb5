"""What other nodes make of the watchdog's statuses."""

from collections.abc import Callable
from typing import NamedTuple

from grid_astar_planner.model.status import Blockage, Cause, Level, Status

LAST_RESET = 'last_reset_ns'  # the status value that holds the ROS time of the last reset


class WatchdogState(NamedTuple):
    """What another node knows of the watchdog."""

    cause: Cause = Cause.UNKNOWN
    is_latched: bool = False
    is_released: bool = False  # whether this is the first status after a latch
    last_reset_ns: int | None = None
    stop_message: str = ''  # the status message while the watchdog stops the robot
    blockage: Blockage | None = None  # the cause of a stop or slowdown, in the robot's frame


class WatchdogMonitor:
    """Calls `callback` for each status. Every node that tracks the latch does so through this."""

    def __init__(self, callback: Callable[[WatchdogState], None]) -> None:
        self._callback = callback
        self._last: WatchdogState | None = None

    def on_status(self, status: Status) -> None:
        """Take a status. A new reset time proves a latch, which is reported if it was missed."""
        last, text = self._last, status.values.get(LAST_RESET, '')
        reset_ns = int(text) if text.isdecimal() else None
        if last and not last.is_latched and reset_ns not in (None, last.last_reset_ns):
            last = WatchdogState(is_latched=True)
            self._callback(last)
        is_latched = status.level == Level.ERROR
        is_released = bool(last and last.is_latched and not is_latched)
        stop_message = status.message if status.level != Level.OK else ''
        blockage = Blockage.of(status)
        state = WatchdogState(
            status.cause, is_latched, is_released, reset_ns, stop_message, blockage
        )
        self._callback(state)
        self._last = state._replace(last_reset_ns=reset_ns or (last and last.last_reset_ns))
