import numpy as np
import pytest
from builtin_interfaces.msg import Time
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message
from std_msgs.msg import Header

from grid_astar_planner.model.messages import poses_from_ros
from grid_astar_planner.ros.conversions import serialize_path


@pytest.mark.parametrize('count', [0, 1, 2, 7])
def test_rclpy_reads_our_bytes_back_for_every_alignment(count):
    poses = np.random.default_rng(0).uniform(-3, 3, (count, 3))
    for frame in ['kartë', *('x' * length for length in range(10))]:
        header = Header(stamp=Time(sec=2**31 - 1, nanosec=999_999_999), frame_id=frame)
        path = deserialize_message(serialize_path(poses, header), Path)
        assert [path.header, *(pose.header for pose in path.poses)] == [header] * (count + 1)
        np.testing.assert_allclose(poses_from_ros(path), poses, rtol=1e-12)
