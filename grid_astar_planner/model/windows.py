"""Rectangles of cells, so that work after a change stays near the change."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Cell = tuple[int, int]  # col, row
Cells = NDArray[np.int64]  # [n, 2]: col, row
Values = NDArray[np.int8]  # [rows, cols]
Mask = NDArray[np.bool_]  # [rows, cols]

_TILE = 64  # cells; changes further apart than about this get windows of their own


class Window(NamedTuple):
    """The rows and columns of a rectangle. It indexes an array: `data[window]`."""

    rows: slice
    cols: slice

    @classmethod
    def of(cls, shape: tuple[int, ...], corner: Cell = (0, 0)) -> Window:
        col, row = corner
        return cls(slice(row, row + shape[0]), slice(col, col + shape[1]))

    @property
    def corner(self) -> Cell:
        return self.cols.start, self.rows.start

    def grown(self, margin: int, shape: tuple[int, ...]) -> Window:
        """Return this window with `margin` cells more on each side, within `shape`."""
        return Window(
            slice(max(self.rows.start - margin, 0), min(self.rows.stop + margin, shape[0])),
            slice(max(self.cols.start - margin, 0), min(self.cols.stop + margin, shape[1])),
        )

    def bands(self) -> Iterator[Window]:
        """Yield this window a few rows at a time, so that work on each stays in the cache."""
        for top in range(self.rows.start, self.rows.stop, _TILE):
            yield Window(slice(top, min(top + _TILE, self.rows.stop)), self.cols)

    def within(self, outer: Window) -> Window:
        """Return this window as an index into `data[outer]`."""
        col, row = outer.corner
        return Window(
            slice(self.rows.start - row, self.rows.stop - row),
            slice(self.cols.start - col, self.cols.stop - col),
        )

    def cells_where(self, mask: NDArray[np.bool_]) -> Cells:
        """Return the (col, row), in the whole grid, of each true cell of this window's mask."""
        return np.argwhere(mask)[:, ::-1] + self.corner


def differing_windows(old: Values, new: Values) -> Iterator[Window]:
    """Yield windows that together cover every cell in which two grids differ."""
    for band in Window.of(old.shape).bands():
        differs = old[band] != new[band]
        if differs.any():
            cols = np.flatnonzero(differs.any(axis=0))
            gaps = np.flatnonzero(cols[1:] - cols[:-1] > _TILE).tolist()
            for first, last in zip([0, *(gap + 1 for gap in gaps)], [*gaps, -1], strict=True):
                span = slice(int(cols[first]), int(cols[last]) + 1)
                rows = band.rows.start + np.flatnonzero(differs[:, span].any(axis=1))
                yield Window(slice(int(rows[0]), int(rows[-1]) + 1), span)


def covering_windows(cells: Cells) -> Iterator[Window]:
    """Yield windows that together cover all of `cells`."""
    tiles = (cells[:, 1] // _TILE << 32) + cells[:, 0] // _TILE
    for tile in np.unique(tiles):
        group = cells[tiles == tile]
        (left, top), (right, bottom) = group.min(axis=0).tolist(), group.max(axis=0).tolist()
        yield Window(slice(top, bottom + 1), slice(left, right + 1))
