"""A small floor, a robot of each drive, and ways to step the light simulator."""

import numpy as np
import pytest

from grid_astar_planner import Grid
from grid_astar_planner.sim.simulation import Simulation

CART = {'footprint': '[[0.3, 0.2], [-0.2, 0.2], [-0.2, -0.2], [0.3, -0.2]]'}
QUICK = {'max_linear_speed': 0.6, 'linear_deceleration': 1.5, 'sim_beams': 180}
DRIVES = {
    'round': QUICK,
    'cart': QUICK | CART,
    'omnidirectional': QUICK | CART | {'drive': 'omnidirectional'},
    'car': QUICK | CART | {'drive': 'ackermann', 'minimum_turning_radius': 0.5},
}
every_drive = pytest.mark.parametrize('drive', DRIVES)


def floor(*boxes, walls=True):
    """10 by 7 m, with boxes given as left, low, right and top."""
    data = np.full((140, 200), 100 * walls, np.int8)
    data[1:-1, 1:-1] = 0
    for left, low, right, top in (np.multiply(box, 20).round().astype(int) for box in boxes):
        data[low:top, left:right] = 100
    return Grid(data, 0.05)


def running(world, start, **settings):
    simulation = Simulation(world, start, settings)
    simulation.show(world)
    return simulation


def step_until(simulation, condition, seconds=200):
    for _ in range(round(seconds * 20)):
        if condition():
            return
        simulation.step()
        assert not simulation.robot.touches()
    pytest.fail(f'still waiting, with the status {simulation.result.status}')


def wait(simulation, seconds):
    end = simulation.bus.steady() + seconds
    step_until(simulation, lambda: simulation.bus.steady() >= end, seconds + 1)
