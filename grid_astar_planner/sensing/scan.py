"""Reading a LaserScan into an `Observation`."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from grid_astar_planner.model.geometry import Bools, Floats, Points
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.status import Cause
from grid_astar_planner.sensing.observation import MAX_ERROR_CODE, Observation, SensorFault

MAX_SWEEP_TIME = 1.0  # s; a longer scan_time is taken to be wrong
ASSUMED_SWEEP_TIME = 0.2  # s, for a spinning lidar that does not give its scan_time

_MIN_ANGLE_INCREMENT = 1e-4  # rad; well below any real lidar's
_SLACK_BEAMS = 2.5  # drivers disagree on whether angle_max is the last beam or the next one
_SLACK_ANGLE = 0.048  # rad; some drivers send a few beams fewer than their header calls for


@dataclass(frozen=True, eq=False)
class Scan:
    """The fields of a LaserScan. Times are in seconds."""

    ranges: Floats
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    stamp: float
    angle_max: float | None = None  # only used to check the others
    scan_time: float = 0.0
    time_increment: float = 0.0

    @property
    def sweep_time(self) -> float:
        """How long the beams took. A scan that gives neither time is a simulator's snapshot."""
        if 0 < self.scan_time <= MAX_SWEEP_TIME:
            return self.scan_time
        return ASSUMED_SWEEP_TIME if self.scan_time or self.time_increment else 0.0

    @property
    def missing_beams(self) -> float:
        """How many more beams the angles imply than there are; 0 within the usual slack."""
        if self.angle_max is None:
            return 0.0
        missing = (self.angle_max - self.angle_min) / self.angle_increment + 1 - len(self.ranges)
        return 0.0 if abs(missing) <= _SLACK_BEAMS else missing

    def defect(self) -> str | None:
        """Say why the scan is malformed, if it is. Each check is written so that NaN fails it."""
        count, step = len(self.ranges), self.angle_increment
        if count < 2:
            return f'it has {count} beams'
        if not (math.isfinite(self.angle_min) and abs(step) >= _MIN_ANGLE_INCREMENT):
            return f'angle_min is {self.angle_min:g} and angle_increment is {step:g}'
        if not abs(step) * (count - 1) <= 1.05 * math.tau:
            return f'{count} beams, {step:g} rad apart, make more than a full turn'
        if not abs((missing := self.missing_beams) * step) <= _SLACK_ANGLE:
            return f'it has {count} beams, but its angles call for {count + missing:.0f}'
        if not 0 <= self.range_min < self.range_max:
            return f'range_min is {self.range_min:g} and range_max is {self.range_max:g}'
        return None

    def read(self, lidar: Lidar, mount: Mount | str, arrival: float) -> Observation | SensorFault:
        """Read the ranges by REP 117. `mount` is the lidar's mounting, or why that is unknown."""
        if defect := self.defect():
            return SensorFault(lidar.topic, arrival, Cause.BAD_SCAN, f'is malformed: {defect}')
        if isinstance(mount, str):
            detail = f'cannot be placed: {mount}; set scan_mounts'
            return SensorFault(lidar.topic, arrival, Cause.UNKNOWN_MOUNTING, detail)
        directions, masked = beam_layout(
            self.angle_min, self.angle_increment, len(self.ranges), mount, lidar.masks
        )
        raw = self.ranges
        ranges = np.where((raw >= self.range_min) & (raw > 0), raw, np.nan)
        ranges[raw >= self.range_max] = np.inf
        if lidar.zero_is_clear:
            ranges[np.isnan(ranges) & (raw < MAX_ERROR_CODE)] = np.inf
        if lidar.nan_is_clear:
            ranges[np.isnan(raw)] = np.inf
        ranges[raw == -np.inf] = 0.0
        ranges[masked] = np.nan
        return Observation(
            source=lidar.topic,
            mount=mount,
            stamp=self.stamp,
            arrival=arrival,
            sweep_time=self.sweep_time,
            directions=directions,
            step=-self.angle_increment if mount.upside_down else self.angle_increment,
            ranges=ranges,
            masked=masked,
            range_min=self.range_min,
            range_max=self.range_max,
            raw_ranges=raw,
            missing_beams=self.missing_beams,
        )


@lru_cache(maxsize=64)
def beam_layout(
    first: float, step: float, count: int, mount: Mount, masks: tuple[tuple[float, float], ...]
) -> tuple[Points, Bools]:
    """Return each beam's direction and whether it is masked, which rarely change between scans."""
    angles = first + step * np.arange(count)
    bearings = mount.yaw + (-angles if mount.upside_down else angles)
    directions = np.exp(1j * bearings)
    masked = np.zeros(count, dtype=np.bool_)
    for start, end in masks:
        masked |= (angles - start) % math.tau <= end - start
    directions.flags.writeable = masked.flags.writeable = False
    return directions, masked
