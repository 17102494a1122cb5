import pytest
from map_files import assert_refused

from grid_astar_planner import load_map
from grid_astar_planner.maps.loading import example_maps, read_map_file

TEXT = '.S#\n#..\n..G\n.#.\n'
MOVING_AI = 'type octile\nheight 4\nwidth 3\nmap\n.S@\nT..\nG..\n.W.\n'
CELLS = [[0, 0, 100], [100, 0, 0], [0, 0, 0], [0, 100, 0]]

SAVED_AS = {
    'clean': lambda text: text,
    'crlf': lambda text: text.replace('\n', '\r\n'),
    'byte-order mark': lambda text: '\ufeff' + text,
    'blank lines around': lambda text: f'\n \n{text}\n\t\n',
    'no final line end': str.strip,
    'indented, with trailing spaces': lambda text: '  ' + text.replace('\n', ' \n  '),
}


def write(folder, text):
    path = folder / 'floor.map'
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize('text', [TEXT, MOVING_AI], ids=['text', 'moving ai'])
@pytest.mark.parametrize('save', SAVED_AS.values(), ids=SAVED_AS)
def test_every_variant_of_a_text_map_loads_the_same(tmp_path, text, save):
    assert load_map(write(tmp_path, save(text))).data.tolist() == CELLS


def test_x_is_the_column_and_y_the_line(tmp_path):
    file = read_map_file(write(tmp_path, '\n' + TEXT))
    assert (file.start, file.goal) == ((1, 0), (2, 2))
    assert file.grid.centres([2, 3]).tolist() == [2.0, 3.0]


def test_moving_ai_letters_are_terrain_and_not_a_start_or_goal(tmp_path):
    file = read_map_file(write(tmp_path, MOVING_AI))
    assert (file.start, file.goal) == (None, None)


@pytest.mark.parametrize(
    ('text', 'cause'),
    [
        ('\n \n', 'empty'),
        ('\n...\n..\n', 'line 3 has 2 cells, but the first row has 3'),
        ('...\n.é.\n', "line 2: 'é' is none of"),
        ('# #\n###\n', "line 1: ' ' is none of"),
        ('S.S\n', 'line 1: a second S'),
        ('G..\n..G\n', 'line 2: a second G'),
        (MOVING_AI[:-4], 'height 4, but 3 lines follow'),
        (MOVING_AI.replace('width 3', 'width 4'), 'width 4, but lines have 3'),
        (MOVING_AI.replace('map\n', ''), 'starts with the lines'),
        (MOVING_AI.replace('height 4', 'height 50000001'), 'above the limit of 150,000,000'),
    ],
)
def test_bad_maps_are_refused_in_one_line(tmp_path, text, cause):
    assert_refused(load_map, write(tmp_path, text), cause)


def test_an_oversized_file_is_refused_unread(tmp_path):
    path = write(tmp_path, TEXT)
    with path.open('r+b') as file:
        file.truncate(2**32)
    assert_refused(load_map, path, 'bytes; the limit is')


def test_examples_load_by_name_unless_a_file_has_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert {'textbook', 'empty', 'long_wall', 'pocket'} <= set(example_maps())
    assert load_map('textbook').data.shape == (10, 10)
    assert_refused(load_map, 'txetbook', 'nor one of the examples: .*textbook')
    write(tmp_path, TEXT).rename('textbook')
    assert load_map('textbook').data.tolist() == CELLS
