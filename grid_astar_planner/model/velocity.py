"""Motion in the robot's own frame: a velocity, the arc that it leads along, and dead reckoning."""

import cmath
import math
from bisect import bisect_right
from collections import deque
from operator import attrgetter
from typing import NamedTuple

from grid_astar_planner.model.geometry import Pose


class Velocity(NamedTuple):
    """Forward and leftward speed in m/s, and counter-clockwise turning rate in rad/s."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def speed(self) -> float:
        return math.hypot(self.x, self.y)

    def curvature(self, turning_radius: float) -> float:
        """Return the curvature in 1/m to which this steers a car; 0 without a forward speed."""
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

    shift: complex  # m; the arc's length, in the direction in which the arc starts
    turn: float  # rad

    @staticmethod
    def of(velocity: Velocity, duration: float) -> 'Arc':
        return Arc(complex(velocity.x, velocity.y) * duration, velocity.yaw * duration)

    def end(self, fraction: float = 1.0) -> Pose:
        """Return the robot's pose after that fraction of the arc."""
        half = self.turn * fraction / 2
        chord = self.shift * cmath.rect(fraction * (math.sin(half) / half if half else 1), half)
        return Pose(chord.real, chord.imag, 2 * half)


class _Sample(NamedTuple):
    time: float
    pose: Pose
    velocity: Velocity  # held since the previous sample


class DeadReckoning:
    """The robot's poses over the last `memory` seconds, in the frame where it started."""

    def __init__(self, memory: float) -> None:
        self._memory = memory
        self._samples = deque([_Sample(0.0, Pose(), Velocity())])

    def extend(self, velocity: Velocity, elapsed: float) -> None:
        last = self._samples[-1]
        pose = _driven(last.pose, velocity, elapsed)
        self._samples.append(_Sample(last.time + elapsed, pose, velocity))
        while self._samples[0].time < last.time + elapsed - self._memory:
            self._samples.popleft()

    def pose(self, ago: float) -> Pose:
        """Return the robot's pose `ago` seconds before the latest; extrapolated if negative."""
        samples = self._samples
        then = samples[-1].time - ago
        after = samples[bisect_right(samples, then, hi=len(samples) - 1, key=attrgetter('time'))]
        return _driven(after.pose, after.velocity, then - after.time)

    def moved(self, duration: float) -> Pose:
        """Return the robot's pose in the frame that it had `duration` seconds ago."""
        return self._samples[-1].pose.relative_to(self.pose(duration))


def _driven(pose: Pose, velocity: Velocity, duration: float) -> Pose:
    return pose.compose(Arc.of(velocity, duration).end()) if any(velocity) else pose
