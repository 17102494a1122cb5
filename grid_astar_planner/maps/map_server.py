"""map_server's YAML and image, read as Nav2 reads them on Jazzy."""

import warnings
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from grid_astar_planner.files import errors_prefixed, parse_boolean, parse_number, read_yaml
from grid_astar_planner.maps.images import read_image
from grid_astar_planner.maps.map_file import MapFile
from grid_astar_planner.model.grid import FREE, OBSTACLE, UNKNOWN, Grid
from grid_astar_planner.model.windows import Values

UNKNOWN_GREY = 205  # what map_saver writes for an unknown cell

_REQUIRED_KEYS = ('image', 'resolution', 'origin', 'negate', 'occupied_thresh', 'free_thresh')
_MODES = ('trinary', 'scale', 'raw')


class MapWarning(UserWarning):
    """A map loaded, but perhaps not as its author meant."""


@dataclass(frozen=True)
class _Shading:
    """The keys that say what a shade of grey means."""

    mode: str
    negate: bool
    free_thresh: float
    occupied_thresh: float

    def __post_init__(self) -> None:
        if self.mode not in _MODES:
            raise ValueError(f'mode must be one of {", ".join(_MODES)}, not {self.mode!r}')
        if self.mode != 'raw' and not 0 <= self.free_thresh < self.occupied_thresh <= 1:
            raise ValueError(
                'the thresholds must satisfy 0 <= free_thresh < occupied_thresh <= 1, but '
                f'free_thresh is {self.free_thresh:g} and occupied_thresh {self.occupied_thresh:g}'
            )

    def table(self) -> Values:
        """Return the cell value of each of the 256 shades."""
        shades = np.arange(256)
        if self.mode == 'raw':
            return np.where(shades <= OBSTACLE, shades, UNKNOWN).astype(np.int8)
        # Single precision, as in map_server: it decides the shades that lie on a threshold.
        brightness = shades.astype(np.float32) / np.float32(255)
        occupancy = brightness if self.negate else np.float32(1) - brightness
        free, occupied = np.float32(self.free_thresh), np.float32(self.occupied_thresh)
        table = np.full(256, UNKNOWN, dtype=np.int8)
        table[occupancy >= occupied] = OBSTACLE
        table[occupancy <= free] = FREE
        if self.mode == 'scale':
            between = table == UNKNOWN
            span = np.float32(self.occupied_thresh - self.free_thresh)
            table[between] = np.floor((occupancy[between] - free) / span * np.float32(100) + 0.5)
        return table


def read_map_server_map(path: Path) -> MapFile:
    keys = read_yaml(path)
    _check_keys(keys)
    resolution = parse_number('resolution', keys['resolution'])
    origin = _parse_origin(keys['origin'])
    shading = _Shading(
        mode=keys.get('mode', 'trinary').lower(),
        negate=parse_boolean('negate', keys['negate']),
        free_thresh=parse_number('free_thresh', keys['free_thresh']),
        occupied_thresh=parse_number('occupied_thresh', keys['occupied_thresh']),
    )
    image_path = path.parent / keys['image']
    with errors_prefixed(f'image {image_path}'):
        shades, transparent = read_image(image_path)

    table = shading.table()
    data = table[shades]
    if transparent is not None and shading.mode != 'raw':
        data[transparent] = UNKNOWN
    if shading.mode == 'trinary' and table[UNKNOWN_GREY] == FREE and UNKNOWN_GREY in shades:
        warnings.warn(
            f'{path}: with free_thresh {shading.free_thresh:g}, grey {UNKNOWN_GREY} loads as '
            'free, as it does in map_server; set free_thresh to 0.196 if it means unknown',
            MapWarning,
            stacklevel=4,  # the caller of load_map
        )
    if shading.mode == 'trinary' and not (FREE in data and OBSTACLE in data):
        lacks = 'wall' if FREE in data else 'free cell'
        advice = 'check negate, the thresholds and the image'
        warnings.warn(f'{path}: the map has no {lacks}; {advice}', MapWarning, stacklevel=4)
    return MapFile(Grid(data[::-1], resolution, origin))  # the image's top row is the last


def _check_keys(keys: dict[str, Any]) -> None:
    """Require map_server's keys. Others are ignored, unless one looks like a misspelt key."""
    known = (*_REQUIRED_KEYS, 'mode')
    others = [key for key in keys if key not in known]
    for key in known:
        if key in keys:
            continue
        if guesses := get_close_matches(key, others, n=1, cutoff=0.75):
            raise ValueError(f'unknown key {guesses[0]!r}; did you mean {key}?')
        if key in _REQUIRED_KEYS:
            raise ValueError(f'the key {key} is missing')
    for key in ('image', 'mode'):
        if key in keys and not (isinstance(keys[key], str) and keys[key]):
            raise ValueError(f'{key} must be a name')


def _parse_origin(origin: object) -> list[float]:
    if not isinstance(origin, list) or len(origin) != 3:
        raise ValueError('origin must be three numbers with decimal points, as in [-1.5, 2.0, 0]')
    return [parse_number('origin', text) for text in origin]
