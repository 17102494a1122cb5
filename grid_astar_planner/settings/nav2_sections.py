"""A Nav2 parameter file as Nav2 reads it: nodes, plugins, costmap layers and their sources."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

Section = dict[str, Any]

SENSING_LAYERS = ('ObstacleLayer', 'VoxelLayer')

_PARAMETERS = 'ros__parameters'
_SCIENTIFIC = re.compile(r'[-+]?\d+\.?\d*[eE][-+]?\d+')  # a number to ROS, but text to PyYAML
_LAYERS = {  # of a costmap that lists none
    'static_layer': 'StaticLayer',
    'obstacle_layer': 'ObstacleLayer',
    'inflation_layer': 'InflationLayer',
}


class Nav2Sections:
    """The parameters of each node, whatever its namespace."""

    def __init__(self, tree: Mapping[str, Any]) -> None:
        self._sections: dict[str, Section] = {}
        for name, parameters in _sections(tree):
            self._sections.setdefault(name, {}).update(_flattened(parameters))

    def has(self, node: str) -> bool:
        return node in self._sections

    def section(self, node: str) -> Section:
        """Return a node's parameters, with those under /**, by their dotted names."""
        return self._sections.get('**', {}) | self._sections.get(node, {})

    def layers(self, costmap: str) -> dict[str, tuple[str, Section]]:
        """Return the kind and the parameters of each enabled layer and filter, by name."""
        section, layers = self.section(costmap), {}
        for name in (*section.get('plugins', _LAYERS), *section.get('filters', ())):
            layer = {'plugin': _LAYERS.get(name, '')} | within(section, name)
            if layer.get('enabled', True):
                layers[name] = plugin_kind(layer['plugin']), layer
        return layers

    def layer(self, wanted: str) -> Section:
        layers = self.layers('global_costmap').values()
        return next((layer for kind, layer in layers if kind == wanted), {})

    def sources(self, costmap: str) -> Iterator[tuple[str, Section]]:
        for kind, layer in self.layers(costmap).values():
            if kind in SENSING_LAYERS:
                for name in layer.get('observation_sources', '').split():
                    yield name, {'topic': name} | within(layer, name)


def plugin_kind(plugin: str) -> str:
    return plugin.replace('::', '/').rpartition('/')[2]


def within(section: Section, group: str) -> Section:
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
        if isinstance(value, dict):
            flat |= _flattened(value, f'{name}.')
        else:
            flat[name] = float(value) if _SCIENTIFIC.fullmatch(str(value)) else value
    return flat
