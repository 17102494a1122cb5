"""Cars in the closed loop. FULL_TRIALS=1 runs more noisy trips."""

import math
import os

import numpy as np
import pytest
from faulty_trips import FaultyTrip

from grid_astar_planner import Grid
from grid_astar_planner.model.geometry import wrap_angle
from grid_astar_planner.model.route import Route
from grid_astar_planner.sim.simulation import Drop, simulate

CARS = ['hunter2', 'limo', 'f1tenth']
ALL_ROUND = {'sim_field_of_view': 6.2832}  # so that each may reverse
OUTSIDE, PARKED = (1.0, 2.0, 0.0), (8.6, 0.5, math.pi / 2)


def garage():
    """11 by 6 m, with a 1.2 m door at x = 4 and a 1.2 m bay in the lower wall beyond it."""
    data = np.pad(np.zeros((116, 216), np.int8), 2, constant_values=100)
    data[:58, 80:82] = data[82:, 80:82] = 100
    data[:30, 82:160] = data[:30, 184:] = 100
    return Grid(data, 0.05)


def assert_rests_at(run, goal):
    assert (run.reached, run.collided) == (True, False), run.status
    _, x, y, yaw = run.trajectory[-1]
    assert math.dist((x, y), goal[:2]) < 0.1
    assert abs(wrap_angle(yaw - goal[2])) < 0.1


def metres_in_reverse(poses):
    route = Route(poses)
    return np.diff(route.distances)[np.abs(route.travel_angles) > math.pi / 2].sum()


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize('car', CARS)
def test_the_car_passes_a_door_turns_round_and_backs_into_a_bay(car):
    run = simulate(garage(), OUTSIDE, PARKED, settings={'robot': car, **ALL_ROUND})
    assert_rests_at(run, PARKED)
    assert not run.stops


@pytest.mark.slow
@pytest.mark.parametrize('seed', range(30 if os.getenv('FULL_TRIALS') else 3))
def test_the_car_parks_with_a_noisy_pose(seed):
    settings = {'robot': CARS[seed % 3], 'sim_pose_noise': 0.02, **ALL_ROUND}
    assert_rests_at(simulate(garage(), OUTSIDE, PARKED, settings=settings, seed=seed), PARKED)


@pytest.mark.slow
def test_a_car_that_cannot_see_behind_turns_round_forwards_and_avoids_a_box():
    start, goal = (5.0, 3.0, 0.0), (5.0, 4.5, math.pi)
    run = simulate(garage(), start, goal, settings={'robot': 'limo'}, drops=[Drop(0, 5.8, 3.4)])
    assert_rests_at(run, goal)
    assert metres_in_reverse(run.trajectory[:, 1:]) == 0


@pytest.mark.slow
def test_a_car_that_ends_beside_its_goal_tries_again():
    start, goal = (5.0, 3.5, 0.0), (8.0, 3.5, 0.0)
    trip = FaultyTrip(start, garage(), robot='hunter2')
    trip.robot.pose_offset = (0, 0.4, 0)

    def correct_the_pose(_, pose):
        if pose.x > 7.8:
            trip.robot.pose_offset = (0, 0, 0)

    trip.robot.pose = trip.robot.pose._replace(y=3.1)
    assert_rests_at(trip.simulation.run([goal], time_limit=60, on_step=correct_the_pose), goal)
