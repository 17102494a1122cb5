"""How motion resumes after a latched stop (S10)."""

import math

from grid_astar_planner.safety.velocity import REST, Velocity


class Restart:
    """Requests that were going on at the reset must pause first. Then speed ramps up from zero."""

    def __init__(self, ramp_time: float) -> None:
        self.awaits_pause = False
        self._ramp_time = ramp_time
        self._moving_for = math.inf

    def begin(self, request: Velocity) -> None:
        self.awaits_pause, self._moving_for = request != REST, 0.0

    def on_request(self, request: Velocity) -> None:
        self.awaits_pause &= request != REST

    def share(self, was_moving: bool, elapsed: float) -> float:
        """Return how much of a request may pass. An interrupted ramp starts again."""
        if self._moving_for < self._ramp_time:
            self._moving_for = self._moving_for + elapsed if was_moving else 0.0
        return min(self._moving_for / self._ramp_time, 1.0)
