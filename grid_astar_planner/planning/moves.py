"""Which steps leave each cell, as bits for the kernel."""

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.windows import Values

# Bit k allows the step MOVES[k], as (col, row). Diagonals come last, so they are tried first.
MOVES = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
UNIFORM_BIT = 1 << len(MOVES)  # every allowed step leads to a cell of the same cost
NEAR_LANE_BIT = (
    UNIFORM_BIT << 1
)  # a step from or to this cell may be allowed in one direction only


def find_moves(
    costs: Values, passable: NDArray[np.bool_], connectivity: int
) -> NDArray[np.uint16]:
    """Return the bits of all but the outermost cells.

    A step needs its two cells to be passable, and a diagonal also the two beside it.
    """
    # Flat slices are much quicker than rectangles. Row ends wrap into the discarded border.
    width = costs.shape[1]
    inner = slice(width + 1, costs.size - width - 1)
    near = {(col, row): col + row * width for col, row in ((0, 0), *MOVES)}
    shifts = {move: slice(inner.start + by, inner.stop + by) for move, by in near.items()}
    free = {move: passable.reshape(-1)[shift] for move, shift in shifts.items()}
    flat = costs.reshape(-1)

    steps, uneven = np.zeros_like(free[0, 0], dtype=np.uint8), np.zeros_like(free[0, 0])
    for bit, (col, row) in enumerate(MOVES[:connectivity]):
        allowed = free[0, 0] & free[col, row]
        if col and row:
            allowed &= free[col, 0] & free[0, row]
        steps |= allowed.view(np.uint8) * np.uint8(1 << bit)
        uneven |= allowed & (flat[shifts[col, row]] != flat[inner])
    moves = np.zeros(costs.shape, dtype=np.uint16)
    moves.reshape(-1)[inner] = (~uneven).astype(np.uint16) * np.uint16(UNIFORM_BIT) | steps
    return moves[1:-1, 1:-1]


def onward_moves() -> NDArray[np.uint8]:
    """Return the steps worth trying from a cell of uniform cost, by [last step, allowed steps].

    Of equally short paths, only the one that takes its diagonals first is followed, as in jump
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
