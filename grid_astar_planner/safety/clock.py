"""Watching ROS time against a steady clock (S2)."""

import math


class ClockMonitor:
    """Notices when ROS time stalls or jumps. Time that merely runs slowly is sound."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._time = math.nan
        self._steady_at_change = math.nan
        self._advanced_to: tuple[float, float] | None = None

    def advance(self, now: float, steady: float) -> float:
        """Return the seconds since the last call. The robot does not jump when ROS time does."""
        then, steady_then = self._advanced_to or (now, steady)
        self._advanced_to, step, waited = (now, steady), now - then, steady - steady_then
        return max(waited if step < 0 or step - waited > self._timeout else step, 0.0)

    def observe(self, now: float, steady: float) -> str | None:
        """Take a reading of both clocks, and say what is wrong with ROS time, if anything."""
        step, waited = now - self._time, steady - self._steady_at_change
        if step == 0:
            return 'stands still; is /clock published?' if waited > self._timeout else None
        self._time, self._steady_at_change = now, steady
        if step < 0 or step - waited > self._timeout:
            return f'jumped by {step:+.2f} s'
        return None
