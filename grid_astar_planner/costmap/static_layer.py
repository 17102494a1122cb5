"""The newest map, with its patches.

The nodes split coarse cells before they plan. A mark fills a whole cell, and inflation adds half a
cell: on a map of 0.1 m, that would block a gap of 0.7 m for a robot 0.44 m wide.
"""

import math

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.geometry import Bools, Floats, Pose, as_points
from grid_astar_planner.model.grid import UNKNOWN, Grid, Patch, check_grid
from grid_astar_planner.model.windows import Values, Window

_TARGET_RESOLUTION = 0.05  # m
_MAX_CELLS = 4_000_000  # after splitting


class StaticLayer:
    """One map as received. A malformed map or patch raises ValueError, and changes nothing."""

    def __init__(self, grid: Grid, frame: str, now: float, stamp: float) -> None:
        check_grid(grid, frame)
        self.grid, self.frame, self.received_at = grid.copy(), frame, now
        self._map_received_at = now
        self._stamp, self._parts = stamp, _parts_per_side(grid)
        self.cell_size = grid.resolution / self._parts  # of the split cells
        self._patches: list[Patch] = []
        self._border = 0  # split cells

    def patch(self, patch: Patch, frame: str, now: float, stamp: float) -> None:
        if frame and frame != self.frame:
            raise ValueError(f'its frame is {frame!r}, but the map is in {self.frame!r}')
        has_clock_jumped_back = now < self._map_received_at
        if 0 < stamp < self._stamp and not has_clock_jumped_back:
            raise ValueError('it is older than the map')
        self.grid.data[self.grid.window_for(*patch)] = patch.data
        self._patches.append(patch)
        self.received_at = now

    def contains(self, place: Pose) -> bool:
        return bool(self.grid.contains(self.grid.to_grid(place[:2])))

    def cell_numbers(self, points: Floats) -> NDArray[np.int64]:
        """Return a number for the split cell of each point, on the map or off it."""
        cells = np.floor(self.grid.to_grid(points) * self._parts).astype(np.int64)
        return np.asarray(cells @ (1, 1 << 32))

    def has_walls_near(self, points: Floats, distances: Floats, threshold: int) -> Bools:
        """Tell which points lie within their distance of a cell of at least `threshold`."""
        if not len(points):
            return np.zeros(0, np.bool_)
        grid = self.grid
        places, reaches = grid.to_grid(points), distances / grid.resolution
        reach = reaches.max() + 1
        left, top = np.maximum(places.min(axis=0) - reach, 0).astype(int)
        right, bottom = np.maximum(places.max(axis=0) + reach + 1, 0).astype(int)
        window = Window(slice(top, bottom), slice(left, right))
        walls = window.cells_where(grid.data[window] >= threshold) + 0.5
        indices = nearest_within(as_points(places), as_points(walls), reach)
        nearest = np.vstack([walls, [np.inf] * 2])[indices]  # -1 means that no wall is in reach
        return np.asarray(np.hypot(*np.maximum(np.abs(places - nearest) - 0.5, 0).T) <= reaches)

    def take_whole(self, border: float) -> Grid:
        """Return the map in split cells, with its patches and a `border` of unknown space."""
        self._patches, self._border = [], math.ceil(border / self.cell_size)
        return self.whole()

    def whole(self) -> Grid:
        values, origin = self._split(self.grid.data), self.grid.origin
        if self._border:
            values = np.pad(values, self._border, constant_values=UNKNOWN)
            origin = origin.compose(Pose(*[-self._border * self.cell_size] * 2))
        return Grid(values, self.cell_size, origin)

    @property
    def has_patches(self) -> bool:
        return bool(self._patches)

    def take_patches(self) -> list[Patch]:
        """Return the patches that have not been taken yet, in the cells of `take_whole`."""
        patches, self._patches = self._patches, []
        parts, border = self._parts, self._border
        return [
            Patch(col * parts + border, row * parts + border, self._split(data))
            for col, row, data in patches
        ]

    def _split(self, values: Values) -> Values:
        parts = self._parts
        return values.repeat(parts, axis=1).repeat(parts, axis=0) if parts > 1 else values


def _parts_per_side(grid: Grid) -> int:
    """Return into how many parts to split each side of a cell."""
    affordable = math.isqrt(_MAX_CELLS // grid.data.size)
    return max(1, min(int(grid.resolution / _TARGET_RESOLUTION + 0.501), affordable))
