"""The light simulator's car."""

import numpy as np
import pytest

from grid_astar_planner import Grid
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.settings.robots import with_description
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.robot import SimulatedRobot


def hunter():
    config = SimulatorConfig.pick(with_description({'robot': 'hunter2'}))
    return SimulatedRobot(Grid(np.zeros((9, 9), np.int8), 1.0), Pose(), config)


def test_the_car_neither_turns_on_the_spot_nor_slides():
    car = hunter()
    for _ in range(20):
        car.drive(Velocity(0.0, 0.5, 1.0), 0.05)
    assert (car.pose, car.velocity) == (Pose(), REST)


@pytest.mark.parametrize('speed', [0.3, -0.3])
def test_the_cars_steering_takes_steering_time_to_reach_full_lock_and_goes_no_further(speed):
    car, curvatures = hunter(), []
    for _ in range(12):
        car.drive(Velocity(speed, 0.0, 10 * speed), 0.1)
        curvatures.append(car.velocity.yaw / car.velocity.x)
    assert curvatures == pytest.approx(np.minimum(np.arange(1, 13) / 8, 1) / 1.31)
