"""What the follower needs of a drive's control law. Subclass it if `PurePursuit` will not do."""

import math
from abc import ABC, abstractmethod

import numpy as np

from grid_astar_planner.control.limiter import SpeedLimiter
from grid_astar_planner.control.speed import PERIOD, approach_speed
from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.route import Route, RouteCursor
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.navigation import FollowerConfig

ARRIVED = Status(Level.OK, Cause.ARRIVED, 'waiting for a path')
STOP_TOLERANCE = 0.015  # m from a place where the robot cannot steer any more, such as a turn

_MAX_SIDESLIP = 0.3  # rad between a step and its yaw; more needs an omnidirectional base


class Controller(ABC):
    """Steers one kind of base along one route at a time."""

    def __init__(self, config: FollowerConfig, limiter: SpeedLimiter) -> None:
        self._config, self._limiter = config, limiter
        self._is_omnidirectional = config.robot.drive == 'omnidirectional'

    @abstractmethod
    def accept(self, poses: Floats) -> Route:
        """Begin a new path [n, 3], and return it as the route that this base will follow."""

    @abstractmethod
    def advance(self, cursor: RouteCursor, robot: Pose, *, is_first: bool) -> None:
        """Move the cursor to the robot's place on the route."""

    @abstractmethod
    def steer(self, cursor: RouteCursor, robot: Pose) -> Velocity | Status:
        """Return the next command, or a status if the robot is blocked or at the path's end."""

    def on_command(self, command: Velocity) -> None:  # noqa: B027
        """Take the follower's latest command, or rest while the watchdog stops the robot."""

    def _turn_by(self, angle: float) -> Velocity | Status:
        """Brake, and then turn on the spot."""
        limiter = self._limiter
        if (braking := limiter.brake()).speed:
            return braking
        wanted, current = self._turn_rate(angle), Velocity(yaw=limiter.last_command.yaw)
        return limiter.limit(wanted, current) or limiter.crawl_or_stop(wanted)

    def _turn_rate(self, angle: float) -> Velocity:
        robot, limiter = self._config.robot, self._limiter
        rate = float(approach_speed(abs(angle), robot.angular_deceleration, robot))
        reachable = abs(limiter.last_command.yaw) + robot.angular_deceleration * PERIOD
        return Velocity(yaw=math.copysign(min(rate, reachable, limiter.max_turn_rate), angle))

    def _can_keep_yaws(self, route: Route) -> bool:
        """Tell whether the base can hold the path's yaws. Many planners leave them arbitrary."""
        is_sideways = np.abs(np.sin(route.travel_angles)) > math.sin(_MAX_SIDESLIP)
        return self._is_omnidirectional or not is_sideways.any()

    def _travel_angle(self, cursor: RouteCursor) -> float:
        """Return the angle from the robot's heading to its direction of travel."""
        route = cursor.route
        if not route.is_oriented:
            return 0.0
        ahead = route.travel_angles[max(route.index_at(cursor.along + 1e-4) - 1, 0) :]
        angle = next((angle for angle in ahead[:50].tolist() if not math.isnan(angle)), 0.0)
        if self._is_omnidirectional:
            return angle
        return math.pi if abs(angle) > math.pi / 2 else 0.0
