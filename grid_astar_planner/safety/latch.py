"""The stops that only a reset lifts (S10, S14)."""

from collections.abc import Sequence

from grid_astar_planner.safety.verdict import Level, Verdict


class Latch:
    """Remembers an emergency stop or a second publisher after it has gone."""

    def __init__(self) -> None:
        self.verdict: Verdict | None = None
        self._pressed = False
        self._rivals = ''

    def on_emergency_stop(self, pressed: bool) -> None:
        self._pressed = pressed
        if pressed:
            self._engage('emergency stop', 'send false on emergency_stop')

    def on_rivals(self, names: Sequence[str]) -> None:
        self._rivals = ', '.join(names)
        if names:
            self._engage('second publisher', f'remap {self._rivals} from cmd_vel to cmd_vel_in')

    def objection(self) -> str | None:
        """Say what stands in the way of a release, if anything."""
        if self._pressed:
            return 'emergency_stop is still true'
        return f'{self._rivals} still publishes on cmd_vel' if self._rivals else None

    def release(self) -> None:
        self.verdict = None

    def _engage(self, cause: str, advice: str) -> None:
        self.verdict = Verdict(Level.ERROR, cause, f'{advice}, then call watchdog/reset')
