import pytest
from command_line import assert_bad_input, run
from shared_data import shared_file


def scenario(folder, *lines):
    path = folder / 'textbook.scen'
    path.write_text('version 1\n' + ''.join(f'0 textbook.map {line}\n' for line in lines))
    return path


@pytest.mark.parametrize('flags', ['', '--prepare', '--heuristic-weight 3'])
def test_published_lengths_are_met(flags):
    files = shared_file('movingai/arena.map'), shared_file('movingai/arena.map.scen')
    outcome = run('bench', *files, flags, '--json')
    assert outcome.status == 0
    assert (outcome.data['solved'], outcome.data['lengths_checked']) == (160, True)


@pytest.mark.parametrize('length', [8.9, 9.1])
def test_a_missed_length_fails(tmp_path, length):
    path = scenario(tmp_path, '10 10 0 0 1 1 1.41', f'10 10 0 0 9 0 {length}')
    outcome = run('bench textbook', path)
    assert outcome.status == 1
    assert '1 agree' in outcome.out
    assert f'(0, 0) to (9, 0): the cost is 9.00000, but {length:.5f} is published' in outcome.out


def test_an_unsolved_query_fails(tmp_path):
    outcome = run('bench textbook', scenario(tmp_path, '10 10 0 0 4 4 5.66'))
    assert outcome.status == 1
    assert '0 of 1 solved' in outcome.out


@pytest.mark.parametrize('flags', ['--connectivity 4', '--inflation-radius 2'])
def test_lengths_are_not_checked_under_another_cost_model(tmp_path, flags):
    outcome = run('bench textbook', scenario(tmp_path, '10 10 0 0 1 1 1.41421'), flags)
    assert outcome.status == 0
    assert 'not checked' in outcome.out


def test_the_scenarios_of_another_map_are_refused(tmp_path):
    path = scenario(tmp_path, '12 10 0 0 1 1 1.41')
    assert_bad_input(run('bench textbook', path), f'{path}: it is for a map of 12 x 10')


def test_random_queries_have_paths_and_follow_the_seed(tmp_path):
    path = tmp_path / 'split.txt'
    path.write_text('..#......\n' * 4)
    first, again, other = (run('bench', path, f'--seed {seed} --json').data for seed in (1, 1, 2))
    assert first['solved'] == first['queries'] == 100
    assert first['expansions'] == again['expansions'] != other['expansions']


def test_a_map_without_room_is_refused():
    assert_bad_input(run('bench textbook --robot-radius 20'), 'fits nowhere')
