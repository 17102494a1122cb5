"""The moving obstacles that the watchdog reports, in the map's frame."""

import cmath
import contextlib
import math

import numpy as np

from grid_astar_planner.model._points import distances_to_nearest
from grid_astar_planner.model.geometry import Bools, Floats, Pose, as_points
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.people.moving_obstacles import NO_MOVING_OBSTACLES, MovingObstacles

_LIFETIME = 0.5  # s for which a report is valid
_TRACK_TIMES = np.linspace(-1.0, 0.2, 9)[:, None]  # s from now; mostly past, as detection lags
_REACH = 0.25  # m round a moving obstacle's points


class MovingObstacleLayer:
    """The planner does not route round these: the watchdog gives way, and they soon pass."""

    def __init__(self, localisation: Localisation) -> None:
        self.moving_obstacles = NO_MOVING_OBSTACLES
        self._localisation = localisation
        self._report: tuple[MovingObstacles, float] | None = None  # still in the robot's frame
        self._reported_at = -math.inf

    def on_moving_obstacles(self, moving_obstacles: MovingObstacles, stamp: float) -> None:
        """Take a report in the robot's frame."""
        self._report = moving_obstacles, stamp

    def update(self, frame: str, now: float) -> None:
        if self._report:
            report, stamp = self._report
            self._report = None
            with contextlib.suppress(LookupError):
                x, y, yaw = self._robot_at(frame, stamp, now)
                turn = cmath.rect(1, yaw)
                points = complex(x, y) + report.points * turn
                self.moving_obstacles = MovingObstacles(points, report.velocities * turn)
                self._reported_at = now
        if abs(now - self._reported_at) > _LIFETIME:
            self.moving_obstacles = NO_MOVING_OBSTACLES

    def explains(self, marks: Floats) -> Bools:
        """Tell which `marks` [n, 2] lie on a moving obstacle, or on its recent track."""
        points, velocities = self.moving_obstacles
        track = (points + _TRACK_TIMES * velocities).ravel()
        return distances_to_nearest(as_points(marks), track) < _REACH

    def _robot_at(self, frame: str, stamp: float, now: float) -> Pose:
        try:
            return self._localisation.at(frame, stamp)
        except LookupError:  # the report is newer than the newest pose
            return self._localisation.current(frame, now)
