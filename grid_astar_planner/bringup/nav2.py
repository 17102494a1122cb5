"""Nav2's navigation_launch.py, with our planner_server and watchdog.

controller, behaviours ─► smoother ─► [collision monitor] ─┬─► cmd_vel_in ─► watchdog ─► cmd_vel
                                                 following ─┘    docking ─► cmd_vel_dock ─┘
"""

from collections.abc import Collection
from typing import Any

from grid_astar_planner.bringup.nodes import (
    TF_REMAPPINGS,
    Arguments,
    NodeSpec,
    file_publisher,
    our_node,
)
from grid_astar_planner.nav2.parameters import Nav2File
from grid_astar_planner.settings.navigation import ServerConfig
from grid_astar_planner.settings.params_file import Section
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

# A standalone costmap calls these services NAME_costmap, but clients expect NAME_global_costmap.
# Our planner_server forwards clear_entirely itself.
_COSTMAP_SERVICES = ('clear_around', 'clear_around_pose', 'clear_except', 'get_cost')
_INITIAL_POSE_TIMEOUT = 365 * 86400.0  # s; the costmap must wait however late the pose comes
_WITHOUT_SENSORS = {
    **{name: [''] for name in ('scan_topics', 'scan_masks', 'cloud_topics')},
    **{name: ['tf'] for name in ('scan_mounts', 'cloud_mounts')},
}


class Nav2Stack:
    """The nodes that one robot's parameter file calls for, and the `warnings` that go with them.

    `file` is the parsed parameter file, and `given_file` is the same file as launch passes it to
    Nav2's nodes. `stamped` says whether this Nav2 sends TwistStamped by default.
    """

    def __init__(
        self,
        arguments: Arguments,
        file: Nav2File,
        given_file: object,
        installed: Collection[str],
        stamped: bool,
        distro: str = '',
    ) -> None:
        self._arguments, self._file, self._given_file = arguments, file, given_file
        # Humble's standalone costmap cannot be given the global costmap's name.
        self._has_costmap = distro != 'humble' and file.has('global_costmap')
        map_kind = 'occupancy' if distro == 'humble' else ''
        settings = file.settings(arguments.namespace, arguments['robot'], map_kind)
        self._settings = {'enable_stamped_cmd_vel': stamped} | settings
        if arguments['keepout_mask_topic'] or arguments['keepout_mask']:
            self._settings['require_keepout_mask'] = True
        self._server = ServerConfig.pick(self._settings)
        self.watchdog = WatchdogConfig.pick(self._settings)
        self._topics = {'map': 'map', 'odom': 'odom', 'cmd_vel': 'cmd_vel'}
        self._topics |= {'keepout_mask': 'keepout_filter_mask'} | file.topics()
        for topic in ('cmd_vel', 'keepout_mask'):
            self._topics[topic] = arguments[f'{topic}_topic'] or self._topics[topic]
        self.warnings = list(file.notes)
        self._check_costmap_layers()
        self._servers = [name for name in SERVERS if self._is_wanted(name, installed)]
        if 'docking_server' in self._servers and not self.watchdog.docking_distance:
            self.warnings.append(
                'docking is not allowed: the watchdog stops the robot short of the dock; '
                'set its docking_distance, such as 0.15, to let it crawl up to contact'
            )

    def nodes(self) -> list[NodeSpec]:
        watchdog_topics = self._remap('odom', 'cmd_vel')
        return [
            our_node(self._arguments, 'watchdog', [self._settings], watchdog_topics),
            *self._planner_nodes(),
            *map(self._nav2_server, self._servers),
            self._manager('lifecycle_manager_navigation', ['planner_server', *self._servers]),
        ]

    def _check_costmap_layers(self) -> None:
        """Refuse a file whose costmap layers or filters would have no effect."""
        layers = self._file.unsupported_features()
        lost = [f'{name} ({kind})' for name, kind in layers.items() if kind != 'KeepoutFilter']
        if lost and self._server.planner.map_kind == 'occupancy':
            advice = 'leave out map_kind' if self._has_costmap else 'use Jazzy or later'
            raise ValueError(
                f"{', '.join(lost)} would be lost without Nav2's own global costmap; "
                f'{advice}, or take that out of global_costmap'
            )
        if not self._has_costmap:
            self.warnings.append(
                "Nav2's global costmap is not run, so SmoothPath and getGlobalCostmap do not work"
            )

    def _planner_nodes(self) -> list[NodeSpec]:
        arguments, map_topic, settings = self._arguments, self._topics['map'], self._settings
        remappings = self._remap('odom', 'keepout_mask')
        if self._server.planner.map_kind == 'costmap':  # Nav2's costmap reads scans and clouds
            map_topic, settings = 'global_costmap/costmap', settings | _WITHOUT_SENSORS
        elif self._has_costmap:
            remappings.append(('global_costmap/costmap', 'planner/costmap'))
        remappings += [('map', map_topic), ('map_updates', f'{map_topic}_updates')]
        nodes = [our_node(arguments, 'planner_server', [settings], remappings)]
        if arguments['keepout_mask']:
            nodes.append(file_publisher(arguments, 'keepout_mask', self._topics['keepout_mask']))
        return nodes + self._costmap_nodes() if self._has_costmap else nodes

    def _costmap_nodes(self) -> list[NodeSpec]:
        """Return Nav2's global costmap and its own manager, as the costmap forms no bond."""
        overrides: Section = {'map_topic': self._absolute(self._topics['map'])}
        if self._server.planner.map_kind == 'costmap':
            overrides['always_send_full_costmap'] = True  # or a late subscriber would miss patches
        if 'initial_transform_timeout' not in self._file.section('global_costmap'):
            overrides['initial_transform_timeout'] = _INITIAL_POSE_TIMEOUT
        costmap = self._nav2_node(
            'nav2_costmap_2d', 'nav2_costmap_2d', 'global_costmap', overrides
        )
        costmap.namespace = self._absolute('global_costmap')
        costmap.remappings = [(topic, self._absolute(own)) for topic, own in TF_REMAPPINGS]
        costmap.remappings += [
            (f'{name}_costmap', f'{name}_global_costmap') for name in _COSTMAP_SERVICES
        ]
        managed = ['global_costmap/global_costmap']
        return [costmap, self._manager('lifecycle_manager_costmap', managed, bond_timeout=0.0)]

    def _is_wanted(self, server: str, installed: Collection[str]) -> bool:
        package, configured = SERVERS[server][0], self._file.has(server)
        if server in ESSENTIAL or package in installed:
            return configured or server not in ONLY_IF_CONFIGURED
        if configured:
            self.warnings.append(f'{server} is not started: {package} is not installed')
        return False

    def _nav2_server(self, name: str) -> NodeSpec:
        """Return a Nav2 server, with any cmd_vel remapped so that it passes the watchdog."""
        remappings = [('cmd_vel', 'cmd_vel_nav' if name in BEFORE_SMOOTHING else 'cmd_vel_in')]
        if name == 'docking_server':
            remappings = [('cmd_vel', 'cmd_vel_dock')]
        elif name == 'collision_monitor':  # on Humble its input can be called cmd_vel
            output = self._file.section(name).get('cmd_vel_out_topic', 'cmd_vel')
            remappings = [(output, 'cmd_vel_in'), ('cmd_vel', 'cmd_vel_smoothed')]
        elif name == 'velocity_smoother' and 'collision_monitor' not in self._servers:
            remappings.append(('cmd_vel_smoothed', 'cmd_vel_in'))
        overrides = {}
        if name == 'bt_navigator':
            timeout = self._file.section(name).get('default_server_timeout', 0)
            overrides['default_server_timeout'] = max(timeout, SERVER_TIMEOUT)
        elif name == 'route_server' and (graph := self._arguments['graph']):
            overrides['graph_filepath'] = graph
        # Naming the controller's process would rename its local costmap's node too.
        own_name = None if name == 'controller_server' else name
        server = self._nav2_node(*SERVERS[name], own_name, overrides)
        server.remappings += remappings
        server.respawn = self._arguments.is_set('use_respawn')
        return server

    def _manager(self, name: str, nodes: list[str], **overrides: Any) -> NodeSpec:
        overrides |= {'autostart': self._arguments.is_set('autostart'), 'node_names': nodes}
        return self._nav2_node('nav2_lifecycle_manager', 'lifecycle_manager', name, overrides)

    def _nav2_node(
        self, package: str, executable: str, name: str | None, overrides: Section
    ) -> NodeSpec:
        overrides = {'use_sim_time': self._arguments.is_set('use_sim_time'), **overrides}
        return NodeSpec(package, executable, [self._given_file, overrides], [*TF_REMAPPINGS], name)

    def _absolute(self, topic: str) -> str:
        return topic if topic.startswith('/') else f'{self._arguments.namespace}/{topic}'

    def _remap(self, *topics: str) -> list[tuple[str, str]]:
        return [(topic, self._topics[topic]) for topic in topics]
