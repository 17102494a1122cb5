"""How much of nine real drives the watchdog refuses. No constant may be fitted to one of them."""

from functools import cache

import pytest
import recordings  # noqa: F401 (skips without rosbags)
from command_line import run
from shared_data import shared_file

from grid_astar_planner.safety.watchdog import Watchdog


@cache
def replay(name, flags=''):
    folder = shared_file(f'drives/{name}')
    return run('replay', folder, '--params-file', folder / 'robot.yaml', flags, '--json').data


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize(
    ('name', 'flags', 'max_share'),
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
def test_the_stopped_share_of_each_drive_is_within_its_limit(name, flags, max_share):
    data = replay(name, flags)
    assert data['stopped_seconds'] <= max_share * data['requested_seconds']


@pytest.mark.slow
def test_freiburg_is_stopped_mostly_for_reversing_blind():
    data = replay('freiburg_079')
    others = [stop for stop in data['stops'] if 'shows nothing' not in stop['reason']]
    assert sum(stop['seconds'] for stop in others) <= 0.05 * data['requested_seconds']


@pytest.mark.slow
def test_a_still_room_is_not_taken_to_move_though_the_odometry_jumps():
    data = replay('neato_wall')
    assert data['passed_distance'] >= 0.95 * data['requested_distance'] > 5


@pytest.mark.slow
def test_a_wall_that_once_seemed_to_move_is_not_given_way_to_for_long():
    data = replay('mouse_lobby', '--zero-range-is-clear')
    assert data['passed_distance'] >= 0.85 * data['requested_distance']


@pytest.mark.slow
def test_real_walkers_are_detected_and_hardly_stop_the_robot(monkeypatch):
    causes, decide = [], Watchdog.decide

    def record(*arguments):
        decision = decide(*arguments)
        causes.append(decision.cause)
        return decision

    monkeypatch.setattr(Watchdog, 'decide', record)
    data = replay('walkers')
    assert data['stopped_seconds'] <= 0.01 * data['requested_seconds']
    assert causes.count('giving way') > 0.05 * len(causes)


@pytest.mark.slow
def test_a_hokuyos_error_codes_lead_to_the_setting():
    assert replay('mouse_lobby')['trials'][0]['setting'] == 'zero_range_is_clear'
