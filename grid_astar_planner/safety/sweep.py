"""Motion along one arc. In `safety`, a point (x, y) of the robot's frame is the number x + iy."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grid_astar_planner.geometry import Floats, Pose
from grid_astar_planner.safety.velocity import Velocity

Points = NDArray[np.complex128]

_LARGEST_RADIUS = 1e5  # m; a wider arc is taken as straight, before rounding spoils it


def as_points(xy: ArrayLike) -> Points:
    """View [n, 2] coordinates as [n] points."""
    return np.ascontiguousarray(xy, dtype=np.float64).reshape(-1).view(np.complex128)


def as_xy(points: Points) -> Floats:
    """View [n] points as [n, 2] coordinates."""
    return np.ascontiguousarray(points).view(np.float64).reshape(-1, 2)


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
        half = self.turn * fraction / 2
        chord = self.shift * cmath.rect(fraction * (math.sin(half) / half if half else 1), half)
        return Pose(chord.real, chord.imag, 2 * half)
