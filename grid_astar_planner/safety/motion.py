"""How the base is moving: as odometry says, or else as far as the commands let one tell."""

import math

from grid_astar_planner.geometry import Pose
from grid_astar_planner.safety.track import Track
from grid_astar_planner.safety.velocity import REST, Velocity
from grid_astar_planner.settings.watchdog import WatchdogConfig

_NOISE = 0.01  # m/s and rad/s; odometry reports this much of a robot at rest
_ABSURD = 100.0  # m/s and rad/s


class _Ceiling:
    """The most that one component of the velocity can be, given the commands so far.

    It rises with a command at once, but falls as late and as gently as the settings allow.
    """

    def __init__(self, reaction_time: float, deceleration: float) -> None:
        self._reaction_time, self._deceleration = reaction_time, deceleration
        self._value = 0.0
        self._above_for = 0.0

    def follow(self, command: float, elapsed: float) -> float:
        self._above_for += elapsed
        braking_time = min(max(self._above_for - self._reaction_time, 0), elapsed)
        self._value -= self._deceleration * braking_time
        if self._value <= command:
            self._value, self._above_for = command, 0.0
        return self._value


class _Range:
    """The least and the most that one component can be."""

    def __init__(self, reaction_time: float, deceleration: float) -> None:
        self._most = _Ceiling(reaction_time, deceleration)
        self._negated_least = _Ceiling(reaction_time, deceleration)

    def follow(self, command: float, elapsed: float) -> tuple[float, float]:
        return -self._negated_least.follow(-command, elapsed), self._most.follow(command, elapsed)


class Motion:
    """Two estimates that bracket the base's motion. With odometry they are the same.

    Without it, both go as fast as the base can be going. One turns as far to the right as the
    base can be turning, and the other as far to the left.
    """

    def __init__(self, config: WatchdogConfig) -> None:
        self._timeout = config.command_timeout
        self._measured, self._measured_at = REST, -math.inf
        self._command = REST
        self._x = _Range(config.reaction_time, config.linear_deceleration)
        self._y = _Range(config.reaction_time, config.linear_deceleration)
        self._yaw = _Range(config.reaction_time, config.angular_deceleration)
        self._velocities = [REST, REST]
        self._tracks = [Track(config.scan_timeout), Track(config.scan_timeout)]

    def measure(self, velocity: Velocity, now: float) -> None:
        self._measured = Velocity(*(0.0 if abs(part) <= _NOISE else part for part in velocity))
        self._measured_at = now

    def command(self, velocity: Velocity) -> None:
        self._command = velocity

    def is_misreported(self, now: float) -> bool:
        """Tell whether live odometry reports nonsense."""
        return self._is_measured(now) and not all(abs(part) < _ABSURD for part in self._measured)

    def advance(self, now: float, elapsed: float) -> None:
        x = max(self._x.follow(self._command.x, elapsed), key=abs)
        y = max(self._y.follow(self._command.y, elapsed), key=abs)
        rates = self._yaw.follow(self._command.yaw, elapsed)
        if self._is_measured(now) and not self.is_misreported(now):
            self._velocities = [self._measured, self._measured]
        else:
            self._velocities = [Velocity(x, y, rate) for rate in rates]
        if elapsed:
            for track, velocity in zip(self._tracks, self._velocities, strict=True):
                track.extend(velocity, elapsed)

    def estimates(self, duration: float) -> list[tuple[Velocity, Pose]]:
        """Return each distinct velocity, with the motion over the last `duration` seconds."""
        count = 1 if self._velocities[0] == self._velocities[1] else 2
        return [(self._velocities[i], self._tracks[i].moved(duration)) for i in range(count)]

    def _is_measured(self, now: float) -> bool:
        return 0 <= now - self._measured_at <= self._timeout
