"""What a scan says of a place 1 m ahead."""

import math

import numpy as np
import pytest
from watchdog_rig import make_scan

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.sensing.clearing import examine


@pytest.mark.parametrize(
    ('readings', 'flag', 'gap_degrees'),
    [
        ({0: 1.02}, 'is_hit', 0),
        ({}, 'is_free', 0),
        ({0: 0.9}, 'is_hidden', 0),
        ({range(1, 5): math.inf}, 'is_silent', 4),
        ({range(5, 9): math.inf}, 'is_free', 0),
        ({2: 0.9}, None, 0),
        ({0: math.nan}, None, 0),
    ],
)
def test_s7_at_most_one_flag_holds(readings, flag, gap_degrees):
    reading = make_scan(0.0, readings).read(Lidar(), Mount(), 0.0)
    evidence = examine(reading, np.array([1 + 0j]), np.zeros(1), 0.05)._asdict()
    assert evidence.pop('gap') == pytest.approx([math.radians(gap_degrees)])
    assert [name for name, flags in evidence.items() if flags[0]] == [flag] * bool(flag)
