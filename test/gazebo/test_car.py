"""A car in real Gazebo, with the Hunter's body and steering."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import Twist, Vector3
from harness.gazebo import Gazebo

from grid_astar_planner import Grid
from grid_astar_planner.model.geometry import Pose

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
