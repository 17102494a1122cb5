"""Watching ROS time against a steady clock (S2)."""

import math


class ClockMonitor:
    """Notices when ROS time stalls or jumps. Time that merely runs slowly is no fault."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        # Both are (ROS time, steady time).
        self._last_advance: tuple[float, float] | None = None
        self._last_change = math.nan, math.nan

    def advance(self, now: float, steady: float) -> float:
        """Return the seconds since the last call, by the steady clock if ROS time has jumped."""
        then, steady_then = self._last_advance or (now, steady)
        self._last_advance = now, steady
        step, waited = now - then, steady - steady_then
        return max(waited if step < 0 or step - waited > self._timeout else step, 0.0)

    def check(self, now: float, steady: float) -> str | None:
        """Take the time on both clocks, and say what is wrong with ROS time, if anything."""
        step, waited = now - self._last_change[0], steady - self._last_change[1]
        if step == 0:
            return 'stands still; is /clock published?' if waited > self._timeout else None
        self._last_change = now, steady
        if step < 0 or step - waited > self._timeout:
            return f'jumped by {step:+.2f} s'
        return None
