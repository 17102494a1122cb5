"""A lidar's message, and what each of its beams says about the space round the robot."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.geometry import Floats
from grid_astar_planner.settings.lidar import Lidar, Mount

Flags = NDArray[np.bool_]

_FINEST_STEP = 1e-4  # rad; well below any real lidar's
_SLACK_BEAMS = 2.5  # drivers disagree on whether angle_max is the last beam or the next one


@dataclass(frozen=True, eq=False)
class Scan:
    """The fields of a LaserScan. `stamp` is the time of the first beam, in seconds."""

    ranges: Floats
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    stamp: float
    angle_max: float | None = None  # only used to check the others

    def defect(self) -> str | None:
        """Say why the scan cannot be read, if so. The tests are worded so that NaN fails them."""
        count, step = len(self.ranges), self.angle_increment
        if count < 2:
            return f'it has {count} beams'
        if not (math.isfinite(self.angle_min) and abs(step) >= _FINEST_STEP):
            return f'angle_min is {self.angle_min:g} and angle_increment is {step:g}'
        if not abs(step) * (count - 1) <= 1.05 * math.tau:
            return f'{count} beams, {step:g} rad apart, make more than a full turn'
        if self.angle_max is not None:
            expected = (self.angle_max - self.angle_min) / step + 1
            if not abs(expected - count) <= _SLACK_BEAMS:
                return f'it has {count} beams, but its angles call for {expected:.0f}'
        if not 0 <= self.range_min < self.range_max:
            return f'range_min is {self.range_min:g} and range_max is {self.range_max:g}'
        return None

    def beams(self, mount: Mount, lidar: Lidar = Lidar()) -> 'Beams':  # noqa: B008
        """Read a scan without a defect, following REP 117, in the robot's frame."""
        directions, masked = _layout(
            self.angle_min, self.angle_increment, len(self.ranges), mount, lidar.masks
        )
        raw = self.ranges
        ranges = np.where((raw >= self.range_min) & (raw > 0), raw, np.nan)
        ranges[raw >= self.range_max] = np.inf
        ranges[raw == -np.inf] = 0.0
        if lidar.zero_is_clear:
            ranges[raw == 0] = np.inf
        ranges[masked] = np.nan
        return Beams(np.array(mount[:2]), directions, ranges, masked)


@dataclass(frozen=True, eq=False)
class Beams:
    """A scan in the robot's frame."""

    origin: Floats  # [2]
    directions: Floats  # [n, 2], of unit length
    ranges: Floats  # [n]; 0 is too close to measure, inf is clear, NaN is no information
    masked: Flags  # [n]

    @property
    def hit(self) -> Flags:
        """Which beams ended on something."""
        return np.isfinite(self.ranges)

    @property
    def unknown(self) -> Flags:
        """Which beams carry no information, the masked ones included."""
        return np.isnan(self.ranges)

    def points(self, within: float = math.inf) -> Floats:
        """Return [m, 2], where the beams shorter than `within` ended."""
        chosen = self.ranges < within
        return self.origin + self.directions[chosen] * self.ranges[chosen, None]


@lru_cache(maxsize=16)
def _layout(
    first: float, step: float, count: int, mount: Mount, masks: tuple[tuple[float, float], ...]
) -> tuple[Floats, Flags]:
    """Return each beam's direction and whether it is masked, which rarely change between scans."""
    angles = first + step * np.arange(count)
    bearings = mount.yaw + (-angles if mount.upside_down else angles)
    directions = np.column_stack((np.cos(bearings), np.sin(bearings)))
    masked = np.zeros(count, dtype=np.bool_)
    for start, end in masks:
        masked |= (angles - start) % math.tau <= end - start
    directions.flags.writeable = masked.flags.writeable = False
    return directions, masked
