"""Nav2's real docking server brings the body up to a wall, wherever Nav2 is installed."""

import math
import time

import pytest

pytest.importorskip(
    'nav2_loopback_sim', reason='Nav2 and its loopback simulator are not installed'
)

from ament_index_python.packages import get_packages_with_prefixes

if 'opennav_docking' not in get_packages_with_prefixes():
    pytest.skip("Nav2's docking server is not installed", allow_module_level=True)

from geometry_msgs.msg import Twist
from harness.robot import goal_message
from nav2_client import Action
from nav2_msgs.action import DockRobot, UndockRobot
from nav2_stack import Nav2Robot, stock_parameters

WALL = 0.15  # m; the x of the face of depot's west wall
RADIUS = 0.22  # m, in Nav2's own file
MARGIN = 0.08  # m; the default, and the cell by which the simulator's lidar reads too far
STAGING = 0.7  # m from the dock
TOLERANCE = 0.01  # m
DOCK, START = (WALL + RADIUS, 8.0, math.pi), (WALL + RADIUS + STAGING, 8.0, math.pi)
DOCK_TYPE = 'simple_charging_dock'


def robot_before_the_dock(ros, docking_distance, patience):
    plugin = {
        'plugin': 'opennav_docking::SimpleChargingDock',
        'docking_threshold': TOLERANCE,
        'staging_x_offset': -STAGING,
        'use_external_detection_pose': False,
        'use_battery_status': False,
        'use_stall_detection': False,
    }
    stock = stock_parameters()['docking_server']['ros__parameters']
    changes = {
        'watchdog': {'docking_distance': docking_distance, 'safety_margin': MARGIN},
        'docking_server': {
            DOCK_TYPE: plugin,
            'controller': stock['controller'] | {'transform_tolerance': 1.0},  # a busy machine
            'dock_approach_timeout': patience,
            'max_retries': 0,
        },
    }
    return Nav2Robot(ros, START, changes=changes)


def gap(pose):
    return pose.x - RADIUS - WALL


def perform(robot, action, name, **fields):
    """Return the action's result, once the base has been told to rest."""
    started = time.monotonic()
    _, result = Action(robot.ros, action, name).ask(dock_type=DOCK_TYPE, **fields)
    took = time.monotonic() - started
    robot.ros.wait_until(lambda: robot.commands.take(5) == [Twist()] * 5, 'rest')
    print(f'{name}: code {result.error_code} after {took:.1f} s, gap {gap(robot.pose):.3f} m')
    return result


def dock(robot):
    place = {'use_dock_id': False, 'dock_pose': goal_message(*DOCK)}
    return perform(robot, DockRobot, 'dock_robot', navigate_to_staging_pose=False, **place)


def test_by_default_the_watchdog_stops_it_short_of_the_dock(ros):
    robot = robot_before_the_dock(ros, 0.0, patience=15.0)
    assert 'docking is not allowed' in robot.launch.output()
    result = dock(robot)
    assert (result.success, result.error_code) == (False, DockRobot.Result.FAILED_TO_CONTROL)
    assert TOLERANCE < gap(robot.pose) < 0.15


def test_once_allowed_it_docks_backs_out_and_docks_again(ros):
    robot = robot_before_the_dock(ros, 0.15, patience=30.0)
    assert 'docking is not allowed' not in robot.launch.output()
    for _ in range(2):
        robot.watchdog.skip_past()
        assert dock(robot).success
        assert abs(gap(robot.pose)) <= TOLERANCE
        robot.watchdog.wait_for(lambda status: status.message.startswith('docking'))
        assert perform(robot, UndockRobot, 'undock_robot').success
        assert gap(robot.pose) > STAGING - 0.1
