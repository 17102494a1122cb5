"""Publishing a path. It needs ROS: `./dev run python3 tools/bench messages`."""

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from workloads import report, spread, time_each

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.ros.conversions import header_now, pose_to_ros, serialize_path


def main() -> None:
    rclpy.init()
    node = rclpy.create_node('bench')
    publisher, header = node.create_publisher(Path, 'bench_plan', 1), header_now(node, 'map')
    paths = np.random.default_rng(0).uniform(-3, 3, (50, 1000, 3))

    def one_by_one(poses: np.ndarray) -> Path:
        stamped = [PoseStamped(header=header, pose=pose_to_ros(Pose(*p))) for p in poses.tolist()]
        return Path(header=header, poses=stamped)

    slow = time_each(lambda poses: publisher.publish(one_by_one(poses)), paths)
    fast = time_each(lambda poses: publisher.publish(serialize_path(poses, header)), paths)
    print(f'publishing 1,000 poses, in ms: as objects {spread(slow)}; as bytes {spread(fast)}')
    report('times faster as bytes', slow.sum() / fast.sum(), at_least=10)
    rclpy.shutdown()
