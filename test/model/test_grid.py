import math

import numpy as np
import pytest

from grid_astar_planner import Grid


def test_the_origins_yaw_turns_the_whole_grid():
    grid = Grid(np.zeros((2, 4), dtype=int), 0.5, (10, 20, math.pi / 2))
    assert grid.centres((3, 0)) == pytest.approx([9.75, 21.75])
    assert grid.cells_at([(9.75, 21.75), (10.1, 20.1)]).tolist() == [[3, 0], [0, -1]]
    assert grid.contains([(3, 1), (4, 1), (0, -1)]).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ('data', 'resolution', 'origin', 'cause'),
    [
        ([0, 0], 1, (0, 0, 0), 'rows and columns'),
        (np.zeros((0, 3), dtype=int), 1, (0, 0, 0), 'rows and columns'),
        ([[0.5]], 1, (0, 0, 0), 'whole numbers'),
        ([[0, 255]], 1, (0, 0, 0), 'from 0 to 255'),
        ([[-2]], 1, (0, 0, 0), 'from -1 to 100'),
        ([[0]], 0, (0, 0, 0), 'resolution'),
        ([[0]], math.nan, (0, 0, 0), 'resolution'),
        ([[0]], 1, (0, math.inf, 0), 'origin'),
        ([[0]], 1, (0, 0), 'origin'),
        (np.broadcast_to(np.int8(0), (13000, 13000)), 1, (0, 0, 0), 'limit'),
    ],
)
def test_a_bad_grid_is_refused(data, resolution, origin, cause):
    with pytest.raises(ValueError, match=cause):
        Grid(data, resolution, origin)
