"""Reading ROS messages by their fields alone, whether they come from rclpy or from a bag."""

import math
from typing import Any

import numpy as np

from grid_astar_planner.model.geometry import Floats, Pose, Transform
from grid_astar_planner.model.grid import Grid, Patch, checked_values
from grid_astar_planner.model.localisation import Odometry
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.velocity import SpeedLimit, Velocity
from grid_astar_planner.model.windows import Values

_MAX_TILT = 1e-3  # the limit on the x and y components of a grid's quaternion


def bare_frame(name: str) -> str:
    """Return a frame's name without the slash that programs ported from ROS 1 put in front."""
    return name.lstrip('/')


def frame_of(header: Any) -> str:
    return bare_frame(header.frame_id)


def seconds_from_ros(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def transform_from_ros(translation: Any, rotation: Any, stamp: float = 0.0) -> Transform:
    p, q = translation, rotation
    return Transform((p.x, p.y, p.z), (q.x, q.y, q.z, q.w), stamp)


def pose_from_ros(pose: Any) -> Pose:
    return transform_from_ros(pose.position, pose.orientation).pose


def velocity_from_ros(message: Any) -> Velocity:
    """Return a Twist's or TwistStamped's planar motion, or NaN if any field is not finite."""
    twist = getattr(message, 'twist', message)
    if not all(map(math.isfinite, (twist.linear.z, twist.angular.x, twist.angular.y))):
        return Velocity(math.nan, math.nan, math.nan)
    return Velocity(twist.linear.x, twist.linear.y, twist.angular.z)


def speed_limit_from_ros(message: Any) -> SpeedLimit:
    if not message.speed_limit >= 0:
        raise ValueError(f'a speed limit cannot be {message.speed_limit:g}')
    return SpeedLimit(message.speed_limit or math.inf, message.percentage)  # Nav2's 0 is none


def odometry_from_ros(message: Any) -> Odometry:
    pose, velocity = pose_from_ros(message.pose.pose), velocity_from_ros(message.twist)
    return Odometry(pose, velocity, bare_frame(message.child_frame_id))


def status_from_ros(message: Any) -> Status:
    """STALE counts as ERROR."""
    values = {pair.key: pair.value for pair in message.values}
    cause = next((known for known in Cause if known == values.get('cause')), Cause.UNKNOWN)
    level = Level(min(ord(message.level), Level.ERROR))
    return Status(level, cause, message.message.removeprefix(f'{cause}: '), values)


def poses_from_ros(path: Any) -> Floats:
    return np.array([pose_from_ros(stamped.pose) for stamped in path.poses]).reshape(-1, 3)


def corners_from_ros(message: Any) -> Floats:
    return np.array([(point.x, point.y) for point in message.polygon.points]).reshape(-1, 2)


def grid_from_ros(message: Any) -> Grid:
    """Return a view of the message's data, or raise ValueError if it is malformed."""
    info, turn = message.info, message.info.origin.orientation
    if math.hypot(turn.x, turn.y) > _MAX_TILT:
        raise ValueError('its origin is not level; only a yaw is allowed')
    data = _rows(message.data, info.width, info.height)
    return Grid(data, info.resolution, pose_from_ros(info.origin))


def patch_from_ros(message: Any) -> Patch:
    values = checked_values(_rows(message.data, message.width, message.height))
    return Patch(message.x, message.y, values)


def _rows(data: Any, width: int, height: int) -> Values:
    if len(data) != width * height:
        raise ValueError(f'it has {len(data)} values for {width} x {height} cells')
    return np.frombuffer(data, dtype=np.int8).reshape(height, width)
