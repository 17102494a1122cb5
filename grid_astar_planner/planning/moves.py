"""Which steps leave each cell, as bits for the kernel."""

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.planning.grid import Values
from grid_astar_planner.planning.windows import Window

# Bit k allows the step MOVES[k], as (col, row). Diagonals come last, so they are tried first.
MOVES = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
LEVEL_BIT = 1 << len(MOVES)  # every allowed step leads to a cell of the same cost


def find_moves(
    costs: Values, passable: NDArray[np.bool_], connectivity: int
) -> NDArray[np.uint16]:
    """Return the bits of all but the outermost cells.

    A step needs its two cells to be passable, and a diagonal also the two beside it.
    """
    shape = len(costs) - 2, len(costs[0]) - 2

    def shifted(col: int, row: int) -> Window:
        return Window.of(shape, (1 + col, 1 + row))

    moves, uneven = np.zeros(shape, dtype=np.uint8), np.zeros(shape, dtype=np.bool_)
    for bit, (col, row) in enumerate(MOVES[:connectivity]):
        allowed = passable[shifted(0, 0)] & passable[shifted(col, row)]
        if col and row:
            allowed &= passable[shifted(col, 0)] & passable[shifted(0, row)]
        moves |= allowed.view(np.uint8) * np.uint8(1 << bit)
        uneven |= allowed & (costs[shifted(col, row)] != costs[shifted(0, 0)])
    return (~uneven).astype(np.uint16) * np.uint16(LEVEL_BIT) | moves


def onward_moves() -> NDArray[np.uint8]:
    """Return the steps worth trying from a level cell, by [last step, allowed steps].

    Of equally short ways, only the one that takes its diagonals first is followed, as in jump
    point search. So a path goes on in its direction, and turns aside only just past a corner:

        # s d       coming from p, the side s and the diagonal d are tried
        p c a       only because # bars the way from p to s

    The last row is for the start, which no step led to.
    """
    bit = {move: 1 << k for k, move in enumerate(MOVES)}
    allowed = np.arange(256)
    onward = np.full((len(MOVES) + 1, 256), 255)
    for k, (col, row) in enumerate(MOVES):
        onward[k] = bit[col, row]
        if col and row:
            onward[k] |= bit[col, 0] | bit[0, row]
            continue
        for side_col, side_row in ((row, col), (-row, -col)):
            past_a_corner = allowed & bit[side_col - col, side_row - row] == 0
            onward[k, past_a_corner] |= (
                bit[side_col, side_row] | bit[side_col + col, side_row + row]
            )
    return np.asarray(onward & allowed, dtype=np.uint8)
