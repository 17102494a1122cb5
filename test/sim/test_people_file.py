"""The CSV file of walks."""

import pytest

from grid_astar_planner.sim.people import load_people


def load(tmp_path, content):
    (tmp_path / 'walks.csv').write_bytes(content.encode())
    return load_people(tmp_path / 'walks.csv')


@pytest.mark.parametrize(
    'content',
    [
        't,id,x,y\n1,a,0,0\n3,a,2,4\n',
        '\ufefft,id,x,y\r\n1,a,0,0\r\n\r\n3,a,2,4\r\n,,,\r\n',
        't;id;x;y\n1;a;0;0\n3;a;2;4\n',
        't;id;x;y\n1,0;a;0;0\n3;a;2,0;4,00\n',
        't,id,x,y\n"1,0",a,0,0\n3,a,"2,0",4\n',
        'sep=;\n"t";"id";"x";"y"\n1;a;0;0\n3;a;2;4\n',
        'Walks, day 1,,\n\nt,id,x,y\n1,a,0,0\n3,a,2,4\n',
        't\tid\tx\ty\n1\ta\t0\t0\n3\ta\t2\t4\n',
        'ID, X, Y, T, note\na, 2, 4, 3, "late, tired"\n"a", 0, 0, 1.0,\na,0,0,1,again',
    ],
)
def test_a_person_moves_straight_between_rows_and_is_there_only_then(tmp_path, content):
    crowd = load(tmp_path, content)
    assert [crowd.at(time) for time in (0.9, 2, 3.1)] == [{}, {'a': 1 + 2j}, {}]


def test_a_file_may_have_nobody_in_it(tmp_path):
    assert load(tmp_path, 't,id,x,y').at(0) == {}


@pytest.mark.parametrize(
    ('content', 'words'),
    [
        ('', 'must name the columns'),
        ('Walks\nt;id;x;y\n0;a;1.000,5;2', 'line 3: x must be a number'),
        ('t,id,x,y\n0,a,1,5,2', 'line 2: it has 5 values for 4 columns'),
        ('t,id,x,y\n\n0,a,one,2', 'line 3: x must be a number'),
        ('t,id,x,y\n0,a,nan,2', 'must be finite'),
        ('t,id,x,y\n0,,1,2', 'the id is empty'),
        ('t,id,x,y\n0,a,1,2\n0,a,1,3', 'person a is in two places at 0 s'),
        ('t,id,x,y\n0,' + 'a' * 200_000, 'line 2: field larger'),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, content, words):
    with pytest.raises(ValueError, match=f'walks.csv: .*{words}'):
        load(tmp_path, content)
