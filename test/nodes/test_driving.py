"""The planner, the follower and the watchdog, as processes, drive the light robot."""

import os
import signal

import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from harness.probe import ROOT, TRANSIENT_LOCAL
from harness.robot import RosRobot, goal_message, map_message, odometry_message
from nav_msgs.msg import Path
from std_msgs.msg import Header

from grid_astar_planner import load_map

START, GOAL = (7.5, 2.5, 0.0), (10.5, 2.5, 1.0)
DRIVE_TIME = 400  # s


def drive_round_a_box(ros, **settings):
    robot = RosRobot(ros, load_map('rooms'), START, **settings)
    robot.body.drop_box((9.0, 2.5), 0.3)
    robot.wait_for_nodes()
    ros.publish('goal_pose', goal_message(*GOAL))
    ros.wait_until(lambda: robot.collided or robot.rests_at(GOAL), 'arrival', DRIVE_TIME)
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


def test_s16_the_follower_drops_a_path_that_no_planner_withdraws(ros):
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
