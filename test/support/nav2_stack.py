"""Real Nav2 under nav2.launch.py, driving its loopback simulator through depot."""

import re
from pathlib import Path

import yaml
from action_msgs.msg import GoalStatus
from ament_index_python import get_package_prefix, get_package_share_directory
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped, Twist
from harness.probe import TRANSIENT_LOCAL
from harness.robot import goal_message
from nav2_client import Action, state_of
from nav2_msgs.action import NavigateThroughPoses, NavigateToPose
from shared_data import shared_file
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.messages import transform_from_ros

# The cheapest controller and lidar, and patience for a busy machine.
CHANGES = {
    'controller_server': {
        'FollowPath': {
            'plugin': 'nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController',
            'transform_tolerance': 1.0,
        },
        'costmap_update_timeout': 5.0,
    },
    'bt_navigator': {'wait_for_service_timeout': 20000},
    'collision_monitor': {'source_timeout': 5.0},
    'planner_server': {'pose_timeout': 5.0},
    'watchdog': {
        'max_linear_speed': 0.4,
        'scan_timeout': 2.0,
        'max_blind_angle': 0.3,
        'allow_empty_world': True,  # its lidar reaches no wall from the start
        'clock_timeout': 5.0,
        'max_stamp_lead': 0.5,
    },
    'loopback_simulator': {
        'base_frame_id': 'base_link',
        'scan_frame_id': 'laser',
        'update_duration': 0.05,
        'scan_publish_dur': 0.25,
        'scan_angle_increment': 0.1047,
        'scan_range_max': 3.0,
    },
}


def stock_file():
    """Return Nav2's own file, for a robot in any namespace."""
    file = Path(get_package_share_directory('nav2_bringup'), 'params', 'nav2_params.yaml')
    text = re.sub(r'(topic: "?)/', r'\1<robot_namespace>/', file.read_text())
    return yaml.safe_load(text.replace('base_footprint', 'base_link'))


def stock_parameters(**planner_server):
    """Return that file with CHANGES."""
    tree = stock_file()
    for node, changes in CHANGES.items():
        tree.setdefault(node, {'ros__parameters': {}})['ros__parameters'].update(changes)
    tree['planner_server']['ros__parameters'].update(planner_server)
    return tree


def launch(ros, tree, *arguments):
    file = ros.folder / 'nav2_params.yaml'
    file.write_text(yaml.safe_dump(tree))
    arguments += f'namespace:={ros.namespace}', f'params_file:={file}'
    return ros.run('ros2', 'launch', 'grid_astar_planner', 'nav2.launch.py', *arguments)


class Nav2Robot:
    def __init__(self, ros, start, without=(), sim_time=False, changes=None, **planner_server):
        self.ros, self._start = ros, Pose(*start)
        self.to_pose = Action(ros, NavigateToPose, 'navigate_to_pose')
        self.through = Action(ros, NavigateThroughPoses, 'navigate_through_poses')
        self.requests = ros.record(Twist, 'cmd_vel_in')
        self.commands = ros.record(Twist, 'cmd_vel')
        self.watchdog = ros.record(DiagnosticStatus, 'watchdog/status', TRANSIENT_LOCAL)
        self.trail = []
        ros.node.create_subscription(TFMessage, 'tf', self._on_tf, 10)

        tree = stock_parameters(**planner_server)
        for server in without:
            tree.pop(server, None)
        for node, parameters in (changes or {}).items():
            section = tree[node].get(node, tree[node])  # a costmap's name comes twice
            section['ros__parameters'].update(parameters)
        simulator = tree['loopback_simulator']['ros__parameters'] | {'publish_clock': sim_time}
        has_amcl = not simulator.get('publish_map_odom_tf', True)
        self._start_world(simulator, {'amcl': tree['amcl']['ros__parameters']} if has_amcl else {})
        self.launch = launch(ros, tree, f'use_sim_time:={sim_time}')
        ros.wait_until(self._is_up, 'Nav2 to come up')

    @property
    def pose(self):
        return self.trail[-1]

    def _is_up(self):
        output = self.launch.output()
        assert 'process has died' not in output
        managers = len(re.findall(r'\[lifecycle_manager-\d+\]: process started', output))
        return output.count('Managed nodes are active') == managers > 0

    def near(self, ahead, sideways=0.0):
        return self.pose.x + ahead, self.pose.y + sideways, 0.0

    def go(self, goal):
        return self.to_pose.send(pose=goal_message(*goal))

    def arrives(self, goal, within=0.3):
        status, _ = self.to_pose.outcome(self.go(goal))
        is_there = self.pose.distance_to(Pose(*goal)) < within
        return status == GoalStatus.STATUS_SUCCEEDED and is_there

    def publishers(self, topic):
        found = self.ros.node.get_publishers_info_by_topic(self.ros.node.resolve_topic_name(topic))
        return {each.node_name for each in found}

    def _on_tf(self, message):
        for link in message.transforms:
            if link.child_frame_id == 'base_link':
                moved = transform_from_ros(link.transform.translation, link.transform.rotation)
                self.trail.append(self._start.compose(moved.pose))

    def _start_world(self, simulator, localisers):
        ros = self.ros
        laser = TransformStamped(header=Header(frame_id='base_link'), child_frame_id='laser')
        ros.publisher(TFMessage, 'tf_static', TRANSIENT_LOCAL).publish(
            TFMessage(transforms=[laser])
        )
        depot = str(shared_file('ros/nav2/depot.yaml'))
        self._run('nav2_map_server', 'map_server', yaml_filename=depot)
        for name, parameters in localisers.items():
            self._run(f'nav2_{name}', name, **parameters)
        self._run(
            'nav2_lifecycle_manager',
            'lifecycle_manager',
            autostart=True,
            bond_timeout=0.0,
            node_names=['map_server', *localisers],
        )
        for name in ('map_server', *localisers):
            ros.wait_until(lambda name=name: state_of(ros, name) == 'active', name)
        self._run('nav2_loopback_sim', 'loopback_simulator', **simulator)
        ros.wait_until(lambda: len(self.trail) > 10, 'the simulator')
        start = PoseWithCovarianceStamped(header=Header(frame_id='map'))
        start.pose.pose = goal_message(*self._start).pose
        ros.publish('initialpose', start)

    def _run(self, package, executable, **parameters):
        program = Path(get_package_prefix(package), 'lib', package, executable)
        file = self.ros.folder / f'{executable}.yaml'
        file.write_text(yaml.safe_dump({'/**': {'ros__parameters': parameters}}))
        rules = [f'/{name}:={name}' for name in ('tf', 'tf_static', 'map_server/map')]
        remaps = [
            word for rule in (f'__ns:={self.ros.namespace}', *rules) for word in ('-r', rule)
        ]
        self.ros.run(program, '--ros-args', *remaps, '--params-file', file)
