"""Publishing paths, with the heartbeat that tells the follower that the planner is alive."""

from collections.abc import Callable
from threading import Lock

import numpy as np

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.wiring.bus import Bus
from grid_astar_planner.wiring.topics import PLAN, Qos, Topic

HEARTBEAT = Topic[Floats]('planner/heartbeat', PLAN.type, Qos.RELIABLE)

_PERIOD = 0.2  # s


class PathPublisher:
    """The heartbeat is the path's last pose, or empty during a trip that has no path.

    A timer repeats it, so no search can delay it.
    """

    def __init__(self, bus: Bus, has_trip: Callable[[], bool]) -> None:
        self._has_trip = has_trip
        self._plan, self._heartbeat = bus.publisher(PLAN), bus.publisher(HEARTBEAT)
        self._end: Floats = np.empty((0, 3))
        self._frame = ''
        self._lock = Lock()
        bus.every(_PERIOD, self._repeat)

    def publish(self, poses: Floats, frame: str) -> None:
        """Send the heartbeat first. To the follower, a path without one is another planner's."""
        with self._lock:
            if len(poses) or len(self._end):
                self._heartbeat.publish(poses[-1:], frame)
            self._end, self._frame = poses[-1:], frame
        self._plan.publish(poses, frame)

    def _repeat(self) -> None:
        with self._lock:
            if len(self._end) or self._has_trip():
                self._heartbeat.publish(self._end, self._frame)
