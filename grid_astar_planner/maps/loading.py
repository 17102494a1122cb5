"""Loading a map from a file of any supported format."""

import os
from pathlib import Path

from grid_astar_planner.files import errors_prefixed
from grid_astar_planner.maps.map_file import MapFile
from grid_astar_planner.maps.map_server import read_map_server_map
from grid_astar_planner.maps.text import read_text_map
from grid_astar_planner.model.grid import Grid

EXAMPLES = Path(__file__).parents[1] / 'examples'

_YAML_SUFFIXES = ('.yaml', '.yml')
_IMAGE_SUFFIXES = ('.pgm', '.png', '.bmp', '.jpg', '.jpeg')


def load_map(path: str | os.PathLike[str]) -> Grid:
    """Load a map_server YAML file, a Moving AI map, a text map or an example by its name.

    Any fault raises a ValueError of one line that names the file and the cause.
    """
    return read_map_file(path).grid


def read_map_file(path: str | os.PathLike[str]) -> MapFile:
    """Like `load_map`, but also return what else the file says."""
    with errors_prefixed(os.fspath(path)):
        file = Path(os.path.expanduser(path))
        if not file.is_file():
            file = example_maps().get(os.fspath(path), file)
        if file.suffix.lower() in _YAML_SUFFIXES:
            return read_map_server_map(file)
        if file.suffix.lower() in _IMAGE_SUFFIXES:
            raise ValueError('an image has no resolution or origin; give its YAML file')
        if not file.suffix and not file.exists():
            raise ValueError(f'no such file, nor one of the examples: {", ".join(example_maps())}')
        return read_text_map(file)


def example_maps() -> dict[str, Path]:
    """Return the maps that come with the package, by name."""
    files = sorted(EXAMPLES.iterdir())
    return {file.stem: file for file in files if file.suffix in ('.txt', '.yaml')}
