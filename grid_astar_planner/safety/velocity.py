"""Motion in the robot's own frame."""

import math
from typing import NamedTuple


class Velocity(NamedTuple):
    """Forward and leftward speed in m/s, and counter-clockwise turning rate in rad/s."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def speed(self) -> float:
        return math.hypot(self.x, self.y)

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
