"""What the follower needs of a drive's control law. A new kind of drive adds a subclass."""

import math
from abc import ABC, abstractmethod

import numpy as np

from grid_astar_planner.control.limiter import SpeedLimiter
from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.route import Route, RouteCursor
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.navigation import FollowerConfig

ARRIVED = Status(Level.OK, Cause.ARRIVED, 'waiting for a path')

_SIDEWAYS = 0.3  # rad between a step and its yaw, beyond which a wheeled base would have to slide


class Controller(ABC):
    """Steers one kind of base along one route at a time."""

    def __init__(self, config: FollowerConfig, limiter: SpeedLimiter) -> None:
        self._config, self._limiter = config, limiter
        self._can_slide = config.robot.drive == 'omnidirectional'

    @abstractmethod
    def accept(self, poses: Floats) -> Route:
        """Begin a new path [n, 3], and return it as the route that this base will follow."""

    @abstractmethod
    def advance(self, cursor: RouteCursor, robot: Pose, *, is_first: bool) -> None:
        """Move the cursor to the robot's place on the route."""

    @abstractmethod
    def steer(self, cursor: RouteCursor, robot: Pose) -> Velocity | Status:
        """Return the next command, or why the robot rests: it is blocked or at the end."""

    def on_command(self, command: Velocity) -> None:  # noqa: B027
        """Take each command that the base gets."""

    def _can_keep_yaws(self, route: Route) -> bool:
        """Many planners give their poses yaws that no base could hold while it drives."""
        is_sideways = np.abs(np.sin(route.travel_angles)) > math.sin(_SIDEWAYS)
        return self._can_slide or not is_sideways.any()

    def _travel_angle(self, cursor: RouteCursor) -> float:
        """Return the angle from the robot's front to the direction in which it is to go."""
        route = cursor.route
        if not route.is_oriented:
            return 0.0
        ahead = route.travel_angles[max(route.index_at(cursor.along + 1e-4) - 1, 0) :]
        angle = next((each for each in ahead[:50].tolist() if not math.isnan(each)), 0.0)
        return angle if self._can_slide else math.pi * (abs(angle) > math.pi / 2)
