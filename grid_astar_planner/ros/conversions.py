"""Times, poses, velocities and scans, to and from their messages."""

import math

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion, Transform, Twist, TwistStamped, Vector3
from geometry_msgs.msg import Pose as PoseMessage
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from grid_astar_planner.geometry import Pose
from grid_astar_planner.safety.scan import Scan
from grid_astar_planner.safety.velocity import Velocity
from grid_astar_planner.settings.lidar import Mount

_MAX_TILT = math.radians(10)


def seconds_from_ros(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def seconds_now(node: Node) -> float:
    """Return the node's ROS time."""
    return float(node.get_clock().now().nanoseconds * 1e-9)


def header_now(node: Node, frame: str) -> Header:
    return Header(stamp=node.get_clock().now().to_msg(), frame_id=frame)


def yaw_from_ros(q: Quaternion) -> float:
    """Return the heading of the x axis. The quaternion need not be of unit length."""
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)


def pose_from_ros(pose: PoseMessage) -> Pose:
    return Pose(pose.position.x, pose.position.y, yaw_from_ros(pose.orientation))


def pose_to_ros(pose: Pose) -> PoseMessage:
    return PoseMessage(
        position=Point(x=float(pose.x), y=float(pose.y)),
        orientation=Quaternion(z=math.sin(pose.yaw / 2), w=math.cos(pose.yaw / 2)),
    )


def pose_from_transform(transform: Transform) -> Pose:
    return Pose(transform.translation.x, transform.translation.y, yaw_from_ros(transform.rotation))


def mount_from_transform(transform: Transform) -> Mount:
    """Return a lidar's mounting, or raise ValueError if it does not scan a level plane."""
    pose, q = pose_from_transform(transform), transform.rotation
    upright, overturned = q.w * q.w + q.z * q.z, q.x * q.x + q.y * q.y
    tilt = 2 * math.atan2(math.sqrt(min(upright, overturned)), math.sqrt(max(upright, overturned)))
    if not all(map(math.isfinite, pose)):
        raise ValueError('its transform is not finite')
    if tilt > _MAX_TILT:
        raise ValueError(f'it is tilted by {math.degrees(tilt):.0f} deg')
    return Mount(*pose, upside_down=overturned > upright)


def velocity_type(stamped: bool) -> type:
    """Return the message type that `enable_stamped_cmd_vel` selects."""
    message_type: type = TwistStamped if stamped else Twist
    return message_type


def velocity_from_ros(message: Twist | TwistStamped) -> Velocity:
    """Return the motion in the plane. It is NaN if any of the six fields is not finite."""
    twist = message.twist if isinstance(message, TwistStamped) else message
    if not all(map(math.isfinite, (twist.linear.z, twist.angular.x, twist.angular.y))):
        return Velocity(math.nan, math.nan, math.nan)
    return Velocity(twist.linear.x, twist.linear.y, twist.angular.z)


def velocity_to_ros(velocity: Velocity, header: Header | None = None) -> Twist | TwistStamped:
    """Return a Twist, or with a header a TwistStamped."""
    twist = Twist(
        linear=Vector3(x=float(velocity.x), y=float(velocity.y)),
        angular=Vector3(z=float(velocity.yaw)),
    )
    return twist if header is None else TwistStamped(header=header, twist=twist)


def scan_from_ros(message: LaserScan) -> Scan:
    return Scan(
        np.array(message.ranges, dtype=np.float64),
        message.angle_min,
        message.angle_increment,
        message.range_min,
        message.range_max,
        seconds_from_ros(message.header.stamp),
        message.angle_max,
        message.scan_time,
        message.time_increment,
    )


def scan_to_ros(scan: Scan, frame: str) -> LaserScan:
    sec, nanosec = divmod(round(scan.stamp * 1e9), 10**9)
    return LaserScan(
        header=Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame),
        angle_min=float(scan.angle_min),
        angle_max=float(scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1)),
        angle_increment=float(scan.angle_increment),
        time_increment=float(scan.time_increment),
        scan_time=float(scan.scan_time),
        range_min=float(scan.range_min),
        range_max=float(scan.range_max),
        ranges=scan.ranges.tolist(),
    )
