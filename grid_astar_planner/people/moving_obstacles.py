"""Moving obstacles, which the watchdog tracks and sends to the planner as a point cloud."""

import cmath
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import Points, Pose, as_points, as_xy
from grid_astar_planner.sensing.cloud import Cloud

_MAX_POINTS = 2000  # that are read from one cloud


class MovingObstacles(NamedTuple):
    """Points on moving obstacles, and their velocities over the floor, in one frame."""

    points: Points
    velocities: Points

    def relative_to(self, pose: Pose) -> 'MovingObstacles':
        """Express the obstacles in the frame of a robot at `pose`."""
        if not self.points.size:
            return self
        origin, turn = complex(pose.x, pose.y), cmath.rect(1, -pose.yaw)
        return MovingObstacles((self.points - origin) * turn, self.velocities * turn)

    def as_cloud(self) -> Cloud:
        table = np.column_stack([*map(as_xy, self), np.zeros(len(self.points))])
        return Cloud.of(table[:, (0, 1, 4, 2, 3)], ('x', 'y', 'z', 'vx', 'vy'), 0.0)

    @staticmethod
    def of(cloud: Cloud) -> 'MovingObstacles':
        """Raise ValueError if the cloud is malformed."""
        table = np.column_stack(cloud.columns(('x', 'y', 'vx', 'vy'), _MAX_POINTS))
        table = table[np.isfinite(table).all(axis=1)]
        return MovingObstacles(as_points(table[:, :2]), as_points(table[:, 2:]))


NO_MOVING_OBSTACLES = MovingObstacles(as_points([]), as_points([]))
