"""Writing small map_server maps, and checking how bad files are refused."""

import numpy as np
import pytest
from PIL import Image

KEYS = {
    'image': 'map.pgm',
    'resolution': '0.05',
    'origin': '[-1.5, 2.0, 0.25]',
    'negate': '0',
    'occupied_thresh': '0.65',
    'free_thresh': '0.196',
}
SHADES = np.array([[0, 254, 205], [254, 254, 0]], dtype=np.uint8)
CELLS = [[0, 0, 100], [100, 0, -1]]  # what SHADES mean under KEYS: the bottom row comes first


def yaml_text(**changes):
    """The text of KEYS with some changed, or left out where the change is None."""
    keys = {**KEYS, **changes}
    return ''.join(f'{key}: {value}\n' for key, value in keys.items() if value is not None)


def write_map(folder, shades=SHADES, **changes):
    """Write `map.yaml` and `map.pgm`, and return the path of the first."""
    Image.fromarray(np.asarray(shades, dtype=np.uint8)).save(folder / 'map.pgm')
    path = folder / 'map.yaml'
    path.write_text(yaml_text(**changes), encoding='utf-8')
    return path


def assert_refused(read, path, cause):
    """`read(path)` must raise one line that names the file and matches `cause`."""
    with pytest.raises(ValueError, match=cause) as refusal:
        read(path)
    assert str(refusal.value).startswith(f'{path}: ')
    assert '\n' not in str(refusal.value)
