"""Our values as ROS messages, or as CDR bytes where that is faster. See also `model.messages`."""

import array
import math
import struct
import time
from types import SimpleNamespace
from typing import Any

import numpy as np
from geometry_msgs.msg import (
    Point,
    Point32,
    Polygon,
    PolygonStamped,
    PoseArray,
    Quaternion,
    TransformStamped,
    Twist,
    TwistStamped,
    Vector3,
)
from geometry_msgs.msg import Pose as PoseMessage
from nav_msgs.msg import MapMetaData, OccupancyGrid, Odometry
from rclpy.node import Node
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.time import Time
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from sensor_msgs.msg import Range as RangeMessage
from std_msgs.msg import Header

from grid_astar_planner.model import localisation
from grid_astar_planner.model.geometry import Floats, Pose, Transform
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.sensing.cloud import Cloud
from grid_astar_planner.sensing.range import Range
from grid_astar_planner.sensing.scan import Scan

_LITTLE_ENDIAN_CDR = b'\x00\x01\x00\x00'
_EMPTY_PATH_SIZE = 20  # bytes of CDR
_POSE_AND_TWIST = struct.Struct('<7d288x6d288x')  # each has a covariance after it


def ros_time_ns(node: Node) -> int:
    """Return ROS time. Without use_sim_time, ask the system clock, which is cheaper than rclpy."""
    if node.get_parameter('use_sim_time').value:
        return int(node.get_clock().now().nanoseconds)
    return time.time_ns()


def header_now(node: Node, frame: str) -> Header:
    return Header(stamp=node.get_clock().now().to_msg(), frame_id=frame)


def pose_to_ros(pose: Pose) -> PoseMessage:
    return PoseMessage(
        position=Point(x=float(pose.x), y=float(pose.y)),
        orientation=Quaternion(z=math.sin(pose.yaw / 2), w=math.cos(pose.yaw / 2)),
    )


def velocity_to_ros(velocity: Velocity, header: Header | None = None) -> Twist | TwistStamped:
    """Return a Twist, or with a header a TwistStamped."""
    twist = Twist(
        linear=Vector3(x=float(velocity.x), y=float(velocity.y)),
        angular=Vector3(z=float(velocity.yaw)),
    )
    return twist if header is None else TwistStamped(header=header, twist=twist)


def drive_to_ros(speed_and_angle: tuple[float, float], header: Header) -> Any:
    from ackermann_msgs.msg import AckermannDriveStamped  # optional

    message = AckermannDriveStamped(header=header)
    message.drive.speed, message.drive.steering_angle = map(float, speed_and_angle)
    return message


def polygon_to_ros(corners: Floats, header: Header) -> PolygonStamped:
    points = [Point32(x=x, y=y) for x, y in corners.tolist()]
    return PolygonStamped(header=header, polygon=Polygon(points=points))


def pose_array_to_ros(poses: Floats, header: Header) -> PoseArray:
    return PoseArray(header=header, poses=[pose_to_ros(Pose(*row)) for row in poses.tolist()])


def grid_to_ros(grid: Grid, header: Header) -> OccupancyGrid:
    rows, cols = grid.data.shape
    info = MapMetaData(
        resolution=grid.resolution, width=cols, height=rows, origin=pose_to_ros(grid.origin)
    )
    return OccupancyGrid(header=header, info=info, data=array.array('b', grid.data.tobytes()))


def transform_to_ros(transform: Transform, header: Header, child: str) -> TransformStamped:
    message = TransformStamped(header=header, child_frame_id=child)
    shift, turn = message.transform.translation, message.transform.rotation
    shift.x, shift.y, shift.z = map(float, transform.translation)
    turn.x, turn.y, turn.z, turn.w = map(float, transform.rotation)
    return message


def odometry_to_ros(odometry: localisation.Odometry, header: Header) -> Odometry:
    message = Odometry(header=header, child_frame_id=odometry.child)
    message.pose.pose = pose_to_ros(odometry.pose)
    message.twist.twist = velocity_to_ros(odometry.velocity)
    return message


def scan_to_ros(scan: Scan, header: Header) -> LaserScan:
    """The scan keeps its own stamp."""
    stamp = Time(nanoseconds=round(scan.stamp * 1e9)).to_msg()
    return LaserScan(
        header=Header(stamp=stamp, frame_id=header.frame_id),
        angle_min=float(scan.angle_min),
        angle_max=float(scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1)),
        angle_increment=float(scan.angle_increment),
        time_increment=float(scan.time_increment),
        scan_time=float(scan.scan_time),
        range_min=float(scan.range_min),
        range_max=float(scan.range_max),
        ranges=array.array('f', np.asarray(scan.ranges, np.float32).tobytes()),
    )


def range_to_ros(reading: Range, header: Header) -> RangeMessage:
    fields = ('range', 'min_range', 'max_range', 'field_of_view')
    return RangeMessage(header=header, **{name: float(getattr(reading, name)) for name in fields})


def cloud_to_ros(cloud: Cloud, header: Header) -> PointCloud2:
    return PointCloud2(
        header=header,
        fields=[
            PointField(name=name, offset=offset, datatype=datatype, count=1)
            for name, (offset, datatype) in cloud.fields.items()
        ],
        width=cloud.width,
        height=cloud.height,
        point_step=cloud.point_step,
        row_step=cloud.row_step,
        is_bigendian=cloud.is_bigendian,
        data=array.array('B', cloud.data),
    )


def serialize_path(poses: Floats, header: Header, before: bytes = b'') -> bytes:
    """Return a Path as CDR, which `Publisher.publish` takes in place of a message.

    A message would need five Python objects for each pose, and take longer than the search.
    `before` holds the fields that precede the path in a larger message.
    """
    frame = header.frame_id.encode() + b'\0'
    head = struct.pack('<iII', header.stamp.sec, header.stamp.nanosec, len(frame)) + frame
    start = _padded(before + head, 4) + struct.pack('<I', len(poses))
    if not len(poses):
        return _LITTLE_ENDIAN_CDR + start

    # The first pose's header is padded differently, so each row is a pose and the next header.
    spacer = np.frombuffer(_padded(head, 8), dtype='<f8')
    rows = np.zeros((len(poses), 7 + len(spacer)), dtype='<f8')
    rows[:, :2] = poses[:, :2]
    rows[:, 5], rows[:, 6] = np.sin(poses[:, 2] / 2), np.cos(poses[:, 2] / 2)
    rows.view('<u8')[:, 7:] = spacer.view('<u8')
    return _LITTLE_ENDIAN_CDR + _padded(start + head, 8) + rows.tobytes()[: -spacer.nbytes]


def serialize_result(action: Any, result: Any, poses: Floats, header: Header) -> bytes:
    """Return an action's GetResult response as CDR, with `poses` in place of its empty path."""
    bare: bytes = serialize_message(action.Impl.GetResultService.Response(result=result))
    status = bytes(4)  # with its padding; the path comes next
    rest = bare[len(_LITTLE_ENDIAN_CDR + status) + _EMPTY_PATH_SIZE :]
    return serialize_path(poses, header, status) + rest


def deserialize_odometry(cdr: bytes) -> Any:
    """Return an object with an Odometry's fields but no covariances, or raise ValueError.

    rclpy takes several times as long to build the message.
    """
    if cdr[:2] != _LITTLE_ENDIAN_CDR[:2]:
        return deserialize_message(cdr, Odometry)
    body = cdr[len(_LITTLE_ENDIAN_CDR) :]
    try:
        sec, nanosec = struct.unpack_from('<iI', body)
        frame, end = _read_string(body, 8)
        child, end = _read_string(body, end + -end % 4)
        x, y, z, qx, qy, qz, qw, *twist = _POSE_AND_TWIST.unpack_from(body, end + -end % 8)
    except struct.error:
        raise ValueError('an odometry message is cut short') from None
    new = SimpleNamespace
    pose = new(position=new(x=x, y=y, z=z), orientation=new(x=qx, y=qy, z=qz, w=qw))
    linear = new(x=twist[0], y=twist[1], z=twist[2])
    angular = new(x=twist[3], y=twist[4], z=twist[5])
    return new(
        header=new(stamp=new(sec=sec, nanosec=nanosec), frame_id=frame),
        child_frame_id=child,
        pose=new(pose=pose),
        twist=new(twist=new(linear=linear, angular=angular)),
    )


def _read_string(body: bytes, start: int) -> tuple[str, int]:
    """Return the CDR string at offset `start`, and the offset of its end."""
    (size,) = struct.unpack_from('<I', body, start)
    end = start + 4 + size
    return body[start + 4 : end - 1].decode(errors='replace'), end


def _padded(data: bytes, alignment: int) -> bytes:
    return data + bytes(-len(data) % alignment)
