"""Threads that keep slow work off a node's executor."""

import contextlib
import time
from collections.abc import Callable
from threading import Event, Thread

from grid_astar_planner.geometry import Pose
from grid_astar_planner.navigation.live_map import LiveMap
from grid_astar_planner.planning.errors import PlanningError

_PREPARING_SHARE = 0.05  # of one core, in the long run
_PREPARING_BURST = 1.0  # s of work that may be done at once after a quiet time


class Worker:
    """Runs `work` after each `wake`. Wakes that come during a run count as one."""

    def __init__(self, work: Callable[[], None]) -> None:
        self.closing = Event()
        self._work, self._wanted = work, Event()
        self._error: BaseException | None = None
        self._thread = Thread(target=self._loop, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Ask for a run. An exception that ended the thread is raised here, so it is not lost."""
        if self._error is not None:
            raise self._error
        self._wanted.set()

    def close(self) -> None:
        self.closing.set()
        self._wanted.set()
        self._thread.join()

    def _loop(self) -> None:
        try:
            while self._wanted.wait() and not self.closing.is_set():
                self._wanted.clear()
                self._work()
        except BaseException as error:  # noqa: BLE001
            self._error = error


class Ration:
    """Holds work to a share of the time, after a first burst."""

    def __init__(self, share: float = _PREPARING_SHARE, burst: float = _PREPARING_BURST) -> None:
        self._share, self._burst = share, burst
        self._repaid_at = -float('inf')

    def rest_after(self, seconds: float, now: float) -> float:
        """Return how long to rest after `seconds` of work that has just ended."""
        self._repaid_at = max(self._repaid_at, now - seconds) + seconds / self._share
        return max(self._repaid_at - now - self._burst / self._share, 0.0)


class Preparer:
    """Calls `Planner.prepare` in the background, however often the map changes."""

    def __init__(self, live_map: LiveMap) -> None:
        self._map, self._ration = live_map, Ration()
        self._goal: Pose | None = None
        self._prepared: tuple[int, Pose | None] = (0, None)
        self._worker = Worker(self._prepare)

    def update(self, goal: Pose | None) -> None:
        """Prepare for the newest map, and for a goal that will be planned to again."""
        self._goal = goal
        if self._prepared != (self._map.map_edition, goal):
            self._worker.wake()

    def close(self) -> None:
        self._worker.close()

    def _prepare(self) -> None:
        edition, goal, planner = self._map.map_edition, self._goal, self._map.planner
        before, self._prepared = self._prepared, (edition, goal)
        if planner is None or before == self._prepared:
            return
        began, closing = time.thread_time(), self._worker.closing
        with contextlib.suppress(PlanningError):  # the goal is off the map, or the node is closing
            if goal is not None:
                planner.prepare(goal, cancel=closing)
        with contextlib.suppress(PlanningError):
            if edition != before[0]:
                planner.prepare(cancel=closing)
        closing.wait(self._ration.rest_after(time.thread_time() - began, time.monotonic()))
