"""Motion along one arc. In `safety`, a point (x, y) of the robot's frame is the number x + iy."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grid_astar_planner.geometry import Floats, Pose
from grid_astar_planner.safety.scan import Flags
from grid_astar_planner.safety.velocity import Velocity

Points = NDArray[np.complex128]

_LARGEST_RADIUS = 1e5  # m; a wider arc is taken as straight, before rounding spoils it


def as_points(xy: ArrayLike) -> Points:
    """View [n, 2] coordinates as [n] points."""
    return np.ascontiguousarray(xy, dtype=np.float64).reshape(-1).view(np.complex128)


class Sweep(NamedTuple):
    """A constant velocity multiplied by the time for which it is held."""

    shift: complex  # m; its length is that of the arc, its direction the arc's first
    turn: float  # rad

    @staticmethod
    def of(velocity: Velocity, duration: float) -> 'Sweep':
        return Sweep(complex(velocity.x, velocity.y) * duration, velocity.yaw * duration)

    @property
    def is_straight(self) -> bool:
        return abs(self.turn) * _LARGEST_RADIUS <= abs(self.shift)

    @property
    def pivot(self) -> complex:
        """The point about which the robot turns, unless the sweep is straight."""
        return 1j * self.shift / self.turn

    def end(self, fraction: float = 1.0) -> Pose:
        """Return the robot's pose after that much of the sweep."""
        if self.is_straight:
            position = self.shift * fraction
        else:
            position = self.pivot * (1 - cmath.rect(1, self.turn * fraction))
        return Pose(position.real, position.imag, self.turn * fraction)

    def turns_through(self, angles: Floats) -> Flags:
        """Tell which counter-clockwise angles the robot passes while it turns."""
        return (angles if self.turn > 0 else -angles) % math.tau <= abs(self.turn)

    def passes_within(self, limits: Floats, part: complex | Points, points: Points) -> Flags:
        """Tell whether `part` of the robot comes closer to each point than its limit.

        The start of the sweep is not examined: no limit may exceed the distance there.
        """
        if self.is_straight:
            offsets = points - part
            fractions = np.minimum(np.maximum((offsets / self.shift).real, 0), 1)
            return np.abs(offsets - fractions * self.shift) < limits
        arm, spokes = part - self.pivot, points - self.pivot
        on_circle: Flags = np.abs(np.abs(spokes) - np.abs(arm)) < limits
        if not on_circle.any():
            return on_circle
        at_end = np.abs(spokes - arm * cmath.rect(1, self.turn)) < limits
        return at_end | on_circle & self.turns_through(np.angle(spokes * np.conj(arm)))
