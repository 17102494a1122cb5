"""A grid of cells and where it lies in the world."""

import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.windows import Cells, Values, Window

UNKNOWN = -1
FREE = 0
MAX_PASSABLE = 98
INSCRIBED = 99  # the body would touch an obstacle
OBSTACLE = 100

MAX_CELLS = 150_000_000

_MIN_RESOLUTION, _MAX_RESOLUTION = 0.001, 100.0  # m; a map outside this range is malformed


def checked_values(data: ArrayLike) -> Values:
    """Return `data` as int8 [rows, cols], or raise ValueError if it is no occupancy data."""
    values = np.asarray(data)
    if values.ndim != 2 or values.size == 0:
        raise ValueError(f'grid data must have rows and columns, not shape {values.shape}')
    if values.size > MAX_CELLS:
        raise ValueError(f'the grid has {values.size:,} cells; the limit is {MAX_CELLS:,}')
    if values.dtype.kind not in 'iu':
        raise ValueError(f'grid data must be whole numbers from -1 to 100, not {values.dtype}')
    low, high = int(values.min()), int(values.max())
    if low < UNKNOWN or high > OBSTACLE:
        raise ValueError(f'grid values must be from -1 to 100, but run from {low} to {high}')
    return np.ascontiguousarray(values, dtype=np.int8)


class Grid:
    """Occupancy or cost per cell, laid out as in `nav_msgs/OccupancyGrid`.

    `data[row, col]` is -1 for unknown or 0 to 100. `origin` (x, y, yaw) is the outer corner of
    cell (0, 0); columns run along its x axis and rows along its y axis.
    """

    def __init__(
        self, data: ArrayLike, resolution: float, origin: Sequence[float] = (0.0, 0.0, 0.0)
    ) -> None:
        if not 0 < resolution < math.inf:
            raise ValueError(f'resolution must be a positive number of metres, not {resolution}')
        if len(origin) != 3 or not all(map(math.isfinite, origin)):
            raise ValueError(f'origin must be a finite (x, y, yaw), not {tuple(origin)}')
        self.data = checked_values(data)
        self.resolution = float(resolution)
        self.origin = Pose(*map(float, origin))

    def __repr__(self) -> str:
        rows, cols = self.data.shape
        return f'Grid({cols} x {rows} cells of {self.resolution:g} m at {tuple(self.origin)})'

    def with_data(self, data: ArrayLike) -> 'Grid':
        """Return a grid of `data` with this one's resolution and origin."""
        return Grid(data, self.resolution, self.origin)

    def copy(self) -> 'Grid':
        return self.with_data(self.data.copy())

    def is_aligned_with(self, other: 'Grid') -> bool:
        """Whether both grids have the same cells in the same place."""
        return (
            self.data.shape == other.data.shape
            and self.resolution == other.resolution
            and self.origin == other.origin
        )

    def window_for(self, col: int, row: int, patch: Values) -> Window:
        """Return where a patch at (col, row) goes, or raise ValueError if it does not fit."""
        window = Window.of(patch.shape, (operator.index(col), operator.index(row)))
        if window.grown(0, self.data.shape) != window:
            raise ValueError(
                f'a patch of {patch.shape[1]} x {patch.shape[0]} cells at ({col}, {row}) '
                f'does not fit the map of {self.data.shape[1]} x {self.data.shape[0]}'
            )
        return window

    def to_grid(self, points: ArrayLike) -> Floats:
        """Convert world points [..., 2] to cell units, where cell (0, 0) spans 0 to 1."""
        return self.origin.from_parent(points) / self.resolution

    def to_world(self, points: ArrayLike) -> Floats:
        """Convert points [..., 2] in cell units to the world."""
        return self.origin.to_parent(np.multiply(points, self.resolution))

    def cells_at(self, points: ArrayLike) -> Cells:
        """Return the (col, row) under each world point, whether on the grid or not."""
        cells: Cells = np.floor(self.to_grid(points)).astype(np.int64)
        return cells

    def centres(self, cells: ArrayLike) -> Floats:
        """Return the world position of the centre of each (col, row)."""
        return self.to_world(np.add(cells, 0.5))

    def contains(self, cells: ArrayLike) -> NDArray[np.bool_]:
        """Tell for each (col, row) whether it is on the grid."""
        cells = np.asarray(cells)
        return np.asarray(((cells >= 0) & (cells < self.data.shape[::-1])).all(axis=-1))


class Patch(NamedTuple):
    """Values for the cells from (col, row) on."""

    col: int
    row: int
    data: Values


def check_grid(grid: Grid, frame: str) -> None:
    if not frame:
        raise ValueError('its frame_id is empty')
    if not _MIN_RESOLUTION <= grid.resolution <= _MAX_RESOLUTION:
        span = f'{_MIN_RESOLUTION:g} to {_MAX_RESOLUTION:g} m'
        raise ValueError(f'its resolution must be from {span}, not {grid.resolution:g}')
