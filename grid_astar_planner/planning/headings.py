"""The headings and motions of a body on the grid, and what they cost."""

import math

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.planning.moves import MOVES

_OCTANT = ((1, 0), (4, 1), (2, 1), (3, 2))
_QUADRANT = (*_OCTANT, (1, 1), *((row, col) for col, row in _OCTANT[:0:-1]))

#: A step along each heading, counter-clockwise, from one cell's centre to another's.
STEPS = np.array([complex(*step) * 1j**turns for turns in range(4) for step in _QUADRANT]).round()
YAWS = np.unwrap(np.angle(STEPS))

TURNING = 0.5  # a turn on the spot costs this share of the way that the farthest corner goes
REVERSING, SLIDING = 2.0, 1.5  # times the cost of a step forwards
SNUG = 1.0  # a motion with no room to spare costs this share more


def lattice_motions(slides: bool) -> Floats:
    """Return [motion, heading, 2, 3]: left, right, forwards, backwards, and slides by MOVES."""
    still, gaps = np.zeros(len(STEPS)), np.diff(YAWS, append=math.tau)
    shifts = [still, still, STEPS, -STEPS, *(still + complex(*move) for move in MOVES * slides)]
    motions = np.zeros((len(shifts), len(STEPS), 2, 3))
    motions[..., 2] = YAWS[:, None]
    motions[:, :, 1, 0], motions[:, :, 1, 1] = np.real(shifts), np.imag(shifts)
    motions[0, :, 1, 2] += gaps
    motions[1, :, 1, 2] -= np.roll(gaps, 1)
    return motions


def nearest_headings(yaws: Floats) -> NDArray[np.int64]:
    nearest: NDArray[np.int64] = np.cos(yaws[:, None] - YAWS).argmax(axis=1)
    return nearest
