"""Cars under real Nav2 with the manual's settings, wherever that is installed."""

import math
from itertools import pairwise

import pytest
import yaml

pytest.importorskip('nav2_loopback_sim', reason='Nav2 and its simulator are not installed')

from action_msgs.msg import GoalStatus
from framed_robot import block_in_manual, framed_robot, link
from harness.probe import TRANSIENT_LOCAL
from harness.robot import goal_message, map_message
from nav2_client import Action
from nav2_msgs.action import NavigateToPose
from nav2_stack import launch, stock_file
from nav_msgs.msg import OccupancyGrid

from grid_astar_planner import load_map
from grid_astar_planner.model.geometry import Pose, wrap_angle
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.settings.robots import ROBOTS

TRIPS = {
    'hunter2 passes a door and backs into a bay': ((1, 1, 0), (6.85, 0.5, math.pi / 2)),
    'limo turns round where it stands': ((8, 2.5, 0), (8, 2.5, math.pi)),
}


def parameters(car):
    tree = stock_file()
    for node, section in yaml.safe_load(block_in_manual('cars.md', 'Under Nav2', 'yaml')).items():
        tree[node]['ros__parameters'] |= section['ros__parameters']
    for name in ('global_costmap', 'local_costmap'):
        tree[name][name]['ros__parameters']['footprint'] = ROBOTS[car]['footprint']
    tree['local_costmap']['local_costmap']['ros__parameters'] |= {'width': 5, 'height': 5}
    tree['bt_navigator']['ros__parameters']['wait_for_service_timeout'] = 20000
    del tree['collision_monitor']
    return tree


@pytest.mark.parametrize('trip', TRIPS)
def test_a_car_reverses_to_its_goal(ros, trip):
    car, (start, goal), world = trip.split()[0], TRIPS[trip], load_map('rooms')
    ros.publisher(OccupancyGrid, 'map', TRANSIENT_LOCAL).publish(map_message(world))
    robot = framed_robot(
        ros, world, start, link('map', 'odom'), robot=car, sim_field_of_view=6.2832
    )
    nav2 = launch(ros, parameters(car), f'robot:={car}')
    ros.wait_until(lambda: nav2.output().count('Managed nodes are active') == 2, 'Nav2')
    speeds = []
    ros.every(0.1, lambda: speeds.append(robot.body.velocity.x))
    status, _ = Action(ros, NavigateToPose, 'navigate_to_pose').ask(pose=goal_message(*goal))
    ros.wait_until(lambda: robot.body.velocity == REST, 'the car to stop')
    assert (status, robot.collided) == (GoalStatus.STATUS_SUCCEEDED, False)
    assert robot.body.pose.distance_to(Pose(*goal)) < 0.3  # Nav2's tolerances are 0.25
    assert abs(wrap_angle(robot.body.pose.yaw - goal[2])) < 0.3
    assert min(speeds) < -0.1
    assert sum(a * b < 0 for a, b in pairwise(filter(None, speeds))) < 10
