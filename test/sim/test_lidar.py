"""The light simulator's lidar and pose fall short as their settings say."""

import math
from collections import Counter

import numpy as np
import pytest

from grid_astar_planner import Grid
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.bus import SimulatedBus
from grid_astar_planner.sim.robot import SimulatedRobot
from grid_astar_planner.sim.sensors import SensorPublisher
from grid_astar_planner.wiring.topics import range_topic, scan_topic


def facing_a_wall(distance=1.0, **settings):
    """The wall is at x = 6, and 20 m long."""
    data = np.zeros((400, 130), np.int8)
    data[:, 120:] = 100
    config = SimulatorConfig().changed(**{'sim_range_noise': 0.0} | settings)
    return SimulatedRobot(Grid(data, 0.05), Pose(6 - distance, 10), config)


def scan_of(robot, now=5.0):
    [(_, _, scan)] = robot.scans(now)
    return scan


def test_field_of_view_beams_and_mounting():
    scan = scan_of(facing_a_wall(sim_field_of_view=math.pi / 2, sim_beams=3, sim_mount='0.2 0 0'))
    assert (scan.angle_min, scan.angle_increment) == pytest.approx((-math.pi / 4, math.pi / 4))
    assert scan.ranges == pytest.approx([0.8 * 2**0.5, 0.8, 0.8 * 2**0.5])


@pytest.mark.parametrize(
    ('word', 'value'), [('inf', math.inf), ('zero', 0), ('nan', math.nan), ('negative', -1)]
)
def test_too_near_too_far_and_the_robot_itself_give_no_return(word, value):
    limits = {'sim_range_min': 1.1, 'sim_range_max': 3.0, 'scan_masks': ['-0.9 -0.7']}
    ranges = scan_of(facing_a_wall(sim_no_return=word, **limits)).ranges
    np.testing.assert_allclose(ranges[[180, 225, 260, 135]], [value, 2**0.5, value, value])


@pytest.mark.parametrize(('rate', 'count'), [(5.0, 50), (7.7, 77), (40.0, 200)])
def test_the_rate(rate, count):
    robot, scans = facing_a_wall(sim_scan_rate=rate), []
    for _ in range(200):
        scans += robot.due_scans(0.0)
        robot.drive(REST, 0.05)
    assert len(scans) == count


@pytest.mark.parametrize(
    ('word', 'stamp', 'sweep'), [('end', 5.0, 0.2), ('start', 4.8, 0.2), ('instant', 5.0, 0.0)]
)
def test_a_sweep_takes_time(word, stamp, sweep):
    robot = facing_a_wall(3.0, sim_stamp=word, sim_scan_rate=5.0, sim_field_of_view=1.0)
    for _ in range(60):
        robot.drive(Velocity(0.5), 0.05)
    scan = scan_of(robot)
    first, last = scan.ranges[[0, -1]] * math.cos(0.5) - (6 - robot.pose.x)
    assert (first, last) == pytest.approx((0, 0.5 * sweep), abs=0.004)
    assert (scan.stamp, scan.scan_time) == pytest.approx((stamp, sweep))


def test_dark_surfaces_stay_where_they_are_and_return_on_three_scans_in_ten():
    robot = facing_a_wall(4.0, sim_dark_share=0.5, sim_field_of_view=2.0)
    returned = np.mean([np.isfinite(scan_of(robot).ranges) for _ in range(400)], axis=0)
    dark = returned < 1
    assert 0.3 < dark.mean() < 0.7
    assert returned[dark].mean() == pytest.approx(0.3, abs=0.03)


def pose_errors(**settings):
    robot, errors = facing_a_wall(**settings), []
    for _ in range(20_000):
        robot.drive(REST, 0.05)
        errors.append(np.subtract(robot.odometry().pose, robot.pose))
    return np.array(errors)


def test_the_pose_wanders():
    assert pose_errors(sim_pose_noise=0.02).std(axis=0) == pytest.approx([0.02] * 3, rel=0.15)


def test_the_pose_jumps():
    steps = np.hypot(*np.diff(pose_errors(sim_pose_jump=0.3)[:, :2], axis=0).T)
    assert 70 < np.count_nonzero(steps > 0.25) == np.count_nonzero(steps > 0.05) < 130


@pytest.mark.parametrize(
    ('settings', 'words'),
    [({'sim_range_min': 9.0}, 'less than sim_range_max'), ({'sim_mount': '1'}, 'sim_mount takes')],
)
def test_nonsense_is_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        SimulatorConfig().changed(**settings)


@pytest.mark.parametrize('spelling', ['inf', 'nan'])
def test_a_spelling_of_no_return_that_ros_has_read_as_a_number_is_understood(spelling):
    assert SimulatorConfig(sim_no_return=float(spelling)).sim_no_return == spelling


@pytest.mark.parametrize(('period', 'scans'), [(0.025, 40), (0.05, 20)])
def test_a_shorter_step_delivers_a_fast_lidars_scans_and_leaves_a_sonars_rate(period, scans):
    settings = {'sim_scan_rate': 40.0, 'range_topics': ('sonar',), 'range_mounts': ('0.2 0 0',)}
    config, bus = SimulatorConfig.pick(settings), SimulatedBus(0.0, period, {})
    robot = SimulatedRobot(Grid(np.zeros((40, 40), np.int8), 0.05), Pose(1, 1), config)
    sensors, frames = SensorPublisher(bus, robot, config, period), []
    for topic in scan_topic(*config.robot.lidars), range_topic(*config.robot.range_sensors):
        bus.subscribe(topic, lambda _, header: frames.append(header.frame))
    for step in range(round(1 / period)):
        sensors.publish(step * period)
        robot.drive(REST, period)
    assert Counter(frames) == {'scan': scans, 'sonar': 10}
