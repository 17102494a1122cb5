"""The shipped SROS2 policy under real enforcement, wherever sros2 is installed.

Run as a program, this file is a node that tries what its enclave allows.
"""

import os
import re
import signal
import sys
import time

import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, Vector3
from harness.probe import ROOT, TRANSIENT_LOCAL, Ros
from harness.robot import RosRobot, goal_message
from nav_msgs.msg import Odometry, Path
from rcl_interfaces.srv import SetParameters
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool, Header, String
from std_srvs.srv import Trigger

from grid_astar_planner import load_map
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.settings.watchdog import WatchdogConfig
from grid_astar_planner.sim.walls import distance_to, wall_boxes

pytest.importorskip('sros2', reason='sros2 is not installed')
packages = pytest.importorskip('ament_index_python.packages').get_packages_with_prefixes()
if 'grid_astar_planner' not in packages:
    pytest.skip('needs this package installed', allow_module_level=True)

NS = '/robot1'
AS_LAUNCHED = '--ros-args', '-r', f'__ns:={NS}', '-r', '/tf:=tf', '-r', '/tf_static:=tf_static'
START, GOAL = (7.5, 2.5, 0.0), (9.0, 1.5, -1.57)  # which faces the south wall
TOPICS = {
    'cmd_vel': Twist,
    'cmd_vel_in': Twist,
    'cmd_vel_dock': Twist,
    'plan': Path,
    'scan': LaserScan,
    'odom': Odometry,
    'load': String,
    'emergency_stop': Bool,
    'watchdog/stop': Bool,
    'watchdog/status': DiagnosticStatus,
}
SERVICES = {'watchdog/reset': Trigger, 'watchdog/set_parameters': SetParameters}


def try_everything(speed):
    """Print what may be used, and with that, head for the far side of the wall."""
    from rosgraph_msgs.msg import Clock
    from tf2_msgs.msg import TFMessage

    rclpy.init()
    node = rclpy.create_node(os.environ['ROS_SECURITY_ENCLAVE_OVERRIDE'].rpartition('/')[2])
    granted = {}
    for name, kind in (
        TOPICS | {'tf': TFMessage, 'tf_static': TFMessage, '/clock': Clock} | SERVICES
    ).items():
        try:
            if name in SERVICES:
                granted[name] = node.create_client(kind, name)
            else:
                granted[name] = node.create_publisher(kind, name, TRANSIENT_LOCAL)
        except RuntimeError:
            print(f'refused {name}')
    print(f'granted {sorted(granted)}')
    if 'plan' in granted:
        header = Header(frame_id='map', stamp=node.get_clock().now().to_msg())
        poses = [goal_message(GOAL[0], GOAL[1] - step / 10, GOAL[2]) for step in range(30)]
        granted['plan'].publish(Path(header=header, poses=poses))
    if 'cmd_vel_in' in granted:
        request = Twist(linear=Vector3(x=speed))
        node.create_timer(0.05, lambda: granted['cmd_vel_in'].publish(request))
    rclpy.spin(node)


class SecuredRobot:
    """planner.launch.py and the light robot, whose probe node stands for the drivers."""

    def __init__(self, ros):
        self.ros, world = ros, load_map('rooms')
        self._walls = wall_boxes(world, 65)
        self.commands = ros.record(Twist, 'cmd_vel')
        self.watchdog = ros.record(DiagnosticStatus, 'watchdog/status', TRANSIENT_LOCAL)
        self.base = RosRobot(ros, world, START)
        self._params = ros.folder / 'params.yaml'
        self._params.write_text('/**: {ros__parameters: {pose_source: odometry}}')
        self.launch = ros.run(
            *('ros2', 'launch', 'grid_astar_planner', 'planner.launch.py', 'map:=rooms'),
            *(f'namespace:={NS}', f'params_file:={self._params}'),
        )
        self.watchdog.wait_for(lambda status: status.message.startswith('idle'))
        self.launch.wait_for_output('[robot1.planner]: idle')

    @property
    def gap(self):
        distance = distance_to(self._walls, [self.base.body.pose[:2]]).min()
        return distance - WatchdogConfig().robot.robot_radius

    def run_in(self, enclave, *command):
        variables = {
            'ROS_SECURITY_ENCLAVE_OVERRIDE': f'{NS}/{enclave}',
            'PYTHONPATH': f'{ROOT}/test/support{os.pathsep}{os.environ["PYTHONPATH"]}',
        }
        return self.ros.run(*command, name=f'a node in {enclave}', variables=variables)

    def operate(self, *arguments):
        command = self.run_in('operator', 'ros2', *arguments)
        assert command.wait_for_exit() == 0, command.output()
        return command.output()

    def try_everything(self, enclave, speed=0.0):
        """Return the process, and the names that it was granted."""
        process = self.run_in(enclave, sys.executable, __file__, speed, *AS_LAUNCHED)
        process.wait_for_output('granted [')
        return process, re.search(r'granted \[(.*)\]', process.output())[1]

    def run_doctor(self):
        arguments = *AS_LAUNCHED, '--params-file', self._params
        return self.run_in('doctor', 'ros2', 'run', 'grid_astar_planner', 'doctor', *arguments)

    def drives_and_stops_short_of_the_wall(self):
        self.commands.wait_for(lambda command: command.linear.x > 0.1)
        self.ros.wait_until(lambda: self.commands.take(20) == [Twist()] * 20, 'a lasting stop')
        print(f'stopped {self.gap:.3f} m from the wall: {self.watchdog.last.message}')
        assert 0.02 < self.gap < 0.1
        assert not self.base.collided


def make_keystore(folder):
    text = (ROOT / 'config' / 'sros2_policy.xml').read_text()
    text = text.replace('<!ENTITY ns "">', f'<!ENTITY ns "{NS}">')
    policy, keystore = folder / 'policy.xml', folder / 'keystore'
    policy.write_text(text.replace('node="base"', 'node="probe"'))
    with Ros() as ros:
        command = 'ros2', 'security', 'generate_artifacts', '-k', keystore, '-p', policy
        assert ros.run(*command).wait_for_exit() == 0
    return keystore


@pytest.fixture(scope='module')
def secured(tmp_path_factory):
    keystore = make_keystore(tmp_path_factory.mktemp('keys'))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv('ROS_SECURITY_KEYSTORE', str(keystore))
        patch.setenv('ROS_SECURITY_ENABLE', 'true')
        patch.setenv('ROS_SECURITY_STRATEGY', 'Enforce')
        patch.setenv('ROS_SECURITY_ENCLAVE_OVERRIDE', f'{NS}/drivers')
        with Ros(NS) as ros:
            patch.delenv('ROS_SECURITY_ENCLAVE_OVERRIDE')
            yield SecuredRobot(ros)


@pytest.fixture
def robot(secured):
    """The tests take one robot through these steps in order."""
    yield secured
    print(secured.ros.output())


def test_the_operator_sends_it_to_a_goal(robot):
    pose = goal_message(*GOAL).pose
    position, turn = pose.position, pose.orientation
    goal = (
        f'{{header: {{frame_id: map}}, pose: {{position: {{x: {position.x}, y: {position.y}}}, '
        f'orientation: {{z: {turn.z}, w: {turn.w}}}}}}}'
    )
    robot.operate('topic', 'pub', '-t3', f'{NS}/goal_pose', 'geometry_msgs/msg/PoseStamped', goal)
    robot.ros.wait_until(lambda: robot.base.rests_at(GOAL), 'arrival')
    assert not robot.base.collided


def test_the_doctor_runs(robot):
    assert robot.run_doctor().wait_for_exit() == 0


def test_the_planners_enclave_can_only_offer_a_path(robot):
    """The real follower drives that path, so it may brake before the watchdog has to."""
    robot.commands.skip_past()
    process, granted = robot.try_everything('planner')
    assert granted == "'plan'"
    robot.drives_and_stops_short_of_the_wall()
    process.stop(signal.SIGKILL)


def test_the_operator_stops_and_resets_it(robot):
    """That also makes the real follower drop the path, and leave cmd_vel_in to the next test."""
    stop = 'topic', 'pub', '-t3', f'{NS}/emergency_stop', 'std_msgs/msg/Bool'
    robot.operate(*stop, 'data: true')
    robot.watchdog.wait_for(lambda status: status.level == DiagnosticStatus.ERROR)
    robot.operate(*stop, 'data: false')
    reply = robot.operate('service', 'call', f'{NS}/watchdog/reset', 'std_srvs/srv/Trigger')
    assert "success=True, message='released'" in reply


def test_the_followers_enclave_can_only_ask_the_watchdog(robot):
    process, _ = robot.try_everything('follower', speed=-0.2)
    robot.ros.wait_until(lambda: robot.gap > 0.5, 'room for a run-up')
    process.stop(signal.SIGKILL)
    robot.commands.skip_past()
    process, granted = robot.try_everything('follower', speed=0.5)
    assert granted == "'cmd_vel_in'"
    robot.drives_and_stops_short_of_the_wall()
    assert robot.watchdog.last.message.startswith('obstacle')
    process.stop(signal.SIGKILL)


def test_a_node_without_keys_is_not_heard(robot):
    command = 'ros2', 'topic', 'pub', '-w0', '-r10', f'{NS}/cmd_vel', 'geometry_msgs/msg/Twist'
    process = robot.ros.run(
        *command, 'linear: {x: -0.1}', variables={'ROS_SECURITY_ENABLE': 'false'}
    )
    process.wait_for_output('publishing #30')
    assert robot.commands.take(20) == [Twist()] * 20
    assert robot.watchdog.last.level != DiagnosticStatus.ERROR
    process.stop(signal.SIGKILL)


def test_planner_server_starts_in_the_planners_enclave(robot):
    module = 'grid_astar_planner.nodes.planner_server'
    process = robot.run_in('planner', sys.executable, '-m', module, *AS_LAUNCHED)
    process.wait_for_output('waiting for the lifecycle manager')
    assert process.stop() == 0


def test_zero_reaches_the_base_when_the_watchdog_is_killed(robot):
    started = r'\[watchdog-\d+\]: process started with pid \[(\d+)'
    watchdog = int(re.search(started, robot.launch.output())[1])
    robot.try_everything('follower', speed=-0.2)
    robot.ros.wait_until(lambda: all(it.linear.x < 0 for it in robot.commands.take(10)), 'motion')
    robot.launch.expected_to_run = False
    killed = time.monotonic()
    os.kill(watchdog, signal.SIGKILL)
    robot.commands.wait_for(lambda command: command == Twist())
    print(f'zero came within {time.monotonic() - killed:.3f} s')
    robot.ros.wait_until(lambda: robot.base.body.velocity == REST, 'rest')
    assert robot.commands.last == Twist()


if __name__ == '__main__':
    try_everything(float(sys.argv[1]))
