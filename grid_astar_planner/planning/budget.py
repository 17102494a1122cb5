"""How long a search may go on."""

import math
import time
from threading import Event

from grid_astar_planner.planning.errors import PlanningError, Reason


class Budget:
    """A time limit that starts now, and an event that cancels the work from another thread."""

    def __init__(self, seconds: float = math.inf, cancel: Event | None = None) -> None:
        self.deadline = time.monotonic() + seconds
        self._seconds, self._cancel = seconds, cancel

    def check(self) -> None:
        """Raise `PlanningError` if the work must end."""
        if self._cancel is not None and self._cancel.is_set():
            raise PlanningError(Reason.CANCELLED, 'the search was cancelled')
        if time.monotonic() >= self.deadline:
            raise PlanningError(
                Reason.TIMEOUT,
                f'no path was found in {self._seconds:g} s; '
                'raise max_planning_time or heuristic_weight, or use a coarser map',
            )
