"""Nav2's navigation actions, served by our three nodes alone."""

import math
import re
import sys

import pytest
from shared_data import skip_or_fail

try:
    from nav2_msgs.action import NavigateThroughPoses, NavigateToPose
except ImportError:
    skip_or_fail('this needs nav2_msgs')

from action_msgs.msg import GoalStatus
from harness.probe import TRANSIENT_LOCAL
from harness.robot import RosRobot, goal_message, map_message, odometry_message
from nav2_client import Action, as_goals, code_of, state_of, tells
from nav_msgs.msg import Path
from std_srvs.srv import Trigger

from grid_astar_planner import load_map

START, GOAL = (7.5, 2.5, 0.0), (8.5, 2.5, 1.0)
IN_A_WALL = (6.0, 4.0)
COMMANDER = """
import rclpy
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateThroughPoses
from nav2_simple_commander.robot_navigator import BasicNavigator

def pose(x, y):
    message = PoseStamped()
    message.header.frame_id, message.pose.position.x, message.pose.position.y = 'map', x, y
    return message

goals, field = [pose(9.0, 3.0), pose(9.5, 2.0)], NavigateThroughPoses.Goal().poses
rclpy.init()
navigator = BasicNavigator()
navigator.waitUntilNav2Active(localizer='bt_navigator')
for send in (
    lambda: navigator.goToPose(pose(8.5, 2.5)),
    lambda: navigator.goThroughPoses(type(field)(goals=goals) if field != [] else goals),
):
    navigator.clearGlobalCostmap()
    send()
    while not navigator.isTaskComplete():
        pass
    print(navigator.getResult(), round(navigator.getFeedback().distance_remaining))
"""


def start_robot(ros):
    for node in ('watchdog', 'planner', 'follower'):
        ros.start(node, pose_source='odometry', progress_timeout=60)
    ros.publish('map', map_message(load_map('rooms')), TRANSIENT_LOCAL)
    robot = RosRobot(ros, load_map('rooms'), START)
    robot.wait_for_nodes()
    return robot


def through(*places):
    poses = [goal_message(*place) for place in places]
    return {'poses': as_goals(poses, NavigateThroughPoses.Goal().poses)}


def test_both_actions_drive_the_robot_with_feedback_and_succeed_at_rest(ros):
    robot, feedback = start_robot(ros), []
    to_pose = Action(ros, NavigateToPose, 'navigate_to_pose')
    status, result = to_pose.outcome(to_pose.send(feedback.append, pose=goal_message(*GOAL)))
    assert (status, code_of(result)) == (GoalStatus.STATUS_SUCCEEDED, 0)
    assert tells(result, '^$')
    assert robot.rests_at(GOAL)
    first, last = feedback[0].feedback, feedback[-1].feedback
    assert (first.distance_remaining, last.distance_remaining) == pytest.approx((1, 0), abs=0.2)
    assert first.estimated_time_remaining.sec == pytest.approx(4, abs=1)
    assert (last.current_pose.pose.position.x, last.navigation_time.sec > 3) == (
        pytest.approx(8.5, abs=0.1),
        True,
    )

    through_poses, feedback = Action(ros, NavigateThroughPoses, 'navigate_through_poses'), []
    handle = through_poses.send(feedback.append, **through((8.8, 3.1), (9.3, 3.1, 0.0)))
    assert through_poses.outcome(handle)[0] == GoalStatus.STATUS_SUCCEEDED
    assert robot.rests_at((9.3, 3.1, 0.0))
    assert list(dict.fromkeys(it.feedback.number_of_poses_remaining for it in feedback)) == [2, 1]
    assert min(math.dist(row[1:3], (8.8, 3.1)) for row in robot.trajectory) < 0.15


def test_cancelling_replacing_bad_goals_failures_and_the_nodes_end(ros):
    plans = ros.record(Path, 'plan', TRANSIENT_LOCAL)
    planner = ros.start(
        'planner', pose_source='odometry', pose_timeout=100, progress_timeout=1e4, route_timeout=5
    )
    ros.publish('map', map_message(load_map('rooms')), TRANSIENT_LOCAL)
    ros.stream('odom', lambda: odometry_message(ros, START), rate=10)
    action, goal = Action(ros, NavigateToPose, 'navigate_to_pose'), {'pose': goal_message(*GOAL)}
    assert state_of(ros, 'bt_navigator') == 'active'
    assert ros.call(Trigger, 'planner/clear_obstacles').success

    def start():
        plans.skip_past()
        handle = action.send(**goal)
        plans.wait_for(lambda plan: plan.poses)
        return handle

    def ending(handle, message=''):
        status, result = action.outcome(handle)
        assert tells(result, message)
        return status, code_of(result)

    replaced, cancelled = start(), start()
    message = '^cancelled: another goal has replaced it$'
    assert ending(replaced, message) == (GoalStatus.STATUS_ABORTED, 0)
    on_mars = action.send(pose=goal_message(1, 1, frame='mars'))
    assert ending(on_mars, "bad goal: no transform from 'mars'")[0] == GoalStatus.STATUS_ABORTED
    assert plans.last.poses
    action.cancel(cancelled)
    assert ending(cancelled)[0] == GoalStatus.STATUS_CANCELED
    assert not plans.wait_for().poses

    handle = start()
    ros.publish('goal_pose', goal_message(9, 3))
    assert ending(handle)[0] == GoalStatus.STATUS_ABORTED

    status, result = Action(ros, NavigateThroughPoses, 'navigate_through_poses').ask(
        **through(GOAL, IN_A_WALL, START)
    )
    assert (status, code_of(result)) == (GoalStatus.STATUS_ABORTED, 306)
    message = 'with the robot at (7.50, 2.50): waypoint 1: the goal (6.00, 4.00)'
    assert tells(result, re.escape(message))
    planner.wait_for_output(message)

    handle = start()
    reply = ros.between_callbacks(handle.get_result_async)
    assert planner.stop() == 0
    assert tells(ros.result(reply).result, '^exited')


def test_nav2s_simple_commander_drives_the_robot(ros):
    pytest.importorskip('nav2_simple_commander')
    robot = start_robot(ros)
    program = ros.run(
        sys.executable, '-c', COMMANDER, '--ros-args', '-r', f'__ns:={ros.namespace}'
    )
    assert program.wait_for_exit() == 0
    assert program.output().count('TaskResult.SUCCEEDED 0') == 2
    assert robot.rests_at((9.5, 2.0, 0.0))
