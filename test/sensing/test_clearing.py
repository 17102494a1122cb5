"""What a scan shows at a point 1 m ahead."""

import math

import numpy as np
import pytest
from watchdog_rig import make_scan

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.sensing.clearing import is_gone, is_occluded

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


@pytest.mark.parametrize(
    ('no_return', 'is_overdue', 'max_range', 'expected'),
    [
        ((), False, 3.0, True),
        (range(-20, 21), False, 3.0, False),
        (range(-20, 21), True, 3.0, True),
        (range(-20, 21), True, 1.05, False),  # the mark could not be made again
        (range(-3, 4), True, 3.0, False),  # the shadow of a leg
        (range(360), True, 3.0, False),  # a covered lidar
    ],
)
def test_a_missing_return_clears_only_an_overdue_mark(no_return, is_overdue, max_range, expected):
    observation = make_scan(0.0, {no_return: math.inf}).read(Lidar(), Mount(), 0.0)
    gone = is_gone(observation, np.array([1 + 0j]), np.zeros(1), np.array([is_overdue]), max_range)
    assert gone.tolist() == [expected]


def test_a_mark_is_occluded_only_behind_a_listed_hit_and_within_range():
    observation = make_scan(0.0, {(0, 90): 0.9}).read(Lidar(), Mount(), 0.0)
    ahead = observation.rays(np.array([1 + 0j])).beams
    occluded = is_occluded(observation, ahead, np.array([0.8, 1, 4, 1j]), 3.0)
    assert occluded.tolist() == [False, True, False, False]
