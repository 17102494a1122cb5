"""A car in real Gazebo, with the Hunter's body and steering."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import Twist, Vector3
from harness.gazebo import Gazebo

from grid_astar_planner import Grid
from grid_astar_planner.model.geometry import Pose, wrap_angle

CAR = {
    'drive': 'ackermann',
    'footprint': '[[0.815, 0.3725], [-0.165, 0.3725], [-0.165, -0.3725], [0.815, -0.3725]]',
    'minimum_turning_radius': 1.31,
    'wheelbase': 0.65,
    'steering_time': 0.8,
    'max_linear_speed': 0.5,
    'linear_deceleration': 1.0,
}


def yard():
    """Return 7 m by 5 m, with a bay 1.2 m wide and 1.4 m deep at x = 3 in its lower side."""
    cells = np.full((100, 140), 100)
    cells[30:-2, 2:-2] = cells[2:30, 48:72] = 0
    return Grid(cells, 0.05)


def test_the_car_turns_and_brakes_as_its_settings_say(ros):
    with Gazebo(ros, yard(), Pose(3.0, 2.1, 0.0), car=CAR) as gazebo:
        command = Twist(linear=Vector3(x=0.5), angular=Vector3(z=5.0))
        ros.stream('cmd_vel', lambda: command, rate=10)
        gazebo.wait_until(lambda: gazebo.now.pose.yaw > 1.2, 'turning')
        last, first = gazebo.now, gazebo.state_at(gazebo.now.time - 1.0)
        turn = last.pose.yaw - first.pose.yaw
        radius = first.pose.distance_to(last.pose) / 2 / math.sin(turn / 2)
        command = Twist()
        gazebo.wait_for_standstill()
        slowing = [it for it in gazebo.track if it.time > last.time and 0.05 < it.speed < 0.45]
        braking = (slowing[0].speed - slowing[-1].speed) / (slowing[-1].time - slowing[0].time)
        print(f'turned on {radius:.3f} m, and braked at {braking:.2f} m/s^2')
        assert radius == pytest.approx(1.31, rel=0.03)
        assert 1.0 <= braking < 1.2


def test_the_car_pulls_forward_and_backs_into_a_bay(ros):
    start, bay = Pose(3.0, 2.7, 0.0), Pose(3.0, 0.55, math.pi / 2)
    exact = {'arrival_tolerance': 0.09, 'arrival_yaw_tolerance': 0.09}  # or it tries again
    with Gazebo(ros, yard(), start, car=CAR | exact) as gazebo:
        gazebo.start_nodes('planner', 'follower')
        gazebo.navigate_to(bay)
        began = gazebo.now.time
        gazebo.wait_for_status(gazebo.planner_status, 'arrived')
        end = gazebo.wait_for_standstill()
        offset, turn = end.pose.distance_to(bay), abs(wrap_angle(end.pose.yaw - bay.yaw))
        print(f'parked {offset:.3f} m and {turn:.3f} rad off after {end.time - began:.0f} s')
        print(f'came within {gazebo.least_gap():.3f} m of a wall')
        assert offset < 0.1
        assert turn < 0.1
        assert not gazebo.contacts
        assert gazebo.least_gap() > 0
