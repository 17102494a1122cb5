import math
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion, Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from grid_astar_planner.model import messages
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.ros import conversions
from grid_astar_planner.ros.bus import message_type
from grid_astar_planner.ros.conversions import scan_to_ros
from grid_astar_planner.sensing.messages import scan_from_ros
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.wiring.topics import velocity_topic


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize('yaw', [0, 2.0, -3.0])
def test_a_pose_survives_the_wire(yaw):
    message = over_the_wire(conversions.pose_to_ros(Pose(1, np.float32(2), yaw)))
    assert messages.pose_from_ros(message) == pytest.approx((1, 2, yaw))


def test_a_quaternion_need_not_be_of_unit_length():
    transform = messages.transform_from_ros(Vector3(), Quaternion(z=3.0, w=3.0))
    assert transform.pose.yaw == pytest.approx(math.pi / 2)


@pytest.mark.parametrize(('header', 'kind'), [(None, Twist), (Header(), TwistStamped)])
def test_a_velocity_survives_the_wire(header, kind):
    message = over_the_wire(conversions.velocity_to_ros(Velocity(1, -2, 3), header))
    topic = velocity_topic('cmd_vel', Robot(enable_stamped_cmd_vel=header is not None))
    assert type(message) is kind is message_type(topic)
    assert messages.velocity_from_ros(message) == (1, -2, 3)


def test_s2_a_field_outside_the_plane_must_be_finite_too():
    assert not messages.velocity_from_ros(Twist(angular=Vector3(x=math.inf))).is_finite()


def test_a_scan_survives_the_wire():
    ranges = np.array([1.5, np.inf, -np.inf, np.nan])
    message = scan_to_ros(Scan(ranges, 1.0, -0.25, 0.125, 8.0, 12.75), Header(frame_id='laser'))
    scan = scan_from_ros(over_the_wire(message))
    np.testing.assert_equal(scan.ranges, ranges)
    assert (scan.angle_min, scan.angle_increment, scan.angle_max) == (1, -0.25, 0.25)
    assert (scan.range_min, scan.range_max, scan.stamp) == (0.125, 8, 12.75)


def assert_same_fields(ours, theirs):
    if not isinstance(ours, SimpleNamespace):
        assert ours == theirs
        return
    assert vars(ours).keys() == theirs.get_fields_and_field_types().keys() - {'covariance'}
    for name, value in vars(ours).items():
        assert_same_fields(value, getattr(theirs, name))


@pytest.mark.parametrize('frame', ['', 'o', 'od', 'odo', 'odom', 'r1/odom_é'])
def test_odometry_is_deserialised_as_rclpy_would(frame):
    message = Odometry(header=Header(stamp=Time(sec=-5, nanosec=6), frame_id=frame))
    message.pose.pose.position = Point(x=1.0, y=2.0, z=3.0)
    message.pose.pose.orientation = Quaternion(x=4.0, y=5.0, z=6.0, w=7.0)
    message.twist.twist = Twist(
        linear=Vector3(x=8.0, y=9.0, z=10.0), angular=Vector3(x=11.0, y=12.0, z=13.0)
    )
    for length in range(9):
        message.child_frame_id = 'base_link'[:length]
        assert_same_fields(conversions.deserialize_odometry(serialize_message(message)), message)


def test_big_endian_odometry_is_read_too():
    head = b'\0\0\0\0' + struct.pack('>iII4sI4s', 5, 6, 4, b'map', 4, b'car')
    found = conversions.deserialize_odometry(head + struct.pack('>85d', *range(85)))
    assert (found.header.stamp.sec, found.child_frame_id) == (5, 'car')
    assert found.twist.twist.linear.x == 43


def test_odometry_that_is_cut_short_is_refused():
    cdr = serialize_message(Odometry())
    for size in (6, 18, 100, len(cdr) - 8):
        with pytest.raises(ValueError, match='cut short'):
            conversions.deserialize_odometry(cdr[:size])
