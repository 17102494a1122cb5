"""A car's steering law: the path's own curve, corrected for the rear axle's errors."""

import math

import numpy as np

from grid_astar_planner.control.controller import ARRIVED, Controller
from grid_astar_planner.control.limiter import SpeedLimiter
from grid_astar_planner.control.speed import LATENCY, PERIOD, closing_speed
from grid_astar_planner.model.geometry import Floats, Pose, orient, wrap_angle
from grid_astar_planner.model.route import Route, RouteCursor
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.steering import Steering
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.settings.navigation import FollowerConfig

_STOP_TOLERANCE = 0.005  # m; on a tight curve, to end short is also to end askew
_SETTLING = 0.3  # of the turning radius; an error fades over a few times that distance
_LEAST_SETTLING = 0.3  # m; with less, a small car would swerve at the noise of its pose
_STRAY = 0.015  # m by which steering that lags may swing the nose off its course
_CREEP = 0.02  # m/s; a command without a speed could not turn the wheels
_SET = 0.1  # of full lock; the wheels must be so near their angle before the car sets off
_SAMPLE = 0.05  # m between the places at which the path's curve is read
_SWERVES = np.linspace(-1, 1, 9)  # of full lock


class CarController(Controller):
    """Tracks an oriented route, and slows wherever the wheels need time to turn."""

    def __init__(self, config: FollowerConfig, limiter: SpeedLimiter) -> None:
        super().__init__(config, limiter)
        self._wheels, self._robot, self._last = Steering(config.robot), config.robot, REST

    def accept(self, poses: Floats) -> Route:
        if self._can_keep_yaws(route := Route(poses, is_oriented=True)):
            return route
        return Route(orient(poses[:, :2], None, poses[-1, 2]), is_oriented=True)

    def advance(self, cursor: RouteCursor, robot: Pose, *, is_first: bool) -> None:
        cursor.advance(robot, _STOP_TOLERANCE)

    def steer(self, cursor: RouteCursor, robot: Pose) -> Velocity | Status:
        if cursor.route.length - cursor.along <= _STOP_TOLERANCE:
            return self._ending(cursor, robot)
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
        self._last = command

    def _ending(self, cursor: RouteCursor, robot: Pose) -> Status:
        """A car cannot correct on the spot, so only a new path can mend what is left."""
        miss, turn = cursor.remaining, abs(wrap_angle(cursor.route.poses[-1, 2] - robot.yaw))
        if miss <= self._config.xy_goal_tolerance and turn <= self._config.yaw_goal_tolerance:
            return ARRIVED
        detail = f"the car ended {miss:.2f} m and {turn:.2f} rad from the path's end"
        return Status(Level.WARN, Cause.STOPPED, detail)

    def _velocity(self, cursor: RouteCursor, pose: Pose, way: float, top: float) -> Velocity:
        """Return a velocity of up to `top`: forwards if `way` is 1, and backwards if it is -1."""
        route, robot, wheels = cursor.route, self._robot, self._wheels
        speed = min(top, self._speed_for_changes(cursor, top))
        x, y = route.points_at(cursor.along)
        error = pose.relative_to(Pose(x, y, route.yaws_at(cursor.along).item()))
        settling = max(
            _SETTLING * robot.minimum_turning_radius,
            speed * (robot.steering_time + LATENCY) / 2,
            _LEAST_SETTLING,
        )
        correction = 2 / settling * (way * error.yaw + math.atan(error.y / settling / 2))
        # The wheels begin to turn before a bend, and are halfway as it starts.
        longest = 8 * _STRAY / robot.body.radius / wheels.lock
        span = max(min(speed * robot.steering_time, longest), _SAMPLE)
        bend = _bends(cursor, speed * LATENCY + np.array([-span, span]) / 2)[0]
        curvature = float(np.clip(way * bend - correction, -wheels.lock, wheels.lock))
        lag = abs(curvature - wheels.curvature)
        speed = min(speed, self._speed_for_lag(np.array(lag)).item())
        if way * self._last.x <= _CREEP and lag > _SET * wheels.lock:
            speed = min(speed, _CREEP)  # a short stretch leaves no room to make up for it
        return Velocity(way * speed, 0.0, way * speed * curvature)

    def _swerves(self, wanted: Velocity) -> list[Velocity]:
        """Return the same speed on other curves, the most alike first."""
        rates = _SWERVES * self._wheels.lock * wanted.x
        return [wanted._replace(yaw=it) for it in rates[np.abs(rates - wanted.yaw).argsort()]]

    def _speed_for_changes(self, cursor: RouteCursor, top: float) -> float:
        """Return the speed from which the car can brake for each change of curve ahead."""
        robot = self._robot
        ahead = np.arange(-3 * _SAMPLE, top * (top / robot.linear_deceleration + 1), _SAMPLE)
        bends = _bends(cursor, np.append(ahead, ahead[-1] + _SAMPLE * np.arange(1, 4)))
        # Steering that begins early strays as far as it would for half the change.
        limits = self._speed_for_lag((bends[3:] - bends[:-3]) / 2)
        gaps = np.maximum(ahead[: len(limits)], 0)
        return float(closing_speed(gaps, robot.linear_deceleration, robot, limits).min())

    def _speed_for_lag(self, changes: Floats) -> Floats:
        """While the wheels catch up, the heading errs by speed * change**2 / rate / 2."""
        stray_per_speed = self._robot.body.radius * changes**2 / self._wheels.rate / 2
        return np.maximum(_STRAY / np.maximum(stray_per_speed, 1e-6), _CREEP)


def _bends(cursor: RouteCursor, ahead: Floats) -> Floats:
    """Return the turn per metre between places ahead. The stretch's end curves go on beyond it."""
    first, last = cursor.section
    starts = np.clip(cursor.along + ahead[:-1], first, max(last - _SAMPLE, first))
    ends = np.clip(cursor.along + ahead[1:], min(first + _SAMPLE, last), last)
    turns = cursor.route.yaws_at(ends) - cursor.route.yaws_at(starts)
    return turns / np.maximum(ends - starts, 1e-6)
