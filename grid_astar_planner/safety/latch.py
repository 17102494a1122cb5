"""The stops that only a reset lifts, and how motion resumes after one (S10)."""

import math
from collections.abc import Sequence

from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.safety.decision import Decision
from grid_astar_planner.safety.stop_heartbeat import StopHeartbeat
from grid_astar_planner.safety.stop_sources import StopSources


class Latch:
    """Holds the stop for an emergency stop or a second publisher, even after that has gone."""

    def __init__(self, heartbeat_timeout: float) -> None:
        self.decision: Decision | None = None
        self.sources, self.heartbeat = StopSources(), StopHeartbeat(heartbeat_timeout)
        self._objections: dict[str, str] = {}  # by topic: why a reset is refused, or ''

    def on_emergency_stop(self) -> None:
        self._engage(Cause.EMERGENCY_STOP, 'send false on emergency_stop')

    def advance(self, elapsed: float) -> None:
        if self.heartbeat.advance(elapsed):
            silence = f'over {self.heartbeat.timeout:g} s (emergency_stop_timeout)'
            advice = f'a source of emergency_stop was silent for {silence}; bring it in range'
            self._engage(Cause.EMERGENCY_STOP, advice)

    def on_other_publishers(self, names: Sequence[str], topic: str = 'cmd_vel') -> None:
        """Take the other nodes that publish to the base."""
        listed = ', '.join(names)
        self._objections[topic] = f'{listed} still publishes on {topic}' if listed else ''
        if names:
            self._engage(Cause.SECOND_PUBLISHER, f'remap {listed} from {topic} to cmd_vel_in')

    def on_sensor_publishers(self, topic: str, names: Sequence[str]) -> None:
        """Take all publishers on a sensor's topic. Of two, either could hide the other's death."""
        listed = ' and '.join(names) if len(names) > 1 else ''
        self._objections[topic] = f"{listed} still publish on '{topic}'" if listed else ''
        if listed:
            self._engage(Cause.SECOND_PUBLISHER, f"leave only one of {listed} on '{topic}'")

    def objection(self) -> str | None:
        """Say why a reset must be refused, if it must."""
        if count := self.sources.pressed_count:
            return (
                f'emergency_stop is still true at {count} of its sources; release each, '
                'or if one has gone, send false with ros2 topic pub'
            )
        if self.decision and self.heartbeat.is_silent:
            return 'nothing is heard on emergency_stop; bring the remote in range'
        return next(filter(None, self._objections.values()), None)

    def release(self) -> None:
        self.decision = None
        self.heartbeat.forget_silent()

    def _engage(self, cause: Cause, advice: str) -> None:
        self.decision = Decision(Level.ERROR, cause, f'{advice}, then call watchdog/reset')


class Restart:
    """After a reset, a held request must pause first. Then the speed ramps up from zero."""

    def __init__(self, ramp_time: float, pause: float) -> None:
        self.awaits_pause = self._is_held = False
        self._ramp_time, self._pause = ramp_time, pause
        self._silent_for: float | None = None  # s; None until the first cycle after a request
        self._moving_for = math.inf

    def begin(self) -> None:
        self.awaits_pause, self._moving_for = self._is_held, 0.0

    def on_request(self, request: Velocity) -> None:
        self._is_held, self._silent_for = request != REST, None
        self.awaits_pause &= self._is_held

    def advance(self, elapsed: float) -> None:
        """Sum the silence, since a jump of the clock is no pause."""
        self._silent_for = 0.0 if self._silent_for is None else self._silent_for + elapsed
        self._is_held &= self._silent_for <= self._pause
        self.awaits_pause &= self._is_held

    def fraction(self, was_moving: bool, elapsed: float) -> float:
        """Return the fraction of a request that may pass. An interrupted ramp starts again."""
        if self._moving_for < self._ramp_time:
            self._moving_for = self._moving_for + elapsed if was_moving else 0.0
        return min(self._moving_for / self._ramp_time, 1.0)
