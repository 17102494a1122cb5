"""Times, poses, velocities and scans as messages. `messages` reads them back."""

import math

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion, Twist, TwistStamped, Vector3
from geometry_msgs.msg import Pose as PoseMessage
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from grid_astar_planner.geometry import Pose
from grid_astar_planner.safety.scan import Scan
from grid_astar_planner.safety.velocity import Velocity


def seconds_now(node: Node) -> float:
    """Return the node's ROS time."""
    return float(node.get_clock().now().nanoseconds * 1e-9)


def header_now(node: Node, frame: str) -> Header:
    return Header(stamp=node.get_clock().now().to_msg(), frame_id=frame)


def pose_to_ros(pose: Pose) -> PoseMessage:
    return PoseMessage(
        position=Point(x=float(pose.x), y=float(pose.y)),
        orientation=Quaternion(z=math.sin(pose.yaw / 2), w=math.cos(pose.yaw / 2)),
    )


def velocity_type(stamped: bool) -> type:
    """Return the message type that `enable_stamped_cmd_vel` selects."""
    message_type: type = TwistStamped if stamped else Twist
    return message_type


def velocity_to_ros(velocity: Velocity, header: Header | None = None) -> Twist | TwistStamped:
    """Return a Twist, or with a header a TwistStamped."""
    twist = Twist(
        linear=Vector3(x=float(velocity.x), y=float(velocity.y)),
        angular=Vector3(z=float(velocity.yaw)),
    )
    return twist if header is None else TwistStamped(header=header, twist=twist)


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
