"""Whether the planner that sent a path is still there to withdraw it."""

import numpy as np

from grid_astar_planner.control.speed import PERIOD
from grid_astar_planner.model.geometry import Floats


class HeartbeatMonitor:
    """A heartbeat identifies a path by its last pose.

    Other planners send no heartbeat, so a path that has never had one does not time out.

    The heartbeat must be missing for `timeout` both on the steady clock and in follower cycles. So
    a simulation may run at any pace, and a machine that stalled can first read its queue.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._path_end = self._heartbeat_end = np.empty((0, 3))
        self._has_heartbeat, self._is_missing = False, True
        self._heard_at, self._cycles = 0.0, 0

    def check(self) -> None:
        """Raise LookupError while the path's heartbeat is missing."""
        if self._has_heartbeat and self._is_missing:
            raise LookupError('its heartbeat has stopped; check that it runs, and the link to it')

    def has_ceased_for(self, poses: Floats) -> bool:
        return self._is_missing and np.array_equal(poses[-1:], self._heartbeat_end)

    def on_heartbeat(self, poses: Floats, steady: float) -> None:
        self._heartbeat_end = poses[-1:]
        if len(poses):  # an empty one keeps no path alive
            self._has_heartbeat |= np.array_equal(self._path_end, self._heartbeat_end)
            self._heard_at, self._cycles, self._is_missing = steady, 0, False

    def on_path(self, poses: Floats) -> None:
        """The path and its first heartbeat may come in either order."""
        self._path_end = poses[-1:]
        is_same_path = np.array_equal(self._path_end, self._heartbeat_end)
        self._has_heartbeat = is_same_path and not self._is_missing

    def on_own_path(self) -> None:
        """A client's own path is no planner's, even if it is a copy of one."""
        self._path_end, self._has_heartbeat = np.full((1, 3), np.nan), False

    def on_cycle(self, steady: float) -> None:
        self._cycles += 1
        self._is_missing |= min(self._cycles * PERIOD, steady - self._heard_at) >= self._timeout
