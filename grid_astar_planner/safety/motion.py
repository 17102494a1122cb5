"""How the base is moving, and how far it has come since a scan was taken."""

import cmath
import math
from bisect import bisect_right
from collections import deque
from operator import attrgetter
from typing import NamedTuple

from grid_astar_planner.geometry import Pose
from grid_astar_planner.safety.velocity import REST, Velocity
from grid_astar_planner.settings.watchdog import WatchdogConfig

_NOISE = 0.01  # m/s and rad/s; odometry reports this much of a robot at rest
_ABSURD = 100.0  # m/s and rad/s


class _Fix(NamedTuple):
    """A reckoned pose, and the velocity with which the base arrived there."""

    time: float
    position: complex
    yaw: float
    velocity: Velocity

    def at(self, time: float, velocity: Velocity) -> '_Fix':
        """Return the pose at a slightly earlier or later time."""
        elapsed = time - self.time
        heading = self.yaw + velocity.yaw * elapsed / 2
        position = self.position + complex(velocity.x, velocity.y) * cmath.rect(elapsed, heading)
        return _Fix(time, position, self.yaw + velocity.yaw * elapsed, velocity)


class _Axis:
    """A cautious guess at one component of the velocity, from the commands alone.

    The base speeds up at once, but slows down as late and as gently as the settings allow.
    """

    def __init__(self, reaction_time: float, deceleration: float) -> None:
        self._reaction_time, self._deceleration = reaction_time, deceleration
        self._speed = 0.0
        self._too_fast_for = 0.0

    def follow(self, command: float, elapsed: float) -> float:
        direction = math.copysign(1, self._speed)
        self._too_fast_for += elapsed
        braking_time = min(max(self._too_fast_for - self._reaction_time, 0), elapsed)
        slowest = abs(self._speed) - self._deceleration * braking_time
        if slowest > max(command * direction, 0):
            self._speed = slowest * direction
        else:
            self._speed, self._too_fast_for = command, 0.0
        return self._speed


class Motion:
    """The measured velocity while odometry lasts, and otherwise a guess from the commands."""

    def __init__(self, config: WatchdogConfig) -> None:
        self._config = config
        self._measured, self._measured_at = REST, -math.inf
        self._guess = self._command = REST
        linear, angular = config.linear_deceleration, config.angular_deceleration
        self._axes = [_Axis(config.reaction_time, brakes) for brakes in (linear, linear, angular)]
        self._track: deque[_Fix] = deque()

    def measure(self, velocity: Velocity, now: float) -> None:
        self._measured = Velocity(*(0.0 if abs(part) <= _NOISE else part for part in velocity))
        self._measured_at = now

    def command(self, velocity: Velocity) -> None:
        self._command = velocity

    def advance(self, now: float) -> None:
        """Reckon where the base has got to."""
        track = self._track
        if not track or now < track[-1].time:
            self._track = deque([_Fix(now, 0j, 0.0, REST)])
        elif elapsed := now - track[-1].time:
            commands = zip(self._axes, self._command, strict=True)
            self._guess = Velocity(*(axis.follow(command, elapsed) for axis, command in commands))
            track.append(track[-1].at(now, self.velocity(now) or self._guess))
            while track[0].time < now - self._config.scan_timeout:
                track.popleft()

    def velocity(self, now: float) -> Velocity | None:
        """Return the base's velocity, or None while odometry reports nonsense."""
        if not 0 <= now - self._measured_at <= self._config.command_timeout:
            return self._guess
        return self._measured if all(abs(part) < _ABSURD for part in self._measured) else None

    def moved(self, duration: float) -> Pose:
        """Return the robot's pose in the frame that it had `duration` before the last `advance`."""
        latest = self._track[-1]
        then = latest.time - duration
        following = bisect_right(
            self._track, then, hi=len(self._track) - 1, key=attrgetter('time')
        )
        start = self._track[following].at(then, self._track[following].velocity)
        shift = (latest.position - start.position) * cmath.rect(1, -start.yaw)
        return Pose(shift.real, shift.imag, latest.yaw - start.yaw)
