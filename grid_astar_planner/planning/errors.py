"""Why a plan can fail, and how long it may take."""

import math
import time
from enum import Enum
from typing import Protocol

from grid_astar_planner.model.lane import Lane


class Reason(str, Enum):
    """The kind of failure. Each equals its name in lower case."""

    START_OUTSIDE_MAP = 'start_outside_map'
    GOAL_OUTSIDE_MAP = 'goal_outside_map'
    START_OCCUPIED = 'start_occupied'
    GOAL_OCCUPIED = 'goal_occupied'
    NO_VALID_PATH = 'no_valid_path'
    TIMEOUT = 'timeout'
    CANCELLED = 'cancelled'

    def __str__(self) -> str:
        return self.value


BLOCKED_REASONS = Reason.START_OCCUPIED, Reason.GOAL_OCCUPIED, Reason.NO_VALID_PATH


class PlanningError(Exception):
    """No path was found. The message tells a person what to do; `reason` is for programs."""

    place: complex | None = None  # x + iy where the search got stuck, if that is known
    lane: Lane | None = None  # the one-way lane at `place`, if only lanes leave no path

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


class Cancel(Protocol):
    """A flag that a search polls, such as a `threading.Event`."""

    def is_set(self) -> bool: ...


class Budget:
    """A time limit that starts now, and a flag that cancels the work."""

    def __init__(self, seconds: float = math.inf, cancel: Cancel | None = None) -> None:
        self.deadline = time.monotonic() + seconds
        self._seconds, self._cancel = seconds, cancel
        self._is_cancelled = False

    def is_spent(self) -> bool:
        """Whether the work must end. A cancellation counts even if the flag is cleared later."""
        if not self._is_cancelled and self._cancel is not None:
            self._is_cancelled = self._cancel.is_set()
        return self._is_cancelled or time.monotonic() >= self.deadline

    def check(self) -> None:
        """Raise `PlanningError` if the work must end."""
        if not self.is_spent():
            return
        if self._is_cancelled:
            raise PlanningError(Reason.CANCELLED, 'the search was cancelled')
        raise PlanningError(
            Reason.TIMEOUT,
            f'no path was found in {self._seconds:g} s; '
            'raise max_planning_time or heuristic_weight, or use a coarser map',
        )
