"""The stop holds when other processes fail or misbehave, over DDS."""

import os
import signal
import sys
from pathlib import Path

import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from harness.probe import TRANSIENT_LOCAL
from harness.robot import goal_message, map_message, odometry_message
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool, Header
from std_srvs.srv import Trigger
from wired_watchdog import FORWARD, ZERO, WiredWatchdog

from grid_astar_planner import load_map

START, GOAL = (7.5, 2.5, 0.0), (10.5, 2.5, 0.0)


def reset(ros):
    ros.wait_until(lambda: ros.call(Trigger, 'watchdog/reset').success, 'a reset')


def backstop_of(process):
    pid = process.popen.pid
    return int(Path(f'/proc/{pid}/task/{pid}/children').read_text())


def test_s11_zero_reaches_the_base_when_the_watchdog_is_frozen_and_when_it_is_killed(ros):
    watchdog = WiredWatchdog(ros, TwistStamped, enable_stamped_cmd_vel=True)
    output, group = watchdog.output, watchdog.process.popen.pid
    watchdog.scan()
    ros.stream('cmd_vel_in', lambda: TwistStamped(twist=FORWARD), 10)

    def drives():
        output.skip_past()
        output.wait_for(lambda message: message.twist == FORWARD)

    drives()
    os.killpg(group, signal.SIGSTOP)
    output.take(10)  # the watchdog's last commands may still be on their way
    assert [message.twist for message in output.take(10)] == [ZERO] * 10
    assert abs(output.last.header.stamp.sec - ros.now().sec) < 30
    assert output.last.header.frame_id == 'base_link'
    os.killpg(group, signal.SIGCONT)
    drives()

    backstop = Path(f'/proc/{backstop_of(watchdog.process)}/cmdline')
    assert 'watchdog' not in backstop.read_text(), 'pkill -f watchdog would end both'
    watchdog.process.kill_group()
    ros.wait_until(lambda: [it.twist for it in output.messages[-3:]] == [ZERO] * 3, 'zeros')


def test_s11_the_watchdog_does_not_go_on_without_its_backstop(ros):
    watchdog = WiredWatchdog(ros)
    watchdog.scan()
    watchdog.drive()
    os.kill(backstop_of(watchdog.process), signal.SIGKILL)
    assert watchdog.process.wait_for_exit() == 1
    assert 'the backstop has died' in watchdog.process.output()
    ros.wait_until(lambda: watchdog.output.last == ZERO, 'a last zero')


def test_s10_publishers_that_come_and_go_and_a_second_one_on_each_sensor(ros):
    watchdog = WiredWatchdog(ros)
    watchdog.scan()
    watchdog.drive()

    def publish_once(pressed, done):
        """As `ros2 topic pub --once` does."""
        publisher = ros.node.create_publisher(Bool, 'emergency_stop', TRANSIENT_LOCAL)
        publisher.publish(Bool(data=pressed))
        ros.wait_until(done, 'the watchdog to hear it')
        ros.between_callbacks(ros.node.destroy_publisher, publisher)

    def refusal():
        return ros.call(Trigger, 'watchdog/reset').message

    publish_once(True, lambda: 'still true' in refusal())
    watchdog.assert_held(20)
    assert 'still true' in refusal()
    publish_once(False, lambda: refusal() == 'released')

    for kind, topic, count in ((LaserScan, 'scan', 1), (Odometry, 'odom', 2)):
        watchdog.start_afresh(watchdog.requests)
        impostors = [ros.node.create_publisher(kind, topic, 1) for _ in range(count)]
        status = watchdog.wait_for_status(f"{ros.namespace}/probe on '{topic}'")
        assert status.level == DiagnosticStatus.ERROR
        assert 'still publish' in refusal()
        ros.between_callbacks(ros.node.destroy_publisher, impostors[0])
        watchdog.assert_held()
        reset(ros)


def test_s8_only_a_request_on_cmd_vel_dock_crawls_up_to_contact(ros):
    watchdog = WiredWatchdog(ros, docking_distance=0.5)
    watchdog.readings = {0: 0.225}
    watchdog.scan()
    requests = ros.stream('cmd_vel_in', lambda: FORWARD, 10)
    watchdog.wait_for_status('obstacle')
    watchdog.assert_held()
    requests.cancel()
    ros.stream('cmd_vel_dock', lambda: FORWARD, 10)
    watchdog.output.wait_for(lambda twist: twist.linear.x == 0.05)


def test_s10_a_reset_starts_nothing_that_a_false_status_or_a_stray_path_let_in(ros):
    watchdog = WiredWatchdog(ros)
    watchdog.scan()
    ros.stream('odom', lambda: odometry_message(ros, START))
    requests = ros.record(Twist, 'cmd_vel_in')
    planner = ros.record(DiagnosticStatus, 'planner/status', TRANSIENT_LOCAL)
    nodes = [ros.start(n, pose_source='odometry', pose_timeout=9) for n in ('planner', 'follower')]
    ros.publish('map', map_message(load_map('rooms')), TRANSIENT_LOCAL)
    planner.wait_for(lambda status: status.message.startswith('idle'))

    def latch():
        ros.publish('emergency_stop', Bool(data=True))
        planner.wait_for(lambda status: status.message.startswith('stopped'))
        ros.publish('emergency_stop', Bool(data=False))
        watchdog.output.take(10)  # by then every node has its last status

    def assert_starts_nothing():
        reset(ros)
        planner.wait_for(lambda status: status.message.startswith('idle'))
        watchdog.wait_for_status('idle')
        watchdog.output.take(40)
        assert all(twist == ZERO for twist in watchdog.output.messages)

    latch()
    ros.publish(
        'watchdog/status', DiagnosticStatus(message='idle: false'), TRANSIENT_LOCAL, subscribers=5
    )
    planner.wait_for(lambda status: status.message.startswith('idle'))
    ros.publish('goal_pose', goal_message(*GOAL))
    requests.wait_for(lambda twist: twist.linear.x > 0)
    assert_starts_nothing()

    latch()
    poses = [goal_message(*START), goal_message(*GOAL)]
    ros.publish('plan', PathMessage(header=Header(frame_id='map'), poses=poses), subscribers=1)
    watchdog.output.take(20)
    assert_starts_nothing()
    assert 'dropped the path' in nodes[1].output()


def test_s10_a_second_publisher_is_noticed_under_a_discovery_server(ros):
    """The probe is no client of that server, so it learns the outcome from the log."""
    if rclpy.get_rmw_implementation_identifier() != 'rmw_fastrtps_cpp':
        pytest.skip('needs Fast DDS')
    libraries = {'LD_LIBRARY_PATH': f'{os.getenv("LD_LIBRARY_PATH", "")}:{sys.prefix}/lib'}  # zlib
    server = 'fast-discovery-server -i 0 -l 127.0.0.1 -p 11899'
    ros.run(*server.split(), variables=libraries)
    client = {'ROS_DISCOVERY_SERVER': '127.0.0.1:11899'}
    watchdog = ros.start('watchdog', variables=client)
    watchdog.wait_for_output('no scan')
    assert 'second publisher' not in watchdog.output()
    ros.start('follower', '-r', 'cmd_vel_in:=cmd_vel', variables=client)
    watchdog.wait_for_output(f'second publisher: remap {ros.namespace}/follower')
