"""What a scan shows at a point 1 m ahead."""

import math

import numpy as np
import pytest
from watchdog_rig import make_scan

from grid_astar_planner.model.lidar import Lidar, Mount

VISIBILITIES = ('hit', 'free', 'occluded', 'no return')


@pytest.mark.parametrize(
    ('readings', 'expected', 'gap_degrees'),
    [
        ({0: 1.02}, ['hit'], 0),
        ({}, ['free'], 0),
        ({0: 0.9}, ['occluded'], 0),
        ({range(1, 5): math.inf}, ['no return'], 4),
        ({range(5, 9): math.inf}, ['free'], 0),
        ({2: 0.9}, [], 0),
        ({0: math.nan}, [], 0),
    ],
)
def test_s7_a_point_has_at_most_one_visibility(readings, expected, gap_degrees):
    beams = make_scan(0.0, readings).read(Lidar(), Mount(), 0.0).beams
    *masks, gaps = beams.examine_each(np.array([1 + 0j]), np.zeros(1), np.array([0.05]))
    assert gaps == pytest.approx([math.radians(gap_degrees)])
    assert [name for name, mask in zip(VISIBILITIES, masks, strict=True) if mask[0]] == expected
