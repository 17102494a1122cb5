"""A car's steering law: the path's curvature, corrected for the rear axle's tracking error."""

import math

import numpy as np

from grid_astar_planner.control.controller import ARRIVED, Controller
from grid_astar_planner.control.limiter import SpeedLimiter
from grid_astar_planner.control.speed import LATENCY, PERIOD, approach_speed
from grid_astar_planner.model.geometry import Floats, Pose, orient, wrap_angle
from grid_astar_planner.model.route import Route, RouteCursor
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.steering import Steering
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.settings.navigation import FollowerConfig

_STOP_TOLERANCE = 0.005  # m; on a tight curve, stopping short also leaves a yaw error
_SETTLING_RADII = 0.3  # turning radii; an error fades over a few times this distance
_MIN_SETTLING = 0.3  # m; with less, a small car would swerve at the noise of its pose
_LAG_ERROR = 0.015  # m by which slow steering may swing the front off its course
_CREEP = 0.02  # m/s; a command without a speed could not turn the wheels
_STEERING_TOLERANCE = 0.1  # of full lock; the wheels must be this near their angle to set off
_SPACING = 0.05  # m between the samples of the path's curvature
_SWERVES = np.linspace(-1, 1, 9)  # fractions of full lock


class CarController(Controller):
    """Tracks an oriented route, and slows wherever the wheels need time to turn."""

    def __init__(self, config: FollowerConfig, limiter: SpeedLimiter) -> None:
        super().__init__(config, limiter)
        self._robot, self._wheels = config.robot, Steering(config.robot)
        self._last_command = REST

    def accept(self, poses: Floats) -> Route:
        if self._can_keep_yaws(route := Route(poses, is_oriented=True)):
            return route
        return Route(orient(poses[:, :2], None, poses[-1, 2]), is_oriented=True)

    def advance(self, cursor: RouteCursor, robot: Pose, *, is_first: bool) -> None:
        cursor.advance(robot, _STOP_TOLERANCE)

    def steer(self, cursor: RouteCursor, robot: Pose) -> Velocity | Status:
        if cursor.route.length - cursor.along <= _STOP_TOLERANCE:
            return self._status_at_end(cursor, robot)
        limiter, direction = self._limiter, math.cos(self._travel_angle(cursor))
        top = limiter.top_speed(cursor, robot, cursor.section[1] - cursor.along)
        wanted = limiter.acceleration.towards(self._velocity(cursor, robot, direction, top))
        return (
            limiter.limit(wanted)
            or next(filter(None, map(limiter.crawl, self._swerves(wanted))), None)
            or limiter.crawl_or_stop(wanted)
        )

    def on_command(self, command: Velocity) -> None:
        self._wheels.follow(command, PERIOD)
        self._last_command = command

    def _status_at_end(self, cursor: RouteCursor, robot: Pose) -> Status:
        """A car cannot correct on the spot, so any remaining error needs a new path."""
        miss, turn = cursor.remaining, abs(wrap_angle(cursor.route.poses[-1, 2] - robot.yaw))
        if miss <= self._config.xy_goal_tolerance and turn <= self._config.yaw_goal_tolerance:
            return ARRIVED
        detail = f"the car ended {miss:.2f} m and {turn:.2f} rad from the path's end"
        return Status(Level.WARN, Cause.STOPPED, detail)

    def _velocity(self, cursor: RouteCursor, pose: Pose, sign: float, top: float) -> Velocity:
        """Return a velocity of up to `top` m/s. `sign` is 1 forwards and -1 in reverse."""
        route, robot, wheels = cursor.route, self._robot, self._wheels
        speed = min(top, self._speed_for_changes(cursor, top))
        x, y = route.points_at(cursor.along)
        error = pose.relative_to(Pose(x, y, route.yaws_at(cursor.along).item()))
        settling = max(
            _SETTLING_RADII * robot.minimum_turning_radius,
            speed * (robot.steering_time + LATENCY) / 2,
            _MIN_SETTLING,
        )
        correction = 2 / settling * (sign * error.yaw + math.atan(error.y / settling / 2))
        # The wheels begin to turn before a bend, and are halfway as it starts.
        longest = 8 * _LAG_ERROR / robot.body.radius / wheels.lock
        span = max(min(speed * robot.steering_time, longest), _SPACING)
        feedforward = _curvatures(cursor, speed * LATENCY + np.array([-span, span]) / 2)[0]
        curvature = float(np.clip(sign * feedforward - correction, -wheels.lock, wheels.lock))
        lag = abs(curvature - wheels.curvature)
        speed = min(speed, self._speed_for_lag(np.array(lag)).item())
        if sign * self._last_command.x <= _CREEP and lag > _STEERING_TOLERANCE * wheels.lock:
            speed = min(speed, _CREEP)  # a short section leaves no room to correct the error
        return Velocity(sign * speed, 0.0, sign * speed * curvature)

    def _swerves(self, wanted: Velocity) -> list[Velocity]:
        """Return the same speed on other curves, the most similar first."""
        rates = _SWERVES * self._wheels.lock * wanted.x
        return [wanted._replace(yaw=rate) for rate in rates[np.abs(rates - wanted.yaw).argsort()]]

    def _speed_for_changes(self, cursor: RouteCursor, top: float) -> float:
        """Return the speed from which the car can brake for each change of curvature ahead."""
        robot = self._robot
        ahead = np.arange(-3 * _SPACING, top * (top / robot.linear_deceleration + 1), _SPACING)
        curvatures = _curvatures(cursor, np.append(ahead, ahead[-1] + _SPACING * np.arange(1, 4)))
        # The wheels begin to turn early, so only half of each change counts.
        limits = self._speed_for_lag((curvatures[3:] - curvatures[:-3]) / 2)
        gaps = np.maximum(ahead[: len(limits)], 0)
        return float(approach_speed(gaps, robot.linear_deceleration, robot, limits).min())

    def _speed_for_lag(self, changes: Floats) -> Floats:
        """Return the speeds at which these changes of curvature stay within `_LAG_ERROR`.

        While the wheels catch up, the yaw error grows to speed * change**2 / rate / 2.
        """
        error_per_speed = self._robot.body.radius * changes**2 / self._wheels.rate / 2
        return np.maximum(_LAG_ERROR / np.maximum(error_per_speed, 1e-6), _CREEP)


def _curvatures(cursor: RouteCursor, ahead: Floats) -> Floats:
    """Return the curvature between distances `ahead`. Past the section's ends it is constant."""
    first, last = cursor.section
    starts = np.clip(cursor.along + ahead[:-1], first, max(last - _SPACING, first))
    ends = np.clip(cursor.along + ahead[1:], min(first + _SPACING, last), last)
    turns = cursor.route.yaws_at(ends) - cursor.route.yaws_at(starts)
    return turns / np.maximum(ends - starts, 1e-6)
