"""Rectangles in the closed loop. FULL_TRIALS=1 runs every BARN world and more fast trips."""

import math
import os

import numpy as np
import pytest
from body_oracle import CART, gap_world, travel_angles, turns
from courses import barn_challenge, barn_worlds, fast_trip
from real_lidars import imperfect_robot
from shared_data import shared_file

from grid_astar_planner import Grid, load_map
from grid_astar_planner.sim.simulation import simulate

FULL = bool(os.getenv('FULL_TRIALS'))
SMALL = '[[0.21, 0.165], [-0.21, 0.165], [-0.21, -0.165], [0.21, -0.165]]'


def assert_arrives(run, goal):
    assert (run.reached, run.collided) == (True, False), run.status
    assert math.dist(run.trajectory[-1, 1:3], goal[:2]) < 0.15


@pytest.mark.slow
@pytest.mark.parametrize('angle', [0.0, 0.2, 0.45, 0.785])
@pytest.mark.parametrize(('width', 'length'), [(0.9, 0.1), (1.0, 3.0)])
def test_a_cart_drives_through_a_door_or_an_aisle(width, length, angle):
    world, start, goal = gap_world(width, length, angle, shift=0.013)
    assert_arrives(simulate(world, start, goal, settings={'footprint': CART}), goal)


@pytest.mark.slow
@pytest.mark.parametrize('seed', range(4))
def test_a_cart_with_a_real_lidar_and_a_noisy_pose_passes_a_door(seed):
    world, start, goal = gap_world(1.0, 0.1, seed * 0.3)
    settings = imperfect_robot(seed) | {'footprint': CART}
    assert_arrives(simulate(world, start, goal, settings=settings, seed=seed), goal)


@pytest.mark.slow
def test_a_fast_small_body_turns_into_a_narrow_door():
    world, _, goal = gap_world(0.7, 0.1, 0.0)
    settings = {'footprint': SMALL, 'max_linear_speed': 1.5}
    run = simulate(world, (3.3, 0.6, math.pi / 2), goal, settings=settings)
    assert_arrives(run, goal)
    assert not run.stops


@pytest.mark.slow
@pytest.mark.parametrize(('width', 'is_passed'), [(0.7, False), (0.74, True), (0.78, True)])
def test_a_tight_door_is_either_driven_through_or_never_planned_through(width, is_passed):
    world, start, goal = gap_world(width, 0.1, 0.0, cell=0.02, side=5.0)
    run = simulate(world, start, goal, settings={'footprint': CART, 'route_timeout': 20})
    assert run.status.startswith('arrived' if is_passed else 'no_valid_path')
    assert any(len(poses) for _, poses in run.paths) == is_passed


@pytest.mark.slow
@pytest.mark.parametrize('seed', range(3))
def test_a_mir100_backs_into_an_aisle_that_one_of_its_lidars_has_lost_from_sight(seed):
    goal = 9.95, 7, -1.57
    run = simulate(load_map('rooms'), (1, 1, 0), goal, settings={'robot': 'mir100'}, seed=seed)
    assert_arrives(run, goal)
    assert not run.stops


def shelves():
    """6 by 4 m, with a shelf below y = 1."""
    data = np.zeros((80, 120), np.int8)
    data[:20] = data[-1] = data[:, [0, -1]] = 100
    return Grid(data, 0.05)


@pytest.mark.slow
@pytest.mark.parametrize('parked', [(3.0, 1.4, 0.0), (3.0, 1.56, -math.pi / 2)])
def test_a_cart_pulls_away_from_a_shelf_or_backs_out_and_parks_there_again(parked):
    for start, goal in ((parked, (1.5, 3.0, 2.0)), ((1.5, 3.0, 2.0), parked)):
        assert_arrives(simulate(shelves(), start, goal, settings={'footprint': CART}), goal)


@pytest.mark.slow
def test_a_robot_that_cannot_see_behind_never_reverses():
    run = simulate(shelves(), (3.0, 1.35, 0.0), (2.0, 1.35, 0.0), settings={'robot': 'jackal'})
    assert_arrives(run, (2.0, 1.35))
    assert max(travel_angles(poses)[0].max() for _, poses in run.paths if len(poses)) < 0.01


def open_room():
    data = np.zeros((120, 160), np.int8)
    data[[0, -1]] = data[:, [0, -1]] = 100
    return Grid(data, 0.05)


@pytest.mark.parametrize(
    ('settings', 'goal'),
    [
        ({'footprint': CART}, (4, 3, 1.0)),
        ({'footprint': CART}, (4, 3.02, 0.5)),
        ({'robot': 'jackal'}, (3.98, 3, 0.5)),
        ({'footprint': CART}, (3.7, 3, 0)),
        ({'footprint': CART, 'drive': 'omnidirectional'}, (4, 3.5, 0)),
        ({'drive': 'omnidirectional'}, (4, 3.5, 0)),
    ],
)
def test_on_open_floor_it_turns_no_more_than_it_is_asked_to(settings, goal):
    run = simulate(open_room(), (4, 3, 0), goal, settings=settings)
    assert_arrives(run, goal)
    assert turns(run.trajectory[:, 1:]).sum() < goal[2] + math.radians(20)


@pytest.mark.slow
@pytest.mark.parametrize('depth', [0.02, 0.05, 0.08, 0.12])
def test_a_cart_whose_side_is_in_a_keepout_zone_is_led_out(depth):
    mask, goal = open_room(), (2.5, 3, math.pi / 2)
    mask.data[:, 80:] = 100
    start = 3.7 + depth, 2, math.pi / 2
    run = simulate(open_room(), start, goal, settings={'footprint': CART}, keepout_mask=mask)
    assert_arrives(run, goal)


def test_an_omnidirectional_cart_slides_into_a_bay():
    world, goal = shelves(), (3.0, 1.42, 0.0)
    world.data[:36, :47] = world.data[:36, 73:] = 100
    settings = {'footprint': CART, 'drive': 'omnidirectional'}
    assert_arrives(simulate(world, (1.0, 3.0, 0.0), goal, settings=settings), goal)


@pytest.mark.slow
@pytest.mark.parametrize('seed', range(20 if FULL else 5))
def test_a_mir100_at_speed_is_never_stopped_and_wastes_little_time(seed):
    run, least_time = fast_trip(seed)
    assert (run.reached, run.collided, run.stops) == (True, False, [])
    assert run.trajectory[-1, 0] < 1.25 * least_time


@pytest.mark.slow
@pytest.mark.parametrize('seed', range(3))
def test_a_mir100_at_speed_with_the_default_brakes_is_never_stopped(seed):
    run, _ = fast_trip(seed, linear_deceleration=0.5)
    assert (run.reached, run.collided, run.stops) == (True, False, [])


@pytest.mark.slow
def test_a_jackal_at_2_m_s_crosses_barn_without_a_map():
    worlds = list(barn_worlds())
    runs, scores = zip(*map(barn_challenge, worlds if FULL else worlds[1::7]), strict=True)
    print(f'mean score {np.mean(scores):.3f}')
    assert [run.status for run in runs if not run.reached] == []
    assert np.mean(scores) >= 0.47


@pytest.mark.slow
def test_a_mir100_with_a_noisy_pose_leaves_a_shelf_without_fighting_the_watchdog():
    world, goal = load_map(shared_file('ros/nav2/warehouse.yaml')), (4.45, -10.0, math.pi / 2)
    settings = {'robot': 'mir100', 'sim_pose_noise': 0.02}
    run = simulate(world, (-0.42, -16.0, 1.584), goal, settings=settings)
    assert_arrives(run, goal)
    assert len(run.stops) <= 2
