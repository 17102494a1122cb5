"""What moves near the robot. The watchdog finds it, and tells the planner in a point cloud."""

import cmath
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import Points, Pose, as_points, as_xy
from grid_astar_planner.sensing.cloud import Cloud

_MOST = 2000  # points that are read


class MovingObstacles(NamedTuple):
    """Points on things that move, and their velocities over the floor, in one frame."""

    points: Points
    velocities: Points

    @staticmethod
    def joined(parts: Iterable['MovingObstacles']) -> 'MovingObstacles':
        filled = [part for part in parts if part.points.size]
        return (
            MovingObstacles(*map(np.concatenate, zip(*filled, strict=True)))
            if filled
            else NO_MOVING_OBSTACLES
        )

    def seen_from(self, pose: Pose) -> 'MovingObstacles':
        """Express them in the frame of something at `pose`."""
        if not self.points.size:
            return self
        turn = cmath.rect(1, -pose.yaw)
        return MovingObstacles(
            (self.points - complex(pose.x, pose.y)) * turn, self.velocities * turn
        )

    def as_cloud(self) -> Cloud:
        table = np.column_stack([*map(as_xy, self), np.zeros(len(self.points))])
        return Cloud.of(table[:, (0, 1, 4, 2, 3)], ('x', 'y', 'z', 'vx', 'vy'), 0.0)

    @staticmethod
    def of(cloud: Cloud) -> 'MovingObstacles':
        """Raise ValueError if the cloud is malformed."""
        table = np.column_stack(cloud.columns(('x', 'y', 'vx', 'vy'), _MOST))
        table = table[np.isfinite(table).all(axis=1)]
        return MovingObstacles(as_points(table[:, :2]), as_points(table[:, 2:]))


NO_MOVING_OBSTACLES = MovingObstacles(as_points([]), as_points([]))
