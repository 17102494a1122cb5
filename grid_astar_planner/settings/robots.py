"""Descriptions of robots that people own. docs/robot.md gives their sources and wiring.

Each figure is from the maker's public files, unless it is marked as assumed.
"""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from grid_astar_planner.model.declare import Settings, setting
from grid_astar_planner.model.robot import Chassis, Robot

_TURTLEBOT3 = {
    'zero_range_is_clear': True,  # the LDS-01
    'nan_range_is_clear': True,  # the LDS-02 and LDS-03
    'linear_deceleration': 0.5,  # assumed
    'angular_deceleration': 3.0,  # assumed
    'sim_beams': 360,
    'sim_scan_rate': 5.0,
    'sim_range_min': 0.12,
    'sim_range_max': 3.5,
    'sim_no_return': 'zero',
    'sim_stamp': 'end',
}
_TURTLEBOT4 = {
    'robot_radius': 0.178,
    'max_linear_speed': 0.306,
    'max_angular_speed': 1.9,
    'linear_deceleration': 0.7,  # assumed; its wheels are limited to 0.9
    'angular_deceleration': 3.0,  # assumed
    'sim_beams': 720,
    'sim_scan_rate': 7.7,
    'sim_range_min': 0.15,
    'sim_range_max': 12.0,
    'sim_no_return': 'inf',
    'sim_stamp': 'end',
}
# Each rear axle's distance from the tail is assumed. Their drivers take no TwistStamped.
_CAR = {'drive': 'ackermann', 'enable_stamped_cmd_vel': False}
_JACKAL_BASE_HEIGHT = 0.0635  # m of base_link above the floor

ROBOTS: dict[str, dict[str, Any]] = {
    'turtlebot3_burger': {
        **_TURTLEBOT3,
        'robot_radius': 0.125,  # to the rear corners of the URDF's box
        'scan_mounts': ('-0.032 0 0',),
        'max_linear_speed': 0.22,
        'max_angular_speed': 2.84,
    },
    'turtlebot3_waffle_pi': {
        **_TURTLEBOT3,
        'footprint': '[[0.086, 0.153], [-0.197, 0.153], [-0.197, -0.153], [0.086, -0.153]]',
        'scan_mounts': ('-0.064 0 0',),
        'max_linear_speed': 0.26,
        'max_angular_speed': 1.82,
    },
    'turtlebot4': {
        **_TURTLEBOT4,
        'scan_mounts': ('-0.04 0 1.5708',),
        'scan_masks': ('-2.64 -2.54, -0.61 -0.5, 0.31 0.45, 2.69 2.83',),  # the tower's posts
    },
    'turtlebot4_lite': {**_TURTLEBOT4, 'scan_mounts': ('0.004 0 1.5708',)},
    'jackal': {
        'footprint': '[[0.254, 0.2159], [-0.254, 0.2159], [-0.254, -0.2159], [0.254, -0.2159]]',
        'scan_topics': ('sensors/lidar2d_0/scan',),  # its mounting varies, so tf2 is asked
        'nan_range_is_clear': True,
        'allow_blind_turns': True,  # one lidar cannot see where the rear corners swing
        'min_obstacle_height': Robot.min_obstacle_height - _JACKAL_BASE_HEIGHT,
        'robot_height': Robot.robot_height - _JACKAL_BASE_HEIGHT,
        'max_linear_speed': 1.0,  # as under its Nav2 file; the base reaches 2
        'max_angular_speed': 1.0,
        'linear_deceleration': 1.5,  # assumed; its controller allows 4 or more
        'angular_deceleration': 3.0,  # assumed
        'sim_base_height': _JACKAL_BASE_HEIGHT,
        'sim_mount': '0.12 0 0',
        'sim_field_of_view': 4.712,
        'sim_beams': 1080,
        'sim_scan_rate': 40.0,
        'sim_range_min': 0.06,
        'sim_range_max': 30.0,
        'sim_no_return': 'nan',
        'sim_stamp': 'start',
    },
    'mir100': {
        'footprint': '[[0.488, 0.293], [-0.412, 0.293], [-0.412, -0.293], [0.488, -0.293]]',
        'scan_topics': ('f_scan', 'b_scan'),
        'scan_mounts': ('0.43 0.236 0.7854', '-0.354 -0.236 -2.3562'),
        'max_linear_speed': 1.0,
        'max_angular_speed': 1.5,
        'linear_deceleration': 1.0,  # assumed; its simulator allows 2
        'angular_deceleration': 2.0,  # assumed
        'sim_field_of_view': 4.712,
        'sim_beams': 541,
        'sim_scan_rate': 12.5,
        'sim_range_min': 0.05,
        'sim_range_max': 29.0,
        'sim_no_return': 'inf',  # assumed
        'sim_stamp': 'start',  # assumed
    },
    'hunter2': {
        **_CAR,
        'footprint': '[[0.815, 0.3725], [-0.165, 0.3725], [-0.165, -0.3725], [0.815, -0.3725]]',
        'minimum_turning_radius': 1.31,
        'wheelbase': 0.65,
        'steering_time': 0.8,  # assumed
        'max_linear_speed': 1.0,  # the base reaches 1.5
        'linear_deceleration': 1.0,  # assumed
        'sim_mount': '0.325 0 0',  # assumed, as is the lidar: it is sold without one
        'sim_beams': 720,
        'sim_range_max': 12.0,
    },
    'limo': {
        **_CAR,
        'footprint': '[[0.26, 0.11], [-0.06, 0.11], [-0.06, -0.11], [0.26, -0.11]]',
        'minimum_turning_radius': 0.46,
        'wheelbase': 0.2,
        'steering_time': 0.3,  # assumed
        'zero_range_is_clear': True,
        'allow_blind_turns': True,
        'max_linear_speed': 0.5,  # assumed
        'max_angular_speed': 1.1,
        'linear_deceleration': 1.0,  # assumed
        'sim_mount': '0.2 0 0',
        'sim_field_of_view': 3.1416,
        'sim_scan_rate': 8.0,
        'sim_range_min': 0.1,
        'sim_range_max': 12.0,
        'sim_no_return': 'zero',
    },
    'f1tenth': {
        **_CAR,
        'footprint': '[[0.455, 0.155], [-0.125, 0.155], [-0.125, -0.155], [0.455, -0.155]]',
        'minimum_turning_radius': 0.74,
        'wheelbase': 0.33,
        'publish_ackermann': True,
        'steering_time': 0.15,  # its servo is limited to 3.2 rad/s
        'nan_range_is_clear': True,
        'allow_blind_turns': True,
        'max_linear_speed': 1.0,  # the base reaches 5
        'max_angular_speed': 1.4,
        'linear_deceleration': 2.0,  # assumed; its driver allows 2.5
        'sim_mount': '0.27 0 0',
        'sim_field_of_view': 4.712,
        'sim_beams': 1080,
        'sim_scan_rate': 40.0,
        'sim_range_min': 0.06,
        'sim_range_max': 10.0,
        'sim_no_return': 'nan',
        'sim_stamp': 'start',
    },
}


@dataclass(frozen=True, kw_only=True)
class RobotChoice(Settings):
    """Which shipped description supplies the defaults for the user's settings."""

    robot: str = setting(
        '', 'A shipped description, which all other settings override.', choices=('', *ROBOTS)
    )


def with_description(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the user's settings on top of those of the `robot` that they name, if any."""
    name = RobotChoice.pick(given).robot
    if not name:
        return dict(given)
    # Their makers' drivers take TwistStamped on every distribution after Humble.
    stamped = os.getenv('ROS_DISTRO') != 'humble'
    description = {'enable_stamped_cmd_vel': stamped, **ROBOTS[name]}
    if 'robot_radius' in given and 'footprint' not in given:
        body = Robot.pick(description)
        if Chassis.pick(given).robot_radius < body.body.radius:
            warnings.warn(
                f'robot_radius {given["robot_radius"]} does not hold the {name}: {body.size}',
                stacklevel=1,
            )
        description.pop('footprint', None)
    if isinstance(topics := given.get('scan_topics'), list | tuple):
        description |= _lidars_on(topics, Robot.pick(description))
    return description | dict(given)


def _lidars_on(topics: Sequence[str], robot: Robot) -> dict[str, tuple[str, ...]]:
    """Apply the described mounts and masks to the matching `topics`, in any namespace."""

    def entries(described: tuple[str, ...], default: str) -> tuple[str, ...]:
        pairs = list(zip(robot.scan_topics, described, strict=False))
        return tuple(
            next((entry for own, entry in pairs if f'/{topic}'.endswith(f'/{own}')), default)
            for topic in topics
        )

    return {
        'scan_mounts': entries(robot.scan_mounts, 'tf'),
        'scan_masks': entries(robot.scan_masks, ''),
    }
