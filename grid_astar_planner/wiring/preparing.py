"""Preparing cost-to-go fields in the background, within a share of one core."""

import contextlib
import time

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.planning.errors import PlanningError
from grid_astar_planner.wiring.worker import Worker

_CPU_SHARE = 0.05  # of one core, in the long run
_BURST = 1.0  # s of work that may be done without a rest after a quiet time
_SECONDS_PER_CELL = 2e-7  # roughly what `Planner.prepare` takes


class CpuBudget:
    """A token bucket that limits work to `_CPU_SHARE` of the time, after a first burst."""

    def __init__(self) -> None:
        self._full_at = -float('inf')  # when the bucket will have refilled

    def rest_after(self, seconds: float, now: float) -> float:
        """Return how long to rest after `seconds` of work that has just ended."""
        self._full_at = max(self._full_at, now - seconds) + seconds / _CPU_SHARE
        return max(self._full_at - now - _BURST / _CPU_SHARE, 0.0)


class FieldPreparer:
    """Calls `Planner.prepare` on a thread of its own, within a `CpuBudget`."""

    def __init__(self, costmap: LayeredCostmap) -> None:
        self._costmap, self._budget = costmap, CpuBudget()
        self._goal: Pose | None = None
        self._prepared: tuple[int, Pose | None] = (0, None)  # the map's revision, and the goal
        self._worker = Worker(self._prepare).start()

    def update(self, goal: Pose | None) -> None:
        """Prepare for the newest map, and for a goal that will be planned to again."""
        self._goal = goal
        if self._prepared != (self._costmap.map_revision, goal):
            self._worker.wake()

    def close(self) -> None:
        self._worker.close()

    def _prepare(self) -> None:
        revision, goal, planner = self._costmap.map_revision, self._goal, self._costmap.planner
        previous, self._prepared = self._prepared, (revision, goal)
        if planner is None or previous == self._prepared:
            return
        began, closing = time.thread_time(), self._worker.closing
        # Wait first: if the map changes faster than fields are built, they only waste memory.
        closing.wait(_SECONDS_PER_CELL * planner.cell_count)
        if revision != self._costmap.map_revision:
            return
        with contextlib.suppress(PlanningError):  # the goal is off the map, or the node is closing
            if goal is not None:
                planner.prepare(goal, cancel=closing)
        with contextlib.suppress(PlanningError):
            if revision != previous[0]:
                planner.prepare(cancel=closing)
        closing.wait(self._budget.rest_after(time.thread_time() - began, time.monotonic()))
