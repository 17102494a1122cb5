import time

from gazebo_harness import Gazebo
from sensor_msgs.msg import LaserScan
from shared_data import shared_file

from grid_astar_planner import load_map
from grid_astar_planner.geometry import Pose
from grid_astar_planner.ros.conversions import scan_from_ros
from grid_astar_planner.settings.lidar import Lidar, Mount
from grid_astar_planner.sim.walls import distance_to


def test_the_warehouse_loads_and_the_lidar_sees_what_the_map_shows(ros):
    grid = load_map(shared_file('ros/nav2/warehouse.yaml'))
    scans = ros.record(LaserScan, 'scan')
    started = time.monotonic()
    with Gazebo(ros, grid, Pose(0.0, 0.0, 0.7)) as gazebo:
        scans.wait_for()
        print(f'first scan after {time.monotonic() - started:.0f} s')
        gazebo.wait_for_standstill()
        [scan] = scans.take(1)

    hits = gazebo.now.pose.to_parent(scan_from_ros(scan).beams(Mount(), Lidar()).points(8.0))
    assert len(hits) > 100
    assert distance_to(gazebo.walls, grid.origin.from_parent(hits)).max() < 2 * grid.resolution
