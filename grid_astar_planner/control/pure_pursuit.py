"""Pure pursuit, for a differential or an omnidirectional base."""

import cmath
import math

import numpy as np

from grid_astar_planner.control.carrot import centre_in_gap, find_carrot
from grid_astar_planner.control.controller import ARRIVED, STOP_TOLERANCE, Controller
from grid_astar_planner.control.speed import LATENCY
from grid_astar_planner.model.geometry import Floats, Pose, wrap_angle
from grid_astar_planner.model.route import Route, RouteCursor
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.velocity import REST, Arc, Velocity

_TIGHT_GAP = 0.2  # m of clearance, below which a footprint keeps closely to its path's yaw
# The heading errors in rad at which a turn on the spot starts and ends.
_TURN_THRESHOLDS, _TIGHT_TURN_THRESHOLDS = (0.7, 0.15), (0.3, 0.04)
_SWERVES = 0.15 * np.array([0, 1, -1, 2, -2, 3, -3, 4, -4])  # rad, in the order they are tried
_NUDGES = np.array([0.015, -0.015, 0.04, -0.04])  # m by which a corner swings; tried before those
_MAX_SWERVE = 0.6  # rad from the carrot's bearing


class PurePursuit(Controller):
    """Turns on the spot towards a point ahead on the path, the carrot, and drives at it."""

    _is_turning = _is_at_end = False
    _turn_at: float | None = None  # m along the route of a turn on the spot that may be under way

    def accept(self, poses: Floats) -> Route:
        self._is_turning = self._is_at_end = False
        route = Route(poses, is_oriented=True)
        keeps_yaws = self._config.robot.needs_yaws and self._can_keep_yaws(route)
        return route if keeps_yaws else Route(poses)

    def advance(self, cursor: RouteCursor, robot: Pose, *, is_first: bool) -> None:
        if is_first:
            self._turn_at = 0.0 if cursor.along < self._config.xy_goal_tolerance else None
        section = cursor.section
        cursor.advance(robot, self._tolerance(cursor.route))
        if cursor.section != section:
            self._turn_at, self._is_turning = cursor.section[0], cursor.route.is_oriented

    def steer(self, cursor: RouteCursor, robot: Pose) -> Velocity | Status:
        config, route, tolerance = self._config, cursor.route, self._tolerance(cursor.route)
        if route.is_oriented and not self._is_at_end and route.length - cursor.along <= tolerance:
            # A footprint cannot correct a lateral error without a new approach.
            if cursor.remaining > config.arrival_tolerance:
                detail = f"the robot ended {cursor.remaining:.2f} m from the path's end"
                return Status(Level.WARN, Cause.STOPPED, detail)
            self._is_at_end = True
        self._is_at_end |= cursor.remaining <= tolerance
        if not self._is_at_end:
            return self._pursue(cursor, robot)
        error = wrap_angle(route.poses[-1, 2] - robot.yaw)
        error = _turn_as_planned(route, route.length, error, robot)
        return ARRIVED if abs(error) <= config.yaw_goal_tolerance else self._turn_by(error)

    def _tolerance(self, route: Route) -> float:
        """Return how near to stop: with room for pose noise inside what the planner accepts."""
        if route.is_oriented:
            return STOP_TOLERANCE
        return min(self._config.xy_goal_tolerance, self._config.arrival_tolerance / 2)

    def _pursue(self, cursor: RouteCursor, robot: Pose) -> Velocity | Status:
        """Steer at the carrot, in a frame whose x axis is the direction of travel."""
        config, route, limiter = self._config, cursor.route, self._limiter
        robot = robot.compose(Arc.of(limiter.last_command, LATENCY).end())
        lateral = 0.0 if route.is_oriented else cursor.offset
        remaining = math.hypot(cursor.section[1] - cursor.along, lateral)
        facing = cmath.rect(1, self._travel_angle(cursor))
        carrot = complex(*robot.from_parent(find_carrot(cursor, config, limiter))) / facing
        if remaining > config.lookahead_distance:
            carrot = centre_in_gap(carrot, facing, config, limiter.obstacles)

        bearing, is_holonomic = cmath.phase(carrot), route.is_oriented and self._is_omnidirectional
        error = self._yaw_error(cursor, robot) if is_holonomic else bearing
        if self._turn_at is not None:
            error = _turn_as_planned(route, self._turn_at, error, robot)
        if self._must_turn(route, error):
            return self._turn_by(error)
        self._turn_at = None

        speed = limiter.top_speed(cursor, robot, remaining) * math.cos(error) ** 2
        if is_holonomic:
            heading = facing * cmath.rect(1, bearing)
            wanted = Velocity(speed * heading.real, speed * heading.imag, error / (4 * LATENCY))
        else:
            rate = speed * 2 * math.sin(bearing) / max(abs(carrot), 0.01)
            wanted = Velocity(speed * facing.real, 0.0, rate)
        if command := limiter.limit(limiter.acceleration.towards(wanted)):
            return command
        # This near the goal the planner counts the trip as done, and will not plan a detour.
        self._is_at_end = cursor.remaining <= config.arrival_tolerance
        if self._is_at_end:
            return REST
        return self._creep_past(wanted, bearing) or limiter.crawl_or_stop(wanted)

    def _yaw_error(self, cursor: RouteCursor, robot: Pose) -> float:
        """Return the turn to the yaw that the path has just ahead."""
        lead = self._limiter.last_command.speed * 2 * LATENCY
        ahead = min(cursor.along + lead, cursor.section[1] - 1e-4)
        return wrap_angle(cursor.route.yaws_at(max(ahead, 1e-4)).item() - robot.yaw)

    def _must_turn(self, route: Route, error: float) -> bool:
        has_corners = route.is_oriented and self._config.robot.body.swing_radius > 0
        is_tight = has_corners and self._limiter.gap < _TIGHT_GAP
        start, stop = _TIGHT_TURN_THRESHOLDS if is_tight else _TURN_THRESHOLDS
        self._is_turning = abs(error) > (stop if self._is_turning else start)
        return self._is_turning

    def _creep_past(self, wanted: Velocity, bearing: float) -> Velocity | None:
        """Crawl straight on, or turn to the nearest heading in which that is safe, if any.

        This frees a robot whose curve to the carrot grazes something right beside it.
        """
        turns = _SWERVES
        if swing_radius := self._config.robot.body.swing_radius:
            turns = np.insert(turns, 1, _NUDGES / swing_radius)
        for turn in turns[np.abs(turns - bearing) < _MAX_SWERVE].tolist():
            command = self._limiter.crawl(wanted._replace(yaw=0.0), turn)
            if command and turn:
                command = self._limiter.limit(self._turn_rate(turn))
            if command:
                return command
        return None


def _turn_as_planned(route: Route, along: float, angle: float, robot: Pose) -> float:
    """Return `angle`, or the same turn the long way round if the path goes that way."""
    before, after = route.turn_yaws_at(along)
    is_small = abs(after - before) < math.pi / 2 or abs(angle) <= _TURN_THRESHOLDS[0]
    if is_small or not route.is_oriented:
        return angle
    middle = (before + after) / 2  # the robot is within half a turn of this, so unwrap about it
    planned = after - middle - wrap_angle(robot.yaw - middle)
    return planned + wrap_angle(angle - planned)
