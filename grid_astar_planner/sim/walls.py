"""Covering a map's obstacles with few upright boxes, and writing the boxes as a mesh."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.windows import Mask

HEIGHT = 1.0  # m

Block = tuple[slice, slice]  # rows, cols


class Box(NamedTuple):
    """The centre and the sides of a box on the floor, in metres."""

    x: float
    y: float
    size_x: float
    size_y: float


def wall_boxes(grid: Grid, threshold: int) -> list[Box]:
    """Return boxes that cover exactly the cells from `threshold` up, in the origin's frame.

    Boxes may overlap: a long wall with a ragged side is one long box, and one for each bump.
    """
    return [
        Box(
            (cols.start + cols.stop) / 2 * grid.resolution,
            (rows.start + rows.stop) / 2 * grid.resolution,
            (cols.stop - cols.start) * grid.resolution,
            (rows.stop - rows.start) * grid.resolution,
        )
        for rows, cols in _cover(grid.data >= threshold)
    ]


def distance_to(boxes: Sequence[Box], points: ArrayLike) -> Floats:
    """Return how far each of `points` [..., 2] is from the nearest box."""
    centres, sizes = _centres_and_sizes(boxes)
    beyond = np.abs(np.asarray(points)[..., None, :] - centres) - sizes / 2
    return np.asarray(np.linalg.norm(beyond.clip(min=0), axis=-1).min(axis=-1, initial=np.inf))


def mesh_stl(boxes: Sequence[Box]) -> bytes:
    """Return the boxes as a binary STL file."""
    centres, sizes = _centres_and_sizes(boxes)
    shifts = np.insert(centres, 2, HEIGHT / 2, axis=1)[:, None, None]
    scales = np.insert(sizes, 2, HEIGHT, axis=1)[:, None, None]
    normals, corners = zip(*_unit_cube(), strict=True)
    layout = np.dtype([('normal', '<f4', 3), ('corners', '<f4', (3, 3)), ('unused', '<u2')])
    facets = np.zeros((len(boxes), len(normals)), layout)
    facets['normal'], facets['corners'] = normals, shifts + scales * np.array(corners)
    return struct.pack('<80sI', b'walls', facets.size) + facets.tobytes()


def _centres_and_sizes(boxes: Sequence[Box]) -> tuple[Floats, Floats]:
    table = np.array(boxes, dtype=np.float64).reshape(-1, 4)
    return table[:, :2], table[:, 2:]


def _unit_cube() -> Iterator[tuple[Floats, Floats]]:
    """Yield each triangle's outward normal and its corners, counter-clockwise from outside."""
    for normal in (*np.eye(3), *-np.eye(3)):
        u = np.roll(normal, 1)
        v = np.cross(normal, u)
        for half in (1, -1):
            yield normal, (normal + half * np.array([-u - v, u - v, u + v])) / 2


def _cover(occupied: Mask) -> Iterator[Block]:
    """Grow the first uncovered cell into the block that covers the most, until none is left."""
    uncovered = occupied.copy()
    for row in range(len(occupied)):
        while uncovered[row].any():
            col = int(uncovered[row].argmax())
            wide, tall = _grow(occupied, row, col), _grow(occupied.T, col, row)[::-1]
            block = max(wide, tall, key=lambda each: int(np.count_nonzero(uncovered[each])))
            uncovered[block] = False
            yield block


def _grow(occupied: Mask, row: int, col: int) -> Block:
    """Grow a cell along its row as far as it goes, and then across."""
    cols = _run_around(occupied[row], col)
    return _run_around(np.all(occupied[:, cols], axis=1), row), cols


def _run_around(line: Mask, index: int) -> slice:
    gaps = np.concatenate(([-1], np.flatnonzero(~line), [len(line)]))
    after = gaps.searchsorted(index)
    return slice(int(gaps[after - 1]) + 1, int(gaps[after]))
