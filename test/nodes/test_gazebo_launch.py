from importlib.util import find_spec

import pytest
from ament_index_python import get_packages_with_prefixes


@pytest.mark.skipif(not find_spec('launch_ros'), reason='needs launch_ros')
@pytest.mark.skipif('ros_gz_sim' in get_packages_with_prefixes(), reason='ros_gz_sim is installed')
def test_without_gazebo_it_says_what_to_install_and_starts_nothing(ros):
    launch = ros.run('ros2', 'launch', 'grid_astar_planner', 'gazebo.launch.py', 'rviz:=false')
    assert launch.wait_for_exit() != 0
    assert 'sudo apt install ros-$ROS_DISTRO-ros-gz-sim' in launch.output()
    assert 'process started' not in launch.output()
