"""Whether the planner that sent a path is still there to withdraw it."""

import numpy as np

from grid_astar_planner.control.speed import PERIOD
from grid_astar_planner.model.geometry import Floats


class HeartbeatMonitor:
    """A heartbeat names a path by its last pose. A path that none has named needs none.

    Silence must last for `timeout` both on the steady clock and in the follower's cycles. So a
    simulation may run at any pace, and a machine that stalls has time to read what is waiting.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._end: Floats = np.empty((0, 3))
        self._named = self._end
        self._is_watched, self._is_silent = False, True
        self._heard_at, self._cycles = 0.0, 0

    def check(self) -> None:
        """Raise LookupError while the path's planner is silent."""
        if self._is_watched and self._is_silent:
            raise LookupError('its heartbeat has ceased; check that it runs, and the link to it')

    def on_heartbeat(self, poses: Floats, steady: float) -> None:
        self._named, self._heard_at, self._cycles = poses[-1:], steady, 0
        self._is_watched |= np.array_equal(self._end, self._named)
        self._is_silent = False

    def on_path(self, poses: Floats) -> None:
        """The path and its first heartbeat may come in either order."""
        self._end = poses[-1:]
        self._is_watched = not self._is_silent and np.array_equal(self._end, self._named)

    def on_cycle(self, steady: float) -> None:
        self._cycles += 1
        self._is_silent |= min(self._cycles * PERIOD, steady - self._heard_at) >= self._timeout
