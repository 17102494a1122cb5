"""The newest map, with its patches.

The nodes plan on its cells, split if they are coarse. A mark fills a cell, and inflation allows
half a cell more: on a map of 0.1 m, that would shut a gap of 0.7 m to a robot of 0.44 m.
"""

import math

from grid_astar_planner.model.grid import Grid, Patch
from grid_astar_planner.model.windows import Values

_FINEST, _COARSEST = 0.001, 100.0  # m; beyond these a map is taken to be malformed
_WANTED = 0.05  # m
_MOST_CELLS = 4_000_000  # that splitting may lead to


class StaticLayer:
    """One map as it came. A malformed map or patch raises ValueError, and changes nothing."""

    def __init__(self, grid: Grid, frame: str, now: float, stamp: float) -> None:
        check_grid(grid, frame)
        self.grid, self.frame, self.received_at = grid.copy(), frame, now
        self._stamp, self._parts = stamp, parts_per_side(grid)
        self._patches: list[Patch] = []

    def patch(self, patch: Patch, frame: str, now: float, stamp: float) -> None:
        if frame and frame != self.frame:
            raise ValueError(f'its frame is {frame!r}, but the map is in {self.frame!r}')
        if 0 < stamp < self._stamp:
            raise ValueError('it is older than the map')
        self.grid.data[self.grid.window_for(*patch)] = patch.data
        self._patches.append(patch)
        self.received_at = now

    def take_whole(self) -> Grid:
        """Return the map in split cells, with every patch so far."""
        grid, self._patches = self.grid, []
        return Grid(self._split(grid.data), grid.resolution / self._parts, grid.origin)

    def take_patches(self) -> list[Patch]:
        """Return the patches that have not been taken yet, in split cells."""
        patches, parts, self._patches = self._patches, self._parts, []
        return [Patch(col * parts, row * parts, self._split(data)) for col, row, data in patches]

    def _split(self, values: Values) -> Values:
        parts = self._parts
        return values.repeat(parts, axis=1).repeat(parts, axis=0) if parts > 1 else values


def check_grid(grid: Grid, frame: str) -> None:
    if not frame:
        raise ValueError('its frame_id is empty')
    if not _FINEST <= grid.resolution <= _COARSEST:
        span = f'{_FINEST:g} to {_COARSEST:g} m'
        raise ValueError(f'its resolution must be from {span}, not {grid.resolution:g}')


def parts_per_side(grid: Grid) -> int:
    """Return into how many parts to split each side of a cell."""
    affordable = math.isqrt(_MOST_CELLS // grid.data.size)
    return max(1, min(int(grid.resolution / _WANTED + 0.501), affordable))
