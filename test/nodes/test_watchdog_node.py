"""The watchdog as a process, over DDS."""

import math
import signal
from pathlib import Path

import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PolygonStamped, TransformStamped, Twist, TwistStamped, Vector3
from harness.probe import BEST_EFFORT, RELIABLE, TRANSIENT_LOCAL
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool, Empty, Header
from std_srvs.srv import Trigger
from wired_watchdog import FORWARD, ZERO, WiredWatchdog, laser_scan, run_script


def driving(ros, **parameters):
    watchdog = WiredWatchdog(ros, **parameters)
    watchdog.scan()
    watchdog.drive()
    return watchdog


def assert_left_the_base_stopped(watchdog):
    assert watchdog.wait_for_status('exited').level == DiagnosticStatus.ERROR
    watchdog.ros.wait_until(lambda: watchdog.output.last == ZERO, 'a last zero')
    watchdog.ros.wait_until(lambda: watchdog.stop.last.data, 'a last stop')


def test_s1_s2_s11_it_stops_before_scans_begin_when_they_cease_and_on_sigint(ros):
    diagnostics = ros.record(DiagnosticArray, '/diagnostics')
    watchdog = WiredWatchdog(ros)
    assert watchdog.output.take(10) == [ZERO] * 10
    assert [message.data for message in watchdog.stop.take(10)] == [True] * 10
    assert watchdog.wait_for_status('no scan').level == DiagnosticStatus.WARN
    diagnostics.wait_for(lambda report: report.status == [watchdog.status.last])

    scans = watchdog.scan(qos=RELIABLE)
    watchdog.drive()
    watchdog.stop.wait_for(lambda message: not message.data)
    assert watchdog.wait_for_status('clear').level == DiagnosticStatus.OK

    scans.cancel()
    watchdog.wait_for_status("stale scan: 'scan' has sent nothing")
    watchdog.assert_held()

    ros.publish('scan', LaserScan())
    watchdog.wait_for_status('malformed')
    scans.reset()
    watchdog.wait_for_motion()

    libraries = Path(f'/proc/{watchdog.process.popen.pid}/maps').read_text()
    assert [name for name in ('/numpy/', '/scipy/', '/planning/') if name in libraries] == [
        '/numpy/'
    ]
    assert watchdog.process.stop(signal.SIGINT) == 0
    assert_left_the_base_stopped(watchdog)


def test_s2_a_frozen_or_killed_upstream_and_a_mad_one_end_in_zero(ros):
    watchdog = WiredWatchdog(ros)
    watchdog.scan()
    upstream = run_script(ros, 'requesting_node.py', rate=10)
    watchdog.wait_for_motion()

    upstream.popen.send_signal(signal.SIGSTOP)
    watchdog.wait_for_status('idle')
    watchdog.assert_held()
    upstream.popen.send_signal(signal.SIGCONT)
    watchdog.wait_for_motion()

    upstream.stop(signal.SIGKILL)
    watchdog.wait_for_status('idle')
    watchdog.assert_held()
    watchdog.stop.skip_past()
    watchdog.stop.wait_for(lambda message: not message.data)

    ros.stream('cmd_vel_in', lambda: Twist(linear=Vector3(x=0.2, z=math.nan)), 10)
    watchdog.wait_for_status('bad request')
    watchdog.assert_held()


def test_s1_s5_s11_a_flood_of_requests_gets_past_neither_an_obstacle_nor_sigterm(ros):
    watchdog = WiredWatchdog(ros)
    watchdog.readings = {0: 0.25}
    watchdog.scan()
    run_script(ros, 'requesting_node.py', rate=1000)
    watchdog.wait_for_status("obstacle: 'scan' sees something 0.03 m from the body, ahead")
    watchdog.output.take(300)
    assert all(twist == ZERO for twist in watchdog.output.messages)
    watchdog.readings = {}
    watchdog.wait_for_motion()
    assert watchdog.process.stop(signal.SIGTERM) == 0
    assert_left_the_base_stopped(watchdog)


def test_s2_s4_s5_stamped_commands_two_lidars_a_mounting_and_odometry(ros):
    watchdog = WiredWatchdog(
        ros,
        TwistStamped,
        enable_stamped_cmd_vel=True,
        footprint='[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]',
        scan_topics=['front', 'rear'],
        scan_mounts=['tf', '-0.3 0 3.14159'],
        max_angular_speed=1,
    )
    area = ros.record(PolygonStamped, 'watchdog/area')
    fast = Twist(linear=Vector3(x=1.0), angular=Vector3(z=2.0))
    ros.stream('cmd_vel_in', lambda: TwistStamped(header=Header(stamp=ros.now()), twist=fast), 10)
    rear = ros.stream('rear', lambda: laser_scan(ros.now(), {0: 0.5}, 'rear_laser'), 10)
    unplaced = watchdog.scan('front', frame='front_laser')
    watchdog.wait_for_status("unknown mounting: 'front' cannot be placed: no transform")
    unplaced.cancel()

    watchdog.scan('front')
    output = watchdog.output.wait_for(lambda message: message.twist != ZERO)
    assert output.twist == Twist(linear=Vector3(x=0.25), angular=Vector3(z=0.5))
    assert output.header.frame_id == 'base_link'
    area.wait_for(lambda message: max(point.x for point in message.polygon.points) > 0.44)

    rolling_back = Odometry()
    rolling_back.twist.twist.linear.x = -1.0
    ros.stream('odom', lambda: rolling_back, 10, BEST_EFFORT)
    watchdog.wait_for_status("obstacle: 'rear' sees something 0.50 m from the body, behind")
    rear.cancel()
    watchdog.wait_for_status("stale scan: 'rear'")


def test_s10_an_emergency_stop_is_heard_from_every_kind_of_publisher_and_latches(ros):
    button = ros.node.create_publisher(Bool, 'emergency_stop', TRANSIENT_LOCAL)
    button.publish(Bool(data=True))
    watchdog = WiredWatchdog(ros)
    watchdog.scan()
    requests = ros.stream('cmd_vel_in', lambda: FORWARD, 10)
    assert watchdog.wait_for_status('emergency stop').level == DiagnosticStatus.ERROR
    ros.stream('emergency_stop', lambda: Bool(data=False), 20)  # a remote

    for next_qos in (RELIABLE, BEST_EFFORT, None):
        watchdog.assert_held()
        refusal = ros.call(Trigger, 'watchdog/reset')
        assert (refusal.success, 'still true at 1 of' in refusal.message) == (False, True)
        before = ros.node.get_clock().now().nanoseconds
        while not ros.call(Trigger, 'watchdog/reset').success:
            button.publish(Bool(data=False))
        after = ros.node.get_clock().now().nanoseconds
        watchdog.wait_for_status('old request')
        watchdog.assert_held()
        watchdog.start_afresh(requests)
        cause, reset = watchdog.wait_for_status('clear').values
        assert (cause.key, cause.value) == ('cause', 'clear')
        assert (reset.key, before < int(reset.value) < after) == ('last_reset_ns', True)

        if next_qos:
            button = ros.node.create_publisher(Bool, 'emergency_stop', next_qos)
            ros.wait_until(button.get_subscription_count, 'the watchdog to hear the button')
            while 'emergency stop' not in watchdog.status.last.message:
                button.publish(Bool(data=True))
                watchdog.output.take(5)
    assert 'incompatible' not in watchdog.process.output()


def test_s1_s10_parameters_are_read_only_and_a_second_publisher_latches(ros):
    watchdog = driving(ros)
    changes = [Parameter('max_linear_speed', value=2.0), Parameter('use_sim_time', value=True)]
    request = SetParameters.Request(parameters=[each.to_parameter_msg() for each in changes])
    results = ros.call(SetParameters, 'watchdog/set_parameters', request).results
    assert [result.successful for result in results] == [False, False]
    request = DescribeParameters.Request(names=['max_linear_speed'])
    (described,) = ros.call(
        DescribeParameters, 'watchdog/describe_parameters', request
    ).descriptors
    assert (described.read_only, described.description) == (True, 'Top speed. [m/s]')
    services = ros.node.get_service_names_and_types_by_node('watchdog', ros.namespace)
    assert [name for name, (kind,) in services if 'interfaces/' not in kind] == [
        f'{ros.namespace}/watchdog/reset'
    ]
    watchdog.wait_for_motion()

    rival = ros.node.create_publisher(Twist, 'cmd_vel', 1)
    status = watchdog.wait_for_status(f'second publisher: remap {ros.namespace}/probe')
    assert status.level == DiagnosticStatus.ERROR
    assert 'still publishes' in ros.call(Trigger, 'watchdog/reset').message
    ros.between_callbacks(ros.node.destroy_publisher, rival)
    watchdog.assert_held(20)
    ros.wait_until(lambda: ros.call(Trigger, 'watchdog/reset').success, 'a reset')
    watchdog.start_afresh(watchdog.requests)

    ros.start('watchdog')
    watchdog.process.wait_for_output(f'{ros.namespace}/watchdog from cmd_vel')


def test_s2_a_slow_clock_is_no_fault_but_a_stalled_one_is(ros):
    ticks = 0

    def tick():
        nonlocal ticks
        ticks += 1
        return Clock(clock=stamp())

    def stamp():  # a fifth of real time
        return Time(sec=ticks // 100, nanosec=ticks % 100 * 10**7)

    def scan_on_new_ticks():
        if ticks > scanned[-1]:
            scanned.append(ticks)
            ros.publisher(LaserScan, 'scan').publish(laser_scan(stamp()))

    scanned = [0]
    watchdog = WiredWatchdog(ros, use_sim_time=True, max_stamp_lead=0.5)
    watchdog.wait_for_status('clock: ROS time stands still')
    clock = ros.stream('/clock', tick, 20)
    ros.every(0.5, scan_on_new_ticks)
    watchdog.drive()
    clock.cancel()
    watchdog.wait_for_status('clock: ROS time stands still')
    watchdog.assert_held()


@pytest.mark.parametrize('topic', ['fail', 'fail_soon'])
def test_s11_its_last_word_is_zero_after_an_exception(ros, topic):
    watchdog = driving(ros, script='failing_watchdog.py')
    ros.publish(topic, Empty())
    assert watchdog.process.wait_for_exit() == 1
    assert 'ZeroDivisionError' in watchdog.process.output()
    assert_left_the_base_stopped(watchdog)


@pytest.mark.parametrize(
    ('arguments', 'line'),
    [
        (['-p', 'max_liner_speed:=0.1'], "unknown setting 'max_liner_speed'; did you mean"),
        (['-r', 'cmd_vel_in:=cmd_vel'], 'cmd_vel_in and cmd_vel are remapped to the same topic'),
    ],
)
def test_s1_bad_settings_end_it_with_one_line(ros, arguments, line):
    process = ros.start('watchdog', *arguments)
    assert process.wait_for_exit() == 2
    assert process.output().splitlines()[-1].startswith(f'error: {line}')
    assert 'Traceback' not in process.output()


def test_s2_the_mounting_comes_from_tf2(ros):
    tf2_ros = pytest.importorskip('tf2_ros')
    transform = TransformStamped(child_frame_id='laser')
    transform.header.frame_id = 'base_link'
    transform.transform.translation.x = 0.1
    rotation = transform.transform.rotation  # upside down, facing left
    rotation.w, rotation.x, rotation.y = 0.0, 0.5**0.5, 0.5**0.5
    watchdog = WiredWatchdog(ros)
    watchdog.readings = {90: 0.2}
    watchdog.scan(frame='laser')
    ros.stream('cmd_vel_in', lambda: FORWARD, 10)
    watchdog.wait_for_status('unknown mounting')
    tf2_ros.StaticTransformBroadcaster(ros.node).sendTransform(transform)
    watchdog.wait_for_status('0.08 m from the body, ahead (+0 deg)')

    rotation.w, rotation.x, rotation.y, rotation.z = 0.0, 0.0, 0.0, 1.0
    tf2_ros.StaticTransformBroadcaster(ros.node).sendTransform(transform)
    watchdog.wait_for_status("bad mounting: 'scan' has moved")
    watchdog.assert_held()
