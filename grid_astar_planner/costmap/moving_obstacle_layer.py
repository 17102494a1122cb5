"""What the watchdog has found to be moving, in the map's frame."""

import cmath
import contextlib
import math

import numpy as np

from grid_astar_planner.model._points import distances_to_nearest
from grid_astar_planner.model.geometry import Bools, Floats, Pose, as_points
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.people.moving_obstacles import NO_MOVING_OBSTACLES, MovingObstacles

_LIFETIME = 0.5  # s for which a report holds
_WAKE = np.linspace(-1.0, 0.2, 9)[:, None]  # s from now; it takes a while to tell that one moves
_REACH = 0.25  # m round a mover's points


class MovingObstacleLayer:
    """They are no obstacles to plan round: the watchdog gives way to them, and they go."""

    def __init__(self, localisation: Localisation) -> None:
        self.moving_obstacles = NO_MOVING_OBSTACLES
        self._localisation = localisation
        self._report: tuple[MovingObstacles, float] | None = (
            None  # that is not placed yet, and its stamp
        )
        self._reported_at = -math.inf

    def on_moving_obstacles(self, moving_obstacles: MovingObstacles, stamp: float) -> None:
        """Take a report in the robot's frame."""
        self._report = moving_obstacles, stamp

    def update(self, frame: str, now: float) -> None:
        if self._report:
            (moving_obstacles, stamp), self._report = self._report, None
            with contextlib.suppress(LookupError):
                x, y, yaw = self._robot_at(frame, stamp, now)
                turn, self._reported_at = cmath.rect(1, yaw), now
                self.moving_obstacles = MovingObstacles(
                    complex(x, y) + moving_obstacles.points * turn,
                    moving_obstacles.velocities * turn,
                )
        if abs(now - self._reported_at) > _LIFETIME:
            self.moving_obstacles = NO_MOVING_OBSTACLES

    def explains(self, marks: Floats) -> Bools:
        """Tell which of some points [n, 2] lie on a mover, or where one has just been."""
        wake = (self.moving_obstacles.points + _WAKE * self.moving_obstacles.velocities).ravel()
        return distances_to_nearest(as_points(marks), wake) < _REACH

    def _robot_at(self, frame: str, stamp: float, now: float) -> Pose:
        try:
            return self._localisation.at(frame, stamp)
        except LookupError:  # the report is newer than the newest pose
            return self._localisation.current(frame, now)
