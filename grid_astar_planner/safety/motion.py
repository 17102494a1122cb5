"""How the base is moving now."""

import math

from grid_astar_planner.safety.velocity import REST, Velocity
from grid_astar_planner.settings.watchdog import WatchdogConfig

_NOISE = 0.01  # m/s and rad/s; odometry reports this much of a robot at rest
_ABSURD = 100.0  # m/s and rad/s


class Motion:
    """The measured velocity while odometry lasts, and otherwise a guess from the commands.

    The guess is a cautious one: the base speeds up at once, but slows down only as fast as the
    settings promise.
    """

    def __init__(self, config: WatchdogConfig) -> None:
        self._config = config
        self._measured, self._measured_at = REST, -math.inf
        self._guess = self._command = REST

    def measure(self, velocity: Velocity, now: float) -> None:
        self._measured = Velocity(*(0.0 if abs(part) <= _NOISE else part for part in velocity))
        self._measured_at = now

    def command(self, velocity: Velocity) -> None:
        self._command = velocity

    def advance(self, elapsed: float) -> None:
        """Let the base follow its latest command for `elapsed` seconds."""
        linear, angular = self._config.linear_deceleration, self._config.angular_deceleration
        self._guess = Velocity(
            _follow(self._guess.x, self._command.x, linear * elapsed),
            _follow(self._guess.y, self._command.y, linear * elapsed),
            _follow(self._guess.yaw, self._command.yaw, angular * elapsed),
        )

    def velocity(self, now: float) -> Velocity | None:
        """Return the base's velocity, or None while odometry reports nonsense."""
        if not 0 <= now - self._measured_at <= self._config.command_timeout:
            return self._guess
        return self._measured if all(abs(part) < _ABSURD for part in self._measured) else None


def _follow(speed: float, command: float, braking: float) -> float:
    if speed > 0 and speed - braking > max(command, 0):
        return speed - braking
    if speed < 0 and speed + braking < min(command, 0):
        return speed + braking
    return command
