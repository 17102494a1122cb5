import math

import numpy as np
import pytest
from geometry_msgs.msg import Quaternion, Twist, TwistStamped, Vector3
from harness.robot import scan_to_ros
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from grid_astar_planner.model import messages
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.ros import conversions
from grid_astar_planner.ros.bus import message_type
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.wiring.topics import velocity_topic


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize('yaw', [0, 2.0, -3.0])
def test_a_pose_survives_the_wire(yaw):
    message = over_the_wire(conversions.pose_to_ros(Pose(1, np.float32(2), yaw)))
    assert messages.pose_from_ros(message) == pytest.approx((1, 2, yaw))


def test_a_quaternion_need_not_be_of_unit_length():
    assert messages.transform_from_ros(
        Vector3(), Quaternion(z=3.0, w=3.0)
    ).pose.yaw == pytest.approx(math.pi / 2)


@pytest.mark.parametrize(('header', 'kind'), [(None, Twist), (Header(), TwistStamped)])
def test_a_velocity_survives_the_wire(header, kind):
    message = over_the_wire(conversions.velocity_to_ros(Velocity(1, -2, 3), header))
    topic = velocity_topic('cmd_vel', Robot(enable_stamped_cmd_vel=header is not None))
    assert type(message) is kind is message_type(topic)
    assert messages.velocity_from_ros(message) == (1, -2, 3)


def test_s9_a_field_outside_the_plane_must_be_finite_too():
    assert not messages.velocity_from_ros(Twist(angular=Vector3(x=math.inf))).is_finite()


def test_a_scan_survives_the_wire():
    ranges = np.array([1.5, np.inf, -np.inf, np.nan])
    message = scan_to_ros(Scan(ranges, 1.0, -0.25, 0.125, 8.0, 12.75), 'laser')
    scan = messages.scan_from_ros(over_the_wire(message))
    np.testing.assert_equal(scan.ranges, ranges)
    assert (scan.angle_min, scan.angle_increment, scan.angle_max) == (1, -0.25, 0.25)
    assert (scan.range_min, scan.range_max, scan.stamp) == (0.125, 8, 12.75)
