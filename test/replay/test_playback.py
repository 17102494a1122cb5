import math

import numpy as np
import pytest
from command_line import assert_bad_input, run
from depth_camera import DepthCamera, box
from recordings import (
    ANGLES,
    EPOCH,
    FORMATS,
    SPEED,
    Recording,
    clear_drive,
    room,
    times,
    wall_drive,
)

# The radius, the margin, 0.2 s to react and the braking take 0.33 m of the 1 m to the wall.
STOP_TIME = (1.0 - 0.22 - 0.03 - 0.2 * SPEED - SPEED**2 / (2 * 0.5)) / SPEED


@pytest.fixture
def replay(tmp_path):
    def replay(recording, flags=''):
        outcome = run('replay', recording.write(tmp_path), flags, '--json')
        assert outcome.status == 0, outcome.err
        assert outcome.err.splitlines() == [f'warning: {w}' for w in outcome.data['warnings']]
        return outcome.data

    return replay


def assert_stops_at_the_wall(data, start=(0, 0)):
    (stop,) = data['stops']
    assert stop['cause'] == 'obstacle'
    assert 'ahead' in stop['reason']
    assert stop['time'] == pytest.approx(STOP_TIME, abs=0.06)
    assert stop['pose'] == pytest.approx((start[0] + SPEED * STOP_TIME, start[1], 0), abs=0.025)
    assert data['requested_seconds'] == pytest.approx(3.5)
    assert data['stopped_seconds'] == stop['seconds'] == pytest.approx(3.5 - stop['time'])
    assert data['trials'] == []


def only_warning(data):
    (warning,) = data['warnings']
    return warning


@pytest.mark.parametrize('kind', FORMATS)
def test_a_stop_has_its_time_and_place(replay, kind):
    data = replay(wall_drive(kind))
    assert_stops_at_the_wall(data)
    assert data['warnings'] == []


@pytest.mark.parametrize('kind', FORMATS)
def test_a_stops_pose_comes_from_the_odometry(replay, kind):
    data = replay(wall_drive(kind).odometry(times(0, 4, 0.05), start=(10, 5)))
    assert_stops_at_the_wall(data, start=(10, 5))


def test_a_command_holds_until_the_next_with_a_warning(replay):
    data = replay(Recording().scans(times(0, 4)).commands([1]).commands([3], speed=0.0))
    assert (data['requested_seconds'], data['stops']) == (pytest.approx(2), [])
    assert 'held for up to 2.0 s' in only_warning(data)


def test_a_stop_while_nothing_is_requested_is_not_counted(replay):
    data = replay(Recording().scans([0, 4]).commands([0], speed=0.0))
    assert (data['requested_seconds'], data['stopped_seconds'], data['stops']) == (0, 0, [])


@pytest.mark.parametrize(('start', 'warnings'), [(1, 0), (3, 1)])
def test_the_wait_for_the_first_scan_is_no_stop(replay, start, warnings):
    data = replay(Recording().scans(times(start, 4)).commands(times(0, 4)))
    assert (data['stops'], len(data['warnings'])) == ([], warnings)


def test_speeds_beyond_the_limits_are_slowed_and_not_stopped(replay):
    data = replay(clear_drive(), '--max-linear-speed 0.1')
    assert (data['stops'], data['slowed_seconds']) == ([], pytest.approx(3.5, abs=0.1))


def test_without_odometry_the_commands_count_only_within_the_speed_limits(replay):
    recording = Recording().scans(times(0, 4)).commands(times(0, 4), 9.0)
    data = replay(recording)
    assert (data['stops'], data['passed_distance']) == ([], pytest.approx(4 * 0.25, abs=0.15))


@pytest.mark.parametrize('speed', [math.nan, math.inf])
def test_a_command_that_is_not_finite_is_a_stop(replay, speed):
    data = replay(clear_drive().commands([2.05], speed=speed))
    assert [stop['cause'] for stop in data['stops']] == ['bad request']


@pytest.mark.parametrize('kind', FORMATS)
@pytest.mark.parametrize('topic', ['/tf', '/tf_static', '/other/tf'])
def test_a_mounting_is_found_from_transforms_that_are_recorded_late(replay, kind, topic):
    recording = wall_drive(kind, yaw=math.pi, lead=0.1, frame='/laser')
    recording.transform('chassis', 'base_link', y=0.1, rpy=(0, 0, math.pi / 2), topic=topic)
    recording.transform('/chassis', 'mast', x=0.3, rpy=(0, 0, math.pi), topic=topic)
    recording.transform('mast', 'laser', x=0.3, y=-0.2, rpy=(0, 0, math.pi / 2), topic=topic)
    data = replay(recording)
    assert_stops_at_the_wall(data)
    assert data['warnings'] == []


def test_another_robots_transforms_are_left_out(replay):
    recording = wall_drive(lead=0.1, frame='laser', topic='/b/scan')
    recording.transform('base_link', 'laser', x=-0.1, topic='/a/tf_static', time=0)
    recording.transform('base_link', 'laser', x=0.1, topic='/b/tf_static')
    assert_stops_at_the_wall(replay(recording))


def test_scan_mounts_overrides_tf(replay):
    recording = wall_drive(lead=0.1, frame='laser').transform('base_link', 'laser', x=-0.1)
    assert_stops_at_the_wall(replay(recording, '--scan-mounts "0.1 0 0"'))


def test_without_a_mounting_the_centre_is_assumed(replay):
    data = replay(wall_drive(frame='laser').transform('a', 'laser').transform('laser', 'a'))
    assert_stops_at_the_wall(data)
    assert "no transform from 'laser' to 'base_link'" in only_warning(data)


def test_a_tilted_lidar_is_refused_as_by_the_node(replay):
    recording = clear_drive(frame='laser').transform('base_link', 'laser', rpy=(0, 0.5, 0))
    (stop,) = replay(recording)['stops']
    assert 'tilted by 29 deg' in stop['reason']


@pytest.mark.parametrize(('delay', 'side'), [(EPOCH - 50, 'behind'), (-3, 'ahead of')])
def test_stamps_on_another_clock_are_replaced_with_a_warning(replay, delay, side):
    data = replay(wall_drive(delay=delay))
    assert_stops_at_the_wall(data)
    assert f"{side} the recorder's clock" in only_warning(data)


@pytest.mark.parametrize(
    ('flag', 'delay', 'warning'),
    [
        ('--enable-stamped-cmd-vel', 0, None),
        ('--enable-stamped-cmd-vel', 1, 'stamps of /cmd_vel are 1.0 s behind'),
        ('', 0, 'only with enable_stamped_cmd_vel true'),
    ],
)
def test_stamped_commands_are_replayed_and_their_problems_reported(replay, flag, delay, warning):
    recording = Recording().scans(times(0, 4)).commands(times(0, 4), stamped=True, delay=delay)
    data = replay(recording, flag)
    assert data['requested_seconds'] == pytest.approx(4)
    if warning:
        assert warning in only_warning(data)
    else:
        assert data['warnings'] == []


def test_the_second_of_two_lidars_can_stop_the_robot(replay):
    recording = wall_drive(topic='/r/front').scans(times(0, 4), topic='/r/rear')
    data = replay(recording, '--scan-topics rear front')
    assert_stops_at_the_wall(data)
    assert "'/r/front' sees" in data['stops'][0]['reason']


def silent_ahead(value):
    return lambda _: np.where(np.abs(ANGLES) < 0.5, value, room())


@pytest.mark.parametrize(
    ('make', 'setting', 'value'),
    [
        (lambda: clear_drive(ranges=silent_ahead(0)), 'zero_range_is_clear', True),
        (lambda: clear_drive(ranges=silent_ahead(math.nan)), 'nan_range_is_clear', True),
        (lambda: clear_drive(delay=0.55), 'scan_timeout', 0.7),
        (lambda: clear_drive(delay=-0.25), 'max_stamp_lead', 0.3),
    ],
)
def test_the_setting_that_helps_is_measured(replay, make, setting, value):
    data = replay(make())
    assert data['stopped_seconds'] > 3
    best, *others = data['trials']
    assert best == {'setting': setting, 'value': value, 'stopped_seconds': 0}
    assert all(trial['stopped_seconds'] > 3 for trial in others)


def test_a_silent_lidar_is_noticed_between_messages(replay):
    data = replay(Recording().scans(times(0, 1) + times(2.25, 4)).commands([0]))
    (stop,) = data['stops']
    assert (stop['cause'], stop['time']) == ('stale scan', pytest.approx(1.5, abs=0.051))
    assert stop['seconds'] == pytest.approx(0.75 + 0.5, abs=0.11)  # with the release delay
    assert data['trials'] == [{'setting': 'scan_timeout', 'value': 1.3, 'stopped_seconds': 0}]


def camera_drive(kind):
    """Towards a rail at x = 1, which the lidar does not see. The camera is 0.1 m up."""
    camera, rail = DepthCamera(x=0, z=0.1, pixels=(120, 40)), box(1.02, 0, 0.04, 2, 0.4, 0.45)
    recording = Recording(kind).commands(times(0, 3.9)).odometry(times(0, 3.9))
    recording.clouds(times(0, 3.9), lambda time: camera.cloud([rail], (SPEED * time, 0, 0)))
    return recording.transform('base_link', 'eye', rpy=(-math.pi / 2, 0, -math.pi / 2))


@pytest.mark.parametrize('kind', FORMATS)
@pytest.mark.slow(keep=1)
def test_a_recorded_camera_is_placed_by_the_recorded_transforms(replay, kind):
    data = replay(camera_drive(kind).scans(times(0, 3.9)), '--cloud-topics points')
    assert data['topics']['clouds'] == ['/camera/points']
    (stop,) = data['stops']
    assert "'/camera/points' no longer sees but remembers" in stop['reason']
    assert stop['time'] == pytest.approx(STOP_TIME, abs=0.25)


def test_a_recording_with_only_clouds_says_which_flags_it_needs(tmp_path):
    bag = camera_drive('mcap').write(tmp_path)
    assert_bad_input(run('replay', bag), "give --scan-topics '' and --cloud-topics")
    assert run('replay', bag, "--scan-topics '' --cloud-topics points --json").data['stops']


@pytest.mark.parametrize('kind', FORMATS)
def test_a_recorded_sonar_and_a_cliff_sensor_stop_the_robot(replay, kind):
    recording = clear_drive(kind).transform('base_link', 'sonar', x=0.2)
    recording.ranges(times(0, 4), lambda time: 0.04 if 1 < time < 1.5 else math.inf, 'sonar')
    recording.ranges(times(0, 4), lambda time: 0.5 if time > 3 else 0.03, 'cliff')
    flags = "--range-topics sonar --cliff-topics cliff --cliff-mounts '0.2 0'"
    data = replay(recording, f'{flags} --emergency-stop-timeout 1')
    assert data['topics']['ranges'] == ['/sonar', '/cliff']
    first, last = data['stops'][0], data['stops'][-1]
    assert "'/sonar' sees something" in first['reason']
    assert (first['time'], last['end']) == pytest.approx((1.1, 4.0), abs=0.11)
    assert "'/cliff' sees a drop" in last['reason']
