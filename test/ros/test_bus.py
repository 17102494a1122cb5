"""What `RosBus` delivers, with and without rclpy's events executor."""

import array
import itertools
import sys
from importlib.util import find_spec

import pytest
import rclpy
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped, Twist
from harness.probe import BEST_EFFORT, RELIABLE, TRANSIENT_LOCAL
from harness.robot import odometry_message
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from grid_astar_planner.model.robot import Robot
from grid_astar_planner.ros.bus import RosBus
from grid_astar_planner.ros.qos import PollingNode
from grid_astar_planner.ros.running import fastest_executor
from grid_astar_planner.wiring.topics import ODOM, cloud_topic, velocity_topic

CLOUD = cloud_topic(Robot(cloud_topics=('cloud',)).cameras[0])


@pytest.fixture(params=['events executor', 'as on Humble'])
def node(ros, monkeypatch, request):
    if request.param == 'as on Humble':
        monkeypatch.setitem(sys.modules, 'rclpy.experimental', None)
    rclpy.init(args=[])
    node, executor = PollingNode('listener', namespace=ros.namespace), fastest_executor()
    node.spin_until = lambda condition, what: spin_until(ros, executor, node, condition, what)
    yield node
    node.destroy_node()
    executor.shutdown()
    rclpy.shutdown()


def spin_until(ros, executor, node, condition, what):
    def spin():
        for _ in range(10):
            executor.spin_once(timeout_sec=0.005)
        return condition()

    executor.add_node(node)
    ros.wait_until(spin, what)


def subscribed(ros):
    """Return the reliability of each subscription to the clouds."""
    found = ros.node.get_subscriptions_info_by_topic(f'{ros.namespace}/cloud')
    return [each.qos_profile.reliability for each in found]


def test_each_cloud_is_delivered_once_as_its_publisher_changes_its_qos(ros, node):
    stamps, counter = [], itertools.count(1)
    RosBus(node).subscribe(CLOUD, lambda _, header: stamps.append(header.stamp))
    for qos in (TRANSIENT_LOCAL, BEST_EFFORT, RELIABLE, BEST_EFFORT):
        camera = ros.node.create_publisher(PointCloud2, 'cloud', qos)

        def send_until(condition, what, camera=camera):
            def send():
                camera.publish(PointCloud2(header=Header(stamp=Time(sec=next(counter)))))
                return condition()

            node.spin_until(send, what)

        send_until(lambda qos=qos: subscribed(ros) == [qos.reliability], 'the same reliability')
        first = next(counter)
        send_until(lambda first=first: sum(s > first for s in stamps) >= 5, 'five clouds')
        ros.between_callbacks(ros.node.destroy_publisher, camera)
    assert stamps == sorted(set(stamps))


def test_a_best_effort_camera_is_heard_beside_a_reliable_one(ros, node):
    frames = set()
    RosBus(node).subscribe(CLOUD, lambda _, header: frames.add(header.frame))
    ros.node.create_publisher(PointCloud2, 'cloud', RELIABLE)
    node.spin_until(lambda: subscribed(ros) == [ReliabilityPolicy.RELIABLE], 'reliability')
    camera = ros.node.create_publisher(PointCloud2, 'cloud', BEST_EFFORT)
    ros.every(0.1, lambda: camera.publish(PointCloud2(header=Header(frame_id='second'))))
    node.spin_until(lambda: 'second' in frames, 'its clouds')


def test_clouds_that_repeat_a_stamp_are_still_delivered(ros, node):
    stamps = []
    RosBus(node).subscribe(CLOUD, lambda _, header: stamps.append(header.stamp))
    ros.stream('cloud', lambda: PointCloud2(header=Header(stamp=Time(sec=7))), 10)
    node.spin_until(lambda: stamps.count(7) >= 10, 'the same stamp again and again')


def test_a_single_cloud_of_640_by_480_points_arrives_whole(ros, node):
    clouds, data = [], bytes(range(256)) * (640 * 480 * 16 // 256)
    RosBus(node).subscribe(CLOUD, lambda cloud, _: clouds.append(cloud))
    camera = ros.publisher(PointCloud2, 'cloud', RELIABLE)
    node.spin_until(lambda: subscribed(ros) == [ReliabilityPolicy.RELIABLE], 'reliability')
    node.spin_until(lambda: camera.publish(PointCloud2()) or clouds, 'an empty cloud')
    camera.publish(PointCloud2(width=640, height=480, data=array.array('B', data)))
    node.spin_until(lambda: clouds[-1].width, 'the large cloud')
    assert bytes(clouds[-1].data) == data


def test_requests_that_come_faster_than_they_are_handled_build_up_no_queue(ros, node):
    """Three requests arrive while each one is handled. Other work must not wait for them all."""
    bus, handled, served_after = RosBus(node), [], []
    upstream = node.create_publisher(Twist, 'cmd_vel_in', 10)

    def on_request(velocity, _):
        handled.append(velocity.x)
        for _ in range(3):
            upstream.publish(Twist())
        if len(handled) == 50:
            node.executor.create_task(lambda: served_after.append(len(handled)))

    bus.subscribe(velocity_topic('cmd_vel_in', Robot()), on_request)
    node.spin_until(lambda: upstream.publish(Twist()) or handled, 'a first request')
    node.spin_until(lambda: served_after, 'the task')
    assert served_after[0] <= 52


def test_a_timer_does_not_fire_while_it_keeps_being_reset(ros, node):
    bus, calls = RosBus(node), []
    reset = bus.at_least_every(3.0, lambda: calls.append('resettable'))
    bus.every(4.0, lambda: calls.append('plain'))
    node.spin_until(lambda: reset() or calls, 'a call')
    assert calls == ['plain']
    node.spin_until(lambda: 'resettable' in calls, 'the timer that is no longer reset')


def test_a_sampled_stream_gives_each_timer_only_a_new_and_newest_message(ros, node):
    bus, calls = RosBus(node), []
    bus.sample(ODOM, lambda odometry, _: calls.append(odometry.pose.x))
    bus.every(0.01, lambda: calls.append('timer'))
    publisher = node.create_publisher(Odometry, 'odom', RELIABLE)
    ros.wait_until(publisher.get_subscription_count, 'the subscription')

    def publish_until_sampled():
        for x in (1.0, 2.0):
            publisher.publish(odometry_message(ros, (x, 0.0, 0.0)))
        return 2.0 in calls

    node.spin_until(publish_until_sampled, 'a sample')
    assert calls[calls.index(2.0) + 1] == 'timer'
    node.spin_until(lambda: calls[-20:] == ['timer'] * 20, 'timers without a sample')


@pytest.mark.skipif(not find_spec('tf2_ros'), reason='needs tf2_ros')
def test_a_lookup_has_the_latest_pose_though_the_node_is_busy(ros, node):
    """The localiser's one message lies far back in the queue, behind the odometry's."""
    bus, publisher = RosBus(node).listen_to_tf(), node.create_publisher(TFMessage, '/tf', RELIABLE)
    ros.wait_until(publisher.get_subscription_count, 'the listener')
    for second in range(1, 91):
        parent, child = ('map', 'odom') if second == 20 else ('odom', 'base_link')
        header = Header(stamp=Time(sec=second), frame_id=parent)
        publisher.publish(
            TFMessage(transforms=[TransformStamped(header=header, child_frame_id=child)])
        )
    assert publisher.wait_for_all_acked(Duration(seconds=60))
    assert bus.look_up('odom', 'base_link').stamp == 90
    assert bus.look_up('map', 'odom').stamp == 20
