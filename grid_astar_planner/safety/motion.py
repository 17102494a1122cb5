"""How the base is moving: as odometry says, or else as far as the commands let one tell."""

import cmath
import math
from typing import NamedTuple

from grid_astar_planner.model.geometry import Floats, Points, Pose, wrap_angle
from grid_astar_planner.model.velocity import REST, Sweep, Track, Velocity
from grid_astar_planner.sensing.scan import LONGEST_SWEEP
from grid_astar_planner.settings.watchdog import WatchdogConfig

_NOISE = 0.01  # m/s and rad/s; odometry reports this much of a robot at rest
_ABSURD = 100.0  # m/s and rad/s
_LEAP = Velocity(0.25, 0.25, 1.0)  # from one odometry message to the next
_FORECAST = 0.25  # s; the furthest that a pose is extrapolated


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


class Displacement(NamedTuple):
    """How the robot has moved between two moments, in its frame at the first."""

    shift: complex
    turn: float
    # Without odometry, how wrong those may be: the shift on each axis, and the turn either way.
    least_error: complex = 0j
    most_error: complex = 0j
    turn_error: float = 0.0

    def carry(self, points: Points) -> Points:
        """Express fixed points in the later frame."""
        return (points - self.shift) * cmath.rect(1, -self.turn)

    def effect(self, distances: Floats) -> Floats:
        """Bound how far it moves points that are so far away."""
        return abs(self.shift) + abs(self.turn) * distances

    def error(self, distances: Floats) -> Floats:
        """Bound how far it misplaces them."""
        return abs(self.most_error - self.least_error) + self.turn_error * distances


STANDSTILL = Displacement(0j, 0.0)


class Whereabouts(NamedTuple):
    """The robot's pose at one moment, on each track of a `Motion`."""

    right: Pose
    left: Pose
    least_error: Pose = Pose()  # running sums of how far it may be off them
    most_error: Pose = Pose()

    def since(self, earlier: 'Whereabouts') -> Displacement:
        right, left, least, most = map(Pose.relative_to, self, earlier)
        shift = complex(right.x + left.x, right.y + left.y) / 2
        error = wrap_angle(left.yaw - right.yaw) / 2
        errors = complex(least.x, least.y), complex(most.x, most.y), abs(error)
        return Displacement(shift, right.yaw + error, *errors)


class Motion:
    """Two estimates that bracket the base's motion. With odometry they are the same.

    Without it, both go as fast as the base can be going. One turns as far to the right as the
    base can be turning, and one as far to the left.
    """

    def __init__(self, config: WatchdogConfig) -> None:
        self._timeout = config.command_timeout
        self._measured, self._measured_at = REST, -math.inf
        self._had_glitch = False
        self._command = REST
        self._x = _Range(config.robot.reaction_time, config.robot.linear_deceleration)
        self._y = _Range(config.robot.reaction_time, config.robot.linear_deceleration)
        self._yaw = _Range(config.robot.reaction_time, config.robot.angular_deceleration)
        self.velocities = [REST] * 2
        self._memory = config.scan_timeout + LONGEST_SWEEP
        self._tracks = [Track(self._memory) for _ in Whereabouts._fields]
        self._slides: list[Velocity] = []  # a base that moves sideways may be slow on either axis
        self._now = 0.0

    def measure(self, velocity: Velocity, now: float) -> None:
        """Take odometry. A leap counts only once a second message bears it out (S20)."""
        is_leap = not all(map(_is_within, velocity, self._measured, _LEAP))
        self._had_glitch = is_leap and self._is_measured(now) and not self._had_glitch
        if not self._had_glitch:
            self._measured, self._measured_at = velocity, now

    def command(self, velocity: Velocity) -> None:
        self._command = velocity

    def is_misreported(self, now: float) -> bool:
        """Tell whether live odometry reports nonsense."""
        return self._is_measured(now) and not all(abs(part) < _ABSURD for part in self._measured)

    def advance(self, now: float, elapsed: float) -> None:
        x = self._x.follow(self._command.x, elapsed)
        y = self._y.follow(self._command.y, elapsed)
        rates = self._yaw.follow(self._command.yaw, elapsed)
        if self._is_measured(now) and not self.is_misreported(now):
            self.velocities = [Velocity(*map(_without_noise, self._measured, (x, y, rates)))] * 2
            errors, self._slides = [REST, REST], []
        else:
            fast_x, fast_y = max(x, key=abs), max(y, key=abs)
            self.velocities = [Velocity(fast_x, fast_y, rate) for rate in rates]
            errors = [Velocity(x[end] - fast_x, y[end] - fast_y) for end in (0, 1)]
            corners = {(fast_x, min(y, key=abs)), (min(x, key=abs), fast_y)} - {(fast_x, fast_y)}
            is_sliding = fast_x and fast_y
            self._slides = [Velocity(*xy, rate) for xy in corners for rate in rates if is_sliding]
        self._now = now
        if elapsed:
            for track, velocity in zip(self._tracks, self.velocities + errors, strict=True):
                track.extend(velocity, elapsed)

    def estimates(self, duration: float) -> list[tuple[Velocity, Pose]]:
        """Return each velocity that it may have, with its motion in the last `duration` s."""
        count = 1 if self.velocities[0] == self.velocities[1] else 2
        tracked = [(self.velocities[i], self._tracks[i].moved(duration)) for i in range(count)]
        return tracked + [(it, Sweep.of(it, duration).end()) for it in dict.fromkeys(self._slides)]

    def whereabouts(self, time: float) -> Whereabouts:
        ago = min(max(self._now - time, -_FORECAST), self._memory)
        return Whereabouts(*(track.pose(ago) for track in self._tracks))

    def _is_measured(self, now: float) -> bool:
        return 0 <= now - self._measured_at <= self._timeout


def _is_within(value: float, other: float, limit: float) -> bool:
    return abs(value - other) <= limit


def _without_noise(measured: float, commanded: tuple[float, float]) -> float:
    """Take a tiny speed for noise, unless the commands call for a crawl in that direction."""
    is_crawl = measured * commanded[0] > 0 or measured * commanded[1] > 0
    return measured if is_crawl or abs(measured) > _NOISE else 0.0
