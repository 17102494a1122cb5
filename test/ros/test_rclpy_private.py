"""Each of these tests fails if rclpy changes a private interface that we rely on."""

import re
import time

import numpy as np
import pytest
import rclpy
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import PoseStamped
from harness.probe import ROOT
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from nav_msgs.msg import Path
from rclpy.duration import Duration as Timeout
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message
from std_msgs.msg import Bool, Header

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.ros.conversions import pose_to_ros, serialize_result
from grid_astar_planner.ros.qos import PollingNode
from grid_astar_planner.ros.rclpy_private import (
    StopTopic,
    parameter_overrides,
    take_waiting,
    with_serialized_results,
)


@pytest.mark.parametrize('action', [ComputePathToPose, ComputePathThroughPoses])
@pytest.mark.parametrize(('count', 'frame'), [(0, 'map'), (1, ''), (2, 'mapp'), (700, 'r1/map_é')])
def test_a_serialised_result_is_sent_as_its_objects_would_be(action, count, frame):
    poses = np.random.default_rng(1).uniform(-3, 3, (count, 3))
    header = Header(stamp=Time(sec=5, nanosec=6), frame_id=frame)
    errors = (
        {'error_code': 208, 'error_msg': 'moved'} if hasattr(action.Result, 'error_code') else {}
    )
    result = action.Result(planning_time=Duration(nanosec=7), **errors)
    cdr = serialize_result(action, result, poses, header)
    result.path = Path(
        header=header,
        poses=[PoseStamped(header=header, pose=pose_to_ros(Pose(*pose))) for pose in poses],
    )
    real = action.Impl.GetResultService.Response
    for given in (cdr, result):
        response = with_serialized_results(action).Impl.GetResultService.Response()
        response.status, response.result = 4, given
        sent = rclpy_implementation.rclpy_serialize(response, real)
        sent = deserialize_message(sent, real)
        assert len(sent.result.path.poses) == count
        for ours, theirs in zip(sent.result.path.poses, result.path.poses, strict=True):
            assert ours.pose.orientation.z == pytest.approx(theirs.pose.orientation.z)
            assert ours.pose.orientation.w == pytest.approx(theirs.pose.orientation.w)
            ours.pose.orientation = theirs.pose.orientation
        assert sent == real(status=4, result=result)


def test_an_override_is_seen_though_no_parameter_of_that_name_is_declared(ros):
    given = [Parameter('misspelt', value=3)]
    node = rclpy.create_node('node', context=ros.node.context, parameter_overrides=given)
    assert parameter_overrides(node) == {'misspelt': 3}
    node.destroy_node()


def test_each_stop_message_comes_with_its_own_publisher_and_time(ros):
    node = PollingNode('listener', namespace=ros.namespace, context=ros.node.context)
    topic, taken = StopTopic(node, 'emergency_stop'), []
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
    ros.wait_until(lambda: len(set(topic.publishers())) == 2, 'both buttons in the graph')
    node.destroy_node()


def test_waiting_messages_are_taken_in_order_and_once(ros):
    node = rclpy.create_node('listener', namespace=ros.namespace, context=ros.node.context)
    subscription = node.create_subscription(Time, 'times', print, 5)
    publisher = node.create_publisher(Time, 'times', 10)
    ros.wait_until(publisher.get_subscription_count, 'the subscription')
    for second in range(3):
        publisher.publish(Time(sec=second))
    assert publisher.wait_for_all_acked(Timeout(seconds=60))
    assert [message.sec for message in take_waiting(subscription)] == [0, 1, 2]
    assert take_waiting(subscription) == []
    node.destroy_node()


def test_no_other_file_uses_rclpys_private_interface():
    private = re.compile(r'(?<!self)\._[a-z]|rclpy\.impl|ctypes|\.handle\b')
    files = [
        *ROOT.glob('grid_astar_planner/ros/*.py'),
        *ROOT.glob('grid_astar_planner/nodes/*.py'),
    ]
    offenders = [file.name for file in files if private.search(file.read_text())]
    assert offenders == ['rclpy_private.py']
