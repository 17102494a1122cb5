"""The speed that a speed mask and a speed limit allow."""

import numpy as np

from grid_astar_planner.control.speed import approach_speed
from grid_astar_planner.model.geometry import Pose, as_points, as_xy
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.mask import speed_fractions
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.route import RouteCursor
from grid_astar_planner.model.velocity import SpeedLimit

_SPACING = 0.05  # m between the samples along the path
_EARLY = 0.15  # m before a zone at which its speed is reached, because the pose is inexact
_MIN_LIMIT = 0.03  # m/s; anything slower cannot be told from a stalled base
_DISC = np.append(0, np.outer((0.5, 1.0), np.exp(1j * np.pi / 6 * np.arange(12))))  # of radius 1


class SpeedZones:
    """The robot is in a zone while any part of its circumscribed circle is."""

    def __init__(self, robot: Robot) -> None:
        self.mask: Grid | None = None  # in the path's frame
        self.limit = SpeedLimit()
        self._robot = robot

    def top_speed(self, cursor: RouteCursor, pose: Pose) -> float:
        """Return the speed from which the robot can brake for each zone ahead."""
        robot, mask = self._robot, self.mask
        least = min(_MIN_LIMIT, robot.max_linear_speed)
        top = max(self.limit.speed(robot.max_linear_speed), least)
        if mask is None:
            return top
        gaps = np.arange(0, top * (top / robot.linear_deceleration + 1) + _SPACING, _SPACING)
        centres = as_points(np.vstack([pose[:2], cursor.route.points_at(cursor.along + gaps)]))
        cells = mask.cells_at(as_xy((centres[:, None] + robot.body.radius * _DISC).ravel()))
        fractions, on_mask = np.ones(len(cells)), mask.contains(cells)
        fractions[on_mask] = speed_fractions(mask.data[cells[on_mask, 1], cells[on_mask, 0]])
        limits = robot.max_linear_speed * fractions.reshape(len(centres), -1).min(axis=1)
        gaps = np.maximum(np.append(0, gaps) - _EARLY, 0)
        speeds = approach_speed(gaps, robot.linear_deceleration, robot, limits)
        return max(float(speeds.min(initial=top)), least)
