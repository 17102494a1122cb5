from pathlib import Path

import pytest
from command_line import assert_bad_input, run


def test_the_world_and_its_mesh_are_written_with_the_robot_at_the_start(tmp_path):
    data = run('world textbook --json --output', tmp_path / 'book.sdf').data
    assert (data['boxes'], data['robot']) == (1, [0, 0, 0])
    assert {Path(data['world']), Path(data['mesh'])} == set(tmp_path.iterdir())


def test_the_start_flag_overrides_a_text_maps_start(tmp_path):
    outcome = run('world textbook --start 1 2 -0.5 --json --output', tmp_path / 'book.sdf')
    assert outcome.data['robot'] == [1, 2, -0.5]


@pytest.mark.parametrize(
    ('flags', 'cause'),
    [
        ('--start 4 4', 'is in a wall'),
        ('--start 3.4 4', 'is in a wall'),
        ('--start 40 4', 'outside the map'),
        ('--start 1', 'give --start X Y'),
        ('--start 1 nan', 'must be finite'),
        ('--occupied-threshold 200', 'occupied_threshold'),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(flags, cause, tmp_path):
    assert_bad_input(run('world textbook', flags, '--output', tmp_path / 'book.sdf'), cause)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize('output', ['nowhere/book.sdf', '.', 'map.yaml'])
def test_a_bad_output_path_is_refused(output, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_bad_input(run('world textbook --output', output), output)
