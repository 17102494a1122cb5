"""How much of nine real drives the watchdog refuses. No constant may be fitted to one of them."""

import pytest
import recordings  # noqa: F401 (skips without rosbags)
from command_line import run
from shared_data import shared_file

from grid_astar_planner.safety.watchdog import Watchdog


def replay(name, flags=''):
    folder = shared_file(f'drives/{name}')
    return run('replay', folder, '--params-file', folder / 'robot.yaml', flags, '--json').data


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize(
    ('name', 'flags', 'most'),
    [
        ('tb4_hall', '', 0.01),
        ('tb3_wall', '', 0.01),
        ('racecar', '', 0.03),
        ('mouse_lobby', '--zero-range-is-clear', 0.12),
        # The aims for these two are 20% and 5%: docs/performance.md says what stands in the way.
        ('neato_person', '', 0.27),
        ('neato_slalom', '', 0.07),
    ],
)
def test_the_share_of_the_time_that_is_stopped(name, flags, most):
    data = replay(name, flags)
    assert data['stopped_seconds'] <= most * data['requested_seconds']


@pytest.mark.slow
def test_freiburg_is_stopped_mostly_for_reversing_blind():
    data = replay('freiburg_079')
    others = [it for it in data['stops'] if 'shows nothing' not in it['reason']]
    assert sum(it['seconds'] for it in others) <= 0.05 * data['requested_seconds']


@pytest.mark.slow
def test_a_still_room_is_not_taken_to_move_though_the_odometry_jumps():
    data = replay('neato_wall')
    assert data['passed_distance'] >= 0.95 * data['requested_distance'] > 5


@pytest.mark.slow
def test_a_wall_that_once_seemed_to_move_is_not_given_way_to_for_long():
    data = replay('mouse_lobby', '--zero-range-is-clear')
    assert data['passed_distance'] >= 0.85 * data['requested_distance']


@pytest.mark.slow
def test_real_walkers_are_found_and_hardly_stop_it(monkeypatch):
    causes, decide = [], Watchdog.decide
    monkeypatch.setattr(
        Watchdog, 'decide', lambda *it: causes.append((v := decide(*it)).cause) or v
    )
    data = replay('walkers')
    assert data['stopped_seconds'] <= 0.01 * data['requested_seconds']
    assert causes.count('giving way') > 0.05 * len(causes)


@pytest.mark.slow
def test_a_hokuyos_error_codes_lead_to_the_setting():
    assert replay('mouse_lobby')['trials'][0]['setting'] == 'zero_range_is_clear'
