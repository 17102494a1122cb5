"""A Nav2 parameter file as Nav2 reads it: plugins, costmap layers and their sources."""

from collections.abc import Iterator

from grid_astar_planner.settings.params_file import ParamsFile, Section

_SENSING_LAYERS = ('ObstacleLayer', 'VoxelLayer')
_OUR_LAYERS = ('StaticLayer', 'InflationLayer', *_SENSING_LAYERS)

_DEFAULT_LAYERS = {  # Nav2's default, for a costmap that lists no plugins
    'static_layer': 'StaticLayer',
    'obstacle_layer': 'ObstacleLayer',
    'inflation_layer': 'InflationLayer',
}


class Nav2Sections(ParamsFile):
    """A parameter file, and the layers of its costmaps."""

    def layers(self, costmap: str) -> dict[str, tuple[str, Section]]:
        """Return the kind and the parameters of each enabled layer and filter, by name."""
        section, layers = self.section(costmap), {}
        for name in (*section.get('plugins', _DEFAULT_LAYERS), *section.get('filters', ())):
            layer = {'plugin': _DEFAULT_LAYERS.get(name, '')} | within(section, name)
            if layer.get('enabled', True):
                layers[name] = plugin_kind(layer['plugin']), layer
        return layers

    def layer(self, wanted: str) -> Section:
        layers = self.layers('global_costmap').values()
        return next((layer for kind, layer in layers if kind == wanted), {})

    def sources(self, costmap: str) -> Iterator[tuple[str, Section]]:
        for kind, layer in self.layers(costmap).values():
            if kind in _SENSING_LAYERS:
                for name in layer.get('observation_sources', '').split():
                    yield name, {'topic': name} | within(layer, name)

    def unsupported_features(self) -> dict[str, str]:
        """Return the features of Nav2's global costmap that ours lacks, as {name: kind}."""
        if not self.has('global_costmap'):
            return {}
        layers = self.layers('global_costmap').items()
        found = {name: kind for name, (kind, _) in layers if kind not in _OUR_LAYERS}
        for name, source in self.sources('global_costmap'):
            if source.get('data_type') == 'PointCloud2':
                found[name] = 'PointCloud2'
            elif source.get('obstacle_min_range', 0) > 0:
                found[name] = 'obstacle_min_range'
        if self.section('global_costmap').get('rolling_window') or not self.layer('StaticLayer'):
            found['planning without a map'] = 'rolling_window'
        return found


def plugin_kind(plugin: str) -> str:
    return plugin.replace('::', '/').rpartition('/')[2]


def within(section: Section, group: str) -> Section:
    prefix = f'{group}.'
    return {k.removeprefix(prefix): v for k, v in section.items() if k.startswith(prefix)}
