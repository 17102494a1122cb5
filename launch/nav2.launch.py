"""Nav2's navigation_launch.py, with our planner_server and watchdog.

controller, behaviours ─► smoother ─► [collision monitor] ─┬─► cmd_vel_in ─► watchdog ─► cmd_vel
                                                 following ─┘    docking ─► cmd_vel_dock ─┘
"""

from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction
from launch.logging import get_logger
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterFile
from nav2_common.launch import ReplaceString, RewrittenYaml
from nav2_msgs.action import ComputePathThroughPoses

from grid_astar_planner.files import blaming
from grid_astar_planner.ros.launching import (
    TF_REMAPPINGS,
    common_arguments,
    is_set,
    our_node,
    respawning,
)
from grid_astar_planner.ros.nav2_messages import sends_stamped_velocity
from grid_astar_planner.settings.nav2_file import Nav2File
from grid_astar_planner.settings.server import ServerConfig
from grid_astar_planner.settings.watchdog import WatchdogConfig

# Each server's package and executable, in the order of their activation.
SERVERS = {
    'controller_server': ('nav2_controller', 'controller_server'),
    'smoother_server': ('nav2_smoother', 'smoother_server'),
    'route_server': ('nav2_route', 'route_server'),
    'behavior_server': ('nav2_behaviors', 'behavior_server'),
    'velocity_smoother': ('nav2_velocity_smoother', 'velocity_smoother'),
    'collision_monitor': ('nav2_collision_monitor', 'collision_monitor'),
    'bt_navigator': ('nav2_bt_navigator', 'bt_navigator'),
    'waypoint_follower': ('nav2_waypoint_follower', 'waypoint_follower'),
    'docking_server': ('opennav_docking', 'opennav_docking'),
    'following_server': ('opennav_following', 'opennav_following'),
}
ESSENTIAL = ('controller_server', 'behavior_server', 'velocity_smoother', 'bt_navigator')
ONLY_IF_CONFIGURED = ('route_server', 'collision_monitor', 'docking_server', 'following_server')
BEFORE_SMOOTHING = ('controller_server', 'behavior_server', 'velocity_smoother')
SERVER_TIMEOUT = 500  # ms; Nav2's 20 is too short for a Python process to acknowledge in
CLEAR_SERVICE = 'clear_entirely_global_costmap'

log = get_logger('grid_astar_planner')


class Stack:
    """The nodes that one robot's parameter file calls for."""

    def __init__(self, context: LaunchContext) -> None:
        self.context = context
        self.namespace = self.argument('namespace').rstrip('/')
        self.sim_time = is_set(context, 'use_sim_time')
        with blaming(self.argument('params_file')):
            self.parameters = self.rewritten_parameters()
            self.file = Nav2File(yaml.safe_load(self.parameters.evaluate(context).read_text()))
            stamped = sends_stamped_velocity(ComputePathThroughPoses.Goal())
            self.settings = {'enable_stamped_cmd_vel': stamped}
            self.settings |= self.file.settings(self.namespace, self.argument('robot'))
            self.server, self.watchdog = (
                group.pick(self.settings) for group in (ServerConfig, WatchdogConfig)
            )
        self.topics = {'map': 'map', 'odom': 'odom', 'cmd_vel': 'cmd_vel'}
        self.topics |= {'keepout_mask': 'keepout_filter_mask'} | self.file.topics()
        for topic in ('cmd_vel', 'keepout_mask'):
            self.topics[topic] = self.argument(f'{topic}_topic') or self.topics[topic]
        for note in self.file.notes:
            log.warning(note)
        top_speed = self.watchdog.max_linear_speed
        log.info(f'the watchdog holds the robot to max_linear_speed, {top_speed} m/s')

    def actions(self) -> list[Any]:
        servers = [name for name in SERVERS if self.is_wanted(name)]
        if 'docking_server' in servers and not self.watchdog.docking_distance:
            log.warning(
                'docking is not allowed: the watchdog stops the robot short of the dock; '
                'set its docking_distance, such as 0.15, to let it crawl up to contact'
            )
        return [
            our_node(
                self.context, 'watchdog', [self.settings], remappings=self.remap('odom', 'cmd_vel')
            ),
            *self.planner(),
            *(self.nav2_server(name, 'collision_monitor' in servers) for name in servers),
            self.manager('lifecycle_manager_navigation', ['planner_server', *servers]),
        ]

    def planner(self) -> list[Any]:
        if self.server.map_kind == 'occupancy':
            remappings = self.remap('map', 'odom', 'keepout_mask')
            remappings.append(('map_updates', f'{self.topics["map"]}_updates'))
            return [
                our_node(self.context, 'planner_server', [self.settings], remappings=remappings)
            ]

        # Nav2's own costmap then marks and clears the live obstacles. It never bonds.
        remappings = [
            *self.remap('odom', 'keepout_mask'),
            ('map', 'global_costmap/costmap'),
            ('map_updates', 'global_costmap/costmap_updates'),
            (f'global_costmap/{CLEAR_SERVICE}', f'planner/{CLEAR_SERVICE}'),
        ]
        without_lidars = {'scan_topics': [''], 'scan_mounts': ['tf'], 'scan_masks': ['']}
        costmap = self.nav2_node(
            'nav2_costmap_2d',
            'nav2_costmap_2d',
            name='global_costmap',
            namespace=f'{self.namespace}/global_costmap',
            # A late subscriber would otherwise miss the patches before it.
            overrides={
                'always_send_full_costmap': True,
                'map_topic': self.absolute(self.topics['map']),
            },
            remappings=[
                ('clear_entirely_costmap', CLEAR_SERVICE),
                *((topic, self.absolute(relative)) for topic, relative in TF_REMAPPINGS),
            ],
        )
        return [
            our_node(
                self.context,
                'planner_server',
                [self.settings | without_lidars],
                remappings=remappings,
            ),
            costmap,
            self.manager(
                'lifecycle_manager_costmap', ['global_costmap/global_costmap'], bond_timeout=0.0
            ),
        ]

    def is_wanted(self, server: str) -> bool:
        package, configured = SERVERS[server][0], self.file.has(server)
        if server in ESSENTIAL or package in get_packages_with_prefixes():
            return configured or server not in ONLY_IF_CONFIGURED
        if configured:
            log.warning(f'{server} is not started: {package} is not installed')
        return False

    def nav2_server(self, name: str, monitored: bool) -> Node:
        """Return a server whose velocity, if it has any, can only go towards the watchdog."""
        remappings = [('cmd_vel', 'cmd_vel_nav' if name in BEFORE_SMOOTHING else 'cmd_vel_in')]
        if name == 'docking_server':
            remappings = [('cmd_vel', 'cmd_vel_dock')]
        elif name == 'collision_monitor':  # on Humble its input can be called cmd_vel
            output = self.file.section(name).get('cmd_vel_out_topic', 'cmd_vel')
            remappings = [(output, 'cmd_vel_in'), ('cmd_vel', 'cmd_vel_smoothed')]
        elif name == 'velocity_smoother' and not monitored:
            remappings.append(('cmd_vel_smoothed', 'cmd_vel_in'))
        overrides = {}
        if name == 'bt_navigator':
            timeout = self.file.section(name).get('default_server_timeout', 0)
            overrides['default_server_timeout'] = max(timeout, SERVER_TIMEOUT)
        elif name == 'route_server' and (graph := self.argument('graph')):
            overrides['graph_filepath'] = graph
        return self.nav2_node(
            *SERVERS[name],
            name=None if name == 'controller_server' else name,  # it would rename its costmap too
            overrides=overrides,
            remappings=remappings,
            **respawning(self.context),
        )

    def manager(self, name: str, nodes: list[str], **overrides: Any) -> Node:
        overrides |= {'autostart': is_set(self.context, 'autostart'), 'node_names': nodes}
        return self.nav2_node(
            'nav2_lifecycle_manager', 'lifecycle_manager', name=name, overrides=overrides
        )

    def nav2_node(
        self, package: str, executable: str, overrides: dict[str, Any], **options: Any
    ) -> Node:
        options['remappings'] = [*options.get('remappings', []), *TF_REMAPPINGS]
        return Node(
            package=package,
            executable=executable,
            parameters=[self.parameters, {'use_sim_time': self.sim_time, **overrides}],
            ros_arguments=['--log-level', LaunchConfiguration('log_level')],
            output='screen',
            **{'namespace': self.namespace, **options},
        )

    def rewritten_parameters(self) -> ParameterFile:
        """Return the file as Nav2's launch files give it to the servers."""
        source = ReplaceString(
            source_file=str(Path(self.argument('params_file')).resolve(strict=True)),
            replacements={
                '<robot_namespace>': self.namespace,
                'KEEPOUT_ZONE_ENABLED': str(is_set(self.context, 'use_keepout_zones')),
                'SPEED_ZONE_ENABLED': str(is_set(self.context, 'use_speed_zones')),
            },
        )
        rewrites = {name: self.argument(name) for name in ('use_sim_time', 'autostart')}
        rewritten = RewrittenYaml(source, rewrites, self.namespace.strip('/'), convert_types=True)
        return ParameterFile(rewritten, allow_substs=True)

    def argument(self, name: str) -> str:
        return LaunchConfiguration(name).perform(self.context)

    def absolute(self, topic: str) -> str:
        return topic if topic.startswith('/') else f'{self.namespace}/{topic}'

    def remap(self, *topics: str) -> list[tuple[str, str]]:
        return [(topic, self.topics[topic]) for topic in topics]


def nodes(context: LaunchContext) -> list[Any]:
    # Made absolute, a namespace is not doubled where an including file has pushed it already.
    namespace = LaunchConfiguration('namespace').perform(context).strip('/')
    context.launch_configurations['namespace'] = f'/{namespace}'
    return Stack(context).actions()


def generate_launch_description() -> LaunchDescription:
    bringup = Path(get_package_share_directory('nav2_bringup'))
    return LaunchDescription(
        [
            *common_arguments(str(bringup / 'params' / 'nav2_params.yaml')),
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, default, description in (
                    ('autostart', 'true', 'Whether to activate the servers at once'),
                    (
                        'use_keepout_zones',
                        'true',
                        'Stands for KEEPOUT_ZONE_ENABLED in params_file',
                    ),
                    ('use_speed_zones', 'true', 'Stands for SPEED_ZONE_ENABLED in params_file'),
                    ('graph', '', "The route server's graph, if params_file does not name it"),
                    ('cmd_vel_topic', '', "The base's topic, if params_file does not name it"),
                    (
                        'keepout_mask_topic',
                        '',
                        "The mask's topic, if params_file does not name it",
                    ),
                )
            ),
            GroupAction([OpaqueFunction(function=nodes)]),
        ]
    )
