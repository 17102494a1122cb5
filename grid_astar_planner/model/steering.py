"""A car's front wheels, which take time to turn."""

import numpy as np

from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import Velocity


class Steering:
    """The curvature that a car is set to drive, in 1/m and positive to the left."""

    def __init__(self, robot: Robot) -> None:
        self.curvature = 0.0
        self._radius = robot.minimum_turning_radius
        self.lock = 1 / self._radius  # the curvature at full lock
        self.rate = self.lock / robot.steering_time  # 1/m per second

    def follow(self, command: Velocity, seconds: float) -> None:
        """Turn towards the command's curvature. A command without a speed centres the wheels."""
        wanted, step = command.curvature(self._radius), self.rate * seconds
        self.curvature += float(np.clip(wanted - self.curvature, -step, step))
