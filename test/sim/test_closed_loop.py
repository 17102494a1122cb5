"""The three nodes' classes drive the light robot. FULL_TRIALS=1 runs every world and trip."""

import math
import os

import command_line
import courses
import numpy as np
import pytest
from shared_data import shared_file

from grid_astar_planner import Grid, load_map
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.robots import ROBOTS
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.robot import SimulatedRobot
from grid_astar_planner.sim.simulation import Drop, empty_floor, simulate

FULL = bool(os.getenv('FULL_TRIALS'))
RECTANGLE = '[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]'
START, GOAL = (3.0, 1.5, 3.0), (8.5, 2.5, -2.0)


@pytest.mark.parametrize('world', range(0, 300, 6 if FULL else 72))
@pytest.mark.parametrize('cell', [0.01, 0.05])
@pytest.mark.slow
def test_barn_worlds_are_crossed_without_a_map(world, cell):
    run, gap = courses.cross_cylinders(courses.barn_worlds()[world], cell, world // 6)
    assert run.reached, run.status
    assert gap > 0


@pytest.mark.parametrize('seed', range(200 if FULL else 8))
@pytest.mark.slow
def test_trips_with_unmapped_boxes(seed):
    run, route_exists = courses.trip_with_boxes(seed)
    assert not run.collided
    assert run.reached or not route_exists, run.status


@pytest.mark.parametrize(
    'settings',
    [
        {},
        {'footprint': RECTANGLE, 'scan_mounts': ['0.15 0.05 2.0 upside_down']},
        {'max_linear_speed': 1.0, 'max_angular_speed': 2.0, 'linear_deceleration': 1.0},
        {'smooth': False, 'connectivity': 4},
    ],
)
@pytest.mark.slow(keep=1)
def test_the_robot_goes_round_a_dropped_box_and_ends_at_the_goals_pose(settings):
    run = simulate(load_map('rooms'), START, GOAL, settings=settings, drops=[Drop(3, 4.6, 1.8)])
    assert (run.reached, run.collided) == (True, False), run.status
    assert run.trajectory[-1, 1:] == pytest.approx(GOAL, abs=0.06)


@pytest.mark.parametrize('robot', ROBOTS)
@pytest.mark.slow(keep=1)
def test_each_shipped_robot_crosses_a_real_map_round_an_unmapped_box(robot):
    depot = shared_file('ros/nav2/depot.yaml')
    trip = f'--robot {robot} --start 3 8 --goal 12 8 --sim-dark-share 0.1 --sim-pose-noise 0.01'
    data = command_line.run('simulate', depot, trip, '--drop 0 6 8 0.5 --json').data
    assert (data['reached'], data['collided'], data['stops']) == (True, False, [])
    assert np.abs(np.array(data['trajectory'])[:, 2] - 8).max() > 0.4


@pytest.mark.slow
def test_a_blocked_door_leads_to_the_other_and_two_end_the_run():
    near, far = Drop(0, 6, 2, 1.3), Drop(0, 6, 6.2, 1.3)
    run = simulate(load_map('rooms'), START, GOAL, drops=[near])
    assert run.reached
    assert run.trajectory[:, 2].max() > 5.6
    run = simulate(load_map('rooms'), START, GOAL, drops=[near, far], time_limit=90)
    assert (run.reached, run.collided) == (False, False)
    assert any(len(poses) == 0 for _, poses in run.paths)


@pytest.mark.parametrize('width', np.arange(0.44, 0.72, 0.03).round(2))
@pytest.mark.parametrize('mapped', [False, True])
@pytest.mark.slow(keep=1)
def test_a_narrow_gap_is_passed_or_avoided_but_never_a_stand_off(width, mapped):
    data = np.zeros((400, 400), dtype=np.int8)
    data[:280, 190:210] = 100
    data[103 : 103 + round(width * 100), 190:210] = 0
    world = Grid(data, 0.01)
    coarse = Grid(data[2::5, 2::5], 0.05)
    run = simulate(
        world,
        (0.7, 0.9),
        (3.3, 1.5),
        planner_map=coarse if mapped else empty_floor(world),
        time_limit=70,
    )
    assert (run.reached, run.collided) == (True, False), run.status


@pytest.mark.parametrize('offset', [0, 3, 5, 8])
@pytest.mark.parametrize('resolution', [0.1, 0.25])
@pytest.mark.slow(keep=1)
def test_a_coarse_map_does_not_block_an_unmapped_gap_that_fits(resolution, offset):
    world = Grid(np.zeros((300, 400), dtype=np.int8), 0.01)
    world.data[:, 193:207] = 100
    world.data[110 + offset : 180 + offset, 193:207] = 0
    floor = Grid(np.zeros((round(3 / resolution), round(4 / resolution)), np.int8), resolution)
    run = simulate(world, (0.9, 1.2), (3.1, 1.6), planner_map=floor, time_limit=30)
    assert (run.reached, run.collided) == (True, False), run.status


def test_a_box_in_the_last_steps_ends_the_trip_short_of_it():
    start, goal = (2.0, 2.0, 0.0), (4.0, 2.0, 1.0)
    times, x = simulate(load_map('rooms'), start, goal).trajectory[:, :2].T
    run = simulate(load_map('rooms'), start, goal, drops=[Drop(times[x > 3.78][0], 4.3, 2, 0.3)])
    assert (run.reached, run.collided) == (True, False)
    assert run.trajectory[-1, 1:] == pytest.approx((3.87, 2, 1), abs=0.07)


def test_a_box_dropped_on_the_robot_is_a_collision():
    run = simulate(load_map('rooms'), START, GOAL, drops=[Drop(1, 3.3, 1.5)])
    assert (run.collided, run.reached, run.trajectory[-1, 0]) == (True, False, 1)


def test_the_base_obeys_its_acceleration_and_the_lidar_measures_the_wall():
    robot = SimulatedRobot(load_map('rooms'), Pose(1.15, 2.0, math.pi), SimulatorConfig())
    ranges = [robot.scans(1.0)[0][2].ranges[180] for _ in range(300)]
    assert (np.mean(ranges), np.std(ranges)) == pytest.approx((1.0, 0.01), abs=0.002)
    robot.drive(Velocity(5.0), 1.0)
    assert (robot.velocity.x, robot.pose.x) == pytest.approx((0.5, 0.9))
