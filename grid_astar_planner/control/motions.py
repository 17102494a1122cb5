"""Controllers for a turn on the spot and a straight move, which Nav2's behaviours ask for."""

import math
from abc import abstractmethod

import numpy as np

from grid_astar_planner.control.controller import ARRIVED, STOP_TOLERANCE, Controller
from grid_astar_planner.control.limiter import SpeedLimiter
from grid_astar_planner.model.geometry import Floats, Pose, wrap_angle
from grid_astar_planner.model.route import Route, RouteCursor
from grid_astar_planner.model.status import Status
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.navigation import FollowerConfig


class Motion(Controller):
    """Moves by `amount`, in m or rad, and never steers round an obstacle."""

    def __init__(self, config: FollowerConfig, limiter: SpeedLimiter, amount: float) -> None:
        super().__init__(config, limiter)
        self._sign, self._amount = math.copysign(1, amount), abs(amount)
        self.travelled = 0.0  # m or rad, in the direction that was asked for

    @property
    def remaining(self) -> float:
        """Negative after an overshoot."""
        return self._amount - self.travelled

    @abstractmethod
    def poses_ahead(self, robot: Pose) -> Floats:
        """Return poses that the robot has yet to pass, less than half a turn apart."""

    def accept(self, poses: Floats) -> Route:
        self._start = Pose(*poses[0].tolist())
        return Route(poses, is_oriented=True)


class Spin(Motion):
    """Turns on the spot by any angle, even of several turns."""

    def poses_ahead(self, robot: Pose) -> Floats:
        turns = np.linspace(0, self._sign * min(self.remaining, math.tau), 5)
        return np.array([robot.compose(Pose(yaw=turn)) for turn in turns])

    def advance(self, cursor: RouteCursor, robot: Pose, *, is_first: bool) -> None:
        self.travelled += wrap_angle(self._sign * (robot.yaw - self._start.yaw) - self.travelled)

    def steer(self, cursor: RouteCursor, robot: Pose) -> Velocity | Status:
        if self.remaining <= self._config.yaw_goal_tolerance:
            return ARRIVED
        return self._turn_by(self._sign * self.remaining)


class Straight(Motion):
    """Drives forwards or backwards, at up to `speed`."""

    def __init__(
        self, config: FollowerConfig, limiter: SpeedLimiter, distance: float, speed: float
    ) -> None:
        super().__init__(config, limiter, distance)
        self._speed = speed

    def poses_ahead(self, robot: Pose) -> Floats:
        return np.array([robot.compose(Pose(self._sign * self.remaining))])

    def advance(self, cursor: RouteCursor, robot: Pose, *, is_first: bool) -> None:
        cursor.advance(robot, STOP_TOLERANCE)
        self.travelled = self._sign * robot.relative_to(self._start).x

    def steer(self, cursor: RouteCursor, robot: Pose) -> Velocity | Status:
        limiter = self._limiter
        if self.remaining <= STOP_TOLERANCE:
            return ARRIVED
        speed = min(self._speed, limiter.top_speed(cursor, robot, self.remaining))
        wanted = limiter.acceleration.towards(Velocity(self._sign * speed))
        return limiter.limit(wanted) or limiter.crawl_or_stop(wanted)
