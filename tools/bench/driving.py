"""Our three nodes against stock Nav2, each driving the simulator node through the warehouse."""

import time
from pathlib import Path

import numpy as np
import yaml
from ament_index_python import get_package_prefix, get_package_share_directory
from geometry_msgs.msg import Point, PointStamped, Twist
from harness.probe import BEST_EFFORT, TRANSIENT_LOCAL, Ros
from harness.robot import goal_message, map_message
from nav2 import WARM_UP, core_shares
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from rclpy.action import ActionClient
from rclpy.serialization import deserialize_message
from workloads import DATA, MAPS

from grid_astar_planner import load_map
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.messages import pose_from_ros

START, GOAL = Pose(3.5, -21.0, np.pi / 2), Pose(3.5, 3.0, np.pi / 2)
ROBOT = {
    'max_linear_speed': 1.0,
    'linear_deceleration': 1.0,
    'sim_beams': 1081,
    'sim_scan_rate': 40.0,
    'sim_range_max': 30.0,
}
THEIR_SERVERS = {
    'controller_server': 'nav2_controller',
    'planner_server': 'nav2_planner',
    'behavior_server': 'nav2_behaviors',
    'velocity_smoother': 'nav2_velocity_smoother',
    'collision_monitor': 'nav2_collision_monitor',
    'bt_navigator': 'nav2_bt_navigator',
}
TRIALS = 10
STANDING, DRIVING = 15.0, 10.0  # s
BOX_AHEAD, BOX_CLEARANCE = 2.0, 0.35  # m; Nav2 marks obstacles within 2.5 m


def start_ours(ros):
    return [ros.start(node, **ROBOT) for node in ('watchdog', 'planner', 'follower')]


def start_nav2(ros):
    """Start the servers that a trip uses, with Nav2's own file but for the top speed."""
    stock = Path(get_package_share_directory('nav2_bringup'), 'params', 'nav2_params.yaml')
    tree = yaml.safe_load(stock.read_text().replace('base_footprint', 'base_link'))
    speed = ROBOT['max_linear_speed']
    tree['controller_server']['ros__parameters']['FollowPath']['vx_max'] = speed
    tree['velocity_smoother']['ros__parameters']['max_velocity'][0] = speed
    tree['lifecycle_manager'] = {
        'ros__parameters': {'autostart': True, 'node_names': list(THEIR_SERVERS)}
    }
    file = ros.folder / 'nav2_params.yaml'
    file.write_text(yaml.safe_dump(tree))
    processes = []
    for name, package in (THEIR_SERVERS | {'lifecycle_manager': 'nav2_lifecycle_manager'}).items():
        remap = [] if name == 'collision_monitor' else ['-r', 'cmd_vel:=cmd_vel_nav']
        program = Path(get_package_prefix(package), 'lib', package, name)
        processes.append(ros.run(program, '--ros-args', '--params-file', file, *remap))
    processes[-1].wait_for_output('Managed nodes are active')
    return processes


class Drive:
    """The simulated robot, and a client that sends it towards GOAL."""

    def __init__(self, ros, start_stack):
        world = DATA / MAPS['warehouse']
        place = {'sim_x': START.x, 'sim_y': START.y, 'sim_yaw': START.yaw}
        ros.start('simulator', sim_world=str(world), **place, **ROBOT)
        ros.publish('map', map_message(load_map(world)), TRANSIENT_LOCAL, subscribers=0)
        self.processes = {process.name: process for process in start_stack(ros)}
        self._ros, self._plans = ros, []
        self._commands = ros.record(Twist, 'cmd_vel')
        self._odometry = ros.record(Odometry, 'odom', BEST_EFFORT)
        ros.node.create_subscription(PathMessage, 'plan', self._on_plan, 10, raw=True)
        self._client = ActionClient(ros.node, NavigateToPose, 'navigate_to_pose')
        ros.wait_until(self._client.server_is_ready, 'navigate_to_pose')
        time.sleep(WARM_UP)

    @property
    def speed(self):
        return self._odometry.last.twist.twist.linear.x

    def set_off(self):
        """Send the goal. Return the ms until the base is told to move."""
        goal, sent = NavigateToPose.Goal(pose=goal_message(*GOAL)), []

        def send():
            sent.append(time.monotonic())
            return self._client.send_goal_async(goal)

        self._commands.skip_past()
        self._trip = self._ros.result(self._ros.between_callbacks(send))
        moving = self._commands.wait_for(lambda it: it.linear.x or it.angular.z)
        index = next(at for at, it in enumerate(self._commands.messages) if it is moving)
        return 1e3 * (self._commands.times[index] - sent[0])

    def meet_a_box(self):
        """Put a box on the path. Return the ms until a path round it arrives, and remove it."""
        here = START.compose(pose_from_ros(self._odometry.last.pose.pose))
        path = points_of(self._plans[-1][1])
        ahead = path[np.abs(path - complex(*here[:2])).argmin() :]
        box = ahead[(np.abs(ahead - ahead[0]) >= BOX_AHEAD).argmax()]
        click = PointStamped(point=Point(x=box.real, y=box.imag))
        self._plans.clear()
        self._ros.publish('clicked_point', click)
        dropped, unread = time.monotonic(), 0
        while True:
            self._ros.wait_until(lambda at=unread: len(self._plans) > at, 'a new path')
            (arrived, plan), unread = self._plans[unread], unread + 1
            if len(path := points_of(plan)) and np.abs(path - box).min() > BOX_CLEARANCE:
                self._ros.publish('clicked_point', click)
                return 1e3 * (arrived - dropped)

    def halt(self):
        self._ros.result(self._ros.between_callbacks(self._trip.cancel_goal_async))
        self._ros.wait_until(lambda: self.speed == 0, 'the robot to stop')
        time.sleep(1.0)

    def _on_plan(self, serialised):
        self._plans.append((time.monotonic(), serialised))


def points_of(serialised):
    positions = [it.pose.position for it in deserialize_message(serialised, PathMessage).poses]
    return np.array([complex(it.x, it.y) for it in positions])


def report(what, shares):
    each = ', '.join(f'{name} {share:.1%}' for name, share in shares.items())
    print(f'  {what}: {sum(shares.values()):.1%} of a core ({each})')


def main() -> None:
    rng = np.random.default_rng(0)
    for name, start_stack in (('ours', start_ours), ('Nav2', start_nav2)):
        print(name)
        with Ros('/') as ros:
            drive = Drive(ros, start_stack)
            report('at rest', core_shares(drive.processes, STANDING))
            drive.set_off()
            time.sleep(WARM_UP)
            shares = core_shares(drive.processes, DRIVING)
            report(f'driving at {drive.speed:.2f} m/s', shares)
        with Ros('/') as ros:
            drive, times = Drive(ros, start_stack), []
            for _ in range(TRIALS):
                time.sleep(rng.uniform(0, 1))  # so that no trial is in step with a timer
                starting = drive.set_off()
                time.sleep(rng.uniform(0, 1))
                times.append((starting, drive.meet_a_box()))
                drive.halt()
        for what, each in zip(('goal to motion', 'box to path'), np.transpose(times), strict=True):
            print(f'  {what}: median {np.median(each):.0f} ms, worst {each.max():.0f} ms')
