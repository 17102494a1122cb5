import math

import numpy as np
import pytest
from geometry_msgs.msg import Quaternion, Transform, Twist, TwistStamped, Vector3
from rclpy.serialization import deserialize_message, serialize_message
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header

from grid_astar_planner import messages
from grid_astar_planner.geometry import Pose
from grid_astar_planner.ros import conversions
from grid_astar_planner.safety.scan import Scan
from grid_astar_planner.safety.velocity import Velocity


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


def transform(rotation, x=0.3):
    quaternion = Quaternion(**dict(zip('xyzw', rotation.as_quat().tolist(), strict=True)))
    return Transform(translation=Vector3(x=x, y=-0.1, z=0.5), rotation=quaternion)


@pytest.mark.parametrize('yaw', [0, 2.0, -3.0])
def test_a_pose_survives_the_wire(yaw):
    message = over_the_wire(conversions.pose_to_ros(Pose(1, np.float32(2), yaw)))
    assert messages.pose_from_ros(message) == pytest.approx((1, 2, yaw))


def test_a_quaternion_need_not_be_of_unit_length():
    assert messages.yaw_from_ros(Quaternion(z=3.0, w=3.0)) == pytest.approx(math.pi / 2)


@pytest.mark.parametrize(('roll', 'pitch'), [(0, 0), (180, 0), (0, 180), (180, 180), (2, -2)])
@pytest.mark.parametrize('yaw', [0, 70, 180])
def test_s8_a_mounting_puts_each_beam_where_the_rotation_does(roll, pitch, yaw):
    rotation = Rotation.from_euler('xyz', (roll, pitch, yaw), degrees=True)
    mount = messages.mount_from_transform(transform(rotation))
    points = Scan(np.ones(2), 0.0, math.pi / 2, 0.1, 5.0, 0.0).beams(mount).points()
    expected = rotation.apply([[1, 0, 0], [0, 1, 0]])[:, :2] + (0.3, -0.1)
    assert points == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize('pitch', [11, 90, 169])
def test_s8_a_tilted_lidar_is_refused(pitch):
    with pytest.raises(ValueError, match=f'tilted by {min(pitch, 180 - pitch)} deg'):
        messages.mount_from_transform(transform(Rotation.from_euler('y', pitch, degrees=True)))


def test_s8_a_transform_that_is_not_finite_is_refused():
    with pytest.raises(ValueError, match='not finite'):
        messages.mount_from_transform(transform(Rotation.identity(), x=math.nan))


@pytest.mark.parametrize(('header', 'kind'), [(None, Twist), (Header(), TwistStamped)])
def test_a_velocity_survives_the_wire(header, kind):
    message = over_the_wire(conversions.velocity_to_ros(Velocity(1, -2, 3), header))
    assert type(message) is kind is conversions.velocity_type(stamped=header is not None)
    assert messages.velocity_from_ros(message) == (1, -2, 3)


def test_s9_a_field_outside_the_plane_must_be_finite_too():
    assert not messages.velocity_from_ros(Twist(angular=Vector3(x=math.inf))).is_finite()


def test_a_scan_survives_the_wire():
    ranges = np.array([1.5, np.inf, -np.inf, np.nan])
    message = conversions.scan_to_ros(Scan(ranges, 1.0, -0.25, 0.125, 8.0, 12.75), 'laser')
    scan = messages.scan_from_ros(over_the_wire(message))
    np.testing.assert_equal(scan.ranges, ranges)
    assert (scan.angle_min, scan.angle_increment, scan.angle_max) == (1, -0.25, 0.25)
    assert (scan.range_min, scan.range_max, scan.stamp) == (0.125, 8, 12.75)
