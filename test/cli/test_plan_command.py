import math

import numpy as np
import pytest
from command_line import assert_bad_input, run
from map_files import write_map


def test_the_json_has_the_known_plan_on_the_textbook_map():
    outcome = run('plan textbook --connectivity 4 --no-smooth --json')
    plan = outcome.data
    assert outcome.status == 0
    assert (plan['cost'], plan['length']) == (18, 18)
    assert (plan['expansions'], plan['goal_offset']) == (19, 0)
    assert (plan['cells'][0], plan['cells'][-1], len(plan['poses'])) == ([0, 0], [9, 9], 19)


def test_flags_override_a_text_maps_start_and_goal():
    poses = run('plan empty --start -25e-2 2 --goal 3 6 -1.5 --json').data['poses']
    assert (poses[0][:2], poses[-1]) == ([-0.25, 2], [3, 6, -1.5])


def test_a_map_without_a_start_and_goal_needs_the_flags(tmp_path):
    assert_bad_input(run('plan', write_map(tmp_path), '--start 0 0'), 'give --goal X Y')


def test_a_moved_goal_is_reported():
    assert 'goal moved' not in run('plan textbook').out
    outcome = run('plan textbook --goal 3.8 4 --goal-tolerance 1')
    assert 'goal moved  0.80 m, to (3.00, 4.00)' in outcome.out


def test_a_failure_says_what_would_help(tmp_path):
    shades = np.full((41, 60), 254)
    shades[:, 30], shades[17:24, 30] = 0, 254  # the door's middle is 0.2 m from its posts
    query = 'plan', write_map(tmp_path, shades, origin=[0, 0, 0]), '--start .5 .5 --goal 2.5 .5'
    outcome = run(*query)
    assert outcome.status == 1
    assert 'The largest robot_radius that fits is 0.19 m.' in outcome.out
    failure = run(*query, '--json').data
    assert (failure['reason'], failure['largest_radius']) == ('no_valid_path', 0.19)
    assert math.dist(*failure['shut_at'], (1.525, 1.025)) < 0.1
    assert run(*query, '--robot-radius 0.19').status == 0


def test_a_warning_stays_out_of_the_json(tmp_path):
    shades = np.pad(np.full((20, 20), 205), [(1, 0), (0, 1)])
    path = write_map(tmp_path, shades, origin=[0, 0, 0], free_thresh=0.25)
    outcome = run('plan', path, '--start 0 0 --goal 0.1 0 --json')
    assert outcome.data['length'] == pytest.approx(0.1)
    assert outcome.err.startswith(f'warning: {path}: ')
    assert outcome.err.count('\n') == 1


def test_a_lane_or_a_load_changes_the_plan_and_a_failure_names_the_lane(tmp_path):
    trip, picture = 'plan rooms --start 3 2 --goal 9 2 --json', tmp_path / 'lanes.png'
    assert run(trip, "--one-way-lanes '7 2 5 2 2'").data['length'] > run(trip).data['length'] + 2
    shut = run(trip, "--one-way-lanes '7 4 5 4 8' --image", picture)
    assert (shut.status, "'7 4 5 4 8'" in shut.data['message'], picture.exists()) == (
        1,
        True,
        True,
    )
    loads = "--load-footprints 'wide [[0.7, 0.7], [-0.7, 0.7], [-0.7, -0.7], [0.7, -0.7]]'"
    assert (run(trip, loads).status, run(trip, loads, '--load wide').status) == (0, 1)
