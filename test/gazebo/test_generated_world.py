import time

import pytest
from gz.msgs11.pose_v_pb2 import Pose_V
from harness.gazebo import Gazebo
from sensor_msgs.msg import LaserScan
from shared_data import shared_file

from grid_astar_planner import load_map
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.messages import pose_from_ros
from grid_astar_planner.sensing.messages import scan_from_ros
from grid_astar_planner.sim.walls import distance_to


def test_the_warehouse_loads_and_the_lidar_sees_what_the_map_shows(ros):
    grid = load_map(shared_file('ros/nav2/warehouse.yaml'))
    start = Pose(0.5, 0.2, 0.7)
    scans = ros.record(LaserScan, 'scan')
    started = time.monotonic()
    with Gazebo(ros, grid, start) as gazebo:
        scans.wait_for()
        print(f'first scan after {time.monotonic() - started:.0f} s')
        gazebo.wait_for_standstill()
        [scan] = scans.take(1)
        tf = gazebo.latest(Pose_V, '/tf')
        [transform] = ros.wait_until(lambda: tf, 'a transform')[0].pose

    hits = gazebo.now.pose.to_parent(scan_from_ros(scan).read(Lidar(), Mount(), 0.0).points(8.0))
    assert len(hits) > 100
    assert distance_to(gazebo.walls, grid.origin.from_parent(hits)).max() < 2 * grid.resolution

    # RViz and `pose_source: tf` get this through ros_gz_bridge.
    frames = {entry.key: entry.value[0] for entry in transform.header.data}
    assert frames == {'frame_id': 'map', 'child_frame_id': 'base_link'}
    assert pose_from_ros(transform) == pytest.approx(start, abs=0.01)
