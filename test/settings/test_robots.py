"""The shipped descriptions, against the makers' own Nav2 files, and under the user's settings."""

import cmath
import math
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from command_line import run
from shared_data import shared_file

from grid_astar_planner.model.camera import parse_cloud_mount
from grid_astar_planner.nav2.parameters import Nav2File
from grid_astar_planner.sensing.cloud import Cloud, CloudReader
from grid_astar_planner.settings.catalog import GROUPS, check_names
from grid_astar_planner.settings.robots import ROBOTS, with_description
from grid_astar_planner.settings.watchdog import WatchdogConfig

MAKERS_FILES = ['turtlebot3_burger', 'turtlebot3_waffle_pi', 'turtlebot4', 'jackal']


def described(**given):
    return WatchdogConfig.pick(with_description(given))


def makers_file(robot):
    return Nav2File(yaml.safe_load(shared_file(f'robots/{robot}_nav2.yaml').read_text()))


def test_the_manual_lists_exactly_the_shipped_robots():
    page = (Path(__file__).parents[2] / 'docs' / 'robot.md').read_text(encoding='utf-8')
    table = page.split('| `robot` | body |')[1].split('\n\n')[0]
    assert re.findall(r'^\| `(\w+)`', table, re.MULTILINE) == list(ROBOTS)


@pytest.mark.parametrize(
    ('robot', 'x', 'posts'),
    [
        ('turtlebot4', -0.04, [(0.03063, 0.11431), (-0.07607, 0.09066)]),
        ('turtlebot4_lite', 0.00393584, []),
    ],
)
def test_each_turtlebot4_has_the_lidar_and_the_tower_posts_of_its_urdf(robot, x, posts):
    (lidar,) = described(robot=robot).robot.lidars
    assert lidar.mount[:3] == pytest.approx((x, 0, math.pi / 2), abs=1e-3)
    angles = sorted(
        cmath.phase(complex(along - x, side * aside) / 1j)
        for along, aside in posts
        for side in (1, -1)
    )
    assert [(low + high) / 2 for low, high in lidar.masks] == pytest.approx(angles, abs=0.01)


@pytest.mark.parametrize(
    ('above_floor', 'is_obstacle'), [(0.0, False), (0.09, True), (1.78, True), (1.82, False)]
)
def test_a_jackal_counts_heights_from_the_floor(above_floor, is_obstacle):
    floor = 0.0345 - 0.098  # in base_link: the URDF's axle height, less its wheel radius
    patch = [(1 + x / 100, y / 100, floor + above_floor - 0.3) for x in range(9) for y in range(9)]
    reader = CloudReader('cloud', described(robot='jackal').robot)
    cloud = Cloud.of(np.array(patch), 'xyz', 1.0)
    observation = reader.read(cloud, parse_cloud_mount('0 0 0.3 0 0 0'), 1.0)
    assert (observation.ranges < 1.2).any() == is_obstacle


@pytest.mark.parametrize('robot', ROBOTS)
def test_every_node_accepts_each_description(robot):
    settings = with_description({'robot': robot})
    check_names(settings)
    for group in GROUPS:
        picked = group.pick(settings).values()
        assert all(picked[name] == settings[name] for name in picked.keys() & settings.keys())


@pytest.mark.parametrize('robot', MAKERS_FILES)
def test_a_description_is_no_smaller_than_the_makers_nav2_file_and_overrides_its_size(robot):
    theirs = WatchdogConfig.pick(makers_file(robot).settings()).robot
    ours = WatchdogConfig.pick(makers_file(robot).settings(robot=robot)).robot
    assert ours.body.radius >= theirs.body.radius
    alone = described(robot=robot).robot
    assert (ours.size, ours.lidars[0][1:]) == (alone.size, alone.lidars[0][1:])
    assert [topic.lstrip('/') for topic in ours.scan_topics] == list(alone.scan_topics)
    assert ours.enable_stamped_cmd_vel == theirs.enable_stamped_cmd_vel


def test_under_nav2_a_larger_size_in_the_file_overrides_the_description():
    settings = makers_file('turtlebot4').settings(robot='turtlebot3_burger')
    assert settings['robot_radius'] == 0.175


def test_under_nav2_no_lidar_of_the_file_is_dropped():
    layer = {'plugin': 'nav2_costmap_2d::ObstacleLayer', 'observation_sources': 'a b'}
    layer |= {'a': {'topic': 'front'}, 'b': {'topic': 'rear'}}
    costmap = {'ros__parameters': {'plugins': ['obstacles'], 'obstacles': layer}}
    file = Nav2File({'global_costmap': {'global_costmap': costmap}})
    assert file.settings(robot='jackal')['scan_topics'] == ['front', 'rear']


def test_the_users_settings_come_first_and_a_radius_replaces_a_footprint():
    config = described(robot='jackal', robot_radius=0.5, max_linear_speed=0.3)
    assert (config.robot.size, config.robot.max_linear_speed) == ('robot_radius 0.5', 0.3)
    assert config.allow_blind_turns


def test_a_radius_that_does_not_hold_the_robot_is_warned_of():
    with pytest.warns(UserWarning, match='robot_radius 0.22 does not hold the jackal'):
        described(robot='jackal', robot_radius=0.22)


def test_a_mounting_and_masks_go_only_to_the_topic_that_they_describe():
    robot = described(robot='turtlebot4', scan_topics=['depth_scan', '/tb/scan']).robot
    camera, lidar = robot.lidars
    assert (camera.mount, camera.masks) == (None, ())
    assert lidar[1:] == described(robot='turtlebot4').robot.lidars[0][1:]
    assert described(robot='mir100', scan_topics=['b_scan']).robot.lidars[0].mount.x < 0


def test_the_packaged_parameter_file_overrides_no_description():
    file = Path(__file__).parents[2] / 'config' / 'params.yaml'
    given = yaml.safe_load(file.read_text())['/**']['ros__parameters']
    assert all(described(robot=robot, **given) == described(robot=robot) for robot in ROBOTS)


@pytest.mark.parametrize(('distribution', 'stamped'), [('humble', False), ('jazzy', True)])
def test_the_type_of_the_commands_follows_the_distribution(distribution, stamped, monkeypatch):
    monkeypatch.setenv('ROS_DISTRO', distribution)
    assert described(robot='turtlebot4').robot.enable_stamped_cmd_vel == stamped


def test_a_flag_overrides_a_file_and_a_file_overrides_a_description(tmp_path):
    trip, file = 'plan rooms --start 1 1 --goal 10 2', tmp_path / 'robot.yaml'
    assert run(trip, '--robot turtlebot4').status == 0
    file.write_text('/**:\n  ros__parameters:\n    robot: mir100\n    robot_radius: 0.7\n')
    assert run(trip, '--robot turtlebot4 --params-file', file).status == 1
    assert run(trip, '--robot-radius 0.2 --params-file', file).status == 0
    assert 'one of turtlebot3_burger, ' in run(trip, '--robot turtlebot').err
