"""Carry the simulated robot's topics between Gazebo and ROS, where ros_gz_bridge cannot be had.

It reads the same `config_file`, and has the conversions that our nodes need.
"""

from array import array
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist
from gz.msgs11 import clock_pb2, laserscan_pb2, odometry_pb2, pointcloud_packed_pb2, twist_pb2
from gz.transport14 import Node as GazeboNode
from gz.transport14 import SubscribeOptions
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan, PointCloud2, PointField, Range
from std_msgs.msg import Header

from grid_astar_planner.ros.running import run_node

CLOCK_RATE = 30  # Hz; a message for every step of the physics would swamp emulated nodes


def copy_fields(source: Any, target: Any, names: Iterable[str]) -> None:
    for name in names:
        setattr(target, name, getattr(source, name))


def copy_twist(source: Any, target: Any) -> Any:
    copy_fields(source.linear, target.linear, 'xyz')
    copy_fields(source.angular, target.angular, 'xyz')
    return target


def time_to_ros(time: Any) -> Time:
    return Time(sec=time.sec, nanosec=time.nsec)


def clock_to_ros(clock: clock_pb2.Clock) -> Clock:
    return Clock(clock=time_to_ros(clock.sim))


def scan_to_ros(scan: laserscan_pb2.LaserScan) -> LaserScan:
    message = LaserScan(header=Header(stamp=time_to_ros(scan.header.stamp), frame_id=scan.frame))
    copy_fields(scan, message, ('angle_min', 'angle_max', 'range_min', 'range_max'))
    message.angle_increment = scan.angle_step
    message.ranges = array('f', scan.ranges)
    return message


def range_to_ros(scan: laserscan_pb2.LaserScan) -> Range:
    """Gazebo has no range sensor, so a small lidar's shortest range stands for one."""
    return Range(
        header=Header(stamp=time_to_ros(scan.header.stamp), frame_id=scan.frame),
        field_of_view=scan.angle_max - scan.angle_min,
        min_range=scan.range_min,
        max_range=scan.range_max,
        range=min(scan.ranges),
    )


def cloud_to_ros(cloud: pointcloud_packed_pb2.PointCloudPacked) -> PointCloud2:
    """Gazebo's numbers for the types of fields are one lower."""
    message = PointCloud2(header=Header(stamp=time_to_ros(cloud.header.stamp), frame_id='camera'))
    copy_fields(cloud, message, ('width', 'height', 'point_step', 'row_step', 'is_bigendian'))
    message.fields = [
        PointField(name=it.name, offset=it.offset, datatype=it.datatype + 1, count=it.count)
        for it in cloud.field
    ]
    message.data = array('B', cloud.data)
    return message


def odometry_to_ros(odometry: odometry_pb2.Odometry) -> Odometry:
    frames = {entry.key: entry.value[0] for entry in odometry.header.data}
    header = Header(stamp=time_to_ros(odometry.header.stamp), frame_id=frames['frame_id'])
    message = Odometry(header=header, child_frame_id=frames['child_frame_id'])
    copy_fields(odometry.pose.position, message.pose.pose.position, 'xyz')
    copy_fields(odometry.pose.orientation, message.pose.pose.orientation, 'xyzw')
    copy_twist(odometry.twist, message.twist.twist)
    return message


def twist_to_gazebo(twist: Twist) -> twist_pb2.Twist:
    return copy_twist(twist, twist_pb2.Twist())


class Route(NamedTuple):
    """Two message types, and the conversion in the one direction that we need."""

    gz_type: Any
    ros_type: type
    convert: Callable[[Any], Any]


TO_ROS = {
    'rosgraph_msgs/msg/Clock': Route(clock_pb2.Clock, Clock, clock_to_ros),
    'sensor_msgs/msg/LaserScan': Route(laserscan_pb2.LaserScan, LaserScan, scan_to_ros),
    'sensor_msgs/msg/Range': Route(laserscan_pb2.LaserScan, Range, range_to_ros),
    'sensor_msgs/msg/PointCloud2': Route(
        pointcloud_packed_pb2.PointCloudPacked, PointCloud2, cloud_to_ros
    ),
    'nav_msgs/msg/Odometry': Route(odometry_pb2.Odometry, Odometry, odometry_to_ros),
}
TO_GAZEBO = {'geometry_msgs/msg/Twist': Route(twist_pb2.Twist, Twist, twist_to_gazebo)}


class Bridge(Node):
    """One conversion for each entry of the file."""

    def __init__(self) -> None:
        super().__init__('gazebo_bridge')
        self._gazebo = GazeboNode()
        file = Path(self.declare_parameter('config_file', '').value)
        for entry in yaml.safe_load(file.read_text()):
            topics = entry['gz_topic_name'], entry['ros_topic_name']
            if entry['direction'] == 'GZ_TO_ROS' and entry['ros_type_name'] in TO_ROS:
                self._to_ros(*topics, TO_ROS[entry['ros_type_name']])
            elif entry['direction'] == 'ROS_TO_GZ' and entry['ros_type_name'] in TO_GAZEBO:
                self._to_gazebo(*topics, TO_GAZEBO[entry['ros_type_name']])
            else:
                self.get_logger().warning(f'{topics[1]} is left out: its type has no conversion')

    def destroy_node(self) -> None:
        for topic in self._gazebo.subscribed_topics():
            self._gazebo.unsubscribe(topic)
        super().destroy_node()

    def _to_ros(self, gz_topic: str, ros_topic: str, route: Route) -> None:
        gz_type, ros_type, convert = route
        publisher = self.create_publisher(ros_type, ros_topic, 10)
        options = SubscribeOptions()
        if ros_type is Clock:
            options.msgs_per_sec = CLOCK_RATE
        self._gazebo.subscribe(
            gz_type, gz_topic, lambda message: publisher.publish(convert(message)), options
        )

    def _to_gazebo(self, gz_topic: str, ros_topic: str, route: Route) -> None:
        gz_type, ros_type, convert = route
        publisher = self._gazebo.advertise(gz_topic, gz_type)
        self.create_subscription(
            ros_type, ros_topic, lambda message: publisher.publish(convert(message)), 1
        )


if __name__ == '__main__':
    run_node(Bridge)
