"""The error of a localisation such as AMCL's: it wanders, and now and then it jumps."""

import math

import numpy as np

from grid_astar_planner.geometry import Pose, wrap_angle
from grid_astar_planner.settings.simulator import SimulatorConfig

_FADING_TIME = 2.0  # s
_JUMP_PERIOD = 10.0  # s, on average


class PoseError:
    """An error in x, y and yaw."""

    def __init__(self, config: SimulatorConfig, rng: np.random.Generator) -> None:
        self._noise, self._jump, self._rng = config.sim_pose_noise, config.sim_pose_jump, rng
        self._error = rng.normal(0, self._noise, 3)

    def advance(self, seconds: float) -> None:
        kept = math.exp(-seconds / _FADING_TIME)
        fresh = self._rng.normal(0, self._noise * math.sqrt(1 - kept**2), 3)
        self._error = kept * self._error + fresh
        if self._rng.random() < seconds / _JUMP_PERIOD:
            bearing = self._rng.uniform(0, math.tau)
            self._error[:2] += self._jump * math.cos(bearing), self._jump * math.sin(bearing)

    def applied_to(self, pose: Pose) -> Pose:
        x, y, yaw = (self._error + pose).tolist()
        return Pose(x, y, wrap_angle(yaw))
