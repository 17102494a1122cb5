"""What a sensor shows in the robot's frame, whatever kind of message it came in."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model._points import distances_from
from grid_astar_planner.model.geometry import Bools, Floats, Points, Transform, as_xy
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.status import Cause
from grid_astar_planner.sensing._beams import TOUCHING, Beams, nearest_per_group

Indices = NDArray[np.intp]
Scalar = TypeVar('Scalar', np.bool_, np.float64)

MAX_ERROR_CODE = 0.02  # m; a Hokuyo sends its reasons for no return as ranges below this

_HIT_SPACING = math.radians(1)


class Rays(NamedTuple):
    """The ray from the sensor towards each of some points."""

    beams: Indices  # the beam's index in a full turn
    distances: Floats  # from the sensor to the point, along the floor
    depths: Floats  # as in `Observation.depths`


class Hits(NamedTuple):
    """Returns from obstacles, in the robot's frame and in the order of their beams."""

    points: Points
    heights: Floats  # above the sensor
    spans: Floats  # m; the vertical extent of the surface that each hit is on
    beams: Indices


class SensorFault(NamedTuple):
    """Why a sensor's message cannot be used."""

    source: str
    arrival: float
    cause: Cause
    detail: str  # the rest of a sentence that begins with the sensor's topic


class CloudData(NamedTuple):
    """What a point cloud adds to its beams, which show the nearest obstacle at any height."""

    transform: Transform  # of the sensor in the robot's frame
    hits: Hits  # all obstacles, also those behind and above others
    beam_heights: Floats  # of each beam's own hit
    depths: Floats  # see `Observation.depths`


@dataclass(frozen=True, eq=False)
class Observation:
    """A fan of beams from one sensor. Space is free along each beam, up to its range."""

    source: str  # the sensor's topic
    mount: Mount
    stamp: float
    arrival: float
    sweep_time: float  # s from the first beam to the last
    directions: Points  # of unit length
    step: float  # rad from one beam to the next, counter-clockwise
    ranges: Floats  # 0 is too close to measure, inf is no return, NaN is invalid or masked
    masked: Bools
    range_min: float
    range_max: float
    raw_ranges: Floats  # as the driver sent them
    missing_beams: float = 0.0  # see `Scan.missing_beams`
    cloud_data: CloudData | None = None  # only from a PointCloud2
    behind_legs: Bools | None = None  # invalid beams that meet a load's legs, and are tolerated
    is_cliff: bool = False  # whether it is a cliff sensor's, whose obstacle is a drop

    @cached_property
    def origin(self) -> complex:
        return complex(self.mount.x, self.mount.y)

    @property
    def taken_at(self) -> float:
        return min(self.stamp, self.arrival)

    @property
    def earliest_time(self) -> float:
        """When the oldest beam may have been measured: many drivers stamp the sweep's end."""
        return self.taken_at - self.sweep_time

    @property
    def is_stamped_late(self) -> bool:
        """Whether the message arrived too soon for its stamp to be that of the first beam."""
        return self.arrival - self.stamp < 0.75 * self.sweep_time

    @property
    def mid_sweep_time(self) -> float:
        """The likeliest time of the middle of the sweep."""
        return self.stamp + self.sweep_time * (-0.5 if self.is_stamped_late else 0.5)

    @cached_property
    def has_return(self) -> Bools:
        """Which beams ended on something."""
        return np.isfinite(self.ranges)

    @cached_property
    def unknown(self) -> Bools:
        """Which beams are invalid or masked."""
        return np.isnan(self.ranges)

    @cached_property
    def return_count(self) -> int:
        return int(np.count_nonzero(self.has_return))

    @cached_property
    def in_view(self) -> Bools:
        """Which beams of a full turn are in the field of view and not masked."""
        return ~self.full_turn(self.masked, True)

    @property
    def no_return_advice(self) -> str | None:
        """Which setting would make the invalid beams count as no return, if any would."""
        _, setting, count = commonest_invalid_value(self.raw_ranges[self.unknown & ~self.masked])
        advice = f'if that is how its driver says "nothing in range", set {setting}'
        return advice if count else None

    def points(self, within: float = math.inf) -> Floats:
        """Return [m, 2], where the beams shorter than `within` ended."""
        chosen = self.ranges < within
        return as_xy(self.origin + self.directions[chosen] * self.ranges[chosen])

    def nearest_hits(self, within: float) -> Hits:
        """Return the nearest measured hit of each degree, of those shorter than `within`."""
        ranges = self.full_turn(self.ranges, np.nan)
        group = max(round(_HIT_SPACING / abs(self.step)), 1)
        beams = nearest_per_group(ranges, group, within)
        heights = self.cloud_data.beam_heights[beams] if self.cloud_data else np.zeros(len(beams))
        points = self.origin + self.directions[beams] * ranges[beams]
        return Hits(points, heights, np.zeros(len(beams)), beams)

    def hits(self, within: float) -> Hits:
        """Return a lidar's nearest hit per degree, or all of a cloud's hits, up to `within` m."""
        if not self.cloud_data:
            return self.nearest_hits(within)
        points, heights, spans, beams = self.cloud_data.hits
        is_near = distances_from(self.origin, points) < within
        return Hits(points[is_near], heights[is_near], spans[is_near], beams[is_near])

    @cached_property
    def depths(self) -> Floats:
        """How far each ray [beam, elevation] of a full turn is clear.

        Unlike in `ranges`, 0 is out of view. Inf is no return, NaN is invalid, and -1 is
        `behind_legs`.
        """
        if self.cloud_data:
            return self.cloud_data.depths
        ranges = np.maximum(self.full_turn(self.ranges, 0.0), TOUCHING)
        if self.behind_legs is not None:
            ranges[self.full_turn(self.behind_legs, False)] = -1
        return np.where(self.in_view, ranges, 0.0)[:, None]

    def direction_of(self, beams: Indices) -> Points:
        """Return the unit vectors of beams of a full turn, also outside the field of view."""
        return np.asarray(self.directions[0] * np.exp(1j * self.step * beams))

    @cached_property
    def beams(self) -> Beams:
        return self.beams_with(self.depths)

    def beams_with(self, depths: Floats) -> Beams:
        limits = self.range_min, self.range_max
        return Beams(depths, self.origin, self.directions[0], self.step, *limits)

    def rays(self, points: Points, heights: Floats | float = 0.0) -> Rays:
        return Rays(*self.beams.rays(points, np.full(len(points), heights)))

    def full_turn(self, values: NDArray[Scalar], outside: float) -> NDArray[Scalar]:
        """Cut or extend values per beam to a full turn."""
        count = round(math.tau / abs(self.step))
        if len(values) >= count:
            return values[:count]
        return np.concatenate((values, np.full(count - len(values), outside, values.dtype)))


def commonest_invalid_value(raw_ranges: Floats) -> tuple[str, str, int]:
    """Return the commonest value that may mean no return, the setting for it, and its count."""
    negative = np.isfinite(raw_ranges) & (raw_ranges < 0)
    codes = (raw_ranges > 0) & (raw_ranges < MAX_ERROR_CODE)
    blanks = (
        ('0', 'zero_range_is_clear', int(np.count_nonzero(raw_ranges == 0))),
        ('a negative range', 'zero_range_is_clear', int(np.count_nonzero(negative))),
        ('an error code', 'zero_range_is_clear', int(np.count_nonzero(codes))),
        ('NaN', 'nan_range_is_clear', int(np.count_nonzero(np.isnan(raw_ranges)))),
    )
    return max(blanks, key=lambda blank: blank[2])
