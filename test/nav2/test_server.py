"""Requests for paths."""

import math
import time

import numpy as np
import pytest
from server_rig import GOAL, IN_THE_BLOCK, START, Rig, at, hall

from grid_astar_planner import Grid, Planner, PlanningError, Reason
from grid_astar_planner.model.geometry import Pose, step_lengths
from grid_astar_planner.model.status import Blockage, Cause
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.nav2.requests import PathRequest


def test_a_path_runs_from_the_robot_or_the_given_start_to_the_goal():
    rig = Rig()
    answer = rig.ask(GOAL, planner_id='GridBased')
    assert (answer.error, answer.message, answer.frame) == (None, '', 'map')
    np.testing.assert_array_equal(answer.poses[[0, -1]], [START, GOAL])
    rig.robot = None
    poses = rig.ask(at(8, 1, 1, frame='odom'), start=at(0, 1, frame='odom')).poses
    np.testing.assert_allclose(poses[[0, -1]], [(1, 1.5, 0), (9, 1.5, 1)])


@pytest.mark.parametrize(
    ('goals', 'options', 'error', 'cause'),
    [
        ([GOAL], {'planner_id': 'Hybrid'}, 'invalid_planner', "'Hybrid' is not one of"),
        ([], {}, 'no_viapoints_given', 'empty'),
        ([at(1, 1, frame='mars')], {}, 'tf_error', "from 'mars'"),
        ([at(1, 1, frame='')], {}, 'tf_error', 'frame_id is empty'),
        ([GOAL], {'start': at(1, 1, frame='mars')}, 'tf_error', 'the start'),
        ([GOAL], {'start': at(-1, 1)}, 'start_outside_map', 'outside the map'),
        ([(11, 1)], {}, 'goal_outside_map', 'outside the map'),
        ([(1, 1, math.nan)], {}, 'goal_outside_map', 'finite'),
        ([GOAL], {'start': at(math.inf, 1)}, 'start_outside_map', 'finite'),
        ([GOAL], {'start': at(*IN_THE_BLOCK)}, 'start_occupied', 'inside an obstacle'),
        ([IN_THE_BLOCK], {}, 'goal_occupied', 'inside an obstacle'),
        ([GOAL, IN_THE_BLOCK, START], {}, 'goal_occupied', 'waypoint 1: '),
        ([GOAL], {'received': time.monotonic() - 6}, 'timeout', 'waited for its turn'),
    ],
)
def test_a_failure_has_nav2s_name_and_a_cause(goals, options, error, cause):
    answer = Rig().ask(*goals, **options)
    assert (answer.error, len(answer.poses)) == (error, 0)
    assert cause in answer.message


def test_a_missing_map_or_pose_is_named_in_the_error():
    rig = Rig(grid=False, map_timeout=5)
    assert rig.ask(GOAL).status.message.startswith('timeout: no map')
    rig.server.costmap.on_map(hall(), 'map', rig.now)
    rig.robot = None
    assert rig.ask(GOAL).status.message.startswith('tf_error: the robot is not located')
    rig.now += 6
    assert rig.ask(GOAL).status.message.startswith('timeout: stale map')


def test_an_exception_fails_only_its_own_request(monkeypatch):
    rig = Rig()
    with monkeypatch.context() as patch:
        patch.setattr(Planner, 'plan', lambda *_, **__: 1 / 0)
        assert rig.ask(GOAL).status.message.startswith(
            'unknown: the planner raised ZeroDivisionError'
        )
    assert not rig.ask(GOAL).error


def test_nothing_is_planned_during_a_latched_stop():
    rig = Rig()
    rig.server.on_watchdog(WatchdogState(Cause.EMERGENCY_STOP, is_latched=True))
    assert 'the watchdog latched (emergency stop)' in rig.ask(GOAL).message
    rig.server.on_watchdog(WatchdogState())
    assert not rig.ask(GOAL).error


def test_a_cancel_reaches_the_search_and_is_no_partial_success(monkeypatch):
    rig, plan = Rig(allow_partial_planning=True), Planner.plan
    request = PathRequest([at(*GOAL), at(*START)], may_end_early=True)

    def plan_then_cancel(*arguments, **options):
        found = plan(*arguments, **options)
        request.cancel.set()
        return found

    monkeypatch.setattr(Planner, 'plan', plan_then_cancel)
    assert rig.server.compute(request, rig.now).status.message.startswith('cancelled: waypoint 1')


def test_a_moved_goal_is_reported_and_the_next_leg_starts_there():
    rig, beside = Rig(), (3.85, 3.025)
    answer = rig.ask(beside)
    assert answer.status.message == 'fell short: the goal was moved by 0.12 m'
    assert answer.poses[-1, :2] == pytest.approx((3.725, 3.025))
    answer = rig.ask(beside, GOAL)
    assert answer.message == 'waypoint 0: the goal was moved by 0.12 m'
    assert step_lengths(answer.poses).max() < 0.0501
    assert Rig(goal_tolerance=0).ask(beside).error == 'goal_occupied'


def test_waypoints_are_joined_without_a_repeated_pose_or_a_turn():
    rig = Rig()
    rig.robot = Pose(1.0, 0.5, 0.0)
    poses = rig.ask((3, 0.5, 2.0), (3, 0.5, 2.0), (5, 0.5, -1.0), (7, 0.5, 1.0)).poses
    assert (np.diff(poses[:, 0]) > 0).all()
    assert {3.0, 5.0} < set(poses[:, 0])
    np.testing.assert_allclose(poses[:-1, 2], 0, atol=1e-9)
    assert tuple(poses[-1]) == (7, 0.5, 1)


def test_waypoints_that_are_all_at_the_robot_give_two_poses():
    here = (*START[:2], 2.0)
    np.testing.assert_array_equal(Rig().ask(here, here).poses, [START, here])


def test_a_partial_path_needs_both_the_setting_and_the_request_to_allow_it():
    rig = Rig(allow_partial_planning=True)
    answer = rig.ask(GOAL, IN_THE_BLOCK, START, may_end_early=True)
    assert (answer.error, answer.goals_reached, tuple(answer.poses[-1])) == (None, 1, GOAL)
    assert answer.message.startswith('the path ends before waypoint 1: the goal (5.00, 3.00)')
    assert rig.ask(IN_THE_BLOCK, GOAL, may_end_early=True).error == 'goal_occupied'
    assert rig.ask(GOAL, IN_THE_BLOCK).error == 'goal_occupied'
    assert Rig().ask(GOAL, IN_THE_BLOCK, may_end_early=True).error == 'goal_occupied'


def test_repeated_requests_keep_their_route_until_it_is_blocked():
    assert Rig().side(2.9) == 'right'
    rig = Rig()
    assert rig.side(3.1) == 'left'
    for goal in [GOAL] + [(2, 5 + 0.1 * step) for step in range(8)]:
        rig.ask(goal, start=at(1, 1))  # another client
    assert rig.side(2.9) == 'left'
    rig.add_wall(100, 80, (40, 1))
    assert rig.side(2.9) == 'right'


def test_a_route_is_kept_as_waypoints_are_passed():
    rig = Rig()
    assert rig.side(3.1, (1.1, 3.1), GOAL, (9, 5)) == 'left'
    assert rig.side(2.9, GOAL, (9, 5)) == 'left'


def test_a_route_is_not_kept_for_a_later_trip_or_a_start_that_is_off_it():
    rig = Rig()
    rig.side(3.1)
    rig.now += 31
    assert rig.side(2.9) == 'right'
    assert rig.side(3.45) == 'left'


def test_repeated_goal_is_set_only_for_a_recent_goal_that_is_requested_again():
    rig = Rig()
    rig.ask(GOAL)
    rig.ask((2, 5))
    assert rig.server.repeated_goal is None
    rig.ask(GOAL)
    assert rig.server.repeated_goal == GOAL
    rig.now += 31
    rig.server.update(rig.now)
    assert rig.server.repeated_goal is None


def test_a_start_or_goal_that_live_obstacles_block_gives_no_valid_path():
    rig = Rig()
    rig.see(0.25)
    assert rig.ask(GOAL).error == 'no_valid_path'
    rig.server.costmap.obstacles.clear()
    assert not rig.ask(GOAL).error

    rig = Rig(goal_tolerance=0)
    rig.robot = Pose(1.0, 3.0, 0.0)
    rig.see([1.0] + [math.inf] * 359)
    assert rig.ask((2.0, 3.0)).error == 'no_valid_path'


def test_on_nav2s_costmap_any_occupied_start_or_goal_gives_no_valid_path():
    rig = Rig(map_kind='costmap')
    assert rig.ask(IN_THE_BLOCK).error == 'no_valid_path'
    assert rig.ask(GOAL, start=at(*IN_THE_BLOCK)).error == 'no_valid_path'


@pytest.mark.parametrize(('next_goal', 'marks'), [(GOAL, 1), ((9.2, 3.0), 1), ((9.0, 5.0), 0)])
def test_old_marks_outlast_a_waypoint_and_a_nudge_of_the_goal_but_not_a_new_trip(next_goal, marks):
    rig = Rig(obstacle_lifetime=3)
    rig.see([1.0] + [math.inf] * 359)
    for _ in range(6):
        rig.ask((1, 2), GOAL)
        rig.now, rig.robot = rig.now + 1, rig.robot._replace(y=rig.robot.y - 0.15)
        rig.server.update(rig.now)
    rig.ask(next_goal)
    rig.server.update(rig.now)
    assert (rig.server.costmap.planner.costmap.data == 100).sum() == 40 * 40 + marks


def test_a_blockage_out_of_view_is_rechecked_once_before_the_request_fails():
    rig = Rig(Grid(np.zeros((20, 200), np.int8), 0.05))
    rig.robot, wall = Pose(1.0, 0.5, 0.0), [1.0] * 30 + [math.inf] * 300 + [1.0] * 30
    errors = []
    for _ in range(2):
        rig.see(wall)
        answer = rig.ask((9.0, 0.5))
        rig.now += 3
        errors += [answer.error, rig.ask((9.0, 0.5)).error]
    assert errors == ['no_valid_path', None, 'no_valid_path', 'no_valid_path']
    assert Blockage.of(answer.status) == (pytest.approx(2 + 0.5j, abs=0.1), 'scan')


def test_marks_expire_while_the_robot_is_driven_by_hand_after_one_request():
    rig = Rig()
    rig.see([1.0] + [math.inf] * 359)
    rig.ask(GOAL)
    for step in range(60):
        rig.now, rig.robot = rig.now + 1, Pose(1.0, 1.0 + step % 2)
        rig.server.update(rig.now)
    assert (rig.server.costmap.planner.costmap.data == 100).sum() == 40 * 40


def test_a_robot_in_a_keepout_zone_gets_a_path_out_of_it():
    rig = Rig()
    rig.server.costmap.on_keepout(Grid(np.full((20, 20), 100), 0.1, (0, 2, 0)), 'map')
    answer = rig.ask(GOAL)
    assert (answer.error, answer.message) == (None, 'leaving a keepout zone')


def test_a_timeout_on_the_way_out_of_a_keepout_zone_is_reported_as_a_timeout(monkeypatch):
    rig, plan = Rig(), Planner.plan

    def time_out_beyond_the_zone(planner, start, goal, **options):
        if tuple(start[:2]) != START[:2]:
            raise PlanningError(Reason.TIMEOUT, 'too slow')
        return plan(planner, start, goal, **options)

    monkeypatch.setattr(Planner, 'plan', time_out_beyond_the_zone)
    rig.server.costmap.on_keepout(Grid(np.full((20, 20), 100), 0.1, (0, 2, 0)), 'map')
    assert rig.ask(GOAL).error == Cause.TIMEOUT
