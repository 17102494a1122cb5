"""The robot's footprint, and an exact test of which points it hits along an arc."""

import ast
import math
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import combinations

import numpy as np

from grid_astar_planner.model._points import arc_hits, distances_from, line_hits, signed_distances
from grid_astar_planner.model.geometry import Bools, Floats, Points, as_points, direction_in_words
from grid_astar_planner.model.velocity import Arc, Velocity

Corners = tuple[tuple[float, float], ...]

_OUTLINE_POINTS = 180
_MAX_SIZE = 1000.0  # m, as for robot_radius
_ROUNDING = 1e-9  # m; after rounding, a corner that lies on an edge may seem to be beside it
_MAX_ARC_RADIUS = 1e5  # m; a wider arc is taken as straight, as rounding would spoil it
_CENTRE = np.zeros(1, np.complex128)


class Body(ABC):
    """A shape in the robot's frame."""

    radius: float  # of the circumscribed circle
    swing_radius: float  # how far turning on the spot moves the outline, in metres per radian
    outline: Points  # closely spaced along the outline
    normals: Points  # pointing outwards, of unit length

    @cached_property
    def inner_radius(self) -> float:
        """The radius of the inscribed circle about the origin; negative if that is outside."""
        return -float(self.clearance(_CENTRE)[0])

    def describe_point(self, point: complex) -> str:
        gap = self.clearance(np.array([point]))[0]
        return f'{gap:.2f} m from the body, {direction_in_words(point)}'

    def max_travel(self, arc: Arc) -> float:
        """Bound how much closer the arc can bring the body to any point."""
        return abs(arc.shift) + abs(arc.turn) * self.swing_radius

    def outline_speed(self, velocity: Velocity) -> float:
        """Bound how fast any part of the outline closes in on anything, in m/s."""
        return self.max_travel(Arc.of(velocity, 1.0))

    @abstractmethod
    def clearance(self, points: Points) -> Floats:
        """Return each point's distance from the outline, negative inside."""

    @abstractmethod
    def exit_distance(self, points: Points, directions: Points) -> Floats:
        """Return how far each inner point must go in its direction to reach the outline."""

    @abstractmethod
    def comes_within(self, gaps: Floats, points: Points, arc: Arc) -> Bools:
        """Tell for each point whether moving along `arc` takes its clearance below its gap.

        The arc must move the body, and every gap must be less than the point's present clearance.
        """


class Disc(Body):
    """A round robot that turns about its centre."""

    def __init__(self, radius: float) -> None:
        self.radius = radius
        self.swing_radius = 0.0
        self.normals = np.exp(1j * math.tau / _OUTLINE_POINTS * np.arange(_OUTLINE_POINTS))
        self.outline = radius * self.normals

    def clearance(self, points: Points) -> Floats:
        return distances_from(0j, points) - self.radius

    def exit_distance(self, points: Points, directions: Points) -> Floats:
        along_beam = points / directions
        half_chords: Floats = np.sqrt(np.maximum(self.radius**2 - along_beam.imag**2, 0))
        return half_chords - along_beam.real

    def comes_within(self, gaps: Floats, points: Points, arc: Arc) -> Bools:
        return _sweep_hits(_CENTRE, points, gaps + self.radius, arc)


class Polygon(Body):
    """Any simple polygon, convex or not.

    Arrays are [edge, point]. Each edge has a frame of its own, which starts at the edge's first
    corner: the real axis points out of the body and the imaginary axis runs along the edge.
    """

    def __init__(self, corners: Corners) -> None:
        self._corners = as_points(corners)[:, None]
        edges = np.roll(self._corners, -1) - self._corners
        self._lengths = np.abs(edges)
        normals = -1j * edges / self._lengths
        self._to_edge = normals.conj()
        self.radius = self.swing_radius = float(np.abs(self._corners).max())

        lengths = self._lengths[:, 0]
        counts = np.ceil(_OUTLINE_POINTS * lengths / self._lengths.sum()).astype(int) + 1
        sides = zip(self._corners[:, 0], edges[:, 0], counts, strict=True)
        self.outline = np.concatenate(
            [start + edge * np.linspace(0, 1, n) for start, edge, n in sides]
        )
        self.normals = np.repeat(normals, counts)

    def clearance(self, points: Points) -> Floats:
        return signed_distances(self._corners[:, 0], points)

    def exit_distance(self, points: Points, directions: Points) -> Floats:
        local, heading = (points - self._corners) * self._to_edge, directions * self._to_edge
        outwards = heading.real > 0
        distances = -local.real / np.where(outwards, heading.real, 1)
        along = local.imag + distances * heading.imag
        exits = outwards & (distances > -1e-9) & (along >= -1e-9) & (along <= self._lengths + 1e-9)
        exits_at: Floats = np.where(exits, distances, np.inf).min(axis=0)
        return np.where(np.isfinite(exits_at), exits_at, 0)

    def comes_within(self, gaps: Floats, points: Points, arc: Arc) -> Bools:
        return _sweep_hits(self._corners[:, 0], points, gaps, arc) | (gaps < 0)


def _sweep_hits(corners: Points, points: Points, gaps: Floats, arc: Arc) -> Bools:
    """Sweep the outline grown by each gap: circles about the corners, and shifted edges."""
    if abs(arc.turn) * _MAX_ARC_RADIUS <= abs(arc.shift):
        return line_hits(corners, points, gaps, arc.shift)
    return arc_hits(corners, points, gaps, pivot=1j * arc.shift / arc.turn, turn=arc.turn)


def parse_footprint(text: str) -> Corners:
    """Read '[[x, y], ...]' into counter-clockwise corners. '' and '[]' give none."""
    if text.strip() in ('', '[]'):
        return ()
    try:
        written = [complex(x, y) for x, y in ast.literal_eval(text.strip())]
    except (ValueError, TypeError, SyntaxError, OverflowError):
        raise ValueError(f"footprint must look like '[[x, y], ...]', not {text!r}") from None
    corners = [c for i, c in enumerate(written) if not np.abs(c - written[i - 1]) < _ROUNDING]
    if len(corners) < 3 or not np.isfinite(corners).all():
        raise ValueError(f'footprint needs at least three distinct, finite corners, not {text!r}')
    if np.abs(corners).max() > _MAX_SIZE:
        raise ValueError(f'footprint reaches over {_MAX_SIZE:g} m from its origin: {text!r}')

    edges = list(zip(corners, corners[1:] + corners[:1], strict=True))
    area = sum(_cross(start, end) for start, end in edges) / 2
    if len(edges) > 3 and _intersects_itself(edges):
        raise ValueError(
            f'footprint crosses itself or touches itself; list its corners in order: {text!r}'
        )
    if abs(area) < 1e-6:
        raise ValueError(f'footprint encloses no area: {text!r}')
    return tuple((c.real, c.imag) for c in (corners if area > 0 else reversed(corners)))


def _intersects_itself(edges: list[tuple[complex, complex]]) -> bool:
    """Tell whether two edges cross, or a corner lies on an edge other than its own two."""
    corners = np.array([start for start, _ in edges])
    for index, (start, end) in enumerate(edges):
        others = np.roll(corners, -index)[2:] - start
        nearest = (others / (end - start)).real.clip(0, 1) * (end - start)
        if np.abs(others - nearest).min() < _ROUNDING:
            return True
    return any(_straddles(*a, *b) and _straddles(*b, *a) for a, b in combinations(edges, 2))


def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


def _straddles(start: complex, end: complex, a: complex, b: complex) -> bool:
    """Tell whether `a` and `b` lie on opposite sides of the line through `start` and `end`."""
    right, left = sorted(_cross(end - start, point - start) for point in (a, b))
    return bool(min(-right, left) > _ROUNDING * np.abs(end - start))
