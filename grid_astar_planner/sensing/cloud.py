"""The reader of a depth camera's messages."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.geometry import Bools, Floats, Transform
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.status import Cause
from grid_astar_planner.sensing._cloud import sort_points
from grid_astar_planner.sensing.observation import (
    CloudData,
    Hits,
    Indices,
    Observation,
    SensorFault,
)
from grid_astar_planner.sensing.scan import SLOWEST_SWEEP

MAX_POINTS = 4_200_000
# m; a cloud does not state its minimum range. A RealSense D455's is 0.52, a Velodyne's 0.9.
CAMERA_RANGE_MIN, LIDAR_RANGE_MIN = 0.7, 1.0

_SAMPLED = 110_000  # points; a larger cloud is thinned evenly
_BEAMS, _ELEVATIONS = 360, 128
_DIRECTIONS = np.exp(1j * math.tau / _BEAMS * np.arange(_BEAMS))
_CELL_DEPTH, _CELLS = 0.05, 160  # m, and along a beam; what is further is no obstacle yet
_BODY_CELLS = 6
_POINTS_PER_SPECK = 40_000  # for so many that are read, a cell needs one more to count
_FLOOR_SLOPE = 0.02  # a floor seems to rise so much when the robot pitches
_CHASSIS = 0.01  # m round the body in which points are the robot itself
_HARMLESS = 1000.0  # m; the depth of a sightline that ends on the floor or above the robot
_LIDAR_FIELDS = {'ring', 'time', 't', 'timestamp'}  # which the drivers of 3-D lidars add
_FLOATS = {7: 'f4', 8: 'f8'}  # by PointField's datatype

_Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Cloud:
    """The fields of a PointCloud2. `fields` has each one's offset and datatype, by name."""

    data: Any  # any buffer
    fields: Mapping[str, tuple[int, int]]
    width: int
    height: int
    point_step: int
    row_step: int
    stamp: float
    is_bigendian: bool = False

    @staticmethod
    def of(points: 'NDArray[np.floating[Any]]', names: Sequence[str], stamp: float) -> 'Cloud':
        """Return the cloud of a table [point, field]."""
        fields = {name: (4 * index, 7) for index, name in enumerate(names)}
        data, step = points.astype('<f4').tobytes(), 4 * len(names)
        return Cloud(data, fields, len(points), 1, step, len(data), stamp)

    def columns(self, names: Sequence[str], most: int = MAX_POINTS) -> list[_Singles]:
        """Return those fields of up to `most` points, or raise ValueError if it is malformed."""
        count, row = self.width * self.height, self.width * self.point_step
        row_step = max(self.row_step, row) if self.height > 1 else row  # many leave it at 0
        if count > MAX_POINTS:
            raise ValueError(f'it has {count:,} points; the limit is {MAX_POINTS:,}')
        if not count:
            return [np.empty(0, np.float32) for _ in names]
        if len(self.data) < row_step * (self.height - 1) + row:
            size = f'{self.width} x {self.height} points of {self.point_step} bytes'
            raise ValueError(f'it has only {len(self.data):,} bytes for {size}')
        # A stride that divides the width would leave out whole columns of the image.
        strides = itertools.count(math.ceil(count / most))
        stride = next(each for each in strides if math.gcd(each, self.width) == 1)
        shape, steps = (self.height, self.width), (row_step, self.point_step)
        tables = [
            np.ndarray(shape, kind, self.data, at, steps) for at, kind in map(self._field, names)
        ]
        with np.errstate(all='ignore'):  # a double may be too large, or a signalling NaN
            return [table.reshape(-1)[::stride].astype(np.float32, copy=False) for table in tables]

    def _field(self, name: str) -> tuple[int, 'np.dtype[Any]']:
        if name not in self.fields:
            raise ValueError(f'it has no field {name!r}, only {", ".join(self.fields) or "none"}')
        offset, datatype = self.fields[name]
        if datatype not in _FLOATS:
            raise ValueError(f'its field {name!r} is neither FLOAT32 nor FLOAT64')
        kind = np.dtype('<>'[bool(self.is_bigendian)] + _FLOATS[datatype])
        if offset + kind.itemsize > self.point_step:
            raise ValueError(f'its field {name!r} ends beyond the point_step of {self.point_step}')
        return offset, kind


class CloudReader:
    """Reads one camera. A cloud does not state its field of view, so that is learnt."""

    def __init__(self, topic: str, robot: Robot) -> None:
        self._topic, self._robot = topic, robot
        self._view = np.zeros((_BEAMS, _ELEVATIONS), np.bool_)
        self._farthest, self._stamp = LIDAR_RANGE_MIN, -math.inf

    def read(
        self, cloud: Cloud, mount: Transform | str, arrival: float
    ) -> Observation | SensorFault:
        """`mount` is the pose of the cloud's frame on the robot, or why that is unknown."""
        try:
            coordinates = cloud.columns('xyz', _SAMPLED)
        except ValueError as error:
            return SensorFault(self._topic, arrival, Cause.BAD_CLOUD, f'is malformed: {error}')
        if isinstance(mount, str):
            detail = f'cannot be placed: {mount}; set cloud_mounts'
            return SensorFault(self._topic, arrival, Cause.UNKNOWN_MOUNTING, detail)
        depths, cells = self._sort(coordinates, mount)
        has_points = np.isfinite(depths)
        self._view |= has_points
        is_solid = cells[..., 0] > len(coordinates[0]) // _POINTS_PER_SPECK
        beams, along = is_solid.nonzero()
        heights = _heights(cells, is_solid, beams, along)
        ranges, beam_heights = np.where(has_points.any(axis=1), np.inf, np.nan), np.zeros(_BEAMS)
        lit, nearest = np.unique(beams, return_index=True)
        distances, (x, y, _) = cells[beams, along, 1].astype(np.float64), mount.translation
        ranges[lit], beam_heights[lit] = distances[nearest], heights[nearest]
        spans = _spans(cells, beams, along)
        hits = Hits(complex(x, y) + _DIRECTIONS[beams] * distances, heights, spans, beams)
        cloud_data = CloudData(mount, hits, beam_heights, self._within_view(depths))
        is_lidar = self._is_from_lidar(cloud)
        period, self._stamp = abs(cloud.stamp - self._stamp), cloud.stamp
        return Observation(
            source=self._topic,
            mount=Mount(x, y),
            stamp=cloud.stamp,
            arrival=arrival,
            sweep_time=min(period, SLOWEST_SWEEP) if is_lidar else 0.0,
            directions=_DIRECTIONS,
            step=math.tau / _BEAMS,
            ranges=ranges,
            masked=np.logical_not(self._view.any(axis=1)),
            range_min=LIDAR_RANGE_MIN if is_lidar else CAMERA_RANGE_MIN,
            range_max=self._farthest,
            raw_ranges=np.ones(_BEAMS),
            cloud_data=cloud_data,
        )

    def _is_from_lidar(self, cloud: Cloud) -> bool:
        """A lidar sweeps from one cloud to the next, where a camera takes each in an instant."""
        sees_round = np.count_nonzero(self._view.any(axis=1)) > _BEAMS / 2
        return bool(sees_round) or not _LIDAR_FIELDS.isdisjoint(cloud.fields)

    def _sort(self, coordinates: Sequence[_Singles], mount: Transform) -> tuple[Floats, _Singles]:
        robot, (x, y, z), (xs, ys, zs) = self._robot, mount.translation, coordinates
        depths, cells = (
            np.full(self._view.shape, np.inf),
            np.zeros((_BEAMS, _CELLS, 6), np.float32),
        )
        origins = np.full(_BEAMS, complex(x, y))
        is_on_board = robot.body.clearance(origins[:1])[0] <= _CHASSIS
        rows = np.flatnonzero(self._view.any(axis=0))
        farthest = sort_points(
            xs,
            ys,
            zs,
            mount.matrix,
            starts=np.maximum(robot.body.exit_distance(origins, _DIRECTIONS), 0) * is_on_board
            + _CHASSIS,
            floor=robot.min_obstacle_height - z,
            floor_slope=_FLOOR_SLOPE,
            ceiling=robot.robot_height - z,
            cell_depth=_CELL_DEPTH,
            middle=(rows[0] + rows[-1] + 1) / _ELEVATIONS - 1 if len(rows) else 0.0,
            harmless=_HARMLESS,
            depths=depths,
            cells=cells,
        )
        self._farthest = max(self._farthest, min(farthest, _CELL_DEPTH * _CELLS))
        return depths, cells

    def _within_view(self, depths: Floats) -> Floats:
        """Return the least depth of each sightline and those above and below it; 0 out of view.

        All between the lowest and the highest point that a beam has ever had is in view.
        """
        beams = np.flatnonzero(self._view.any(axis=1))
        view, rows = self._view[beams], np.arange(_ELEVATIONS)
        lowest, highest = view.argmax(axis=1), _ELEVATIONS - 1 - view[:, ::-1].argmax(axis=1)
        seen = np.where((rows >= lowest[:, None]) & (rows <= highest[:, None]), depths[beams], 0)
        least = np.zeros(depths.shape)
        least[beams, 1:-1] = np.minimum(np.minimum(seen[:, :-2], seen[:, 2:]), seen[:, 1:-1])
        return least


def _spans(cells: _Singles, beams: Indices, along: Indices) -> Floats:
    """Return the height of the tallest surface in each cell, or a person's depth before it."""
    near = cells[beams[:, None], np.maximum(along[:, None] - np.arange(_BODY_CELLS), 0)]
    return np.asarray((near[..., 5] - near[..., 4]).max(axis=1), np.float64)


def _heights(cells: _Singles, is_solid: Bools, beams: Indices, along: Indices) -> Floats:
    """Return for each cell the height, in it or just before or behind, that stays in view longest.

    Noise spreads an upright surface over two cells, and one may have only its top or its foot.
    """
    near = beams[:, None], np.clip(along[:, None] + (0, -1, 1), 0, _CELLS - 1)
    best = np.where(is_solid[near], cells[..., 3][near], np.inf).argmin(axis=1)
    return np.asarray(cells[..., 2][near][np.arange(len(best)), best], np.float64)
