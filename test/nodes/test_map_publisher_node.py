import numpy as np
from harness.probe import TRANSIENT_LOCAL
from nav_msgs.msg import OccupancyGrid

from grid_astar_planner import load_map
from grid_astar_planner.model.messages import grid_from_ros


def test_a_late_subscriber_gets_the_map(ros):
    ros.start('map_publisher', map_file='rooms')
    ros.wait_until(lambda: ros.node.count_publishers('map'), 'the publisher')
    message = ros.record(OccupancyGrid, 'map', TRANSIENT_LOCAL).wait_for()
    assert message.header.frame_id == 'map'
    assert np.array_equal(grid_from_ros(message).data, load_map('rooms').data)


def test_a_missing_file_is_named(ros):
    node = ros.start('map_publisher', map_file='nowhere.yaml')
    assert node.wait_for_exit() == 2
    assert 'error: nowhere.yaml' in node.output()
