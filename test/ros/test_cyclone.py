"""Which nodes get our settings for Cyclone DDS, and that the user's own come last."""

import os

import pytest
from harness.probe import ROOT

from grid_astar_planner.ros.cyclone import ask_for_large_buffers, ask_for_quick_resends

USERS = 'file:///etc/cyclonedds.xml'


@pytest.fixture(autouse=True)
def _users_settings(monkeypatch):
    monkeypatch.setenv('CYCLONEDDS_URI', USERS)


def resends_quickly(*arguments):
    ask_for_quick_resends(['watchdog', '--ros-args', *map(str, arguments)])
    return 'AutoReschedNackDelay' in os.environ['CYCLONEDDS_URI']


def test_the_users_settings_come_after_ours():
    ask_for_large_buffers()
    assert resends_quickly('-p', 'cloud_topics:=[points]')
    _, buffers, last = os.environ['CYCLONEDDS_URI'].split(',')
    assert ('SocketReceiveBufferSize' in buffers, last) == (True, USERS)


@pytest.mark.parametrize(
    ('arguments', 'has_camera'),
    [
        (['--param', "watchdog:cloud_topics:=['a', 'b']"], True),
        (['-p', "cloud_topics:=['']"], False),
        (['-p', 'cloud_topics:=[a'], False),
        (['-p', 'scan_topics:=[a]'], False),
        (['--params-file', ROOT / 'config' / 'params.yaml'], False),
        (['--params-file', ROOT / 'missing.yaml'], False),
    ],
)
def test_resends_are_quick_only_with_a_camera(arguments, has_camera):
    assert resends_quickly(*arguments) == has_camera


@pytest.mark.parametrize('node', ['/**', '/robot1/watchdog'])
@pytest.mark.parametrize(('topics', 'has_camera'), [('[points]', True), ("['']", False)])
def test_a_camera_is_found_in_a_parameter_file(tmp_path, node, topics, has_camera):
    file = tmp_path / 'params.yaml'
    file.write_text(f'{node}:\n  ros__parameters:\n    cloud_topics: {topics}\n')
    assert resends_quickly('--params-file', file) == has_camera
