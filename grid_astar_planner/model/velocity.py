"""Motion in the robot's own frame: a velocity, the arc that it leads along, and dead reckoning."""

import cmath
import math
from bisect import bisect_right
from collections import deque
from operator import attrgetter
from typing import NamedTuple

from grid_astar_planner.model.geometry import Pose

_LARGEST_RADIUS = 1e5  # m; a wider arc is taken as straight, before rounding spoils it


class Velocity(NamedTuple):
    """Forward and leftward speed in m/s, and counter-clockwise turning rate in rad/s."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def speed(self) -> float:
        return math.hypot(self.x, self.y)

    def curvature(self, turning_radius: float) -> float:
        """Return the curve in 1/m to which this steers a car. With no speed, its wheels centre."""
        return _clip(self.yaw / self.x, 1 / turning_radius) if self.x else 0.0

    def is_finite(self) -> bool:
        return all(map(math.isfinite, self))

    def scaled(self, factor: float) -> 'Velocity':
        return Velocity(self.x * factor, self.y * factor, self.yaw * factor)

    def limited(self, max_speed: float, max_turn_rate: float) -> 'Velocity':
        """Slow down to within both limits, on the same curve."""
        x, y, yaw = self.scaled(
            min(
                max_speed / max(self.speed, max_speed),
                max_turn_rate / max(abs(self.yaw), max_turn_rate),
            )
        )
        # Rounding can leave a product one bit above its limit.
        return Velocity(_clip(x, max_speed), _clip(y, max_speed), _clip(yaw, max_turn_rate))


def _clip(value: float, limit: float) -> float:
    return math.copysign(limit, value) if abs(value) > limit else value


REST = Velocity()


class SpeedLimit(NamedTuple):
    """A limit in m/s, or as a percentage of the top speed."""

    value: float = math.inf
    is_percentage: bool = False

    def speed(self, top_speed: float) -> float:
        return min(self.value * top_speed / 100 if self.is_percentage else self.value, top_speed)


class Arc(NamedTuple):
    """A constant velocity multiplied by the time for which it is held."""

    shift: complex  # m; its length is that of the arc, its direction the arc's first
    turn: float  # rad

    @staticmethod
    def of(velocity: Velocity, duration: float) -> 'Arc':
        return Arc(complex(velocity.x, velocity.y) * duration, velocity.yaw * duration)

    @property
    def is_straight(self) -> bool:
        return abs(self.turn) * _LARGEST_RADIUS <= abs(self.shift)

    @property
    def pivot(self) -> complex:
        """The point about which the robot turns, unless the sweep is straight."""
        return 1j * self.shift / self.turn

    def end(self, fraction: float = 1.0) -> Pose:
        """Return the robot's pose after that much of the sweep."""
        half = self.turn * fraction / 2
        chord = self.shift * cmath.rect(fraction * (math.sin(half) / half if half else 1), half)
        return Pose(chord.real, chord.imag, 2 * half)


class _Sample(NamedTuple):
    time: float
    pose: Pose
    velocity: Velocity  # with which the base arrived there


class DeadReckoning:
    """Where the robot has been for the last `memory` seconds, from where it began."""

    def __init__(self, memory: float) -> None:
        self._memory = memory
        self._fixes = deque([_Sample(0.0, Pose(), Velocity())])

    def extend(self, velocity: Velocity, elapsed: float) -> None:
        last = self._fixes[-1]
        pose = _driven(last.pose, velocity, elapsed)
        self._fixes.append(_Sample(last.time + elapsed, pose, velocity))
        while self._fixes[0].time < last.time + elapsed - self._memory:
            self._fixes.popleft()

    def pose(self, ago: float) -> Pose:
        """Return the robot's pose that many seconds before the track's end, or after it."""
        fixes = self._fixes
        then = fixes[-1].time - ago
        after = fixes[bisect_right(fixes, then, hi=len(fixes) - 1, key=attrgetter('time'))]
        return _driven(after.pose, after.velocity, then - after.time)

    def moved(self, duration: float) -> Pose:
        """Return the robot's pose in the frame that it had `duration` seconds ago."""
        return self._fixes[-1].pose.relative_to(self.pose(duration))


def _driven(pose: Pose, velocity: Velocity, duration: float) -> Pose:
    return pose.compose(Arc.of(velocity, duration).end()) if any(velocity) else pose
