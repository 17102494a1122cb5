"""One-way lanes in a grid's cell units, and the steps that they forbid. See `_lanes.pxd`."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.lane import Lane
from grid_astar_planner.model.windows import Window
from grid_astar_planner.planning._lines import barred_moves
from grid_astar_planner.planning.moves import NEAR_LANE_BIT, UNIFORM_BIT

_MAX_PADDING = 0.25  # of a lane's width, so that most of the lane beside it stays open
_MIN_HALF_SIZE = 0.71  # cells; a smaller lane could lie between the centres of cells
_ROUNDING = 1e-6  # cells; a centre on a lane's edge is in the lane


class LaneLayer:
    """`table` has a row for each lane, laid out as the struct `Lane` is."""

    def __init__(self, lanes: Sequence[Lane], padding: float, grid: Grid) -> None:
        self.table = np.array([_row(lane, padding, grid) for lane in lanes]).reshape(-1, 7)
        self._shape = grid.data.shape
        self._bits = np.zeros(self._shape if lanes else (0, 0), np.uint16)
        self.windows = list(self._windows())
        for window in self.windows:
            self._bits[window] |= self._bits_in(window)

    def applied_to(self, moves: NDArray[np.uint16], window: Window) -> NDArray[np.uint16]:
        """Return a window's moves without the forbidden ones, and marked as near a lane."""
        if not self.windows:
            return moves
        bits = self._bits[window]
        return np.asarray(moves & ~bits | bits & np.uint16(NEAR_LANE_BIT))

    def _windows(self) -> Iterator[Window]:
        """Yield a window round each lane that is on the grid, with room for its neighbours."""
        middles, reaches = self.table[:, :2], _reaches(self.table) + 3
        lows, highs = ((middles + side * reaches).clip(0, self._shape[::-1]) for side in (-1, 1))
        for (left, low), (right, top) in zip(lows.astype(int), highs.astype(int), strict=True):
            if left < right and low < top:
                yield Window(slice(int(low), int(top)), slice(int(left), int(right)))

    def _bits_in(self, window: Window) -> NDArray[np.uint16]:
        """The search may skip steps only from a cell whose neighbours all keep theirs."""
        size = np.array(self._bits[window].shape[::-1])
        gaps = np.abs(self.table[:, :2] - window.corner - size / 2) - size / 2
        nearby = self.table[(gaps < _reaches(self.table) + 3).all(axis=1)]
        barred = barred_moves(nearby, *window.corner, *size.tolist())
        is_near = ndimage.maximum_filter(barred, 3) > 0
        return np.asarray(barred | is_near * np.uint16(NEAR_LANE_BIT | UNIFORM_BIT))


def _row(lane: Lane, padding: float, grid: Grid) -> list[float]:
    middle, scale = (lane.start + lane.end) / 2, 1 / grid.resolution
    yaw = math.atan2(lane.direction.imag, lane.direction.real) - grid.origin.yaw
    half_length, half_width = (
        max(size / 2 * scale + _ROUNDING, _MIN_HALF_SIZE) for size in (lane.length, lane.width)
    )
    half_padded_width = half_width + min(padding, _MAX_PADDING * lane.width) * scale
    x, y = grid.to_grid((middle.real, middle.imag))
    return [x, y, math.cos(yaw), math.sin(yaw), half_length, half_width, half_padded_width]


def _reaches(table: Floats) -> Floats:
    """Return how far each padded lane extends from its middle, in x and in y."""
    directions = np.abs(table[:, 2:4])
    return np.asarray(directions * table[:, [4]] + directions[:, ::-1] * table[:, [6]])
