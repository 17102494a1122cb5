"""Each finding, on a sound robot with one thing miswired."""

import math
import re

import pytest
import yaml
from depth_camera import DepthCamera
from watchdog_rig import RECTANGLE, make_scan

from grid_astar_planner.doctor.report import Checkup, examine
from grid_astar_planner.doctor.survey import Endpoint, Sample, Survey, Topic, VelocityPorts
from grid_astar_planner.model.camera import parse_cloud_mount
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.node_names import UNNAMED
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.status import Level
from grid_astar_planner.sensing.cloud import CloudReader
from grid_astar_planner.settings.watchdog import DoctorConfig

WARN, ERROR = Level.WARN, Level.ERROR
NOW = 50.0


def topic(kind, publishers='', subscribers=''):
    return Topic(
        *(tuple(Endpoint(n, kind) for n in ns.split()) for ns in (publishers, subscribers))
    )


def scan_into(survey, period=0.1, delay=0.02, mount=None, count=10, end=NOW, **scan):
    survey.samples.clear()
    for arrival in (end - period * i for i in reversed(range(count))):
        sample = Sample(
            make_scan(arrival - delay, **{'scan_time': period} | scan), mount or Mount(), arrival
        )
        survey.add_sample('scan', sample)


@pytest.fixture
def survey():
    sound = Survey(now=NOW, map_frame='map', has_odometry=True)
    sound.topics = {
        'map': topic('OccupancyGrid', '/map_server', '/planner'),
        'scan': topic('LaserScan', '/lidar', '/planner /watchdog'),
        'cmd_vel_in': topic('Twist', '/follower', '/watchdog'),
        'cmd_vel': topic('Twist', '/watchdog /backstop', '/base /watchdog'),
        'watchdog/stop': topic('Bool', '/watchdog'),
        'emergency_stop': topic('Bool', '/button', '/watchdog'),
    }
    sound.parameters = {
        '/watchdog': {'robot_radius': 0.22, 'footprint': '', 'use_sim_time': False},
        '/costmap': {'robot_radius': 0.22, 'footprint': '[]', 'use_sim_time': False},
        '/base': {'use_sim_time': False},
    }
    scan_into(sound)
    return sound


def faults(survey, **settings):
    return [found for found in examine(survey, DoctorConfig().changed(**settings)) if found.level]


def assert_only(survey, level, subject, words, **settings):
    (found,) = faults(survey, **settings)
    assert (found.level, found.subject) == (level, subject)
    assert words in found.text


def test_a_sound_robot_gets_a_clean_report_once_the_doctor_has_listened(survey):
    checkup = Checkup(DoctorConfig())
    assert checkup.report(survey, listened=4.9) is None
    assert not checkup.finished
    report = checkup.report(survey, listened=5.0)
    assert (checkup.finished, checkup.passed) == (True, True)
    assert "ok    scan         'scan' comes at 10.0 Hz, and gets 0.12 s old" in report
    assert 'No fault found.\n' in report
    assert faults(survey) == []


@pytest.mark.parametrize('watch', [False, True])
def test_watching_reports_each_change_until_nothing_fails(survey, watch):
    checkup = Checkup(DoctorConfig().changed(watch=watch))
    survey.pose_problem = 'lost'
    assert 'FAIL  pose         lost\n' in checkup.report(survey, 5.0)
    assert (checkup.finished, checkup.passed) == (not watch, False)
    assert checkup.report(survey, 6.0) is None
    survey.pose_problem, survey.has_odometry = None, False
    assert 'note  odometry' in checkup.report(survey, 7.0)
    assert (checkup.finished, checkup.passed) == (True, True)


@pytest.mark.parametrize(
    ('publisher', 'words'), [('', 'nothing publishes'), ('/m', '/m has sent')]
)
def test_no_map(survey, publisher, words):
    survey.map_frame, survey.topics['map'] = None, topic('OccupancyGrid', publisher)
    no_map, no_pose = faults(survey)
    assert (no_map.level, no_map.subject, no_pose.level) == (ERROR, 'map', WARN)
    assert words in no_map.text


@pytest.mark.parametrize(
    ('publisher', 'words'), [('', 'nothing publishes'), ('/l', '/l is silent')]
)
def test_no_scan(survey, publisher, words):
    survey.topics['rear'] = topic('LaserScan', publisher)
    assert_only(survey, ERROR, 'scan', f"no scan on 'rear': {words}", scan_topics=['scan', 'rear'])


@pytest.mark.parametrize(
    ('scans', 'level', 'subject', 'words'),
    [
        ({'period': 0.5}, ERROR, 'scan', '2.0 Hz, and gets 0.52 s old'),
        ({'delay': 0.45}, ERROR, 'scan', 'over scan_timeout'),
        ({'count': 1}, ERROR, 'scan', 'too few scans'),
        ({'end': NOW - 3}, ERROR, 'scan', 'silent for 3.0 s'),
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
def test_a_faulty_lidar(survey, scans, level, subject, words):
    scan_into(survey, **scans)
    assert_only(survey, level, subject, words)


def report_on(survey, **settings):
    return Checkup(DoctorConfig().changed(**settings)).report(survey, listened=5.0)


def suggested(survey, **settings):
    report = report_on(survey, **settings)
    return yaml.safe_load(report[report.index('\n# ') :])['/**']['ros__parameters']


@pytest.mark.parametrize(('delay', 'end'), [(0.02, 'end'), (0.21, 'start')])
def test_it_tells_which_end_of_the_sweep_is_stamped(survey, delay, end):
    scan_into(survey, period=0.2, delay=delay)
    assert f'stamped at the {end} of a sweep of 0.20 s' in report_on(survey)


def test_a_simulator_needs_no_scan_time(survey):
    scan_into(survey, scan_time=0.0)
    survey.topics['/clock'] = topic('Clock', '/gazebo')
    assert 'ok    stamps' in report_on(survey)


@pytest.mark.parametrize(
    ('nothing', 'words', 'setting'),
    [
        (0.0, 'sends 0', 'zero_range_is_clear'),
        (-1.0, 'sends a negative range', 'zero_range_is_clear'),
        (math.nan, 'sends NaN', 'nan_range_is_clear'),
    ],
)
@pytest.mark.parametrize('beams', [range(-40, 40), range(360)])
def test_it_finds_the_drivers_no_return_value(survey, nothing, words, setting, beams):
    scan_into(survey, readings={beams: nothing})
    assert f"note  no return    'scan' {words} on" in report_on(survey)
    assert suggested(survey) == {'robot_radius': 0.22, setting: True}
    assert f'{words}, and {setting} is set' in report_on(survey, **{setting: True})


def test_nan_beside_inf_is_not_the_no_return_value(survey):
    scan_into(survey, readings={range(5): math.nan, 90: math.inf})
    assert 'sends +inf' in report_on(survey)
    assert suggested(survey) == {'robot_radius': 0.22}


def test_the_file_that_it_ends_with_keeps_the_settings_and_mends_the_faults(survey):
    readings = {range(40, 44): 0.12, range(-10, 10): math.nan}
    scan_into(survey, period=0.5, readings=readings, view=(-135, 135))
    survey.topics['cmd_vel'] = Topic(
        (Endpoint('/watchdog', 'Twist'),), (Endpoint('/base', 'TwistStamped'),)
    )
    given = {'footprint': RECTANGLE, 'scan_masks': ['-1.6 -1.5'], 'robot_base_frame': 'no: #x'}
    first = suggested(survey, **given)
    second = suggested(survey, **first)
    assert second == given | {
        'scan_masks': ['-1.6 -1.5, 0.67 0.78'],
        'scan_timeout': 0.6,
        'nan_range_is_clear': True,
        'enable_stamped_cmd_vel': True,
        'allow_blind_turns': True,
    }
    assert {found.subject for found in faults(survey, **second)} == {'coverage', 'types'}


def test_a_footprint_that_cannot_see_its_corners(survey):
    scan_into(survey, view=(-100, 100))
    assert_only(survey, ERROR, 'coverage', 'see allow_blind_turns', footprint=RECTANGLE)
    assert_only(survey, WARN, 'coverage', 'reverse', footprint=RECTANGLE, allow_blind_turns=True)


@pytest.mark.parametrize('view', [(-180, 179), (359, 0)])
@pytest.mark.parametrize('mount', [Mount(), Mount(0.05, 0, 2.0, True)])
def test_the_mask_that_it_suggests_hides_the_chassis_and_little_else(survey, view, mount):
    posts = {range(40, 44): 0.12, range(-122, -119): -math.inf}
    scan_into(survey, readings=posts, background=0.4, view=view, mount=mount)
    (found,) = faults(survey)
    assert (found.level, found.subject) == (ERROR, 'chassis')
    assert faults(survey, scan_masks=re.findall("add '(.*)' to scan_masks", found.text)) == []


@pytest.mark.parametrize(
    ('changes', 'subject', 'words'),
    [
        ({'cmd_vel': ('Twist', '/watchdog /dock', '/base')}, 'cmd_vel', '/dock bypasses'),
        ({'cmd_vel': ('Twist', '/watchdog', '/watchdog')}, 'cmd_vel', 'no base subscribes'),
        ({'cmd_vel': ('Twist', '', '/base')}, 'cmd_vel', "does not publish on 'cmd_vel'"),
        ({'watchdog/stop': ('Bool', '/watchdog /watchdog')}, 'cmd_vel', '2 watchdogs'),
        ({'watchdog/stop': ('Bool',), 'cmd_vel': ('Twist', '', '/b')}, 'cmd_vel', '0 watchdogs'),
    ],
)
def test_a_broken_velocity_chain(survey, changes, subject, words):
    survey.topics |= {name: topic(*ends) for name, ends in changes.items()}
    assert_only(survey, ERROR, subject, words)


def test_a_car_may_listen_on_drive_instead(survey):
    survey.base_topic, survey.topics['drive'] = 'drive', survey.topics['cmd_vel']
    survey.topics['cmd_vel'] = survey.topics['cmd_vel']._replace(subscribers=())
    assert not faults(survey)
    survey.topics['drive'] = survey.topics['cmd_vel']
    assert_only(survey, ERROR, 'cmd_vel', "no base subscribes to 'drive'")


@pytest.mark.parametrize(('outputs', 'level'), [(('/platform/cmd_vel',), ERROR), ((), WARN)])
def test_a_mux_or_a_base_with_another_input_can_bypass_the_stop(survey, outputs, level):
    survey.ports['/base'] = VelocityPorts(('/joy_vel',), outputs)
    assert_only(survey, level, 'cmd_vel', 'the stop can be bypassed: /base also takes /joy_vel')
    assert 'only publisher' not in report_on(survey)


@pytest.mark.parametrize(('publishers', 'count'), [([UNNAMED], 0), ([UNNAMED, '/backstop'], 1)])
def test_a_backstop_that_has_no_name_yet_is_not_accused(survey, publishers, count):
    ends = tuple(Endpoint(name, 'Twist') for name in ('/watchdog', *publishers))
    survey.topics['cmd_vel'] = Topic(ends, (Endpoint('/base', 'Twist'),))
    assert len(faults(survey)) == count


def test_two_publishers_on_a_sensors_topic(survey):
    survey.topics['odom'] = topic('Odometry', '/base /ekf')
    assert_only(survey, ERROR, 'sensors', "'odom' has 2 publishers (/base, /ekf)")


def test_no_stop_button(survey):
    survey.topics['emergency_stop'] = topic('Bool', '', '/watchdog')
    assert_only(survey, WARN, 'stop button', 'emergency_stop')


def test_a_base_that_wants_another_type(survey):
    survey.topics['cmd_vel'] = survey.topics['cmd_vel']._replace(
        subscribers=(Endpoint('/base', 'TwistStamped'),)
    )
    words = 'Twist for /backstop, /watchdog but TwistStamped for /base; see enable_stamped_cmd_vel'
    assert_only(survey, ERROR, 'types', words)


@pytest.mark.parametrize(
    ('offered', 'asked', 'words'),
    [
        ({'reliable': False}, {}, 'asks for reliable'),
        ({}, {'transient_local': True}, 'asks for transient local'),
    ],
)
def test_a_subscriber_that_cannot_hear(survey, offered, asked, words):
    publishers, deaf = (Endpoint('/source', 'T', **offered),), Endpoint('/sink', 'T', **asked)
    survey.topics['odom'] = Topic(publishers, (deaf,))
    assert_only(survey, ERROR, 'QoS', f"on 'odom', /sink cannot hear /source: it {words}")
    survey.topics['odom'] = Topic(publishers, (deaf, Endpoint('/sink', 'T', reliable=False)))
    assert faults(survey) == []


@pytest.mark.parametrize(
    ('size', 'words'),
    [
        (
            {'robot_radius': 0.3},
            'robot_radius 0.22 for /watchdog but robot_radius 0.3 for /costmap',
        ),
        ({'footprint': RECTANGLE}, 'footprint (0.3, 0.2) (-0.3, 0.2)'),
        ({'footprint': [1.0, 2.0]}, 'an unreadable size for /costmap'),
    ],
)
def test_nodes_that_disagree_on_the_size(survey, size, words):
    survey.parameters['/costmap'] |= size
    assert_only(survey, ERROR, 'robot size', words)


def test_one_footprint_written_in_two_ways_is_no_disagreement(survey):
    survey.parameters['/watchdog']['footprint'] = RECTANGLE
    backwards = '[[-0.30, -0.2], [-0.3, 0.2], [0.3, 0.2], [0.3, -0.2]]'
    survey.parameters['/costmap'] |= {'footprint': backwards, 'robot_radius': 0.1}
    assert faults(survey) == []


def test_simulation_time(survey):
    survey.topics['/clock'] = topic('Clock', '/gazebo', '/another_robot')
    assert '/another_robot' not in survey.nodes()
    assert_only(survey, WARN, 'time', '/gazebo publishes /clock, but no node')
    survey.parameters['/base']['use_sim_time'] = True
    assert_only(survey, ERROR, 'time', 'false for /costmap, /watchdog but use_sim_time true for')
    for values in survey.parameters.values():
        values['use_sim_time'] = True
    assert faults(survey) == []
    del survey.topics['/clock']
    assert_only(survey, ERROR, 'time', 'nothing publishes /clock')


def clouds_into(survey, mount, **settings):
    """The camera is really 0.6 m up, and tilted down by 0.4 rad."""
    camera, reader = DepthCamera(z=0.6, pitch=0.4), CloudReader('cloud', Robot())
    for stamp in (NOW - 0.2, NOW - 0.1, NOW):
        survey.add_cloud(
            reader.read(camera.cloud([], stamp=stamp), parse_cloud_mount(mount), stamp)
        )
    return {'cloud_topics': ['cloud'], **settings}


def test_a_sound_camera_is_described(survey):
    config = DoctorConfig().changed(**clouds_into(survey, '0.15 0 0.6 0 0.4 0 optical'))
    report = Checkup(config).report(survey, listened=5.0)
    assert "ok    cloud        'cloud' comes at 10.0 Hz" in report
    assert re.search(r"'cloud' is at x 0.15 m, y 0.00 m, z 0.60 m, and sees 1\d\d deg", report)
    assert 'No fault found.' in report


def test_a_camera_whose_tilt_is_wrong_sees_the_floor_as_an_obstacle(survey):
    settings = clouds_into(survey, '0.15 0 0.6 0 0.3 0 optical')
    assert_only(survey, ERROR, 'floor', 'check its height and tilt', **settings)


def test_a_camera_alone_does_not_cover_reversing(survey):
    settings = clouds_into(survey, '0.15 0 0.6 0 0.4 0 optical', scan_topics=[''])
    assert_only(survey, WARN, 'coverage', 'refuse to reverse', **settings)


def test_a_silent_camera_is_named(survey):
    assert_only(survey, ERROR, 'cloud', "no cloud on 'eye': nothing", cloud_topics=['eye'])


@pytest.mark.parametrize('reliable', [True, False])
@pytest.mark.parametrize(
    ('ages', 'is_lost'),
    [((), True), ((0.7, 0.1, 0.0), True), ((0.7, 0.6), True), ((0.8, 0.4, 0.0), False)],
)
def test_clouds_that_stay_away_from_a_live_camera_get_advice(survey, ages, is_lost, reliable):
    survey.topics['cloud'] = Topic((Endpoint('/camera', 'PointCloud2', reliable),))
    mount, reader = parse_cloud_mount('0.15 0 0.3 0 0 0 optical'), CloudReader('cloud', Robot())
    for age in ages:
        survey.add_cloud(reader.read(DepthCamera().cloud([], stamp=NOW - age), mount, NOW - age))
    found = faults(survey, cloud_topics=['cloud'], scan_timeout=0.5)
    advice = ''.join(each.text for each in found if each.subject == 'lost clouds')
    assert ('/camera' in advice and 'net.core.rmem_max' in advice) == is_lost
    assert ('make its publisher reliable' in advice) == (is_lost and not reliable)


def test_a_lidar_too_short_for_the_top_speed_among_people_is_named(survey):
    scan_into(survey, range_max=3.5, background=3.0)
    assert faults(survey) == []
    assert_only(survey, WARN, 'range', 'needs 6.5 m', max_linear_speed=1.0)
