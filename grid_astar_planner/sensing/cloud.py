"""Reading a PointCloud2 from a depth camera or a 3-D lidar into an `Observation`."""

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
from grid_astar_planner.sensing._cloud import bin_points
from grid_astar_planner.sensing.observation import (
    CloudData,
    Hits,
    Indices,
    Observation,
    SensorFault,
)
from grid_astar_planner.sensing.scan import ASSUMED_SWEEP_TIME

MAX_POINTS = 4_200_000
# m; a cloud does not state its minimum range. A RealSense D455's is 0.52, a Velodyne's 0.9.
CAMERA_RANGE_MIN, LIDAR_RANGE_MIN = 0.7, 1.0

_MAX_SAMPLES = 110_000  # points; a larger cloud is thinned evenly
_BEAMS, _ELEVATIONS = 360, 128
_DIRECTIONS = np.exp(1j * math.tau / _BEAMS * np.arange(_BEAMS))
_CELL_DEPTH, _CELLS = 0.05, 160  # m, and cells per beam; points beyond the last are no obstacles
_PERSON_CELLS = 6  # a person's depth
_POINTS_PER_OUTLIER = 40_000  # a cell needs one more point for every so many in the cloud
_FLOOR_SLOPE = 0.02  # m per m by which the floor seems to rise when the robot pitches
_SELF_MARGIN = 0.01  # m around the footprint in which points are the robot itself
_CLEAR_DEPTH = 1000.0  # m; the depth of a ray that ends on the floor or above the robot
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

    def columns(self, names: Sequence[str], limit: int = MAX_POINTS) -> list[_Singles]:
        """Return the named fields of up to `limit` points, or raise ValueError if malformed."""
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
        strides = itertools.count(math.ceil(count / limit))
        stride = next(stride for stride in strides if math.gcd(stride, self.width) == 1)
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
        kind = np.dtype(('>' if self.is_bigendian else '<') + _FLOATS[datatype])
        if offset + kind.itemsize > self.point_step:
            raise ValueError(f'its field {name!r} ends beyond the point_step of {self.point_step}')
        return offset, kind


class CloudReader:
    """Reads one topic. A cloud does not state its field of view, so the reader learns it."""

    def __init__(self, topic: str, robot: Robot) -> None:
        self._topic = topic
        self.robot = robot  # points on its body, with any load, are dropped
        self._view = np.zeros((_BEAMS, _ELEVATIONS), np.bool_)
        self._farthest, self._stamp = LIDAR_RANGE_MIN, -math.inf

    def read(
        self, cloud: Cloud, mount: Transform | str, arrival: float
    ) -> Observation | SensorFault:
        """`mount` is the pose of the cloud's frame on the robot, or why that is unknown."""
        try:
            coordinates = cloud.columns('xyz', _MAX_SAMPLES)
        except ValueError as error:
            return SensorFault(self._topic, arrival, Cause.BAD_CLOUD, f'is malformed: {error}')
        if isinstance(mount, str):
            detail = f'cannot be placed: {mount}; set cloud_mounts'
            return SensorFault(self._topic, arrival, Cause.UNKNOWN_MOUNTING, detail)
        depths, cells = self._bin(coordinates, mount)
        has_points = np.isfinite(depths)
        self._view |= has_points
        is_occupied = cells[..., 0] > len(coordinates[0]) // _POINTS_PER_OUTLIER
        beams, columns = is_occupied.nonzero()
        distances = cells[beams, columns, 1].astype(np.float64)
        heights = _heights(cells, is_occupied, beams, columns)
        ranges, beam_heights = np.where(has_points.any(axis=1), np.inf, np.nan), np.zeros(_BEAMS)
        hit_beams, nearest = np.unique(beams, return_index=True)
        ranges[hit_beams], beam_heights[hit_beams] = distances[nearest], heights[nearest]
        x, y, _ = mount.translation
        spans = _spans(cells, beams, columns)
        hits = Hits(complex(x, y) + _DIRECTIONS[beams] * distances, heights, spans, beams)
        cloud_data = CloudData(mount, hits, beam_heights, self._within_view(depths))
        is_3d_lidar = self._is_from_lidar(cloud)
        period, self._stamp = abs(cloud.stamp - self._stamp), cloud.stamp
        return Observation(
            source=self._topic,
            mount=Mount(x, y),
            stamp=cloud.stamp,
            arrival=arrival,
            sweep_time=min(period, ASSUMED_SWEEP_TIME) if is_3d_lidar else 0.0,
            directions=_DIRECTIONS,
            step=math.tau / _BEAMS,
            ranges=ranges,
            masked=np.logical_not(self._view.any(axis=1)),
            range_min=LIDAR_RANGE_MIN if is_3d_lidar else CAMERA_RANGE_MIN,
            range_max=self._farthest,
            raw_ranges=np.ones(_BEAMS),
            cloud_data=cloud_data,
        )

    def _is_from_lidar(self, cloud: Cloud) -> bool:
        """A lidar sweeps from one cloud to the next, whereas a camera takes each in an instant."""
        has_wide_view = np.count_nonzero(self._view.any(axis=1)) > _BEAMS / 2
        return bool(has_wide_view) or not _LIDAR_FIELDS.isdisjoint(cloud.fields)

    def _bin(self, coordinates: Sequence[_Singles], mount: Transform) -> tuple[Floats, _Singles]:
        robot, (x, y, z), (xs, ys, zs) = self.robot, mount.translation, coordinates
        depths = np.full(self._view.shape, np.inf)
        cells = np.zeros((_BEAMS, _CELLS, 6), np.float32)
        origins = np.full(_BEAMS, complex(x, y))
        is_on_board = robot.body.clearance(origins[:1])[0] <= _SELF_MARGIN
        to_outline = np.maximum(robot.body.exit_distance(origins, _DIRECTIONS), 0)
        rows = np.flatnonzero(self._view.any(axis=0))
        farthest = bin_points(
            xs,
            ys,
            zs,
            mount.matrix,
            min_ranges=np.where(is_on_board, to_outline, 0) + _SELF_MARGIN,
            floor=robot.min_obstacle_height - z,
            floor_slope=_FLOOR_SLOPE,
            ceiling=robot.robot_height - z,
            cell_depth=_CELL_DEPTH,
            mid_elevation=(rows[0] + rows[-1] + 1) / _ELEVATIONS - 1 if len(rows) else 0.0,
            clear_depth=_CLEAR_DEPTH,
            depths=depths,
            cells=cells,
        )
        self._farthest = max(self._farthest, min(farthest, _CELL_DEPTH * _CELLS))
        return depths, cells

    def _within_view(self, depths: Floats) -> Floats:
        """Return the least depth of each ray and of its vertical neighbours; 0 out of view.

        A beam's view runs from the lowest to the highest point that the beam has ever had.
        """
        beams = np.flatnonzero(self._view.any(axis=1))
        view, rows = self._view[beams], np.arange(_ELEVATIONS)
        lowest, highest = view.argmax(axis=1), _ELEVATIONS - 1 - view[:, ::-1].argmax(axis=1)
        is_in_view = (rows >= lowest[:, None]) & (rows <= highest[:, None])
        own, least = np.where(is_in_view, depths[beams], 0), np.zeros(depths.shape)
        least[beams, 1:-1] = np.minimum(np.minimum(own[:, :-2], own[:, 2:]), own[:, 1:-1])
        return least


def _spans(cells: _Singles, beams: Indices, columns: Indices) -> Floats:
    """Return the greatest vertical extent in each cell, or up to a person's depth before it."""
    near = cells[beams[:, None], np.maximum(columns[:, None] - np.arange(_PERSON_CELLS), 0)]
    return np.asarray((near[..., 5] - near[..., 4]).max(axis=1), np.float64)


def _heights(cells: _Singles, is_occupied: Bools, beams: Indices, columns: Indices) -> Floats:
    """Return each cell's height nearest to the middle of the view, which stays in view longest.

    Both neighbours count too: noise spreads an upright surface over two cells, and one of them
    may hold only its top or its foot.
    """
    near = beams[:, None], np.clip(columns[:, None] + (0, -1, 1), 0, _CELLS - 1)
    best = np.where(is_occupied[near], cells[..., 3][near], np.inf).argmin(axis=1)
    return np.asarray(cells[..., 2][near][np.arange(len(best)), best], np.float64)
