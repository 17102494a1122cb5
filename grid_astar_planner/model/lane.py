"""A one-way lane: a strip of floor in which no path may go against one direction."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import Floats, as_xy
from grid_astar_planner.model.lidar import finite_numbers

_MIN_SIZE, _MAX_SIZE = 0.01, 10_000.0  # m, for both length and width
_ARROW_SPACING = 1.0  # m


class Lane(NamedTuple):
    """The ends of the centre line, in the map's frame, and the whole width."""

    start: complex
    end: complex
    width: float

    def __str__(self) -> str:
        start, end = self.start, self.end
        return f"'{start.real:g} {start.imag:g} {end.real:g} {end.imag:g} {self.width:g}'"

    @property
    def length(self) -> float:
        return abs(self.end - self.start)

    @property
    def direction(self) -> complex:
        return (self.end - self.start) / self.length

    @property
    def corners(self) -> Floats:
        left = 0.5j * self.width * self.direction
        start, end = self.start, self.end
        return as_xy(np.array([start - left, end - left, end + left, start + left]))

    @property
    def arrows(self) -> Floats:
        """Poses [n, 3] along the centre line, for drawing."""
        count = math.ceil(self.length / _ARROW_SPACING)
        points = np.linspace(self.start, self.end, 2 * count + 1, dtype=np.complex128)[1::2]
        return np.column_stack([as_xy(points), np.full(count, cmath.phase(self.direction))])

    def distance_until_lost(self, ground: float, point: complex, heading: float) -> float:
        """Return how far a straight drive may go before it has lost `ground` m in this lane."""
        place = (point - self.start) / self.direction
        way = cmath.rect(1, heading) / self.direction
        if way.real >= 0:
            return math.inf
        sides = [(side * self.width / 2 - place.imag) / (way.imag or 1e-12) for side in (-1, 1)]
        enters = max(0.0, min(sides), (self.length - place.real) / way.real)
        leaves = min(max(sides), -place.real / way.real)
        distance = enters - ground / way.real
        return distance if distance < leaves else math.inf


def parse_lane(text: str) -> Lane:
    """Read an entry of `one_way_lanes`."""
    if len(numbers := finite_numbers(text)) != 5:
        raise ValueError(f"one_way_lanes takes 'X1 Y1 X2 Y2 WIDTH', not {text!r}")
    x1, y1, x2, y2, width = numbers
    if not all(_MIN_SIZE <= size <= _MAX_SIZE for size in (math.hypot(x2 - x1, y2 - y1), width)):
        span = f'{_MIN_SIZE:g} to {_MAX_SIZE:g} m'
        raise ValueError(f'one_way_lanes: {text!r} needs a length and a width from {span}')
    return Lane(complex(x1, y1), complex(x2, y2), width)
