"""Each finding on a sensor, and the settings that the doctor suggests for it."""

import math
import re

import pytest
import yaml
from depth_camera import DepthCamera
from doctor_rig import ERROR, NOW, WARN, assert_fault, faults, fill_scans, report_on, topic
from watchdog_rig import RECTANGLE

from grid_astar_planner.doctor.report import Checkup
from grid_astar_planner.doctor.snapshot import (
    Endpoint,
    Topic,
)
from grid_astar_planner.model.camera import parse_cloud_mount
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sensing.cloud import CloudReader
from grid_astar_planner.sensing.range import Range
from grid_astar_planner.settings.watchdog import DoctorConfig


@pytest.mark.parametrize(
    ('publisher', 'words'), [('', 'nothing publishes'), ('/l', '/l is silent')]
)
def test_a_lidar_without_scans_fails(snapshot, publisher, words):
    snapshot.topics['rear'] = topic('LaserScan', publisher)
    text = f"no scan on 'rear': {words}"
    assert_fault(snapshot, ERROR, 'scan', text, scan_topics=['scan', 'rear'])


@pytest.mark.parametrize(
    ('scans', 'level', 'subject', 'words'),
    [
        ({'period': 0.5}, ERROR, 'scan', '2.0 Hz, and gets 0.52 s old'),
        ({'delay': 0.45}, ERROR, 'scan', 'over scan_timeout'),
        ({'count': 1}, ERROR, 'scan', 'too few scans'),
        ({'end': NOW - 3}, ERROR, 'scan', 'nothing for 3.0 s'),
        ({'delay': 40}, ERROR, 'scan', 'stamped 40.0 s ago'),
        ({'delay': -40}, ERROR, 'scan', 'stamped 40.00 s ahead'),
        ({'angle_increment': 1.0}, ERROR, 'scan', 'malformed'),
        ({'mount': 'no transform'}, ERROR, 'scan', 'unknown mounting'),
        ({'background': math.inf}, ERROR, 'scan', 'allow_empty_world'),
        ({'range_min': 0.45}, WARN, 'min range', 'within 0.45 m, up to 0.23 m beyond the body'),
        ({'scan_time': 0.0}, WARN, 'stamps', 'reaction_time must include 0.10 s'),
        ({'readings': {range(80, 100): 11.0}}, WARN, 'filter', "add '1.37 1.76' to scan_masks"),
        (
            {'mount': Mount(0.23, 0, math.pi, True), 'range_min': 0.0},
            WARN,
            'mounting',
            '180 deg, upside down, which',
        ),
        ({'view': (-90, 90)}, WARN, 'coverage', 'refuse to reverse,'),
        ({'view': (90, 270)}, ERROR, 'coverage', 'refuse to drive forward,'),
    ],
)
def test_each_fault_of_a_lidar_gets_its_finding(snapshot, scans, level, subject, words):
    fill_scans(snapshot, **scans)
    assert_fault(snapshot, level, subject, words)


def suggested(snapshot, **settings):
    report = report_on(snapshot, **settings)
    return yaml.safe_load(report[report.index('\n# ') :])['/**']['ros__parameters']


@pytest.mark.parametrize(('delay', 'end'), [(0.02, 'end'), (0.21, 'start')])
def test_the_doctor_tells_which_end_of_the_sweep_is_stamped(snapshot, delay, end):
    fill_scans(snapshot, period=0.2, delay=delay)
    assert f'stamped at the {end} of a sweep of 0.20 s' in report_on(snapshot)


def test_a_simulator_needs_no_scan_time(snapshot):
    fill_scans(snapshot, scan_time=0.0)
    snapshot.topics['/clock'] = topic('Clock', '/gazebo')
    assert 'ok    stamps' in report_on(snapshot)


@pytest.mark.parametrize(
    ('nothing', 'words', 'setting'),
    [
        (0.0, 'sends 0', 'zero_range_is_clear'),
        (-1.0, 'sends a negative range', 'zero_range_is_clear'),
        (math.nan, 'sends NaN', 'nan_range_is_clear'),
    ],
)
@pytest.mark.parametrize('beams', [range(-40, 40), range(360)])
def test_the_doctor_finds_the_drivers_no_return_value(snapshot, nothing, words, setting, beams):
    fill_scans(snapshot, readings={beams: nothing})
    assert f"note  no return    'scan' {words} on" in report_on(snapshot)
    assert suggested(snapshot) == {'robot_radius': 0.22, setting: True}
    assert f'{words}, and {setting} is set' in report_on(snapshot, **{setting: True})


def test_nan_beside_inf_is_not_the_no_return_value(snapshot):
    fill_scans(snapshot, readings={range(5): math.nan, 90: math.inf})
    assert 'sends +inf' in report_on(snapshot)
    assert suggested(snapshot) == {'robot_radius': 0.22}


def test_the_suggested_file_keeps_the_settings_and_fixes_the_faults(snapshot):
    readings = {range(40, 44): 0.12, range(-10, 10): math.nan}
    fill_scans(snapshot, period=0.5, readings=readings, view=(-135, 135))
    snapshot.topics['cmd_vel'] = Topic(
        (Endpoint('/watchdog', 'Twist'),), (Endpoint('/base', 'TwistStamped'),)
    )
    given = {'footprint': RECTANGLE, 'scan_masks': ['-1.6 -1.5'], 'robot_base_frame': 'no: #x'}
    first = suggested(snapshot, **given)
    second = suggested(snapshot, **first)
    assert second == given | {
        'scan_masks': ['-1.6 -1.5, 0.67 0.78'],
        'scan_timeout': 0.6,
        'nan_range_is_clear': True,
        'enable_stamped_cmd_vel': True,
        'allow_blind_turns': True,
    }
    assert {found.subject for found in faults(snapshot, **second)} == {'coverage', 'types'}


def test_a_footprint_with_unseen_corners_fails_the_coverage_check(snapshot):
    fill_scans(snapshot, view=(-100, 100))
    assert_fault(snapshot, ERROR, 'coverage', 'see allow_blind_turns', footprint=RECTANGLE)
    assert_fault(
        snapshot, WARN, 'coverage', 'reverse', footprint=RECTANGLE, allow_blind_turns=True
    )


@pytest.mark.parametrize('view', [(-180, 179), (359, 0)])
@pytest.mark.parametrize('mount', [Mount(), Mount(0.05, 0, 2.0, True)])
def test_the_suggested_mask_hides_the_chassis_and_little_else(snapshot, view, mount):
    posts = {range(40, 44): 0.12, range(-122, -119): -math.inf}
    fill_scans(snapshot, readings=posts, background=0.4, view=view, mount=mount)
    (found,) = faults(snapshot)
    assert (found.level, found.subject) == (ERROR, 'chassis')
    assert faults(snapshot, scan_masks=re.findall("add '(.*)' to scan_masks", found.text)) == []


def fill_clouds(snapshot, mount, **settings):
    """The camera is really 0.6 m up, and tilted down by 0.4 rad."""
    camera, reader = DepthCamera(z=0.6, pitch=0.4), CloudReader('cloud', Robot())
    for stamp in (NOW - 0.2, NOW - 0.1, NOW):
        cloud = camera.cloud([], stamp=stamp)
        snapshot.add_reading(reader.read(cloud, parse_cloud_mount(mount), stamp))
    return {'cloud_topics': ['cloud'], **settings}


def test_a_healthy_camera_is_described(snapshot):
    config = DoctorConfig().changed(**fill_clouds(snapshot, '0.15 0 0.6 0 0.4 0 optical'))
    report = Checkup(config).report(snapshot, listened=5.0)
    assert "ok    cloud        'cloud' comes at 10.0 Hz" in report
    assert re.search(r"'cloud' is at x 0.15 m, y 0.00 m, z 0.60 m, and sees 1\d\d deg", report)
    assert 'No fault found.' in report


def test_a_camera_whose_tilt_is_wrong_sees_the_floor_as_an_obstacle(snapshot):
    settings = fill_clouds(snapshot, '0.15 0 0.6 0 0.3 0 optical')
    assert_fault(snapshot, ERROR, 'floor', 'check its height and tilt', **settings)


def test_a_camera_alone_does_not_cover_reversing(snapshot):
    settings = fill_clouds(snapshot, '0.15 0 0.6 0 0.4 0 optical', scan_topics=[''])
    assert_fault(snapshot, WARN, 'coverage', 'refuse to reverse', **settings)


def test_a_silent_camera_is_named(snapshot):
    assert_fault(snapshot, ERROR, 'cloud', "no cloud on 'eye': nothing", cloud_topics=['eye'])


@pytest.mark.parametrize('reliable', [True, False])
@pytest.mark.parametrize(
    ('ages', 'is_lost'),
    [((), True), ((0.7, 0.1, 0.0), True), ((0.7, 0.6), True), ((0.8, 0.4, 0.0), False)],
)
def test_gaps_in_a_running_cameras_clouds_get_advice(snapshot, ages, is_lost, reliable):
    snapshot.topics['cloud'] = Topic((Endpoint('/camera', 'PointCloud2', reliable),))
    mount, reader = parse_cloud_mount('0.15 0 0.3 0 0 0 optical'), CloudReader('cloud', Robot())
    for age in ages:
        snapshot.add_reading(
            reader.read(DepthCamera().cloud([], stamp=NOW - age), mount, NOW - age)
        )
    found = faults(snapshot, cloud_topics=['cloud'], scan_timeout=0.5)
    advice = ''.join(each.text for each in found if each.subject == 'lost clouds')
    assert ('/camera' in advice and 'net.core.rmem_max' in advice) == is_lost
    assert ('make its publisher reliable' in advice) == (is_lost and not reliable)


def test_too_short_a_range_for_the_top_speed_is_a_warning(snapshot):
    fill_scans(snapshot, range_max=3.5, background=3.0)
    assert faults(snapshot) == []
    assert_fault(snapshot, WARN, 'range', 'needs 6.5 m', max_linear_speed=1.0)


@pytest.mark.parametrize(
    ('kind', 'distance', 'words'),
    [
        ('range', 1.0, ''),
        ('range', None, "no range on 'probe'"),
        ('range', 0.03, 'has an echo at the body'),
        ('cliff', 0.03, ''),
        ('cliff', 0.15, 'sees no floor within cliff_range'),
    ],
)
def test_range_and_cliff_sensors_are_checked(snapshot, kind, distance, words):
    settings = {
        f'{kind}_topics': ['probe'],
        f'{kind}_mounts': ['0.2 0' + ' 0' * (kind == 'range')],
    }
    robot = Robot(**settings)
    (sensor,) = robot.range_sensors
    for stamp in (NOW - 0.2, NOW - 0.1, NOW) if distance else ():
        message = Range(distance, 0.02, 2.0, 0.5, stamp)
        snapshot.add_reading(message.read(sensor, sensor.mount, robot, stamp))
    found = faults(snapshot, **settings)
    assert [(it.level, words in it.text) for it in found] == [(ERROR, True)] * bool(words)
