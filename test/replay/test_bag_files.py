import random

import pytest
from command_line import assert_bad_input, run
from fuzzing import ROUNDS
from recordings import FORMATS, Recording, clear_drive, storage_file, times


def requested_seconds(path):
    return run('replay', path, '--json').data['requested_seconds']


@pytest.mark.parametrize('kind', ['db3', 'mcap'])
def test_a_bare_file_and_a_folder_without_metadata_replay_alike(tmp_path, kind):
    folder = clear_drive(kind).write(tmp_path)
    expected = run('replay', folder)
    assert expected.status == 0
    assert run('replay', storage_file(folder)) == expected
    (folder / 'metadata.yaml').write_text('')
    assert run('replay', folder) == expected
    (folder / 'metadata.yaml').unlink()
    assert run('replay', folder) == expected


def test_the_parts_of_a_split_recording_are_joined_without_metadata(tmp_path):
    folder = tmp_path / 'split'
    folder.mkdir()
    for number, when in ((9, times(0, 1.9)), (10, times(2, 4))):
        part = Recording().scans(when).commands(when).write(tmp_path, f'part{number}')
        storage_file(part).rename(folder / f'split_{number}.mcap')
    assert requested_seconds(folder) == pytest.approx(4)


@pytest.mark.parametrize('mode', ['FILE', 'MESSAGE'])
def test_a_compressed_recording_is_read(tmp_path, mode):
    assert requested_seconds(clear_drive().write(tmp_path, compression=mode)) == pytest.approx(4)


def test_a_folder_that_is_named_like_a_ros1_bag_is_read(tmp_path):
    assert requested_seconds(clear_drive().write(tmp_path, 'drive.bag')) == pytest.approx(4)


def test_a_path_with_no_recording_or_several_is_refused(tmp_path):
    assert_bad_input(run('replay', tmp_path / 'gone.bag'), 'gone.bag: No such file')
    assert_bad_input(run('replay', tmp_path), 'not a recording')
    (tmp_path / 'notes.txt').touch()
    assert_bad_input(run('replay', tmp_path / 'notes.txt'), 'not a recording')
    for name in ('run_1', 'run_2'):
        clear_drive('bag').write(tmp_path, name)
    assert_bad_input(run('replay', tmp_path), 'give one of run_1.bag, run_2.bag')


@pytest.mark.parametrize(
    ('kind', 'tool'), [('bag', 'rosbag reindex'), ('db3', '.recover'), ('mcap', 'mcap recover')]
)
@pytest.mark.parametrize('share', [0, 0.7])
def test_a_recording_that_is_cut_short_names_its_repair(tmp_path, kind, tool, share):
    path = clear_drive(kind).write(tmp_path)
    content = storage_file(path).read_bytes()
    storage_file(path).write_bytes(content[: int(share * len(content))])
    assert_bad_input(run('replay', path), tool)


def test_a_jump_of_the_recorders_clock_is_refused(tmp_path):
    path = clear_drive().commands([1e8]).write(tmp_path)
    assert_bad_input(run('replay', path), 'time jumps by 99,999,996 s at 4.0 s')


def damaged(content, rng):
    """Overwrite bytes in place, which a reader notices least, or else cut the end off."""
    content = bytearray(content)
    if rng.random() < 0.1:
        return content[: rng.randrange(len(content))]
    for _ in range(rng.choice([1, 4, 30])):
        patch = rng.choice(
            [rng.randbytes(1), rng.randbytes(8), b'\xff\x7f', b'\xe0\x7f', bytes(8)]
        )
        at = rng.randrange(len(content) - len(patch))
        content[at : at + len(patch)] = patch
    return content


@pytest.mark.parametrize('kind', [*FORMATS, 'metadata'])
@pytest.mark.slow
def test_damage_gives_a_result_or_one_line(tmp_path, kind):
    recording = Recording('mcap' if kind == 'metadata' else kind).commands(times(0, 1, 0.02))
    recording.scans(times(0, 1, 0.25), frame='laser').transform('base_link', 'laser')
    if kind != 'bag':
        recording.odometry(times(0, 1, 0.25))
    path = recording.write(tmp_path)
    file = path / 'metadata.yaml' if kind == 'metadata' else storage_file(path)
    content, rng = file.read_bytes(), random.Random(0)
    for _ in range(ROUNDS // 2):
        file.write_bytes(damaged(content, rng))
        outcome = run('replay', path, '--json')
        if outcome.status:
            assert outcome.err == f'error: {outcome.data["message"]}\n'
            assert outcome.err.startswith(f'error: {path}: ')
            assert outcome.err.count('\n') == 1
        else:
            assert 0 <= outcome.data['stopped_seconds'] <= outcome.data['requested_seconds'] + 1e-6
            assert outcome.err.count('\n') == len(outcome.data['warnings']), outcome.err
