"""The follower steers the simulator's cars along paths of arcs and lines."""

import math

import numpy as np
import pytest

from grid_astar_planner import Grid
from grid_astar_planner.control.follower import Follower
from grid_astar_planner.model.geometry import Pose, wrap_angle
from grid_astar_planner.model.velocity import REST, Arc
from grid_astar_planner.settings.navigation import FollowerConfig
from grid_astar_planner.settings.robots import with_description
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.robot import SimulatedRobot

CARS = ['hunter2', 'limo', 'f1tenth']
MANOEUVRES = {  # each piece's length in turning radii, negative in reverse, and its steering
    'slalom': [(1, 0), (1, 1), (1.5, -1), (0.5, 1)],
    'three-point turn': [(1.05, 1), (-1.05, -1), (1.05, 1)],
    'shuffle': [(0.13, 1), (-0.24, -1), (0.13, 1)],
    'parallel parking': [(1.5, 0), (-0.7, -1), (-0.7, 1), (0.1, 0)],
}


def path_of(pieces, radius):
    poses = [Pose()]
    for length, side in pieces:
        sweep, start = Arc(length * radius, length * side), poses[-1]
        parts = np.linspace(0, 1, math.ceil(abs(sweep.shift) / 0.05) + 1)[1:]
        poses += [start.compose(sweep.end(part)) for part in parts]
    return np.array(poses)


def drive(name, pieces, start=(0, 0, 0), **settings):
    """Return the path, the poses that the car drove, and the follower's last status."""
    settings = with_description({'robot': name, **settings})
    follower, radius = Follower(FollowerConfig.pick(settings)), settings['minimum_turning_radius']
    floor = Grid(np.zeros((9, 9), np.int8), 1.0)
    car = SimulatedRobot(floor, Pose(*start), SimulatorConfig.pick(settings))
    path, driven, command = path_of(pieces, 1.15 * radius), [], REST
    follower.on_path(path)
    while not (follower.has_ended and car.velocity == REST):
        assert len(driven) < 1200, 'it takes over a minute'
        late, command = command, follower.compute_velocity(car.odometry().pose, 1.0)
        assert abs(command.yaw) <= abs(command.x) / radius + 1e-9
        car.drive(late, 0.05)
        driven.append(car.pose)
    return path, np.array(driven), follower.status


def errors_at_end(path, driven):
    return math.dist(path[-1, :2], driven[-1, :2]), abs(wrap_angle(path[-1, 2] - driven[-1, 2]))


@pytest.mark.parametrize('manoeuvre', MANOEUVRES)
@pytest.mark.parametrize('name', CARS)
def test_the_car_keeps_to_the_path_through_its_cusps(name, manoeuvre):
    path, driven, status = drive(name, MANOEUVRES[manoeuvre])
    assert status.cause == 'arrived'
    assert max(errors_at_end(path, driven)) < 0.04
    assert np.linalg.norm(driven[:, None, :2] - path[:, :2], axis=2).min(axis=1).max() < 0.04


def test_the_follower_allows_for_slow_steering():
    path, driven, _ = drive('hunter2', MANOEUVRES['parallel parking'], steering_time=2.5)
    assert max(errors_at_end(path, driven)) < 0.04


@pytest.mark.parametrize('direction', [1, -1])
@pytest.mark.parametrize('name', CARS)
def test_the_car_steers_back_to_the_path_in_either_direction(name, direction):
    path, driven, _ = drive(name, [(4 * direction, 0)], start=(0, 0.2, 0.2))
    assert max(errors_at_end(path, driven)) < 0.03


def test_a_car_that_ends_beside_the_goal_has_not_arrived():
    *_, status = drive('hunter2', [(0.2, 0)], start=(0, 0.3, 0))
    assert status.message.startswith('stopped: the car ended 0.2')
