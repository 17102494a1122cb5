import pytest
from fuzzing import fuzz
from map_files import SHADES, write_map, yaml_text
from PIL import Image

from grid_astar_planner import load_map
from grid_astar_planner.maps.scenarios import load_scenarios

pytestmark = pytest.mark.filterwarnings('ignore::UserWarning')


def test_damaged_yaml_loads_or_is_refused(tmp_path):
    path = write_map(tmp_path)
    fuzz(lambda: load_map(path), path, yaml_text(mode='scale').encode())


@pytest.mark.parametrize(
    'content',
    [b'P2\n# a\n3 2\n255\n0 254 205\n254 254 0\n', b'P5\n2 2\n999\n\0\1\0\2\1\3\2\4'],
    ids=['ascii', 'binary'],
)
def test_a_damaged_pgm_loads_or_is_refused(tmp_path, content):
    path = write_map(tmp_path)
    fuzz(lambda: load_map(path), tmp_path / 'map.pgm', content)


@pytest.mark.parametrize('name', ['map.png', 'map.bmp', 'map.gif', 'map.jpg', 'map.tif'])
def test_a_damaged_image_loads_or_is_refused(tmp_path, name):
    path, image = write_map(tmp_path, image=name), tmp_path / name
    Image.fromarray(SHADES).save(image)
    fuzz(lambda: load_map(path), image, image.read_bytes())


@pytest.mark.parametrize(
    ('read', 'content'),
    [
        (load_map, b'S.#\n...\n#.G\n'),
        (load_map, b'type octile\nheight 2\nwidth 3\nmap\n.@.\n..T\n'),
        (load_scenarios, b'version 1\n0\ta.map\t9\t8\t1\t2\t3\t4\t2.82843\n'),
    ],
    ids=['text', 'moving ai', 'scenario'],
)
def test_damaged_text_loads_or_is_refused(tmp_path, read, content):
    path = tmp_path / 'file.txt'
    fuzz(lambda: read(path), path, content)
