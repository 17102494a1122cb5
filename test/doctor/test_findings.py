"""Each finding on the map, the topics and the settings, on a robot with one thing miswired."""

import pytest
from doctor_rig import ERROR, WARN, assert_fault, faults, report_on, topic
from watchdog_rig import RECTANGLE

from grid_astar_planner.doctor.report import Checkup
from grid_astar_planner.doctor.snapshot import (
    Endpoint,
    Topic,
    VelocityTopics,
)
from grid_astar_planner.model.node_names import UNNAMED
from grid_astar_planner.settings.watchdog import DoctorConfig


def test_a_healthy_robot_gets_a_clean_report_after_listen_time(snapshot):
    checkup = Checkup(DoctorConfig())
    assert checkup.report(snapshot, listened=4.9) is None
    assert not checkup.finished
    report = checkup.report(snapshot, listened=5.0)
    assert (checkup.finished, checkup.passed) == (True, True)
    assert "ok    scan         'scan' comes at 10.0 Hz, and gets 0.12 s old" in report
    assert 'No fault found.\n' in report
    assert faults(snapshot) == []


@pytest.mark.parametrize('watch', [False, True])
def test_watching_reports_each_change_until_nothing_fails(snapshot, watch):
    checkup = Checkup(DoctorConfig().changed(watch=watch))
    snapshot.pose_problem = 'lost'
    assert 'FAIL  pose         lost\n' in checkup.report(snapshot, 5.0)
    assert (checkup.finished, checkup.passed) == (not watch, False)
    assert checkup.report(snapshot, 6.0) is None
    snapshot.pose_problem, snapshot.has_odometry = None, False
    assert 'note  odometry' in checkup.report(snapshot, 7.0)
    assert (checkup.finished, checkup.passed) == (True, True)


@pytest.mark.parametrize(
    ('publisher', 'words'), [('', 'nothing publishes'), ('/m', '/m has sent')]
)
def test_a_missing_map_fails_and_the_pose_goes_unchecked(snapshot, publisher, words):
    snapshot.map_frame, snapshot.topics['map'] = None, topic('OccupancyGrid', publisher)
    no_map, no_pose = faults(snapshot)
    assert (no_map.level, no_map.subject, no_pose.level) == (ERROR, 'map', WARN)
    assert words in no_map.text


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
def test_a_broken_velocity_chain_fails(snapshot, changes, subject, words):
    snapshot.topics |= {name: topic(*ends) for name, ends in changes.items()}
    assert_fault(snapshot, ERROR, subject, words)


def test_a_car_may_listen_on_drive_instead(snapshot):
    snapshot.base_topic, snapshot.topics['drive'] = 'drive', snapshot.topics['cmd_vel']
    snapshot.topics['cmd_vel'] = snapshot.topics['cmd_vel']._replace(subscribers=())
    assert not faults(snapshot)
    snapshot.topics['drive'] = snapshot.topics['cmd_vel']
    assert_fault(snapshot, ERROR, 'cmd_vel', "no base subscribes to 'drive'")


@pytest.mark.parametrize(('outputs', 'level'), [(('/platform/cmd_vel',), ERROR), ((), WARN)])
def test_a_mux_or_a_base_with_another_input_can_bypass_the_stop(snapshot, outputs, level):
    snapshot.bases['/base'] = VelocityTopics(('/joy_vel',), outputs)
    assert_fault(snapshot, level, 'cmd_vel', 'the stop can be bypassed: /base also takes /joy_vel')
    assert 'only publisher' not in report_on(snapshot)


@pytest.mark.parametrize(('publishers', 'count'), [([UNNAMED], 0), ([UNNAMED, '/backstop'], 1)])
def test_a_backstop_that_has_no_name_yet_is_no_bypass(snapshot, publishers, count):
    ends = tuple(Endpoint(name, 'Twist') for name in ('/watchdog', *publishers))
    snapshot.topics['cmd_vel'] = Topic(ends, (Endpoint('/base', 'Twist'),))
    assert len(faults(snapshot)) == count


def test_two_publishers_on_a_sensor_topic_fail(snapshot):
    snapshot.topics['odom'] = topic('Odometry', '/base /ekf')
    assert_fault(snapshot, ERROR, 'sensors', "'odom' has 2 publishers (/base, /ekf)")


def test_a_missing_stop_button_is_a_warning(snapshot):
    snapshot.topics['emergency_stop'] = topic('Bool', '', '/watchdog')
    assert_fault(snapshot, WARN, 'stop button', 'emergency_stop')


def test_a_base_that_expects_another_message_type_fails(snapshot):
    snapshot.topics['cmd_vel'] = snapshot.topics['cmd_vel']._replace(
        subscribers=(Endpoint('/base', 'TwistStamped'),)
    )
    words = 'Twist for /backstop, /watchdog but TwistStamped for /base; see enable_stamped_cmd_vel'
    assert_fault(snapshot, ERROR, 'types', words)


@pytest.mark.parametrize(
    ('offered', 'asked', 'words'),
    [
        ({'reliable': False}, {}, 'asks for reliable'),
        ({}, {'transient_local': True}, 'asks for transient local'),
    ],
)
def test_a_subscriber_with_an_incompatible_qos_fails(snapshot, offered, asked, words):
    publishers, mismatched = (
        (Endpoint('/source', 'T', **offered),),
        Endpoint('/sink', 'T', **asked),
    )
    snapshot.topics['odom'] = Topic(publishers, (mismatched,))
    assert_fault(snapshot, ERROR, 'QoS', f"on 'odom', /sink cannot hear /source: it {words}")
    snapshot.topics['odom'] = Topic(
        publishers, (mismatched, Endpoint('/sink', 'T', reliable=False))
    )
    assert faults(snapshot) == []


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
def test_nodes_that_disagree_on_the_robot_size_fail(snapshot, size, words):
    snapshot.parameters['/costmap'] |= size
    assert_fault(snapshot, ERROR, 'robot size', words)


def test_one_footprint_written_in_two_ways_is_no_disagreement(snapshot):
    snapshot.parameters['/watchdog']['footprint'] = RECTANGLE
    backwards = '[[-0.30, -0.2], [-0.3, 0.2], [0.3, 0.2], [0.3, -0.2]]'
    snapshot.parameters['/costmap'] |= {'footprint': backwards, 'robot_radius': 0.1}
    assert faults(snapshot) == []


def test_use_sim_time_must_agree_between_nodes_and_with_the_clock_topic(snapshot):
    snapshot.topics['/clock'] = topic('Clock', '/gazebo', '/another_robot')
    assert '/another_robot' not in snapshot.nodes()
    assert_fault(snapshot, WARN, 'time', '/gazebo publishes /clock, but no node')
    snapshot.parameters['/base']['use_sim_time'] = True
    assert_fault(
        snapshot, ERROR, 'time', 'false for /costmap, /watchdog but use_sim_time true for'
    )
    for values in snapshot.parameters.values():
        values['use_sim_time'] = True
    assert faults(snapshot) == []
    del snapshot.topics['/clock']
    assert_fault(snapshot, ERROR, 'time', 'nothing publishes /clock')


def test_a_remote_stop_needs_a_publisher(snapshot):
    assert faults(snapshot, emergency_stop_timeout=1.0) == []
    del snapshot.topics['emergency_stop']
    assert_fault(snapshot, ERROR, 'stop button', 'nothing publishes', emergency_stop_timeout=1.0)


def test_all_nodes_must_know_the_same_loads(snapshot):
    snapshot.parameters['/watchdog']['load_footprints'] = ['shelf [[1, 1], [-1, 1], [0, -1]]']
    snapshot.parameters['/planner'] = {'load_footprints': []}
    assert_fault(snapshot, ERROR, 'loads', 'none for /planner but shelf')
