"""Each of these fails on an rclpy whose private parts are not what we take them for."""

import re
import time

import numpy as np
import rclpy
from builtin_interfaces.msg import Time
from harness.probe import ROOT
from nav_msgs.msg import Path
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Bool, Header

from grid_astar_planner.ros.conversions import serialize_path
from grid_astar_planner.ros.rclpy_private import PathMaker, StopTopic, parameter_overrides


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


def test_an_override_is_seen_though_no_parameter_of_that_name_is_declared(ros):
    given = [Parameter('misspelt', value=3)]
    node = rclpy.create_node('node', context=ros.node.context, parameter_overrides=given)
    assert parameter_overrides(node) == {'misspelt': 3}
    node.destroy_node()


def test_each_stop_message_comes_with_its_own_publisher_and_time(ros):
    topic, taken = StopTopic(ros.node, 'emergency_stop'), []
    buttons = [ros.node.create_publisher(Bool, 'emergency_stop', 10) for _ in range(2)]
    ros.wait_until(lambda: all(button.get_subscription_count() == 2 for button in buttons))
    before = time.time_ns()
    for button, pressed in ((0, True), (1, False), (0, False)):
        buttons[button].publish(Bool(data=pressed))
    ros.wait_until(lambda: taken.extend(topic.take()) or len(set(taken)) == 3, 'three messages')
    first, second, third = sorted(set(taken), key=lambda message: message.stamp)
    assert (first.pressed, second.pressed, third.pressed) == (True, False, False)
    assert first.source == third.source != second.source
    assert before <= first.stamp <= third.stamp <= time.time_ns()
    assert len(set(topic.publishers())) == 2


def test_no_other_file_reaches_into_rclpy():
    private = re.compile(r'(?<!self)\._[a-z]|rclpy\.impl|ctypes|\.handle\b')
    files = [
        *ROOT.glob('grid_astar_planner/ros/*.py'),
        *ROOT.glob('grid_astar_planner/nodes/*.py'),
    ]
    assert [file.name for file in files if private.search(file.read_text())] == [
        'rclpy_private.py'
    ]
