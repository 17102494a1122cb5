import numpy as np
import pytest
from map_files import CELLS, assert_refused, write_map, yaml_text
from PIL import Image
from shared_data import shared_file

from grid_astar_planner import load_map
from grid_astar_planner.maps.map_server import MapWarning


@pytest.mark.filterwarnings('ignore::grid_astar_planner.maps.map_server.MapWarning')
def test_public_maps_equal_what_map_server_published():
    paths = sorted(shared_file('ros').glob('*/*.yaml'))
    assert len(paths) >= 16
    for path in paths:
        grid, expected = load_map(path), np.load(path.with_suffix('.expected.npz'))
        assert np.array_equal(grid.data, expected['data']), path
        assert grid.resolution == pytest.approx(float(expected['resolution']), rel=1e-7), path
        assert grid.origin == pytest.approx(tuple(expected['origin'])), path


CLEAN = yaml_text()
SAVED_AS = {
    'clean': CLEAN,
    'crlf': CLEAN.replace('\n', '\r\n'),
    'byte-order mark': '\ufeff' + CLEAN,
    'comments': '# Büro\n' + CLEAN.replace('\n', '  # a note\n\n'),
    'document marker': '---\n' + CLEAN,
    'tabs': CLEAN.replace(': ', ':\t'),
    'no-break spaces': CLEAN.replace(': ', ':\xa0'),
    'no final line end': CLEAN.strip(),
    'negate false': yaml_text(negate='false'),
    'negate False': yaml_text(negate='False'),
    'capital mode': yaml_text(mode='Trinary'),
    'exponent': yaml_text(resolution='5e-2'),
    'quotes': yaml_text(image='"./map.pgm"', resolution="'0.05'"),
    'block list': yaml_text(origin='\n- -1.5\n- 2\n- .25'),
    'other keys': yaml_text(height='1.0', model='turtlebot', mode='trinary'),
}


@pytest.mark.parametrize('text', SAVED_AS.values(), ids=SAVED_AS)
def test_every_variant_of_the_yaml_loads_the_same(tmp_path, text):
    path = write_map(tmp_path)
    path.write_bytes(text.encode())
    grid = load_map(path)
    assert (grid.data.tolist(), grid.resolution, grid.origin) == (CELLS, 0.05, (-1.5, 2.0, 0.25))


def test_a_comment_in_another_encoding_does_no_harm(tmp_path):
    path = write_map(tmp_path)
    path.write_bytes(('# Büro\n' + CLEAN).encode('cp1252'))
    assert load_map(path).data.tolist() == CELLS


@pytest.mark.parametrize('absolute', [False, True])
def test_file_names_may_have_spaces_and_accents(tmp_path, absolute):
    folder = tmp_path / 'mes cartes'
    folder.mkdir()
    image = folder / '1er étage.pgm'
    path = write_map(folder, image=image if absolute else image.name)
    (folder / 'map.pgm').rename(image)
    assert load_map(path.rename(folder / 'Étage 1.YML')).data.tolist() == CELLS


@pytest.mark.parametrize(
    ('changes', 'shades', 'cells'),
    [
        ({}, [89, 90, 205, 206], [100, -1, -1, 0]),
        ({'negate': '1'}, [49, 50, 165, 166], [0, -1, -1, 100]),
        ({'negate': 'true', 'free_thresh': 0.2, 'occupied_thresh': 0.6}, [51, 153], [0, 100]),
        (
            {'mode': 'scale', 'free_thresh': 0.2, 'occupied_thresh': 0.6},
            [255, 178, 153, 102, 0],
            [0, 25, 50, 100, 100],
        ),
        ({'mode': 'raw', 'negate': '1'}, [0, 37, 100, 101, 255], [0, 37, 100, -1, -1]),
    ],
    ids=['trinary', 'negated', 'on the thresholds', 'scale', 'raw'],
)
def test_shades_become_cells_by_mode_negate_and_thresholds(tmp_path, changes, shades, cells):
    assert load_map(write_map(tmp_path, [shades], **changes)).data.tolist() == [cells]


@pytest.mark.parametrize(
    ('mode', 'cells'), [('trinary', [100, -1, -1]), ('scale', [100, -1, -1]), ('raw', [9, 9, 9])]
)
@pytest.mark.filterwarnings('ignore:.*no free cell')
def test_any_transparency_is_unknown_except_in_raw_mode(tmp_path, mode, cells):
    pixels = np.array([[[9, 255], [9, 254], [9, 0]]], dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / 'map.png')
    assert load_map(write_map(tmp_path, image='map.png', mode=mode)).data.tolist() == [cells]


def test_unknown_grey_that_loads_as_free_is_reported(tmp_path):
    with pytest.warns(MapWarning, match=r'map\.yaml: .* 205 loads as free'):
        grid = load_map(write_map(tmp_path, [[205, 0]], free_thresh=0.25))
    assert grid.data.tolist() == [[0, 100]]


@pytest.mark.filterwarnings('error')
def test_the_same_threshold_is_not_reported_without_that_grey(tmp_path):
    assert load_map(write_map(tmp_path, [[254, 0]], free_thresh=0.25)).data.tolist() == [[0, 100]]


@pytest.mark.parametrize(
    ('text', 'cause'),
    [
        (yaml_text(resolution=None), 'the key resolution is missing'),
        (yaml_text(negate=None), 'the key negate is missing'),
        (yaml_text(free_thresh=None, free_tresh=0.1), "'free_tresh'; did you mean free_thresh"),
        (yaml_text(Mode='raw'), "'Mode'; did you mean mode"),
        (yaml_text(image='other.pgm'), r'image .*other\.pgm: No such file'),
        (yaml_text(image=''), 'image must be a name'),
        (yaml_text(resolution='0,05'), "resolution .*'0,05'.*decimal point"),
        (yaml_text(resolution='0'), 'resolution must be a positive'),
        (yaml_text(resolution='nan'), 'resolution must be a positive'),
        (yaml_text(resolution='[1]'), 'resolution must be a single number'),
        (yaml_text(origin='[-1,5, 2,0, 0]'), 'origin must be three numbers with decimal points'),
        (yaml_text(origin='[0, 0, nan]'), 'origin must be a finite'),
        (yaml_text(free_thresh=0.65, occupied_thresh=0.2), 'free_thresh < occupied_thresh'),
        (yaml_text(free_thresh=20, occupied_thresh=65), 'occupied_thresh <= 1'),
        (yaml_text(negate='maybe'), 'negate must be true or false'),
        (yaml_text(mode='binary'), "mode must be one of .*'binary'"),
        (CLEAN + 'resolution: 0.1\n', 'line 7: .*resolution.* twice'),
        ('image: a\n  b: c\n', 'line 2: not valid YAML'),
        ('origin:\n\t- 1\n', 'line 2: .*spaces, not tabs'),
        ('a: ' + '[' * 1000, 'not valid YAML'),
        ('', 'key: value'),
        (CLEAN + '#' * 200_000, 'the limit is 200,000'),
    ],
    ids=lambda value: value[-30:],
)
def test_bad_yaml_is_refused_in_one_line(tmp_path, text, cause):
    path = write_map(tmp_path)
    path.write_text(text)
    assert_refused(load_map, path, cause)


def test_other_files_are_refused_in_one_line(tmp_path):
    path = write_map(tmp_path)
    assert_refused(load_map, tmp_path / 'map.pgm', 'give its YAML file')
    assert_refused(load_map, tmp_path / 'gone.yaml', 'No such file')
    assert_refused(load_map, tmp_path, 'Is a directory')
    path.write_text(CLEAN, encoding='utf-16')
    assert_refused(load_map, path, 'not UTF-8')
