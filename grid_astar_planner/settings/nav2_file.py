"""Our settings, worked out from the parameter file of a Nav2 robot."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from grid_astar_planner.settings.catalog import check_names, declarations
from grid_astar_planner.settings.robot import RobotConfig

Section = dict[str, Any]

_PARAMETERS = 'ros__parameters'
_OUR_SECTIONS = ('**', 'planner_server', 'watchdog')
_SIZE = ('robot_radius', 'footprint')
_COSTMAPS = ('global_costmap', 'local_costmap')
_SENSING_LAYERS = ('ObstacleLayer', 'VoxelLayer')
_REPLACED_LAYERS = ('StaticLayer', 'InflationLayer', 'KeepoutFilter', *_SENSING_LAYERS)

# What Nav2 does where the file is silent.
_RADIUS = 0.1
_LAYERS = {
    'static_layer': 'StaticLayer',
    'obstacle_layer': 'ObstacleLayer',
    'inflation_layer': 'InflationLayer',
}
_INFLATION = {'inflation_radius': 0.55, 'cost_scaling_factor': 10.0}
_TOLERANCES = {'NavfnPlanner': 0.5, 'SmacPlanner2D': 0.125}


class Nav2File:
    """A parsed file. `notes` tell its owner what will not be as it was under Nav2's planner."""

    def __init__(self, tree: Mapping[str, Any]) -> None:
        self.notes: list[str] = []
        self._sections: dict[str, Section] = {}
        for name, parameters in _sections(tree):
            self._sections.setdefault(name, {}).update(_flattened(parameters))

    def has(self, node: str) -> bool:
        return node in self._sections

    def section(self, node: str) -> Section:
        """Return a node's parameters, with those under /**, by their dotted names."""
        return self._sections.get('**', {}) | self._sections.get(node, {})

    def settings(self, namespace: str = '') -> Section:
        """Return the settings of both our nodes. Those that the file names itself come first.

        Raises ValueError if they contradict each other.
        """
        own = self._own_settings()
        settings = self._planning() | self._sensing(namespace) | own
        if settings.get('map_kind') != 'costmap':
            self._note_lost_layers()
        elif not self.has('global_costmap'):
            raise ValueError('map_kind is costmap, but there is no section for global_costmap')
        return settings | self._size(own)

    def topics(self) -> dict[str, str]:
        """Return the file's names for our topics, where it has any."""
        topics = {
            'map': self._layer('StaticLayer').get('map_topic')
            or self.section('global_costmap').get('map_topic'),
            'odom': self.section('controller_server').get('odom_topic')
            or self.section('bt_navigator').get('odom_topic'),
            'cmd_vel': self.section('collision_monitor').get('cmd_vel_out_topic'),
        }
        for section in self._sections.values():
            if 'mask_topic' in section and section.get('type', 0) == 0:
                topics['keepout_mask'] = section['mask_topic']
        return {ours: theirs for ours, theirs in topics.items() if theirs}

    def _own_settings(self) -> Section:
        check_names(self._sections.get('watchdog', {}))
        known, own = declarations(), dict[str, Any]()
        for node in _OUR_SECTIONS:
            for name, value in self._sections.get(node, {}).items():
                if name in known and own.setdefault(name, value) != value:
                    raise ValueError(f'{name} is given as both {own[name]!r} and {value!r}')
                foreign = name not in known and '.' not in name  # a dotted name is a plugin's
                if foreign and (guess := get_close_matches(name, known, 1, 0.85)):
                    self.notes.append(f'{name} is not our setting; did you mean {guess[0]}?')
        return own

    def _planning(self) -> Section:
        server, costmap = self.section('planner_server'), self.section('global_costmap')
        ids = server.get('planner_plugins') or ['GridBased']
        kinds = {name: _kind(server.get(f'{name}.plugin', 'NavfnPlanner')) for name in ids}
        for name, kind in kinds.items():
            if kind not in _TOLERANCES:
                self.notes.append(f'{name} was {kind}; our paths suit a robot that turns in place')
        if len(ids) > 1:
            self.notes.append(f'every planner id now plans with the settings of {ids[0]}')

        plugin, inflation = _within(server, ids[0]), self._layer('InflationLayer')
        tracks_unknown = costmap.get('track_unknown_space', False)  # if not, it is free
        settings = {
            'planner_ids': ids,
            'goal_tolerance': plugin.get('tolerance', _TOLERANCES.get(kinds[ids[0]])),
            'allow_unknown': plugin.get('allow_unknown', True) or not tracks_unknown,
            'unknown_cost': 98 if tracks_unknown else 0,
            'max_planning_time': plugin.get('max_planning_time'),
            'cost_weight': plugin.get('cost_travel_multiplier'),
            'planning_padding': costmap.get('footprint_padding'),
            'require_keepout_mask': bool(self._layer('KeepoutFilter')),
            **{name: inflation.get(name, default) for name, default in _INFLATION.items()},
        }
        return {name: value for name, value in settings.items() if value is not None}

    def _sensing(self, namespace: str) -> Section:
        topics: dict[str, str] = {}  # by their full names
        for costmap in _COSTMAPS:
            for _, source in self._sources(costmap):
                if source.get('data_type', 'LaserScan') == 'LaserScan':
                    topic = source['topic']
                    full = topic if topic.startswith('/') else f'{namespace}/{topic}'
                    topics.setdefault(full.strip('/'), topic)
        stamped = [self.section(node) for node in ('controller_server', 'velocity_smoother')]
        settings = {
            'scan_topics': list(topics.values()) or None,
            'robot_base_frame': self.section('global_costmap').get('robot_base_frame'),
            'enable_stamped_cmd_vel': (stamped[0] | stamped[1]).get('enable_stamped_cmd_vel'),
        }
        return {name: value for name, value in settings.items() if value is not None}

    def _size(self, own: Section) -> Section:
        """Return the one body that the planner and the watchdog both reckon with."""
        theirs = {name: _body(self.section(name)) for name in _COSTMAPS if self.has(name)}
        largest = max((body.circumscribed_radius for body in theirs.values()), default=0.0)
        shapes = {name: body.size for name, body in theirs.items()}
        listed = ', '.join(f'{name} has {shape}' for name, shape in shapes.items())
        if own.keys() & _SIZE:
            body = _body(own)
            inscribed = 0.0 if body.corners else body.robot_radius
            if body.size not in shapes.values() and inscribed < largest:
                raise ValueError(
                    f'{body.size} differs from what Nav2 reckons with: {listed}; '
                    'give the size of one of them, or a radius that holds both'
                )
        elif not theirs:
            raise ValueError("no costmap gives the robot's size; set robot_radius or footprint")
        elif len(set(shapes.values())) == 1:
            body = next(iter(theirs.values()))
        else:
            body = RobotConfig(robot_radius=largest)
        if set(shapes.values()) - {body.size}:
            self.notes.append(f'the planner and the watchdog use {body.size}, but {listed}')
        if body.corners:
            width = 2 * body.circumscribed_radius
            self.notes.append(f'paths leave room to turn, so a gap must exceed {width:.2f} m')
        return {'robot_radius': body.circumscribed_radius, 'footprint': body.footprint}

    def _note_lost_layers(self) -> None:
        layers = self._layers('global_costmap')
        lost = [name for name, (kind, _) in layers.items() if kind not in _REPLACED_LAYERS]
        sources = self._sources('global_costmap')
        lost += [name for name, each in sources if each.get('data_type') == 'PointCloud2']
        if self.section('global_costmap').get('rolling_window') or not self._layer('StaticLayer'):
            lost.append('planning without a map')
        if lost:
            self.notes.append(
                f'our global costmap lacks {", ".join(lost)}; set map_kind: costmap to keep yours'
            )

    def _layers(self, costmap: str) -> dict[str, tuple[str, Section]]:
        """Return the kind and the parameters of each enabled layer and filter, by name."""
        section, layers = self.section(costmap), {}
        for name in (*section.get('plugins', _LAYERS), *section.get('filters', ())):
            layer = {'plugin': _LAYERS.get(name, '')} | _within(section, name)
            if layer.get('enabled', True):
                layers[name] = _kind(layer['plugin']), layer
        return layers

    def _layer(self, wanted: str) -> Section:
        layers = self._layers('global_costmap').values()
        return next((layer for kind, layer in layers if kind == wanted), {})

    def _sources(self, costmap: str) -> Iterator[tuple[str, Section]]:
        for kind, layer in self._layers(costmap).values():
            if kind in _SENSING_LAYERS:
                for name in layer.get('observation_sources', '').split():
                    yield name, {'topic': name} | _within(layer, name)


def _body(section: Section) -> RobotConfig:
    return RobotConfig(
        robot_radius=section.get('robot_radius', _RADIUS), footprint=section.get('footprint', '')
    )


def _kind(plugin: str) -> str:
    return plugin.replace('::', '/').rpartition('/')[2]


def _within(section: Section, group: str) -> Section:
    prefix = f'{group}.'
    return {key.removeprefix(prefix): it for key, it in section.items() if key.startswith(prefix)}


def _sections(tree: object, name: str = '') -> Iterator[tuple[str, Section]]:
    """Yield each node's name, without its namespace, and its parameters."""
    if not isinstance(tree, dict):
        raise ValueError(f"expected nodes' names, each with {_PARAMETERS} under it")
    for key, branch in tree.items():
        if key == _PARAMETERS:
            yield name, branch or {}
        else:
            yield from _sections(branch, str(key).rpartition('/')[2])


def _flattened(tree: Section, prefix: str = '') -> Section:
    flat: Section = {}
    for key, value in tree.items():
        name = f'{prefix}{key}'
        flat |= _flattened(value, f'{name}.') if isinstance(value, dict) else {name: value}
    return flat
