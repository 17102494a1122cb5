import sys

import numpy as np
import pytest
from command_line import assert_bad_input, run
from PIL import Image, ImageColor
from recordings import Recording, clear_drive, times, wall_drive

from grid_astar_planner.cli.pictures import colours


def test_the_report_lists_each_stop(tmp_path):
    outcome = run('replay', wall_drive().write(tmp_path))
    assert (outcome.status, outcome.err) == (0, '')
    assert 's of the 3.5 s in which motion was requested' in outcome.out
    assert "0.00  obstacle: '/scan' sees something" in outcome.out
    assert 'No setting is worth trying' in outcome.out


def test_the_report_gives_the_stopped_time_with_each_suggested_setting(tmp_path):
    outcome = run('replay', clear_drive(delay=0.55).write(tmp_path))
    assert outcome.out.splitlines()[-1].split() == ['scan_timeout:', '0.7', '0.0', 's']


def test_the_watchdogs_section_of_a_parameter_file_applies(tmp_path):
    file = tmp_path / 'robot.yaml'
    file.write_text('watchdog:\n  ros__parameters:\n    robot_radius: 0.1\n')
    path = wall_drive().write(tmp_path)
    assert run('replay', path, '--json --params-file', file).data['stops'] == []


@pytest.mark.parametrize(('make', 'has_cross'), [(wall_drive, True), (clear_drive, False)])
def test_the_picture_marks_stops(tmp_path, make, has_cross):
    assert run('replay', make().write(tmp_path), '--image', tmp_path / 'a.png').status == 0
    pixels = np.asarray(Image.open(tmp_path / 'a.png').convert('RGB'))
    assert (pixels == ImageColor.getrgb(colours.DRIVEN)).all(axis=2).any()
    assert (pixels == ImageColor.getrgb(colours.ALARM)).all(axis=2).any() == has_cross


def two_robots():
    recording, when = Recording(), times(0, 1)
    for robot in ('/a', '/b'):
        recording.scans(when, topic=f'{robot}/scan').odometry(when, topic=f'{robot}/odom')
        recording.commands(when, topic=f'{robot}/cmd_vel')
    return recording


@pytest.mark.parametrize(
    ('flags', 'cause'),
    [
        ('', 'several LaserScan topics; give --scan-topics one of /a/scan, /b/scan'),
        ('--scan-topics front', "no LaserScan topic 'front'; give --scan-topics one of /a/scan"),
        ('--scan-topics a/scan', 'give --cmd-vel-topic one of /a/cmd_vel, /b/cmd_vel'),
        ('--scan-topics a/scan --cmd-vel-topic /a/odom', "TwistStamped topic '/a/odom'"),
        ('--scan-topics a/scan --cmd-vel-topic a/cmd_vel', '--odom-topic one of /a/odom, /b/odom'),
    ],
)
def test_ambiguous_topics_get_one_line(tmp_path, flags, cause):
    assert_bad_input(run('replay', two_robots().write(tmp_path), flags), cause)


def test_flags_choose_among_topics(tmp_path):
    flags = '--scan-topics /b/scan --cmd-vel-topic b/cmd_vel --odom-topic b/odom --json'
    topics = run('replay', two_robots().write(tmp_path), flags).data['topics']
    assert topics == {
        'scans': ['/b/scan'],
        'clouds': [],
        'ranges': [],
        'cmd_vel': '/b/cmd_vel',
        'odom': '/b/odom',
    }


@pytest.mark.parametrize(
    'recorded', [['/lidar'], ['/robot/scan', '/robot/scan_raw'], ['/scan', '/rear/scan']]
)
def test_the_default_scan_topic_is_the_only_one_or_the_one_named_scan(tmp_path, recorded):
    recording = Recording().commands([0])
    for topic in recorded:
        recording.scans([0], topic=topic)
    data = run('replay', recording.write(tmp_path), '--json').data
    assert data['topics']['scans'] == recorded[:1]


@pytest.mark.parametrize(
    ('make', 'flags', 'cause'),
    [
        (Recording, '', 'no LaserScan messages'),
        (lambda: Recording().commands([0]), '', 'no LaserScan messages'),
        (lambda: Recording().scans([0]), '', 'no Twist or TwistStamped messages'),
        (clear_drive, '--odom-topic odom', 'no Odometry messages'),
        (clear_drive, '--scan-topics scan rear', "no LaserScan topic 'rear'"),
    ],
)
def test_a_missing_topic_gets_one_line(tmp_path, make, flags, cause):
    assert_bad_input(run('replay', make().write(tmp_path), flags), cause)


def test_a_missing_rosbags_gets_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, 'rosbags', None)
    assert_bad_input(run('replay drive.bag'), 'pip install rosbags')
