"""A pure-pursuit local planner for a differential robot."""

import cmath
import math

import numpy as np

from grid_astar_planner.control.nearby import NearbyObstacles
from grid_astar_planner.model.geometry import Floats, Pose, as_points, wrap_angle
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.observation import Observation
from grid_astar_planner.model.route import Route, RouteCursor
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.safety.stopping import StoppingArea
from grid_astar_planner.safety.verdict import WatchdogState
from grid_astar_planner.settings.navigation import FollowerConfig

PERIOD = 0.05  # s between commands

_REPEAT = 3.0  # s within which the same path again is the same drive
_CORNER_CUT = 0.025  # m; the most that the line to the carrot may leave the path
_LOOKAHEADS = np.linspace(0, 1, 11)[1:]  # as parts of lookahead_distance
_SHORTEST_LOOKAHEAD = 2  # index into those
_START_TURNING, _STOP_TURNING = 0.7, 0.15  # rad off the carrot
_BERTH = 0.06  # m beyond the watchdog's margin, and the most that the carrot is moved for it
_CREEP = 0.3  # of the top speed, right beside an obstacle
_SLOWER = (1.0, 0.6, 0.3)
_SWERVES = 0.15 * np.array([0, 1, -1, 2, -2, 3, -3, 4, -4])  # rad, in the order of trial
_WIDEST_SWERVE = 0.6  # rad off the carrot
_SCAN_NOISE = 0.01  # m


class Follower:
    """Turns a path and the robot's pose into velocities that the watchdog will pass."""

    def __init__(self, config: FollowerConfig) -> None:
        self._config = config
        robot = config.robot
        wary = robot.changed(safety_margin=min(robot.safety_margin + _SCAN_NOISE, 2.0))
        self._area, self._bare_area = StoppingArea(wary), StoppingArea(robot)
        self._nearby = NearbyObstacles(robot.body)
        self._robot: Pose | None = None  # at the last command
        self._last, self._watchdog = REST, WatchdogState()
        self._route: Route | None = None
        self._frame, self._stamp, self.arrived = '', 0.0, False
        self._now = self._received_at = 0.0
        self.on_path(np.empty((0, 3)))

    def on_path(self, poses: Floats, frame: str = 'map', stamp: float = 0.0) -> None:
        """Follow these poses [n, 3]. None, or any that is not finite, stops the robot."""
        is_recent, self._received_at = abs(self._now - self._received_at) < _REPEAT, self._now
        is_same = self._route and frame == self._frame and np.array_equal(poses, self._route.poses)
        if is_same and (is_recent or not self.arrived):
            self._stamp = stamp
            return
        usable = len(poses) and np.isfinite(poses).all()
        self._route = Route(poses) if usable else None
        self._frame, self._stamp = frame, stamp
        self._cursor: RouteCursor | None = None
        self._turning = self._at_end = self.arrived = False
        self.status = Status(Level.OK, Cause.IDLE, 'waiting for a path')

    def on_watchdog(self, state: WatchdogState) -> None:
        """Drop the path at a latched stop and at its end.

        A reset alone must start nothing, whatever a planner sent or failed to withdraw (S16).
        Only a path that was stamped since the reset, and has overtaken this news, is kept.
        """
        self._watchdog = state
        is_older = self._stamp < (state.last_reset_ns or math.inf) * 1e-9
        if (
            self._route
            and not self.arrived
            and (state.is_latched or (state.is_released and is_older))
        ):
            self.on_path(np.empty((0, 3)))
            self.status = Status(
                Level.WARN, Cause.STOPPED, 'dropped the path: the watchdog latched'
            )

    def on_observation(self, beams: Observation) -> None:
        self._nearby.on_observation(beams, self._robot)

    def request(self, localisation: Localisation, now: float) -> Velocity | None:
        """Return what to send: None at rest, after one zero, so that a joystick can take over."""
        robot, was_moving = None, self._last != REST
        if self._route is not None and not self.arrived:
            try:
                robot = localisation.current(self._frame, now)
            except LookupError as error:
                self.status = Status(Level.WARN, Cause.NO_POSE, str(error))
        velocity = self.command(robot, now)
        return velocity if was_moving or velocity != REST else None

    def command(self, robot: Pose | None, now: float) -> Velocity:
        """Return the velocity for a robot at `robot`, in the path's frame; None if unknown."""
        self._robot, self._now = robot, now
        if robot is None or self._route is None or self.arrived or self._watchdog.is_latched:
            self._last = REST
        else:
            self.status = Status(Level.OK, Cause.FOLLOWING, 'the way is free')
            self._last = self._pursue(self._route, robot, now)
        return self._last

    def _pursue(self, route: Route, robot: Pose, now: float) -> Velocity:
        config = self._config
        if self._cursor is None:
            self._cursor = RouteCursor(route, route.first_pass(robot, config.arrival_tolerance))
        cursor = self._cursor
        cursor.advance(robot, config.xy_goal_tolerance)
        if cursor.offset > 2 * config.max_deviation:
            self._cursor = None
            self.status = Status(Level.WARN, Cause.STOPPED, 'the robot is too far off the path')
            return REST
        remaining = math.hypot(cursor.stretch[1] - cursor.along, cursor.offset)
        self._at_end |= cursor.remaining <= config.xy_goal_tolerance
        if self._at_end:
            error = wrap_angle(route.poses[-1, 2] - robot.yaw)
            self.arrived = abs(error) <= config.yaw_goal_tolerance
            if not self.arrived:
                return self._turn_by(error)
            self.status = Status(Level.OK, Cause.ARRIVED, 'waiting for a path')
            return REST

        obstacles, scan_age = self._nearby.latest(now)
        carrot = complex(*robot.from_parent(self._carrot(cursor)))
        if remaining > config.lookahead_distance:
            carrot = self._centre_in_gap(carrot, obstacles)
        bearing = cmath.phase(carrot)
        self._turning = abs(bearing) > (_STOP_TURNING if self._turning else _START_TURNING)
        if self._turning:
            return self._turn_by(bearing)

        speed = self._closing_speed(remaining, config.robot.linear_deceleration)
        speed = min(speed, config.robot.max_linear_speed) * math.cos(bearing) ** 2
        curvature = 2 * math.sin(bearing) / max(abs(carrot), _SCAN_NOISE)
        request, free = self._limit_speed(
            Velocity(speed, 0.0, speed * curvature), obstacles, scan_age
        )
        # So near the end the planner is done, and will not look for a way round.
        self._at_end = not free and cursor.remaining <= config.arrival_tolerance
        if free or self._at_end:
            return request if free else REST
        if swerve := self._edge_past(bearing, obstacles, scan_age):
            return swerve
        if self._bare_area.is_free(request, obstacles, scan_age + PERIOD):
            return request
        self.status = Status(Level.WARN, Cause.BLOCKED, 'an obstacle is in the way')
        return REST

    def _edge_past(self, bearing: float, obstacles: Floats, scan_age: float) -> Velocity | None:
        """Creep straight on, or turn to the nearest heading in which that is safe, if any.

        This frees a robot whose curve to the carrot grazes something right beside it.
        """
        creep = Velocity(_CREEP * _SLOWER[-1] * self._config.robot.max_linear_speed)
        for turn in _SWERVES[np.abs(_SWERVES - bearing) < _WIDEST_SWERVE].tolist():
            points = Pose(yaw=turn).from_parent(obstacles)
            if self._area.is_free(creep, points, scan_age + PERIOD):
                return self._turn_by(turn) if turn else creep
        return None

    def _centre_in_gap(self, carrot: complex, obstacles: Floats) -> complex:
        """Move the carrot a little to the side, away from what the robot would pass too near.

        The map is only good to a cell. In a tight gap the lidar knows better where the middle is.
        """
        heading = cmath.rect(1, cmath.phase(carrot))
        points = as_points(obstacles) / heading
        aside = points.imag[(points.real > 0) & (points.real < abs(carrot) + _BERTH)]
        wanted = self._area.body.radius + self._config.robot.safety_margin + _BERTH
        leftmost = aside[aside >= 0].min(initial=2 * wanted) - wanted
        rightmost = aside[aside < 0].max(initial=-2 * wanted) + wanted
        tight = rightmost > leftmost
        shift = (leftmost + rightmost) / 2 if tight else min(max(0.0, rightmost), leftmost)
        return carrot + 1j * heading * float(min(max(shift, -_BERTH), _BERTH))

    def _carrot(self, cursor: RouteCursor) -> Floats:
        """Return the farthest point ahead that can be aimed at without cutting a corner."""
        ahead_by = np.append(0, _LOOKAHEADS * self._config.lookahead_distance)
        points = cursor.route.points_at(np.minimum(cursor.along + ahead_by, cursor.stretch[1]))
        ahead = as_points(points[1:] - points[0])
        # [carrot, point]: how far each point before a carrot lies off the line to that carrot.
        aside = np.tril(np.abs((ahead * ahead[:, None].conj()).imag)).max(axis=1)
        cuts = np.append(aside > _CORNER_CUT * np.abs(ahead), True)
        carrot: Floats = points[max(int(cuts.argmax()), _SHORTEST_LOOKAHEAD + 1)]
        return carrot

    def _turn_by(self, angle: float) -> Velocity:
        config = self._config
        rate = self._closing_speed(abs(angle), config.robot.angular_deceleration)
        return Velocity(yaw=math.copysign(min(rate, config.robot.max_angular_speed), angle))

    def _closing_speed(self, gap: float, deceleration: float) -> float:
        """Return the speed from which half the braking ends just at `gap`, after the delay."""
        braking, delay = deceleration / 2, self._config.robot.reaction_time + PERIOD
        return math.sqrt((braking * delay) ** 2 + 2 * braking * gap) - braking * delay

    def _limit_speed(
        self, velocity: Velocity, obstacles: Floats, scan_age: float
    ) -> tuple[Velocity, bool]:
        """Slow down near obstacles, and further until the robot could stop short of them.

        Return the request, and whether that worked.
        """
        config = self._config
        gap = float(self._area.body.clearance(as_points(obstacles)).min(initial=math.inf))
        share = _CREEP + (1 - _CREEP) * min(max(gap / config.slowdown_distance, 0), 1)
        velocity = velocity.limited(
            share * config.robot.max_linear_speed, config.robot.max_angular_speed
        )
        for factor in _SLOWER:
            request, current = velocity.scaled(factor), self._last.scaled(factor)
            if self._area.is_free(request, obstacles, scan_age + PERIOD, current):
                return request, True
        return request, False
