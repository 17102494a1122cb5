import math
import time

import numpy as np
import pytest
from body_oracle import CART, gap_world, least_gap, obstacle_squares

from grid_astar_planner import Grid, Planner, PlannerConfig, PlanningError, Reason, load_map
from grid_astar_planner.model.geometry import FramedPose, Pose, step_lengths
from grid_astar_planner.model.grid import Patch
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.localisation import Localisation, StampedPose
from grid_astar_planner.model.status import Blockage, Cause
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.nav2.requests import PathCheck, PathRequest
from grid_astar_planner.nav2.server import PathServer
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.navigation import ServerConfig

START, GOAL = (1.0, 3.0, 0.5), (9.0, 3.0, 2.0)
IN_THE_BLOCK = (5.0, 3.0)


def hall():
    """10 by 6 m, with a block from (4, 2) to (6, 4)."""
    data = np.zeros((120, 200), dtype=np.int8)
    data[40:80, 80:120] = 100
    return Grid(data, 0.05)


def at(*pose, frame='map'):
    return FramedPose(Pose(*pose), frame)


class Rig:
    def __init__(self, grid=None, **settings):
        self.now, self.robot = 100.0, Pose(*START)
        config = ServerConfig().changed(**settings)
        self.server = PathServer(config, Localisation(config, self.look_up))
        if grid is not False:
            self.server.costmap.on_map(grid or hall(), 'map', self.now)

    def look_up(self, parent, child, _):
        pose = {'base_link': self.robot, 'odom': Pose(1.0, 0.5, 0.0)}.get(child)
        if pose is None:
            raise LookupError(f'no transform from {child!r} to {parent!r}')
        return StampedPose(self.now, pose)

    def ask(self, *goals, **options):
        goals = [goal if isinstance(goal, FramedPose) else at(*goal) for goal in goals]
        return self.server.compute(PathRequest(goals, **options), self.now)

    def check(self, points, frame='map', **options):
        check = PathCheck(np.array(points, dtype=float), frame, **options)
        return self.server.check(check, self.now)

    def add_wall(self, col, row, shape):
        wall = Patch(col, row, np.full(shape, 100, np.int8))
        self.server.costmap.on_patch(wall, 'map', self.now)

    def see(self, ranges):
        scan = Scan(np.resize(ranges, 360), 0.0, math.tau / 360, 0.05, 8.0, self.now)
        self.server.costmap.obstacles.on_observation(scan.read(Lidar(), Mount(), self.now))

    def side(self, y, *goals):
        """Ask with the robot at that y, and tell on which side the path passes the block."""
        self.robot = Pose(1.0, y, 0.0)
        poses = self.ask(*goals or [GOAL]).poses
        return 'left' if poses[np.abs(poses[:, 0] - 5).argmin(), 1] > 3 else 'right'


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


@pytest.mark.parametrize('map_kind', ['occupancy', 'costmap'])
def test_a_cart_gets_a_path_down_a_1_m_aisle_and_that_is_checked_for_its_body(map_kind):
    aisle, *_ = gap_world(1.0, 3.0, 0.0)
    if map_kind == 'costmap':
        aisle = Planner(aisle, PlannerConfig(robot_radius=0.3)).costmap
    rig = Rig(aisle, footprint=CART, map_kind=map_kind)
    rig.robot = Pose(4.0, 4.0, 0.0)
    poses = rig.ask((7.0, 5.0, 1.0)).poses
    assert rig.check(poses) == []
    assert rig.check([(4.0, 4.0, 0.0), (4.05, 4.0, 0.0), (4.1, 4.0, 0.8)]) == [2]


def test_a_carts_corners_keep_out_of_a_keepout_zone():
    rig = Rig(Grid(np.zeros((120, 200), np.int8), 0.05), footprint=CART)
    zone = Grid([[100]], 2.0, (4, 2, 0))
    rig.server.costmap.on_keepout(zone, 'map')
    corners = PlannerConfig(footprint=CART).corners
    assert least_gap(obstacle_squares(zone), corners, rig.ask((6.4, 3.0, 1.57)).poses) > 0


def test_a_car_gets_a_cars_path_and_keeps_the_rest_of_it_when_it_is_a_little_off():
    rig = Rig(drive='ackermann', minimum_turning_radius=0.8, scan_topics=[''])
    first = rig.ask((2.0, 3.0, -2.5)).poses
    steps = np.linalg.norm(np.diff(first[:, :2], axis=0), axis=1)
    assert (np.abs(np.diff(np.unwrap(first[:, 2]))) <= steps / 0.8).all()
    rig.robot = Pose(*first[-8] + (0.04, -0.04, 0.03))
    rest = rig.ask((2.0, 3.0, -2.5)).poses
    assert 5 < len(rest) < 11
    np.testing.assert_array_equal(rest, first[-len(rest) :])


SHELF = '[[0.6, 0.6], [-0.6, 0.6], [-0.6, -0.6], [0.6, -0.6]]'


def narrowed_hall():
    """The way below the block is 1 m wide, and the one above it 2 m."""
    grid = hall()
    grid.data[:20, 80:120] = 100
    return grid


def test_the_planner_follows_the_load_and_keeps_it_when_it_is_tuned():
    rig = Rig(narrowed_hall(), load_footprints=[f'shelf {SHELF}'])
    assert rig.side(1.5, (9, 1.5)) == 'right'
    rig.server.on_load('shelf')
    rig.server.costmap.tune(PlannerConfig(cost_weight=1.0))
    assert rig.side(1.5, (9, 1.5)) == 'left'
    with pytest.raises(ValueError, match='not one of load_footprints'):
        rig.server.on_load('pallet')
    rig.server.on_load('')
    assert rig.side(1.5, (9, 1.5)) == 'right'


def test_the_planner_follows_nav2s_footprint_but_never_below_the_watchdogs():
    rig = Rig(narrowed_hall())

    def side_with(half_width):
        rig.robot = Pose(2.0, 4.0, 0.7)
        corners = half_width * np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
        rig.server.on_footprint(rig.robot.to_parent(corners), 'map', rig.now)
        rig.server.update(rig.now)
        return rig.side(1.5, (9, 1.5))

    assert side_with(0.6) == 'left'
    planner = rig.server.costmap.planner
    assert (side_with(0.605), rig.server.costmap.planner) == ('left', planner)
    assert (side_with(0.05), rig.server.costmap.config.robot.size) == (
        'right',
        'robot_radius 0.22',
    )
    for bad in (np.zeros((2, 2)), np.full((4, 2), np.nan)):
        with pytest.raises(ValueError, match='three corners'):
            rig.server.on_footprint(bad, 'map', rig.now)


def test_lanes_steer_paths_fail_a_wrong_way_path_and_are_named():
    rig = Rig(one_way_lanes=['6 1 4 1 2'])
    assert rig.side(1.0, (9, 1)) == 'left'
    assert rig.check([(x, 1, 0) for x in np.arange(1, 9, 0.05)])
    answer = Rig(one_way_lanes=['6 3 4 3 6']).ask(GOAL)
    assert (answer.error, answer.blockage.source) == (Cause.NO_VALID_PATH, 'one_way_lanes')
    assert "'6 3 4 3 6'" in answer.message
