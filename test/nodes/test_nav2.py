"""Under real Nav2, wherever it is installed."""

import os
import re
import signal

import numpy as np
import pytest

pytest.importorskip(
    'nav2_loopback_sim', reason='Nav2 and its loopback simulator are not installed'
)

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Point, Twist
from harness.probe import Ros
from harness.robot import goal_message
from nav2_client import Action, state_of
from nav2_msgs.action import BackUp, ComputePathToPose, SmoothPath, Spin
from nav2_msgs.srv import ClearEntireCostmap, GetCostmap, ManageLifecycleNodes
from nav2_stack import Nav2Robot, launch, stock_parameters
from nav_msgs.msg import Path
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.duration import Duration
from rclpy.parameter import Parameter
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from grid_astar_planner.model.geometry import Pose

START, AHEAD = (5.0, 8.0, 0.0), (7.0, 8.0, 0.0)
SHUT_IN = (21.125, 3.125)  # free floor inside a rack
SUCCEEDED, ABORTED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED
CANCELED = GoalStatus.STATUS_CANCELED


@pytest.fixture(scope='module')
def nav2():
    with Ros('/') as ros:
        yield Nav2Robot(ros, START, sim_time=True)


@pytest.fixture
def robot(nav2):
    yield nav2
    print(nav2.ros.output())


def test_navigate_to_pose(robot):
    assert robot.arrives(AHEAD)
    assert max(command.linear.x for command in robot.requests.messages) > 0.45
    assert max(command.linear.x for command in robot.commands.messages) == pytest.approx(0.4)


def test_navigate_through_poses(robot):
    goals, begin = [robot.near(1.5, 1.5), robot.near(3.0)], len(robot.trail)
    status, _ = robot.through.ask(poses=[goal_message(*goal) for goal in goals])
    assert status == SUCCEEDED
    misses = np.linalg.norm(np.array(robot.trail[begin:])[:, :2] - goals[0][:2], axis=1)
    assert misses.min() < 0.7  # the radius in which the stock tree counts a waypoint as passed
    assert robot.pose.distance_to(Pose(*goals[1])) < 0.3


def test_nav2s_smoother_and_its_costmaps_services_work(robot):
    ros = robot.ros
    _, planned = Action(ros, ComputePathToPose, 'compute_path_to_pose').ask(
        goal=goal_message(*robot.near(2.0, 1.0))
    )
    allowance = Duration(seconds=5).to_msg()
    status, smoothed = Action(ros, SmoothPath, 'smooth_path').ask(
        path=planned.path, max_smoothing_duration=allowance, check_for_collisions=True
    )
    assert (status, len(smoothed.path.poses)) == (SUCCEEDED, len(planned.path.poses))
    assert ros.call(GetCostmap, 'global_costmap/get_costmap').map.metadata.size_x == 604
    ros.call(ClearEntireCostmap, 'global_costmap/clear_entirely_global_costmap')
    robot.launch.wait_for_output('Received request to clear entirely the costmap')


def test_the_costmaps_inflation_is_tuned_where_it_always_was(robot):
    radius = Parameter('inflation_layer.inflation_radius', value=0.8).to_parameter_msg()
    service = 'global_costmap/global_costmap/set_parameters'
    assert (
        robot.ros.call(SetParameters, service, SetParameters.Request(parameters=[radius]))
        .results[0]
        .successful
    )
    ours = (
        GetParameters,
        'planner_server/get_parameters',
        GetParameters.Request(names=['inflation_radius']),
    )
    robot.ros.wait_until(lambda: robot.ros.call(*ours).values[0].double_value == 0.8)


def test_only_the_watchdog_commands_the_base(robot):
    assert robot.publishers('cmd_vel') == {'watchdog', 'backstop'}
    assert robot.publishers('cmd_vel_nav') == {'controller_server', 'behavior_server'}
    nodes = set(robot.ros.node.get_node_names())
    last = 'collision_monitor' if 'collision_monitor' in nodes else 'velocity_smoother'
    assert robot.publishers('cmd_vel_in') == {last}
    assert robot.publishers('cmd_vel_dock') == nodes & {'docking_server'}
    assert ('docking is not allowed' in robot.launch.output()) == ('docking_server' in nodes)


@pytest.mark.parametrize(('goal', 'code'), [((-5.0, 8.0), 204), (SHUT_IN, 208)])
def test_an_unreachable_goal_fails_with_its_code(robot, goal, code):
    status, result = robot.to_pose.ask(pose=goal_message(*goal))
    assert (status, result.error_code) == (ABORTED, code)


def test_an_emergency_stop_holds_through_recoveries_and_a_reset_starts_nothing(robot):
    ros, goal = robot.ros, robot.near(-3.0)
    robot.commands.skip_past()
    trip = robot.go(goal)
    robot.commands.wait_for(lambda command: command.linear.x > 0.1)
    ros.publish('emergency_stop', Bool(data=True))
    assert robot.to_pose.outcome(trip)[0] == ABORTED
    robot.commands.wait_for(lambda command: command == Twist())
    stopped = len(robot.commands.messages)

    allowance = Duration(seconds=60).to_msg()
    for action, name, fields, is_its_request in (
        (Spin, 'spin', {'target_yaw': 1.57}, lambda it: it.angular.z > 0 and not it.linear.x),
        (BackUp, 'backup', {'target': Point(x=0.3), 'speed': 0.15}, lambda it: it.linear.x < 0),
    ):
        recovery, begin = Action(ros, action, name), len(robot.requests.messages)
        for _ in range(50):  # it can be cancelled before it has asked for any motion
            assert recovery.ask(time_allowance=allowance, **fields)[0] == CANCELED
            if asked := any(map(is_its_request, robot.requests.messages[begin:])):
                break
        assert asked
    assert robot.to_pose.ask(pose=goal_message(*goal))[0] == ABORTED

    ros.publish('emergency_stop', Bool(data=False))
    ros.wait_until(lambda: robot.requests.last == Twist(), 'Nav2 to ask for no motion')
    ros.wait_until(lambda: ros.call(Trigger, 'watchdog/reset').success, 'the reset')
    robot.commands.take(60)
    assert all(command == Twist() for command in robot.commands.messages[stopped:])
    assert robot.arrives(goal)


def test_a_reset_starts_no_path_that_a_busy_controller_accepted_after_its_tree_had_ended(robot):
    ros, started = robot.ros, r'\[controller_server-\d+\]: process started with pid \[(\d+)'
    controller = int(re.search(started, robot.launch.output())[1])
    plans, begin = ros.record(Path, 'plan'), len(robot.launch.output())
    ros.wait_until(plans.subscription.get_publisher_count, 'the planner')
    os.kill(controller, signal.SIGSTOP)
    try:
        trip = robot.go(robot.near(2.0))
        plans.wait_for()
        robot.commands.take(3)  # the tree sends the path on
        ros.publish('emergency_stop', Bool(data=True))
        assert robot.to_pose.outcome(trip)[0] == ABORTED
    finally:
        os.kill(controller, signal.SIGCONT)
    ros.wait_until(lambda: 'Received a goal' in robot.launch.output()[begin:], 'the controller')
    ros.publish('emergency_stop', Bool(data=False))
    robot.commands.take(40)  # the velocity smoother runs down
    ros.wait_until(lambda: ros.call(Trigger, 'watchdog/reset').success, 'the reset')
    assert robot.commands.take(60) == [Twist()] * 60


def test_the_lifecycle_manager_pauses_resumes_and_resets_it(robot):
    ros, request = robot.ros, ManageLifecycleNodes.Request
    for command, state in (
        (request.PAUSE, 'inactive'),
        (request.RESUME, 'active'),
        (request.RESET, 'unconfigured'),
        (request.STARTUP, 'active'),
    ):
        service = 'lifecycle_manager_navigation/manage_nodes'
        assert ros.call(ManageLifecycleNodes, service, request(command=command)).success
        assert state_of(ros, 'planner_server') == state
    assert robot.arrives(robot.near(1.0))


def test_a_size_that_differs_from_nav2s_stops_the_launch(ros):
    process = launch(ros, stock_parameters(robot_radius=0.1))
    assert process.wait_for_exit() != 0
    assert 'robot_radius 0.1 differs from what Nav2 uses' in process.output()
