"""Our settings, worked out from the parameter file of a Nav2 robot."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from grid_astar_planner.model.robot import Robot
from grid_astar_planner.nav2.costmap_layers import Nav2Sections, plugin_kind, within
from grid_astar_planner.nav2.motion import CAR_PLANNER, motion_settings
from grid_astar_planner.settings.catalog import check_names, declarations
from grid_astar_planner.settings.navigation import CostmapConfig
from grid_astar_planner.settings.params_file import Section
from grid_astar_planner.settings.robots import with_description

PLUGIN_SETTINGS = {  # a planner plugin's parameter: our setting
    'tolerance': 'goal_tolerance',
    'allow_unknown': 'allow_unknown',
    'max_planning_time': 'max_planning_time',
    'cost_travel_multiplier': 'cost_weight',
}
INFLATION = {'inflation_radius': 0.55, 'cost_scaling_factor': 10.0}  # with Nav2's defaults

_OUR_SECTIONS = ('**', 'planner_server', 'watchdog')
_SIZE = ('robot_radius', 'footprint')
_COSTMAPS = ('global_costmap', 'local_costmap')
_NAV2_NODES = (*_COSTMAPS, 'controller_server', 'bt_navigator')
_MISSED_COSTMAPS = 5  # missed updates after which Nav2's costmap counts as dead
_MIN_MAP_TIMEOUT = 10.0  # s

# Nav2's defaults.
_DEFAULT_RADIUS = 0.1
_FREQUENCIES = {'publish_frequency': 1.0, 'update_frequency': 5.0}
_TOLERANCES = {'NavfnPlanner': 0.5, 'SmacPlanner2D': 0.125, CAR_PLANNER: 0.25}


class Nav2File(Nav2Sections):
    """A parsed file. `notes` tell the user what will differ from Nav2's own planner."""

    def __init__(self, tree: Mapping[str, Any]) -> None:
        super().__init__(tree)
        self.notes: list[str] = []

    @property
    def is_nav2_file(self) -> bool:
        return any(map(self.has, _NAV2_NODES))

    def settings(self, namespace: str = '', robot: str = '', map_kind: str = '') -> Section:
        """Return the settings of both our nodes. Raise ValueError if they contradict each other.

        In order of priority: `map_kind`, our settings in the file, the description of `robot`, and
        what Nav2's settings imply. But Nav2's enable_stamped_cmd_vel overrides the description's.
        """
        own = self._own_settings() | ({'map_kind': map_kind} if map_kind else {})
        implied = self._sensing(namespace)
        if self.unsupported_features():
            implied['map_kind'] = 'costmap'
        if own.get('map_kind') == 'occupancy':  # then Nav2's filter does not apply the mask
            implied['require_keepout_mask'] = bool(self.layer('KeepoutFilter'))
        choice = {'robot': robot or own.get('robot', '')}
        # Makers' files say 'scan', and leave the true name to their launch files.
        topics = (implied | own).get('scan_topics', ['scan'])
        if 'scan_topics' in own or [topic.lstrip('/') for topic in topics] != ['scan']:
            choice['scan_topics'] = topics
        described = with_description(choice)
        described.pop('enable_stamped_cmd_vel', None)
        settings = self._planning(described | own) | implied | described | own
        del settings['robot']
        if settings.get('map_kind') == 'costmap':
            settings = {'map_timeout': self._costmap_timeout()} | settings
        settings |= self._size(own, described)
        self._note_differences(settings)
        speed = Robot.pick(settings).max_linear_speed
        if speed > Robot.max_linear_speed and 'linear_deceleration' not in settings:
            self.notes.append(
                f'the watchdog allows {speed:g} m/s, and assumes that the robot brakes at '
                f'{Robot.linear_deceleration:g} m/s^2; measure that, and set linear_deceleration'
            )
        self.notes = list(dict.fromkeys(self.notes))
        return settings

    def topics(self) -> dict[str, str]:
        """Return the file's names for our topics, where it gives any."""
        topics = {
            'map': self.layer('StaticLayer').get('map_topic')
            or self.section('global_costmap').get('map_topic'),
            'odom': self.section('controller_server').get('odom_topic')
            or self.section('bt_navigator').get('odom_topic'),
            'cmd_vel': self.section('collision_monitor').get('cmd_vel_out_topic'),
        }
        for section in map(self.own, self.nodes):
            if 'mask_topic' in section and section.get('type', 0) == 0:
                topics['keepout_mask'] = section['mask_topic']
        return {ours: theirs for ours, theirs in topics.items() if theirs}

    def _own_settings(self) -> Section:
        check_names(self.own('watchdog'))
        known, own = declarations(), dict[str, Any]()
        for node in _OUR_SECTIONS:
            for name, value in self.own(node).items():
                if name in known and own.setdefault(name, value) != value:
                    raise ValueError(f'{name} is given as both {own[name]!r} and {value!r}')
                foreign = name not in known and '.' not in name  # a dotted name is a plugin's
                if foreign and (guess := get_close_matches(name, known, 1, 0.85)):
                    self.notes.append(f'{name} is not our setting; did you mean {guess[0]}?')
        return own

    def _planning(self, chosen: Section) -> Section:
        """Return the planning settings that the file implies. `chosen` will override them."""
        server, costmap = self.section('planner_server'), self.section('global_costmap')
        ids = server.get('planner_plugins') or ['GridBased']
        kinds = {name: plugin_kind(server.get(f'{name}.plugin', 'NavfnPlanner')) for name in ids}
        plugin, inflation = within(server, ids[0]), self.layer('InflationLayer')
        motion = motion_settings(self, plugin)
        is_car = (motion | chosen).get('drive') == 'ackermann'
        for name, kind in kinds.items():
            if not is_car and kind not in ('NavfnPlanner', 'SmacPlanner2D'):
                self.notes.append(
                    f'{name} was {kind}; our paths turn in place, '
                    'so for a car set drive to ackermann, and minimum_turning_radius'
                )
        if not is_car:
            motion.pop('minimum_turning_radius', None)
        if len(ids) > 1:
            self.notes.append(f'every planner id now plans with the settings of {ids[0]}')

        tracks_unknown = costmap.get('track_unknown_space', False)  # if not, unknown is free
        renamed = {ours: plugin[name] for name, ours in PLUGIN_SETTINGS.items() if name in plugin}
        settings = {
            **motion,
            'planner_ids': ids,
            'goal_tolerance': _TOLERANCES.get(kinds[ids[0]]),
            **renamed,
            'allow_unknown': plugin.get('allow_unknown', True) or not tracks_unknown,
            'unknown_cost': 98 if tracks_unknown else 0,
            'planning_padding': costmap.get('footprint_padding'),
            **{name: inflation.get(name, default) for name, default in INFLATION.items()},
        }
        return {name: value for name, value in settings.items() if value is not None}

    def _sensing(self, namespace: str) -> Section:
        topics: dict[str, str] = {}  # by their full names
        for costmap in _COSTMAPS:
            for _, source in self.sources(costmap):
                is_lidar = source.get('data_type', 'LaserScan') == 'LaserScan'
                if is_lidar and source.get('marking', True):
                    topic = source['topic']
                    full = topic if topic.startswith('/') else f'{namespace}/{topic}'
                    topics.setdefault(full.strip('/'), topic)
        velocity_nodes = self.section('controller_server') | self.section('velocity_smoother')
        settings = {
            'scan_topics': list(topics.values()) or None,
            'robot_base_frame': self.section('global_costmap').get('robot_base_frame'),
            'enable_stamped_cmd_vel': velocity_nodes.get('enable_stamped_cmd_vel'),
        }
        return {name: value for name, value in settings.items() if value is not None}

    def _size(self, own: Section, described: Section) -> Section:
        """Return the one body that the planner and the watchdog both use."""
        theirs = {name: _body(self.section(name)) for name in _COSTMAPS if self.has(name)}
        largest = max((body.body.radius for body in theirs.values()), default=0.0)
        shapes = {name: body.size for name, body in theirs.items()}
        listed = ', '.join(f'{name} has {shape}' for name, shape in shapes.items())
        if own.keys() & _SIZE:
            body = _body(own)
            inscribed = 0.0 if body.corners else body.robot_radius
            if body.size not in shapes.values() and inscribed < largest:
                raise ValueError(
                    f'{body.size} differs from what Nav2 uses: {listed}; '
                    'give the size of one of them, or a radius that holds both'
                )
        elif described.keys() & _SIZE and _body(described).body.radius > largest - 1e-3:
            body = _body(described)  # a maker's Nav2 file can understate the robot's size
        elif not theirs:
            raise ValueError("no costmap gives the robot's size; set robot_radius or footprint")
        elif len(set(shapes.values())) == 1:
            body = next(iter(theirs.values()))
        else:
            body = Robot(robot_radius=largest)
        if set(shapes.values()) - {body.size}:
            self.notes.append(f'the planner and the watchdog use {body.size}, but {listed}')
        return {'robot_radius': body.body.radius, 'footprint': body.footprint}

    def _costmap_timeout(self) -> float:
        """Nav2's standalone costmap has no bond, so only its silence shows that it has died."""
        if not self.has('global_costmap'):
            raise ValueError('map_kind is costmap, but there is no section for global_costmap')
        section = _FREQUENCIES | self.section('global_costmap')
        slowest = min(section[name] for name in _FREQUENCIES)
        if slowest <= 0:
            raise ValueError(f'map_kind is costmap, so {" and ".join(_FREQUENCIES)} must exceed 0')
        return max(_MISSED_COSTMAPS / float(slowest), _MIN_MAP_TIMEOUT)

    def _note_differences(self, settings: Section) -> None:
        config = CostmapConfig.pick(settings)
        if config.require_keepout_mask:
            self.notes.append(
                "nothing is planned until the keepout mask arrives; start the mask's server, "
                'or set require_keepout_mask to false'
            )
        self._note_sensors(settings, config.robot)
        plugin = within(self.section('planner_server'), settings['planner_ids'][0])
        if plugin.get('use_final_approach_orientation'):
            self.notes.append("use_final_approach_orientation is lost: the goal's yaw counts")

    def _note_sensors(self, settings: Section, robot: Robot) -> None:
        """A costmap tolerates a silent or unfiltered sensor, but the watchdog stops the robot."""
        sources = [source for costmap in _COSTMAPS for _, source in self.sources(costmap)]
        if 'scan_topics' not in settings:
            self.notes.append(
                "no costmap names a lidar, so the watchdog waits for 'scan'; set scan_topics"
            )
        elif len(robot.lidars) > 1 and 'scan_topics' not in self._own_settings():
            self.notes.append(
                f'the watchdog stops the robot while any of {", ".join(robot.scan_topics)} is '
                'silent; if one is switched off, set scan_topics to the others'
            )
        if near := {s['topic'] for s in sources if s.get('obstacle_min_range', 0) > 0}:
            self.notes.append(
                f'the watchdog also stops for what {", ".join(sorted(near))} shows within '
                'obstacle_min_range; if that is the robot itself, set scan_masks'
            )
        clouds = {s['topic'] for s in sources if s.get('data_type') == 'PointCloud2'}
        if clouds and not robot.cameras:
            self.notes.append(
                f"only Nav2's costmaps use {', '.join(sorted(clouds))}; "
                'set cloud_topics for the watchdog to do so too'
            )


def _body(section: Section) -> Robot:
    radius = section.get('robot_radius', _DEFAULT_RADIUS)
    return Robot(robot_radius=radius, footprint=section.get('footprint', ''))
