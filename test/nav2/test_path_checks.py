"""Whether a path is still valid."""

import math

import numpy as np
import pytest
from server_rig import IN_THE_BLOCK, START, Rig, hall

from grid_astar_planner import load_map
from grid_astar_planner.model.geometry import Pose


def test_a_planned_path_is_valid_until_it_is_blocked_ahead_of_the_robot():
    rig = Rig(load_map('rooms'))
    rig.robot = Pose(3.0, 2.0, 0.0)
    poses = rig.ask((9, 2)).poses
    assert rig.check(poses) == []
    rig.add_wall(118, 28, (24, 3))
    invalid = rig.check(poses)
    assert poses[[invalid[0], invalid[-1]], 0] == pytest.approx((5.65, 6.3), abs=0.06)
    assert invalid == list(range(invalid[0], invalid[-1] + 1))
    rig.robot = Pose(7.0, 2.0, 0.0)
    assert rig.check(poses) == []
    rig.robot = None
    assert rig.check(poses) == invalid


@pytest.mark.parametrize(
    ('points', 'options', 'invalid'),
    [
        ([(1, 3), (9, 3)], {}, [1]),
        ([(1, 3), IN_THE_BLOCK, (9, 3)], {}, [1]),
        ([IN_THE_BLOCK], {}, [0]),
        ([(1, 3), (1, 7)], {}, [1]),
        ([(1, 3), (3.2, 3)], {}, []),
        ([(0, 2.5), (3.2, 2.5)], {'frame': 'odom'}, [1]),
        ([(1, 3), (2, 3), (3, 3), IN_THE_BLOCK], {'lookahead': 1.5}, []),
        ([(1, 3), (3.6, 3)], {}, []),
        ([(1, 3), (3.6, 3), (-1, 3)], {'failing_cost': 50}, [1, 2]),
        ([(1, 3), (0.01, 0.01)], {}, []),
        ([(1, 3), (0.01, 0.01)], {'unknown_fails': True}, [1]),
    ],
)
def test_a_check_returns_the_invalid_poses_of_any_path(points, options, invalid):
    grid = hall()
    grid.data[0, 0] = -1
    assert Rig(grid, allow_unknown=True).check(points, **options) == invalid


def test_a_wall_ahead_of_a_robot_that_is_already_too_near_it_fails_the_check():
    rig = Rig()
    rig.robot = Pose(3.8, 3.0, 0.0)
    assert rig.check([(1, 3), (9, 3)]) == [1]


@pytest.mark.parametrize('robot', [(1.0, 3.09), (0.9, 3.3), (2.0, 3.1), (2.0, 3.4)])
def test_a_round_trip_is_checked_in_full_though_its_way_back_is_nearer_the_robot(robot):
    rig = Rig()
    rig.robot = Pose(*robot)
    assert rig.check([(1, 3), (3, 3), IN_THE_BLOCK, (3, 3.1), (1, 3.1)]) == [2]


def test_the_way_out_is_not_checked_for_a_robot_that_is_clearly_on_the_way_back():
    rig = Rig()
    rig.robot = Pose(2.0, 3.8)
    assert rig.check([(1, 3), (3, 3), IN_THE_BLOCK, (3, 3.8), (1, 3.8)]) == []


def test_a_path_that_cannot_be_checked_is_refused():
    for points in (np.empty((0, 2)), [(math.nan, 1)]):
        with pytest.raises(ValueError, match='empty or not finite'):
            Rig().check(points)
    with pytest.raises(LookupError, match='mars'):
        Rig().check([START], frame='mars')
    with pytest.raises(LookupError, match='no map'):
        Rig(grid=False).check([START])
