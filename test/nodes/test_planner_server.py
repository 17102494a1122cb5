import math
import sys

import numpy as np
import pytest
from shared_data import skip_or_fail

try:
    from bond.msg import Status
    from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose, NavigateToPose
    from nav2_msgs.srv import ClearCostmapAroundRobot, ClearEntireCostmap, IsPathValid
except ImportError:
    skip_or_fail('planner_server needs nav2_msgs and bond')

from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import TransformStamped
from harness.probe import TRANSIENT_LOCAL, Ros
from harness.robot import goal_message, map_message, odometry_message, patch_message
from nav2_client import Action, as_goals, change_state, code_of, state_of, tells
from nav_msgs.msg import OccupancyGrid, Path
from rcl_interfaces.msg import ParameterEvent
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.action import ActionServer, CancelResponse
from rclpy.parameter import Parameter, parameter_value_to_python
from std_msgs.msg import Header

from grid_astar_planner import Grid, load_map
from grid_astar_planner.model.messages import grid_from_ros, poses_from_ros
from grid_astar_planner.ros.conversions import scan_to_ros
from grid_astar_planner.ros.rclpy_private import mark_executing
from grid_astar_planner.sensing.scan import Scan

SUCCEEDED, ABORTED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED
START, GOAL, IN_A_WALL = (3.0, 2.0, 0.0), (9.0, 2.0, 1.0), (6.0, 4.0)
NEAR_DOOR, FAR_DOOR, DOOR = (118, 28), (118, 112), np.full((24, 3), 100)
CLEAR = 'global_costmap/clear_entirely_global_costmap'


def listed(goals):
    return as_goals(goals, ComputePathThroughPoses.Goal().goals)


class Rig:
    def __init__(self, ros, **parameters):
        self.ros = ros
        self.to_pose = Action(ros, ComputePathToPose, 'compute_path_to_pose')
        self.through = Action(ros, ComputePathThroughPoses, 'compute_path_through_poses')
        self.status = ros.record(DiagnosticStatus, 'planner/status', TRANSIENT_LOCAL)
        self.bond = ros.record(Status, 'bond')
        ros.stream('odom', lambda: odometry_message(ros, START), rate=5)
        lenient = {'pose_timeout': 100, 'max_planning_time': 3000, 'obstacle_lifetime': 3000}
        self.node = ros.start(
            'planner_server', **{'pose_source': 'odometry'} | lenient | parameters
        )

    def show(self, grid, topic='map'):
        self.ros.publish(topic, map_message(grid), TRANSIENT_LOCAL)

    def door(self):
        """Ask for a path, and return the door that it takes or else the error code."""
        status, result = self.to_pose.ask(goal=goal_message(*GOAL), planner_id='GridBased')
        if status != SUCCEEDED:
            return code_of(result)
        self.path = result.path
        return 'far' if poses_from_ros(result.path)[:, 1].max() > 5 else 'near'

    def comes_to(self, door):
        self.ros.wait_until(lambda: self.door() == door, f'the answer {door}')

    def validity(self, path):
        return self.ros.call(IsPathValid, 'is_path_valid', IsPathValid.Request(path=path))

    def says(self, text):
        return self.status.wait_for(lambda status: text in status.message)


@pytest.fixture(scope='module')
def server():
    with Ros() as ros:
        rig = Rig(ros, goal_tolerance=0.2)
        assert change_state(ros, 'configure', 'activate')
        yield rig
        assert rig.node.stop() == 0, rig.node.output()
        assert 'Traceback' not in rig.node.output()


@pytest.fixture
def rig(server):
    server.show(load_map('rooms'))
    server.comes_to('near')
    server.status.skip_past()
    return server


def test_a_path_is_returned_and_shown(rig):
    plans = rig.ros.record(Path, 'plan')
    rig.ros.wait_until(lambda: rig.door() and plans.messages, 'a plan')
    status, result = rig.to_pose.ask(
        goal=goal_message(*GOAL), start=goal_message(1, 1, 0.5), use_start=True
    )
    assert (status, code_of(result)) == (SUCCEEDED, 0)
    assert tells(result, '^$')
    assert result.planning_time.sec or result.planning_time.nanosec
    np.testing.assert_allclose(poses_from_ros(result.path)[[0, -1]], [(1, 1, 0.5), GOAL])
    assert {pose.header.frame_id for pose in (result.path, *result.path.poses)} == {'map'}
    shown = plans.wait_for(lambda path: path.header == result.path.header)
    assert shown == result.path


def test_failures_have_nav2s_codes(rig):
    def given(*start):
        return {'start': goal_message(*start), 'use_start': True}

    for goal, fields, code, cause in [
        (goal_message(*GOAL), {'planner_id': 'Other'}, 201, 'planner_ids'),
        (goal_message(*GOAL, frame='mars'), {}, 202, 'mars'),
        (goal_message(*GOAL), given(-5, 0), 203, 'outside the map'),
        (goal_message(50, 0), {}, 204, 'outside the map'),
        (goal_message(math.nan, 0), {}, 204, 'finite'),
        (goal_message(*GOAL), given(*IN_A_WALL), 205, 'inside an obstacle'),
        (goal_message(*IN_A_WALL), {}, 206, 'inside an obstacle'),
    ]:
        status, result = rig.to_pose.ask(goal=goal, **fields)
        assert (status, code_of(result), len(result.path.poses)) == (ABORTED, code, 0)
        assert tells(result, cause)
    assert rig.says('goal_occupied').level == DiagnosticStatus.WARN

    status, result = rig.to_pose.ask(goal=goal_message(5.75, 4.0))
    assert (status, code_of(result)) == (SUCCEEDED, 0)
    assert tells(result, '^the goal was moved by 0.1')


def test_a_path_through_poses(rig):
    goals = [goal_message(*goal) for goal in [(4, 2), (4, 2), (5, 2), GOAL]]
    status, result = rig.through.ask(goals=listed(goals))
    poses = poses_from_ros(result.path)
    assert status == SUCCEEDED
    assert (np.diff(poses[:, 0]) > 0).all()
    assert poses[-1] == pytest.approx(GOAL)

    status, result = rig.through.ask(goals=listed([goals[0], goal_message(*IN_A_WALL), goals[-1]]))
    assert (status, code_of(result)) == (ABORTED, 306)
    assert tells(result, '^waypoint 1: ')
    assert code_of(rig.through.ask()[1]) == 309


def test_patches_change_the_path_and_its_validity(rig):
    path = rig.path
    assert rig.validity(path).is_valid
    rig.ros.publish('map_updates', patch_message(*NEAR_DOOR, DOOR))
    rig.comes_to('far')
    decision = rig.validity(path)
    assert not decision.is_valid
    assert poses_from_ros(path)[list(decision.invalid_pose_indices), 0] == pytest.approx(
        6, abs=0.4
    )
    rig.ros.publish('map_updates', patch_message(*FAR_DOOR, DOOR))
    rig.comes_to(208)

    assert not rig.validity(Path(header=Header(frame_id='map'))).is_valid
    rig.says('bad path: it is empty')


def test_a_keepout_zone_is_avoided_and_shown(rig):
    costmaps = rig.ros.record(OccupancyGrid, 'global_costmap/costmap', TRANSIENT_LOCAL)
    zone = Grid(np.full((4, 1), 100), 0.5, (6, 1, 0))
    rig.show(zone, 'keepout_mask')
    rig.comes_to('far')
    costmaps.wait_for(lambda grid: grid_from_ros(grid).data[40, [129, 133]].tolist() == [100, 99])
    rig.ros.publish('keepout_mask', map_message(zone, frame=''))
    rig.says('bad keepout mask: its frame_id is empty')
    rig.show(zone.with_data(0 * zone.data), 'keepout_mask')
    rig.comes_to('near')


def test_live_obstacles_block_the_way_until_they_are_cleared(rig):
    def ring():
        scan = Scan(np.full(90, 0.8), 0.0, math.tau / 90, 0.05, 8.0, stamp=0.0)
        return scan_to_ros(scan, Header(frame_id='base_link'))

    scans = rig.ros.stream('scan', ring, rate=2)
    rig.comes_to(208)
    scans.cancel()
    assert rig.door() == 208
    rig.ros.wait_until(lambda: rig.ros.call(ClearEntireCostmap, CLEAR) and rig.door() == 'near')


def test_clearing_a_region_reaches_nav2s_own_costmap(rig):
    ros, kind, heard = rig.ros, ClearCostmapAroundRobot, []

    def on_clear(request, response):
        heard.append(request.reset_distance)
        return response

    ros.between_callbacks(
        ros.node.create_service, kind, 'global_costmap/clear_around_costmap', on_clear
    )
    name, request = 'global_costmap/clear_around_global_costmap', kind.Request(reset_distance=2.0)
    assert ros.wait_until(lambda: ros.call(kind, name, request) and heard)[0] == 2.0


def test_overlapping_goals_each_get_their_own_path(rig):
    goals = [(9.0, y, 0.0) for y in (1.0, 2.0, 3.0, 1.5)]
    handles = [rig.to_pose.send(goal=goal_message(*goal)) for goal in goals]
    for goal, handle in reversed(list(zip(goals, handles, strict=True))):
        status, result = rig.to_pose.outcome(handle)
        assert status == SUCCEEDED
        assert poses_from_ros(result.path)[-1] == pytest.approx(goal)


def test_a_latched_stop_cancels_nav2s_tasks_and_refuses_paths(rig):
    """The task is of a type that is at hand: cancelling is the same for every action."""
    running, cancelled = [], []
    ActionServer(
        rig.ros.node,
        ComputePathToPose,
        'navigate_through_poses',
        lambda _: None,
        handle_accepted_callback=running.append,
        cancel_callback=lambda handle: cancelled.append(handle) or CancelResponse.ACCEPT,
    )
    navigator = Action(rig.ros, ComputePathToPose, 'navigate_through_poses')

    def watchdog_says(level, message):
        cause = KeyValue(key='cause', value=message.partition(':')[0])
        status = DiagnosticStatus(level=level, message=message, values=[cause])
        rig.ros.publish('watchdog/status', status, TRANSIENT_LOCAL)

    navigator.send()
    watchdog_says(DiagnosticStatus.ERROR, 'emergency stop: pressed')
    rig.ros.wait_until(lambda: rig.door() == 200 and cancelled, 'a refusal and a cancel')
    rig.says('the watchdog latched (emergency stop)')
    navigator.send()
    rig.ros.wait_until(lambda: len(cancelled) == 2, 'a cancel of a task that asks for no path')
    watchdog_says(DiagnosticStatus.OK, 'clear')
    rig.comes_to('near')

    navigator.send()
    rig.door()
    assert len(cancelled) == 2
    watchdog_says(DiagnosticStatus.ERROR, 'emergency stop: pressed')
    watchdog_says(DiagnosticStatus.OK, 'clear')
    rig.ros.wait_until(lambda: len(cancelled) == 3, 'a cancel for a stop that was reset at once')


def test_the_feedback_of_nav2s_trip_has_no_time_remaining_once_it_has_failed(ros):
    """It has its own server, as the shared one may still be ending goals after a reset."""
    rig, goals = Rig(ros), []
    assert change_state(ros, 'configure', 'activate')
    bt_navigator = ActionServer(
        ros.node,
        NavigateToPose,
        'navigate_to_pose',
        lambda _: None,
        handle_accepted_callback=goals.append,
    )
    heard = ros.record(NavigateToPose.Impl.FeedbackMessage, 'navigate_to_pose/_action/feedback')
    Action(ros, NavigateToPose, 'navigate_to_pose').send()
    [goal] = ros.wait_until(lambda: goals, 'the goal')
    mark_executing(goal)
    under_way = NavigateToPose.Feedback(distance_remaining=16.0)
    under_way.estimated_time_remaining.sec = 64
    reports = ros.every(0.05, lambda: goal.publish_feedback(under_way))
    rig.bond.take(10)
    reports.cancel()
    rig.bond.take(5)
    assert {it.feedback.estimated_time_remaining.sec for it in heard.messages} == {64}

    ros.between_callbacks(goal.abort)
    last = heard.wait_for(lambda it: it.feedback.estimated_time_remaining.sec == 0)
    assert (last.goal_id, last.feedback.distance_remaining) == (goal.goal_id, 16.0)
    rig.bond.take(5)
    assert heard.last is last
    ros.between_callbacks(bt_navigator.destroy)


def test_a_second_robot_waits_for_its_own_manager_and_map(rig, ros):
    other = Rig(ros, map_kind='costmap')
    assert not other.to_pose.send(goal=goal_message(*GOAL)).accepted
    assert not change_state(ros, 'deactivate')
    assert state_of(ros, 'planner_server') == 'unconfigured'
    assert not other.bond.messages
    assert change_state(ros, 'configure', 'activate')
    assert other.door() == 207

    costmap = load_map('rooms')
    costmap.data[28:52, 118] = 99
    other.show(costmap)
    other.comes_to('far')
    assert rig.door() == 'near'
    shown = ros.record(OccupancyGrid, 'planner/costmap', TRANSIENT_LOCAL).wait_for()
    costs = grid_from_ros(shown).data
    np.testing.assert_array_equal(costs == 100, costmap.data == 100)
    assert (costs[28:52, 118] == 99).all()
    assert (costs >= costmap.data).all()  # the node adds its margin
    assert not ros.node.count_publishers(f'{ros.namespace}/global_costmap/costmap')


@pytest.mark.parametrize('down', [['deactivate'], ['deactivate', 'cleanup', 'configure']])
def test_the_bond_follows_pause_and_reset(rig, down):
    beat = rig.bond.take(1)[0]
    assert (beat.id, beat.active) == ('planner_server', True)
    assert not change_state(rig.ros, 'activate')
    assert change_state(rig.ros, *down)
    assert rig.bond.wait_for(lambda beat: not beat.active).instance_id == beat.instance_id
    assert not rig.to_pose.send(goal=goal_message(*GOAL)).accepted
    assert change_state(rig.ros, 'activate')
    resumed = rig.bond.wait_for()
    assert resumed.active
    assert resumed.instance_id != beat.instance_id
    assert rig.door() == 'near'


def test_the_server_stays_responsive_during_a_search_that_a_cancel_or_a_pause_ends(ros):
    """Dijkstra's search over 100 legs of 4 million cells outlasts the test by far."""
    rig = Rig(ros, heuristic='none')
    rig.show(Grid(np.zeros((2000, 2000), dtype=np.int8), 0.05))
    assert change_state(ros, 'configure', 'activate')
    rig.comes_to('near')
    goals = listed([goal_message(1, 1), goal_message(99, 99)] * 50)

    slow = rig.through.send(goals=goals)
    waiting = rig.to_pose.send(goal=goal_message(*GOAL))
    assert slow.accepted
    assert waiting.accepted
    assert all(beat.active for beat in rig.bond.take(3))
    assert rig.through.cancel(slow).goals_canceling
    assert rig.through.outcome(slow)[0] == GoalStatus.STATUS_CANCELED
    assert rig.to_pose.outcome(waiting)[0] == SUCCEEDED

    slow = rig.through.send(goals=goals)
    assert change_state(ros, 'deactivate')
    status, result = rig.through.outcome(slow)
    assert (status, code_of(result)) == (ABORTED, 300)

    assert change_state(ros, 'activate')
    rig.through.send(goals=goals)
    assert rig.node.stop() == 0
    assert 'Traceback' not in rig.node.output()


def test_a_path_starts_at_the_pose_that_tf2_gives(ros):
    broadcaster = pytest.importorskip('tf2_ros').TransformBroadcaster(ros.node)
    link = TransformStamped(header=Header(frame_id='map'), child_frame_id='base_link')

    def broadcast():
        link.header.stamp = ros.now()
        broadcaster.sendTransform(link)

    link.transform.translation.y = 2.0
    ros.every(0.02, broadcast)
    rig = Rig(ros, pose_source='tf')
    rig.show(load_map('rooms'))
    assert change_state(ros, 'configure', 'activate')
    for x in (3.0, 4.0):
        link.transform.translation.x = x
        ros.wait_until(
            lambda x=x: rig.door() == 'near' and rig.path.poses[0].pose.position.x == x, 'a path'
        )
    assert rig.node.stop() == 0
    assert 'Traceback' not in rig.node.output()


def test_the_other_nodes_need_nothing_of_nav2(ros):
    script = (
        'import sys; sys.modules.update(nav2_msgs=None, nav2_common=None, bond=None); '
        'from grid_astar_planner.nodes import follower, planner, watchdog'
    )
    assert ros.run(sys.executable, '-c', script).wait_for_exit() == 0


def test_planning_is_tuned_while_it_runs_under_our_names_and_nav2s(ros):
    rig = Rig(ros)
    rig.show(load_map('rooms'))
    assert change_state(ros, 'configure', 'activate')
    rig.comes_to('near')

    def set_to(name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return ros.call(SetParameters, 'planner_server/set_parameters', request).results[0]

    def value_of(name):
        reply = ros.call(
            GetParameters, 'planner_server/get_parameters', GetParameters.Request(names=[name])
        )
        return parameter_value_to_python(reply.values[0])

    def reaches_a_goal_in_the_wall():
        return rig.to_pose.ask(goal=goal_message(*IN_A_WALL))[0] == SUCCEEDED

    assert value_of('planner_plugins') == ['GridBased']
    assert not reaches_a_goal_in_the_wall()
    assert set_to('GridBased.tolerance', 1.0).successful
    assert reaches_a_goal_in_the_wall()
    ros.wait_until(lambda: value_of('goal_tolerance') == 1.0)
    assert set_to('goal_tolerance', 0.1).successful
    assert not reaches_a_goal_in_the_wall()
    assert 'from 0 to 1000 m' in set_to('GridBased.tolerance', -1.0).reason
    assert 'overestimates' in set_to('heuristic', 'manhattan').reason
    assert not set_to('robot_radius', 0.1).successful

    event = ParameterEvent(node=f'{ros.namespace}/global_costmap/global_costmap')
    event.changed_parameters = [Parameter('layer.inflation_radius', value=1.2).to_parameter_msg()]
    ros.stream('/parameter_events', lambda: event, rate=2)
    ros.wait_until(lambda: value_of('inflation_radius') == 1.2)
