"""The watchdog's statuses, as they reach another node."""

from grid_astar_planner.model.status import Cause, Status
from grid_astar_planner.model.watchdog_state import LAST_RESET, WatchdogMonitor


def teller(on_watchdog):
    """Return tell(level, cause, reset_ns), which reports a status to that callback."""
    monitor = WatchdogMonitor(on_watchdog)

    def tell(level, cause='idle', reset_ns=None):
        values = {LAST_RESET: str(reset_ns)} if reset_ns else {}
        monitor.on_status(Status(level, Cause(cause), '', values))

    return tell
