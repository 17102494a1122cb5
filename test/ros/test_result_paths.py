import numpy as np
from builtin_interfaces.msg import Time
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from grid_astar_planner.ros.paths import serialize_path
from grid_astar_planner.ros.result_paths import PathMaker


def test_paths_that_share_their_objects_are_each_sent_right_in_any_order():
    maker, random = PathMaker(), np.random.default_rng(1)
    given = [
        (random.uniform(-3, 3, (count, 3)), Header(stamp=Time(sec=count), frame_id='m' * count))
        for count in (3, 7, 2)
    ]
    paths = [maker.path(*each) for each in given]
    for index in (2, 0, 1, 0):
        sent = deserialize_message(serialize_message(paths[index]), Path)
        assert sent == deserialize_message(serialize_path(*given[index]), Path)
        assert len(sent.poses) == len(given[index][0])
