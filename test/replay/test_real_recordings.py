import pytest
import recordings  # noqa: F401 (skips without rosbags)
from command_line import run
from shared_data import shared_file

BURGER = '--robot-radius 0.11 --scan-mounts "-0.032 0 0"'


def replay(name, flags=''):
    return run('replay', shared_file(f'recordings/{name}'), flags, '--json').data


def test_the_turtlebot3_is_never_stopped():
    data = replay('turtlebot3_wall_following.bag', '--robot turtlebot3_burger')
    assert data['requested_seconds'] == pytest.approx(80.6, abs=0.1)
    assert (data['stopped_seconds'], data['stops'], data['warnings']) == (0, [], [])


@pytest.mark.slow
def test_the_turtlebot3_is_told_which_setting_it_lacks():
    data = replay('turtlebot3_wall_following.bag', BURGER)
    assert data['stopped_seconds'] > 0.5 * data['requested_seconds']
    best = {'setting': 'zero_range_is_clear', 'value': True, 'stopped_seconds': 0}
    assert data['trials'][0] == best


def test_the_neato_is_stopped_where_it_drives_up_to_an_object():
    data = replay('neato_drive', '--robot-radius 0.17 --zero-range-is-clear')
    assert data['stopped_seconds'] < 0.2 * data['requested_seconds']
    last = data['stops'][-1]
    assert (last['cause'], 20 < last['time'] < 23) == ('obstacle', True)
    (warning,) = data['warnings']
    assert 'command_timeout' in warning


def test_the_empty_simulation_drives_once_that_is_allowed():
    data = replay('neato_empty_simulation', '--allow-empty-world')
    assert (data['requested_seconds'], data['stops']) == (pytest.approx(17.4, abs=0.1), [])
    assert sum('use_sim_time' in warning for warning in data['warnings']) == 1
    assert not any('no transform' in warning for warning in data['warnings'])


def test_the_empty_simulation_is_told_which_setting_it_lacks():
    data = replay('neato_empty_simulation')
    assert 'allow_empty_world' in data['stops'][0]['reason']
    best = {'setting': 'allow_empty_world', 'value': True, 'stopped_seconds': 0}
    assert data['trials'][0] == best
