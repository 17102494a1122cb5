import re
from pathlib import Path

import pytest
import yaml

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.settings.catalog import declarations
from grid_astar_planner.settings.watchdog import WatchdogConfig

SQUARE = ((1, 1), (-1, 1), (-1, -1), (1, -1))


@pytest.mark.parametrize(
    'text',
    [
        '[[1, 1], [-1, 1], [-1, -1], [1, -1]]',
        ' [ [1.0,-1], [-1,-1], [-1,1], [+1,1e0], ] ',
        '[[1, 1], [-1, 1], [-1, 1], [-1, -1], [1, -1]]',
    ],
)
def test_a_footprint_is_read_counter_clockwise_and_replaces_the_radius(text):
    robot = Robot(footprint=text, robot_radius=0)
    assert robot.corners == SQUARE
    assert robot.body.radius == pytest.approx(2**0.5)


@pytest.mark.parametrize('text', ['', '[]'])
def test_without_a_footprint_the_robot_is_round(text):
    assert Robot(footprint=text, robot_radius=0.3).body.radius == 0.3


def test_each_lidar_gets_its_own_entries():
    robot = Robot(
        scan_topics=['front', 'rear'],
        scan_mounts=['tf', '-.2 0 3 upside_down'],
        scan_masks=['-1 -0.5, 3 3.5', ''],
        zero_range_is_clear=True,
    )
    assert robot.lidars == (
        Lidar('front', None, ((-1, -0.5), (3, 3.5)), True),
        Lidar('rear', Mount(-0.2, 0, 3, True), (), True),
    )
    assert Robot().lidars == (Lidar(),)
    assert Robot(scan_topics=['']).lidars == ()


@pytest.mark.parametrize(
    ('settings', 'words'),
    [
        ({'footprint': 'round'}, 'footprint must look like'),
        ({'footprint': '[1, 2, 3]'}, 'footprint must look like'),
        ({'footprint': '[[1, 2], [3'}, 'footprint must look like'),
        ({'footprint': '[[0, 0], [1, 1]]'}, 'three distinct'),
        ({'footprint': '[[0, 0], [1, 1], [1e999, 0]]'}, 'finite'),
        ({'footprint': '[[0, 0], [1, 1], [2, 2]]'}, 'no area'),
        ({'footprint': '[[0, 0], [1, 1], [1e18, 0]]'}, 'reaches over 1000 m'),
        ({'footprint': '[[1, 1], [-1, -1], [-1, 1], [2, -1]]'}, 'crosses itself'),
        ({'robot_radius': 0}, 'robot_radius must be above 0'),
        ({'scan_topics': []}, 'needs a lidar'),
        ({'scan_topics': ['a', 'a']}, 'twice'),
        ({'scan_topics': ['a', 'b'], 'scan_mounts': ['tf']}, 'scan_mounts needs one entry'),
        ({'scan_mounts': [0.1, 0.0, 0.0]}, 'quoted texts'),
        ({'scan_mounts': ['0,1 0 0']}, 'scan_mounts takes'),
        ({'scan_mounts': ['0 0 nan']}, 'scan_mounts takes'),
        ({'scan_mounts': ['0 0 0 inverted']}, 'scan_mounts takes'),
        ({'scan_masks': ['1']}, 'scan_masks takes'),
        ({'scan_masks': ['2 1']}, 'scan_masks takes'),
        ({'scan_masks': ['30 60']}, 'radians'),
        ({'scan_timeout': 0.1}, 'max_stamp_lead must be less than scan_timeout'),
    ],
)
def test_s1_bad_or_contradictory_settings_are_refused(settings, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        WatchdogConfig().changed(**settings)


NUMBERS = [name for name, known in WatchdogConfig.declarations().items() if known.limits]


@pytest.mark.parametrize('name', NUMBERS)
def test_s1_no_value_switches_a_check_off(name):
    is_strictest_at_zero = name in ('max_stamp_lead', 'docking_distance', 'min_obstacle_height')
    is_an_option = name == 'emergency_stop_timeout'  # most robots have no remote
    car = WatchdogConfig().changed(
        drive='ackermann', minimum_turning_radius=1.0, wheelbase=0.5, publish_ackermann=True
    )
    zero = [] if is_strictest_at_zero or is_an_option else [0]
    for value in [*zero, -1, 1e6, float('inf'), float('nan')]:
        with pytest.raises(ValueError, match=name):
            car.changed(**{name: value})


def test_the_shipped_file_holds_the_defaults():
    file = yaml.safe_load((Path(__file__).parents[2] / 'config/params.yaml').read_text())
    for name, value in file['/**']['ros__parameters'].items():
        assert declarations()[name].check(name, value) == declarations()[name].default
