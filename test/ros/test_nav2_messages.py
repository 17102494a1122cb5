"""Only Jazzy's types are installed, so records with the same fields stand in for the others."""

import math
from types import SimpleNamespace as Record

import pytest
from harness.robot import goal_message
from nav_msgs.msg import Path

from grid_astar_planner.model.status import Cause
from grid_astar_planner.nav2.requests import PathAnswer
from grid_astar_planner.ros import nav2_messages

A, B = goal_message(1, 0), goal_message(2, 0, frame='/odom')
COMMON = {'start': A, 'use_start': False, 'planner_id': ''}


@pytest.mark.parametrize(
    ('fields', 'may_end_early'),
    [
        ({'goals': [A, B]}, True),
        ({'goals': Record(goals=[A, B])}, True),  # Kilted
        ({'viapoints': [A], 'goal': B}, False),  # Lyrical
    ],
)
def test_each_distributions_list_of_goals_is_read(fields, may_end_early):
    request = nav2_messages.request_from_ros(Record(**COMMON, **fields))
    assert request.goals == [((1, 0, 0), 'map'), ((2, 0, 0), 'odom')]
    assert (request.start, request.may_end_early) == (None, may_end_early)


def test_velocity_is_stamped_from_kilted_on():
    assert not nav2_messages.sends_stamped_velocity(Record(goals=[]))
    assert nav2_messages.sends_stamped_velocity(Record(goals=Record(goals=[])))


def test_a_result_gets_only_the_fields_that_it_has():
    request = nav2_messages.request_from_ros(Record(**COMMON, goals=[A, B]))
    humble = Record(planning_time=None)
    nav2_messages.fill_result(humble, request, PathAnswer(Cause.TIMEOUT, 'late', seconds=1.5))
    assert list(vars(humble)) == ['planning_time']
    assert (humble.planning_time.sec, humble.planning_time.nanosec) == (1, 500_000_000)

    for reached, index in ((1, 0), (2, -1)):
        lyrical = Record(error_code=0, last_reached_index=None)
        nav2_messages.fill_result(lyrical, request, PathAnswer(goals_reached=reached))
        assert (lyrical.error_code, lyrical.last_reached_index) == (0, index)


@pytest.mark.parametrize(
    ('raw', 'published'), [(254, 99), (253, 99), (252, 98), (128, 50), (1, 1)]
)
def test_is_path_valids_max_cost_is_converted_to_the_occupancy_scale(raw, published):
    check = nav2_messages.check_from_ros(Record(path=Path(), max_cost=raw))
    assert check.failing_cost == published


def test_is_path_valid_is_read_and_answered_on_jazzy_and_on_lyrical():
    jazzy = Record(path=Path())
    lyrical = Record(
        path=Path(),
        consider_unknown_as_obstacle=True,
        max_lookahead_distance=2.0,
        stop_at_first_collision=True,
    )
    for request, limits, response, extra in (
        (jazzy, (99, False, math.inf), Record(), {'invalid_pose_indices': [4, 5]}),
        (
            lyrical,
            (99, True, 2),
            Record(success=False),
            {'invalid_pose_indices': [4], 'success': True},
        ),
    ):
        check = nav2_messages.check_from_ros(request)
        assert (check.failing_cost, check.unknown_fails, check.lookahead) == limits
        nav2_messages.fill_validity(response, request, [4, 5])
        assert vars(response) == {'is_valid': False, **extra}
