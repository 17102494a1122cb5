"""The stops that only a reset lifts (S10, S14)."""

from collections.abc import Sequence

from grid_astar_planner.safety.stop_sources import StopSources
from grid_astar_planner.safety.verdict import Level, Verdict


class Latch:
    """Remembers an emergency stop or a second publisher after it has gone."""

    def __init__(self) -> None:
        self.verdict: Verdict | None = None
        self.sources = StopSources()
        self._objections: dict[str, str] = {}  # by topic

    def on_emergency_stop(self) -> None:
        self._engage('emergency stop', 'send false on emergency_stop')

    def on_other_publishers(self, names: Sequence[str]) -> None:
        """Take the other nodes that publish to the base."""
        listed = ', '.join(names)
        self._objections['cmd_vel'] = listed and f'{listed} still publishes on cmd_vel'
        if names:
            self._engage('second publisher', f'remap {listed} from cmd_vel to cmd_vel_in')

    def on_sensor_publishers(self, topic: str, names: Sequence[str]) -> None:
        """Take all publishers on a sensor's topic. Of two, either could hide the other's death."""
        listed = ' and '.join(names) if len(names) > 1 else ''
        self._objections[topic] = listed and f"{listed} still publish on '{topic}'"
        if listed:
            self._engage('second publisher', f"leave only one of {listed} on '{topic}'")

    def objection(self) -> str | None:
        """Say what stands in the way of a release, if anything."""
        if count := self.sources.pressed_count:
            return (
                f'emergency_stop is still true at {count} of its sources; release each, '
                'or if one has gone, send false with ros2 topic pub'
            )
        return next(filter(None, self._objections.values()), None)

    def release(self) -> None:
        self.verdict = None

    def _engage(self, cause: str, advice: str) -> None:
        self.verdict = Verdict(Level.ERROR, cause, f'{advice}, then call watchdog/reset')
