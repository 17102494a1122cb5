"""Reading ROS messages by their fields alone, whether they come from rclpy or from a bag."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from grid_astar_planner.geometry import Pose
from grid_astar_planner.safety.scan import Scan
from grid_astar_planner.safety.velocity import Velocity
from grid_astar_planner.settings.lidar import Lidar, Mount

_MAX_TILT = math.radians(10)


def bare_frame(name: str) -> str:
    """Return a frame's name without the slash that programs ported from ROS 1 put in front."""
    return name.lstrip('/')


def seconds_from_ros(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def yaw_from_ros(q: Any) -> float:
    """Return the heading of the x axis. The quaternion need not be of unit length."""
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)


def pose_from_ros(pose: Any) -> Pose:
    return Pose(pose.position.x, pose.position.y, yaw_from_ros(pose.orientation))


def pose_from_transform(transform: Any) -> Pose:
    return Pose(transform.translation.x, transform.translation.y, yaw_from_ros(transform.rotation))


def mount_from_transform(transform: Any) -> Mount:
    """Return a lidar's mounting, or raise ValueError if it does not scan a level plane."""
    pose, q = pose_from_transform(transform), transform.rotation
    upright, overturned = q.w * q.w + q.z * q.z, q.x * q.x + q.y * q.y
    tilt = 2 * math.atan2(math.sqrt(min(upright, overturned)), math.sqrt(max(upright, overturned)))
    if not all(map(math.isfinite, pose)):
        raise ValueError('its transform is not finite')
    if tilt > _MAX_TILT:
        raise ValueError(f'it is tilted by {math.degrees(tilt):.0f} deg')
    return Mount(*pose, upside_down=overturned > upright)


def find_mount(
    lidar: Lidar, base_frame: str, scan_frame: str, look_up: Callable[[str, str], Any]
) -> Mount | str:
    """Return a lidar's mounting from its setting or from tf, or else why it is unknown.

    `look_up(parent, child)` returns a Transform or raises LookupError.
    """
    if lidar.mount is not None:
        return lidar.mount
    if bare_frame(base_frame) == bare_frame(scan_frame):
        return Mount()
    try:
        return mount_from_transform(look_up(base_frame, scan_frame))
    except (LookupError, ValueError) as error:
        return str(error)


def velocity_from_ros(message: Any) -> Velocity:
    """Return a Twist's or TwistStamped's planar motion, or NaN if any field is not finite."""
    twist = getattr(message, 'twist', message)
    if not all(map(math.isfinite, (twist.linear.z, twist.angular.x, twist.angular.y))):
        return Velocity(math.nan, math.nan, math.nan)
    return Velocity(twist.linear.x, twist.linear.y, twist.angular.z)


def scan_from_ros(message: Any) -> Scan:
    with np.errstate(invalid='ignore'):  # widening a signalling NaN would warn
        ranges = np.array(message.ranges, dtype=np.float64)
    return Scan(
        ranges,
        message.angle_min,
        message.angle_increment,
        message.range_min,
        message.range_max,
        seconds_from_ros(message.header.stamp),
        message.angle_max,
        message.scan_time,
        message.time_increment,
    )
