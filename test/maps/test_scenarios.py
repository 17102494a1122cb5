import pytest
from map_files import assert_refused
from shared_data import shared_file

from grid_astar_planner.maps.scenarios import load_scenarios

LINE = '0\tmaps/a.map\t9\t8\t1\t2\t3\t4\t2.82843\n'


@pytest.mark.parametrize(
    'text',
    [
        'version 1\n' + LINE,
        LINE,
        '\ufeffversion 1.0\r\n\r\n' + LINE.replace('\t', ' ').replace('\n', ' \r\n\r\n'),
        'version 1\n' + LINE.replace('a.map', 'mon étage.map'),
    ],
)
def test_every_variant_of_a_scenario_file_loads_the_same(tmp_path, text):
    path = tmp_path / 'a.scen'
    path.write_bytes(text.encode())
    assert load_scenarios(path) == [((1, 2), (3, 4), 2.82843, (9, 8))]


def test_a_published_file_is_read_whole():
    scenarios = load_scenarios(shared_file('movingai/arena.map.scen'))
    assert len(scenarios) == 160
    assert scenarios[2] == ((1, 13), (4, 12), 3.41421, (49, 49))


@pytest.mark.parametrize(
    ('line', 'cause'),
    [
        ('', 'no scenario'),
        ('0 a.map 9 8 1 2 3 4', 'line 2: expected bucket'),
        ('0 a.map 9 8 1 2 3 4 2,8', 'line 2: length .*decimal point'),
        ('0 a.map 9 8 1 2 3 4 nan', 'line 2: .*length 0 or more'),
        ('0 a.map 9 8 1.5 2 3 4 2', 'line 2: .*whole numbers'),
        ('0 a.map 9 8 1 2 3 8 2', 'line 2: .*outside the map'),
    ],
)
def test_bad_scenarios_are_refused_in_one_line(tmp_path, line, cause):
    path = tmp_path / 'a.scen'
    path.write_text(f'version 1\n{line}\n')
    assert_refused(load_scenarios, path, cause)
