"""What a sensor shows in the robot's frame, whatever kind of message it came in."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model._points import (
    counts_around,
    distances_from,
    least_around,
    nearest_beams,
)
from grid_astar_planner.model.geometry import Flags, Floats, Points, Transform, as_points, as_xy
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.status import Cause

Indices = NDArray[np.intp]
Scalar = TypeVar('Scalar', np.bool_, np.float64)

_HIT_SPACING = math.radians(1)
_SURROUNDINGS = math.radians(45)  # to each side of a beam
_OPEN = 0.1  # the share of silent beams in them that makes open space


class Sightlines(NamedTuple):
    """For each of some points, the beam towards it."""

    numbers: Indices  # on a full turn
    distances: Floats  # from the lidar to the point
    ranges: Floats  # as in `Observation`, and NaN outside the field of view


class SensorFault(NamedTuple):
    """Why a sensor's message cannot be used."""

    source: str
    arrival: float
    cause: Cause
    detail: str  # it follows the sensor's name


class Volume(NamedTuple):
    """What a point cloud adds to its beams, which show the nearest obstacle at any height."""

    transform: Transform  # of the sensor in the robot's frame
    hits: Points  # all obstacles, also those behind and above others
    heights: Floats  # of those, above the sensor
    beam_heights: Floats  # of each beam's own hit
    depths: Floats  # [beam, elevation]: how far it is clear; 0 is out of view, inf is no point


@dataclass(frozen=True, eq=False)
class Observation:
    """A fan of beams from one sensor. Space is free along each, up to its range.

    A beam is silent if it has no return, however its driver says so, and is not masked.
    """

    source: str  # the sensor's topic
    mount: Mount
    stamp: float
    arrival: float
    sweep_time: float  # how long the beams took
    directions: Points  # of unit length
    step: float  # rad from one beam to the next, counter-clockwise
    ranges: Floats  # 0 is too close to measure, inf is no return, NaN is no information
    masked: Flags
    range_min: float
    range_max: float
    raw_ranges: Floats  # as the driver sent them
    missing_beams: float = 0.0  # how many more the message's angles call for
    volume: Volume | None = None  # a lidar has none

    @cached_property
    def origin(self) -> complex:
        return complex(self.mount.x, self.mount.y)

    @property
    def taken_at(self) -> float:
        return min(self.stamp, self.arrival)

    @property
    def earliest(self) -> float:
        """When its oldest beam may have been measured: many drivers stamp the sweep's end."""
        return self.taken_at - self.sweep_time

    @property
    def is_stamped_late(self) -> bool:
        """Whether it arrived too soon for its stamp to be that of the first beam."""
        return self.arrival - self.stamp < 0.75 * self.sweep_time

    @property
    def middle(self) -> float:
        """The likeliest time of the middle of the sweep."""
        return self.stamp + self.sweep_time * (-0.5 if self.is_stamped_late else 0.5)

    @cached_property
    def hit(self) -> Flags:
        """Which beams ended on something."""
        return np.isfinite(self.ranges)

    @cached_property
    def unknown(self) -> Flags:
        """Which beams carry no information, the masked ones included."""
        return np.isnan(self.ranges)

    @cached_property
    def return_count(self) -> int:
        return int(np.count_nonzero(self.hit))

    @cached_property
    def faced(self) -> Flags:
        """For each beam of a full turn: it is in the field of view and not masked."""
        return ~self.full_turn(self.masked, True)

    @cached_property
    def silent(self) -> Flags:
        """For each beam of a full turn."""
        return self.faced & ~self.full_turn(self.hit, False)

    def points(self, within: float = math.inf) -> Floats:
        """Return [m, 2], where the beams shorter than `within` ended."""
        chosen = self.ranges < within
        return as_xy(self.origin + self.directions[chosen] * self.ranges[chosen])

    def sparse_hits(self, within: float = math.inf) -> Points:
        """Return the nearest measured hit of each degree, of those shorter than `within`."""
        return self.outline(within)[0]

    def outline(self, within: float) -> tuple[Points, Floats]:
        """Return the same, with their heights above the sensor."""
        ranges = self.ranges
        chosen = (ranges < within) & (ranges > 0)
        if not chosen.any():
            return as_points([]), np.empty(0)
        group = max(round(_HIT_SPACING / abs(self.step)), 1)
        padded = np.full(len(ranges) + -len(ranges) % group, np.inf)
        np.copyto(padded[: len(ranges)], ranges, where=chosen)
        beams = padded.reshape(-1, group).argmin(axis=1) + np.arange(0, len(padded), group)
        beams = beams[chosen[beams]]
        heights = self.volume.beam_heights[beams] if self.volume else np.zeros(len(beams))
        return self.origin + self.directions[beams] * ranges[beams], heights

    def look_past(
        self, points: Points, heights: Floats, aside: Floats | float, depth: Floats | float
    ) -> tuple[Flags, Flags]:
        """Tell of each point whether all sightlines within `aside` of it run on for `depth`.

        The second result tells whether they also are all silent, which is weaker evidence.
        """
        numbers = nearest_beams(points, self.origin, self.directions[0], self.step)
        distances, table = np.maximum(distances_from(self.origin, points), 1e-6), self._depths
        elevations = heights / (distances + np.abs(heights))
        rows = ((elevations + 1) / 2 * table.shape[1]).astype(np.intp)
        needed, sides = np.maximum(distances + depth, 1e-6), aside / distances / abs(self.step) + 1
        least = least_around(table, numbers, sides, rows, needed)
        return least >= needed, least == np.inf

    @cached_property
    def _depths(self) -> Floats:
        if self.volume:
            return self.volume.depths
        return np.where(self.silent, np.inf, np.fmax(self.full_turn(self.ranges, 0.0), 0))[:, None]

    def towards(self, points: Points) -> Sightlines:
        numbers = nearest_beams(points, self.origin, self.directions[0], self.step)
        ranges = self.full_turn(self.ranges, np.nan)[numbers]
        return Sightlines(numbers, distances_from(self.origin, points), ranges)

    def silence_around(self, numbers: Indices, half_angles: Floats) -> Floats:
        """Return the angle that silent beams fill, within `half_angles` of those beams."""
        step = abs(self.step)
        return counts_around(self.silent, numbers, half_angles / step).astype(np.float64) * step

    def has_backdrop(self, numbers: Indices) -> Flags:
        """Tell round which beams nearly all others return. What left there would bare a return."""
        silence = self.silence_around(numbers, np.full(len(numbers), _SURROUNDINGS))
        return silence < _OPEN * 2 * _SURROUNDINGS

    def full_turn(self, values: NDArray[Scalar], outside: float) -> NDArray[Scalar]:
        """Cut or extend values per beam to a full turn."""
        count = round(math.tau / abs(self.step))
        if len(values) >= count:
            return values[:count]
        return np.concatenate((values, np.full(count - len(values), outside, values.dtype)))
