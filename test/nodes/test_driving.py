"""The planner, the follower and the watchdog, as processes, drive the light robot."""

import os
import signal
import time

import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from harness.probe import ROOT, TRANSIENT_LOCAL
from harness.robot import RosRobot, goal_message, map_message, odometry_message
from nav2_msgs.msg import SpeedLimit
from nav_msgs.msg import Path
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from grid_astar_planner import load_map
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.people.moving_obstacles import MovingObstacles
from grid_astar_planner.sensing.messages import cloud_from_ros

START, GOAL = (7.5, 2.5, 0.0), (10.5, 2.5, 1.0)
DRIVE_TIME = 400  # s


def drive_round_a_box(ros, **settings):
    robot = RosRobot(ros, load_map('rooms'), START, **settings)
    robot.body.drop_box((9.0, 2.5), 0.3)
    robot.wait_for_nodes()
    ros.publish('goal_pose', goal_message(*GOAL))
    status = ros.record(DiagnosticStatus, 'planner/status', TRANSIENT_LOCAL)
    status.wait_for(
        lambda it: it.level == it.ERROR or it.message.startswith('arrived'), DRIVE_TIME
    )
    assert status.last.message.startswith('arrived')
    ros.wait_until(lambda: robot.rests_at(GOAL), 'rest at the goal')
    assert not robot.collided


def test_the_robot_goes_round_a_box_that_is_not_on_the_map(ros):
    for node in ('watchdog', 'planner', 'follower'):
        ros.start(node, '--params-file', ROOT / 'config' / 'params.yaml', pose_source='odometry')
    ros.publish('map', map_message(load_map('rooms')), TRANSIENT_LOCAL)
    drive_round_a_box(ros)


def test_a_turtlebot3_with_its_own_lidar_goes_round_the_box_too(ros):
    for node in ('watchdog', 'planner', 'follower'):
        ros.start(node, robot='turtlebot3_burger', pose_source='odometry')
    ros.publish('map', map_message(load_map('rooms')), TRANSIENT_LOCAL)
    drive_round_a_box(ros, robot='turtlebot3_burger', sim_dark_share=0.1)


def test_a_robot_with_only_a_depth_camera_goes_round_the_box(ros):
    camera = {
        'scan_topics': [''],
        'cloud_topics': ['cloud'],
        'cloud_mounts': ['0.1 0 0.4 0 0.2 0 optical'],
    }
    # Under emulation, casting a cloud holds up the simulated base and its odometry too.
    late = {'scan_timeout': 2.0, 'command_timeout': 2.0, 'reaction_time': 0.6}
    for node in ('watchdog', 'planner', 'follower'):
        ros.start(node, pose_source='odometry', **late, **camera)
    ros.publish('map', map_message(load_map('rooms')), TRANSIENT_LOCAL)
    drive_round_a_box(ros, **camera)


def test_s9_the_watchdog_publishes_what_moves(ros):
    moving_obstacles = ros.record(PointCloud2, 'watchdog/movers')
    ros.start('watchdog')
    robot = RosRobot(ros, load_map('rooms'), START)

    def walk():
        robot.body.people = {'walker': complex(8.5 + abs(time.monotonic() / 2 % 4 - 2), 2.5)}

    ros.every(0.05, walk)
    points, velocities = MovingObstacles.of(
        cloud_from_ros(moving_obstacles.wait_for(lambda cloud: cloud.width))
    )
    assert np.abs(points - 1.8).max() < 1.5
    assert np.abs(velocities).max() > 0.1


def test_a_malformed_cloud_gets_a_status_and_the_watchdog_lives_on(ros):
    status = ros.record(DiagnosticStatus, 'watchdog/status', TRANSIENT_LOCAL)
    watchdog = ros.start('watchdog', scan_topics=[''], cloud_topics=['cloud'])
    ros.stream('cloud', lambda: PointCloud2(width=640, height=480, point_step=16))
    status.wait_for(
        lambda it: it.message.startswith("bad cloud: 'cloud' is malformed: it has only")
    )
    assert watchdog.running


def test_the_follower_obeys_a_speed_mask_and_nav2s_speed_limit(ros):
    _, requests, _ = start_following(ros)
    for topic, message, speed in (
        ('speed_mask', map_message(Grid(np.full((20, 20), 40), 1.0)), 0.15),
        ('speed_limit', SpeedLimit(percentage=True, speed_limit=20.0), 0.05),
        ('speed_limit', SpeedLimit(speed_limit=9.0), 0.15),
    ):
        ros.publish(topic, message, TRANSIENT_LOCAL)
        ros.wait_until(
            lambda speed=speed: (
                [round(it.twist.linear.x, 3) for it in requests.messages[-5:]] == [speed] * 5
            )
        )


def start_following(ros):
    """Return the follower, its requests and the stream of poses."""
    requests = ros.record(TwistStamped, 'cmd_vel_in')
    follower = ros.start('follower', pose_source='odometry', enable_stamped_cmd_vel=True)
    poses = ros.stream('odom', lambda: odometry_message(ros, START))
    path = Path(header=Header(frame_id='map'), poses=[goal_message(*START), goal_message(*GOAL)])
    ros.publish('plan', path, TRANSIENT_LOCAL)
    return follower, requests, poses


def test_the_follower_stops_on_a_stale_pose_and_on_an_empty_path(ros):
    _, requests, poses = start_following(ros)
    for interrupt in (poses.cancel, lambda: ros.publish('plan', Path())):
        poses.reset()
        requests.wait_for(lambda request: request.twist.linear.x > 0)
        interrupt()
        requests.wait_for(lambda request: request.twist == Twist())


def test_the_follower_stops_while_the_planner_is_frozen_or_dead_but_obeys_another_program(ros):
    requests = ros.record(Twist, 'cmd_vel_in')
    status = ros.record(DiagnosticStatus, 'follower/status', TRANSIENT_LOCAL)
    patient = {'pose_source': 'odometry', 'pose_timeout': 60.0, 'progress_timeout': 3600.0}
    ros.start('follower', **patient)
    planner = ros.start('planner', **patient)
    ros.stream('odom', lambda: odometry_message(ros, START))
    ros.publish('map', map_message(load_map('rooms')), TRANSIENT_LOCAL)
    heartbeats = ros.record(Path, 'planner/heartbeat')
    ros.publish('goal_pose', goal_message(*GOAL))

    def wait_for_motion():
        requests.skip_past()
        requests.wait_for(lambda request: request.linear.x > 0)

    def wait_for_rest():
        ros.wait_until(
            lambda: status.last.message.startswith('no planner') and requests.last == Twist(),
            'a zero for want of the planner',
        )

    wait_for_motion()
    heartbeats.take(10)
    planner.popen.send_signal(signal.SIGSTOP)
    wait_for_rest()
    planner.popen.send_signal(signal.SIGCONT)
    wait_for_motion()
    heartbeats.take(10)
    planner.kill_group()
    wait_for_rest()
    path = Path(header=Header(frame_id='map'), poses=[goal_message(*START), goal_message(9, 2.5)])
    ros.publish('plan', path, TRANSIENT_LOCAL)
    requests.skip_past()
    for _ in range(40):  # cycles, for over twice planner_timeout
        requests.wait_for(lambda request: request.linear.x > 0)


def test_s10_the_follower_drops_a_path_that_no_planner_withdraws(ros):
    follower, requests, _ = start_following(ros)
    requests.wait_for(lambda request: request.twist.linear.x > 0)
    for level in (DiagnosticStatus.ERROR, DiagnosticStatus.OK):
        ros.publish(
            'watchdog/status', DiagnosticStatus(level=level), TRANSIENT_LOCAL, subscribers=2
        )
    follower.wait_for_output('dropped the path')
    ros.wait_until(lambda: requests.last.twist == Twist(), 'a zero')


@pytest.mark.parametrize('robot', ['', 'turtlebot4'])
def test_the_launch_file_drives_the_robot_and_ends_with_the_watchdog(ros, robot):
    pytest.importorskip('launch_ros')
    packages = pytest.importorskip('ament_index_python.packages').get_packages_with_prefixes()
    if 'grid_astar_planner' not in packages:
        pytest.skip('needs this package installed')
    params = yaml.safe_load((ROOT / 'config' / 'params.yaml').read_text())
    params['/**']['ros__parameters']['pose_source'] = 'odometry'
    (ros.folder / 'params.yaml').write_text(yaml.safe_dump(params))
    status = ros.record(DiagnosticStatus, 'planner/status', TRANSIENT_LOCAL)
    launch = ros.run(
        *('ros2', 'launch', 'grid_astar_planner', 'planner.launch.py', 'use_respawn:=True'),
        f'namespace:={ros.namespace}',
        f'params_file:={ros.folder}/params.yaml',
        f'map:={ROOT}/grid_astar_planner/examples/rooms.yaml',
        *[f'robot:={robot}'] * bool(robot),
    )
    status.wait_for(lambda message: message.message.startswith('idle'))
    drive_round_a_box(ros, robot=robot)

    started = next(line for line in launch.output().splitlines() if '[watchdog-' in line)
    os.kill(int(started.rpartition('[')[2].rstrip(']')), signal.SIGTERM)
    launch.wait_for_exit()
    assert status.last.message.startswith('exited')
