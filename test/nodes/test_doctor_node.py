"""The doctor as a process, on a graph that is miswired in many ways and then put right."""

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from harness.probe import BEST_EFFORT, TRANSIENT_LOCAL
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.parameter import Parameter
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from wired_watchdog import PATIENT, WiredWatchdog


def test_the_doctor_names_each_fault_and_ends_once_all_are_mended(ros):
    watchdog = WiredWatchdog(ros)
    watchdog.readings = {40: 0.1}
    watchdog.scan()
    ros.node.declare_parameter('robot_radius', 0.3)
    stray = rclpy.create_node('stray', namespace=ros.namespace, context=ros.node.context)
    stray.create_publisher(Twist, 'cmd_vel', 1)
    stray.create_publisher(TwistStamped, 'cmd_vel_in', 1)
    stray.create_publisher(Twist, 'platform/cmd_vel', 1)
    for topic in ('cmd_vel', 'joy_vel'):
        stray.create_subscription(Twist, topic, lambda _: None, 1)
    stray.create_subscription(LaserScan, 'scan', lambda _: None, 1)

    doctor = ros.start('doctor', watch=True, pose_source='odometry', pose_timeout=9, **PATIENT)
    for words in (
        "FAIL  map          nothing publishes on 'map'",
        "add '0.66 0.74' to scan_masks",
        f'{ros.namespace}/stray bypasses the watchdog',
        f'the stop can be bypassed: {ros.namespace}/stray also takes {ros.namespace}/joy_vel',
        f'but TwistStamped for {ros.namespace}/stray',
        f'{ros.namespace}/stray cannot hear {ros.namespace}/probe',
        f'but robot_radius 0.3 for {ros.namespace}/probe',
    ):
        doctor.wait_for_output(words)
    published = ros.node.get_publisher_names_and_types_by_node('doctor', ros.namespace)
    assert {name for name, _ in published} <= {'/rosout', '/parameter_events'}

    ros.publisher(OccupancyGrid, 'map', TRANSIENT_LOCAL).publish(
        OccupancyGrid(header=Header(frame_id='m'))
    )
    doctor.wait_for_output("FAIL  pose         nothing has arrived on 'odom'")

    doctor.expected_to_run = False
    stray.destroy_node()
    watchdog.readings = {}
    ros.node.set_parameters([Parameter('robot_radius', value=0.22)])
    ros.stream('odom', lambda: Odometry(header=Header(frame_id='m')), 5, BEST_EFFORT)
    assert doctor.wait_for_exit() == 0
    assert 'No fault found.' in doctor.output()
    assert doctor.output().rstrip().endswith('pose_timeout: 9.0')


def test_the_doctor_reports_once_and_fails_on_an_empty_graph(ros):
    doctor = ros.start('doctor', listen_time=1, use_sim_time=True)
    assert doctor.wait_for_exit() == 1
    assert doctor.output().count('to fix before driving') == 1
    assert '0 watchdogs are running' in doctor.output()
    assert 'nothing publishes /clock' in doctor.output()
