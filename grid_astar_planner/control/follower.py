"""A local planner: pure pursuit for a base that turns on the spot, and steering for a car."""

import cmath
import math

import numpy as np

from grid_astar_planner.control.car import CarSteering
from grid_astar_planner.control.heartbeat import HeartbeatMonitor
from grid_astar_planner.control.nearby import NearbyObstacles
from grid_astar_planner.control.ramp import Ramp
from grid_astar_planner.control.speed import (
    LATENCY,
    PERIOD,
    Governor,
    closing_speed,
    gentle,
    speed_for_bends,
)
from grid_astar_planner.control.speed_zones import SpeedZones
from grid_astar_planner.control.steady_pose import SteadyPose
from grid_astar_planner.model.geometry import Floats, Pose, as_points, as_xy, orient, wrap_angle
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.mask import MaskInput
from grid_astar_planner.model.route import Route, RouteCursor
from grid_astar_planner.model.status import Blockage, Cause, Level, Status
from grid_astar_planner.model.velocity import REST, Sweep, Velocity
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.settings.navigation import FollowerConfig

_REPEAT = 3.0  # s within which the same path again is the same drive
_LOOKAHEAD_TIME = 0.7  # s
_LOOKAHEADS = np.linspace(0, 1, 11)  # as parts of the longest
_SHORTEST_LOOKAHEAD = 3  # index into those
_CORNER_CUT, _WIDEST_CUT = 0.025, 0.1  # m by which the line to the carrot may leave the path
_HALT = 0.015  # m; how near a body comes to where it is to turn on the spot
_CAR_HALT = 0.005  # m; on a tight curve, to end short is also to end askew
_TIGHT = 0.2  # m of room, below which a body keeps closely to its path's yaw
_TURNING, _TURNING_TIGHT = (0.7, 0.15), (0.3, 0.04)  # rad off the carrot, to start and to stop
_BERTH = 0.06  # m beyond the watchdog's margin
_SWERVES = 0.15 * np.array([0, 1, -1, 2, -2, 3, -3, 4, -4])  # rad, in the order of trial
_WIDEST_SWERVE = 0.6  # rad off the carrot
_SLIDING = 0.3  # rad between a step and its yaw, beyond which a path does not mean its yaws


class Follower:
    """Turns a path and the robot's pose into velocities that the watchdog will pass."""

    def __init__(self, config: FollowerConfig) -> None:
        self._config = config
        self._governor, self._nearby = Governor(config), NearbyObstacles(config.robot)
        self._car = CarSteering(config.robot) if config.robot.is_car else None
        self._gentle_robot, self._ramp = gentle(config), Ramp(config)
        self._steady = SteadyPose(config.pose_tolerance)
        self.zones = SpeedZones(self._gentle_robot)
        self.heartbeat = HeartbeatMonitor(config.planner_timeout)
        self._robot: Pose | None = None  # at the last command
        self._last, self._watchdog = REST, WatchdogState()
        self._route: Route | None = None
        self._frame, self._stamp, self.arrived = '', 0.0, False
        self._now = self._received_at = 0.0
        self.on_path(np.empty((0, 3)))

    def on_path(self, poses: Floats, frame: str = 'map', stamp: float = 0.0) -> None:
        """Follow these poses [n, 3]. None, or any that is not finite, stops the robot."""
        self.heartbeat.on_path(poses)
        is_recent, self._received_at = abs(self._now - self._received_at) < _REPEAT, self._now
        is_same = self._route and frame == self._frame and np.array_equal(poses, self._route.poses)
        if is_same and (is_recent or not self.arrived):
            self._stamp = stamp
            return
        usable = len(poses) and np.isfinite(poses).all()
        self._route = self._as_route(poses) if usable else None
        self._frame, self._stamp = frame, stamp
        self._cursor: RouteCursor | None = None
        self._swing_from: float | None = None  # where on the path it may be turning on the spot
        self._turning = self._at_end = self.arrived = False
        self.status = Status(Level.OK, Cause.IDLE, 'waiting for a path')

    def on_watchdog(self, state: WatchdogState) -> None:
        """Drop the path at a latched stop and at its end.

        A reset alone must start nothing, whatever a planner sent or failed to withdraw (S12).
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

    def request(
        self, localisation: Localisation, speed_mask: MaskInput, now: float
    ) -> Velocity | None:
        """Return what to send: None at rest, after one zero, so that a joystick can take over."""
        robot, was_moving = None, self._last != REST
        if self._route is not None and not self.arrived:
            cause = Cause.NO_PLANNER
            try:
                self.heartbeat.check()
                cause = Cause.NO_SPEED_MASK
                self.zones.mask, cause = speed_mask.placed_in(self._frame), Cause.NO_POSE
                pose = localisation.current(self._frame, now)
                robot = self._steady.update(pose, localisation.velocity(now), now)
            except LookupError as error:
                self.status = Status(Level.WARN, cause, str(error))
        velocity = self.command(robot, now)
        return velocity if was_moving or velocity != REST else None

    def command(self, robot: Pose | None, now: float) -> Velocity:
        """Return the velocity for a robot at `robot`, in the path's frame; None if unknown."""
        self._robot, self._now = robot, now
        if self._last != REST or robot:
            self._governor.see(*self._nearby.latest(now), self._nearby.scan_period)
        if self._watchdog.is_latched or (self._route and robot is None):
            self._last = REST
        elif robot is None or self._route is None or self.arrived:
            self._last = self._come_to_rest()
        else:
            self.status = Status(Level.OK, Cause.FOLLOWING, 'the way is free')
            self._last = self._pursue(self._route, robot)
        self._ramp.on_command(self._last)
        if self._car:
            self._car.on_command(REST if self._watchdog.stop else self._last)
        return self._last

    def _as_route(self, poses: Floats) -> Route:
        """A body keeps to the yaws of a path that it can drive so. Many planners give it none."""
        route, robot = Route(poses, is_oriented=True), self._config.robot
        slides = np.abs(np.sin(route.skews)) > math.sin(_SLIDING)
        if robot.needs_yaws and (self._can_slide or not slides.any()):
            return route
        if robot.is_car:
            return Route(orient(poses[:, :2], None, poses[-1, 2]), is_oriented=True)
        return Route(poses)

    @property
    def _can_slide(self) -> bool:
        return self._config.robot.drive == 'omnidirectional'

    def _pursue(self, route: Route, robot: Pose) -> Velocity:
        config = self._config
        if self._cursor is None:
            self._cursor = RouteCursor(route, route.first_pass(robot, config.arrival_tolerance))
            self._swing_from = 0.0 if self._cursor.along < config.xy_goal_tolerance else None
        cursor, stretch = self._cursor, self._cursor.stretch
        tolerance = _HALT if route.is_oriented else config.xy_goal_tolerance
        cursor.advance(robot, _CAR_HALT if self._car else tolerance)
        if cursor.offset > 2 * config.max_deviation:
            self._cursor = None
            self.status = Status(Level.WARN, Cause.STOPPED, 'the robot is too far off the path')
            return REST
        if cursor.stretch != stretch:
            self._swing_from, self._turning = cursor.stretch[0], route.is_oriented

        if self._car:
            return self._drive_car(self._car, cursor, robot)

        # A body cannot make up for an error to its side, short of going round again.
        is_level = route.is_oriented and route.length - cursor.along <= tolerance
        self._at_end |= cursor.remaining <= (config.arrival_tolerance if is_level else tolerance)
        if not self._at_end:
            return self._drive(cursor, robot)
        error = self._planned_turn(
            route, route.length, wrap_angle(route.poses[-1, 2] - robot.yaw), robot
        )
        self.arrived = abs(error) <= config.yaw_goal_tolerance
        if not self.arrived:
            return self._turn_by(error)
        self.status = Status(Level.OK, Cause.ARRIVED, 'waiting for a path')
        return REST

    def _drive_car(self, car: CarSteering, cursor: RouteCursor, robot: Pose) -> Velocity:
        config, governor = self._config, self._governor
        if cursor.route.length - cursor.along > _CAR_HALT:
            top = self._top_speed(cursor, robot, cursor.stretch[1] - cursor.along)
            way = math.cos(self._skew(cursor))
            wanted = self._ramp.towards(car.velocity(cursor, robot, way, top))
            return (
                governor.limit(wanted, self._last)
                or next(filter(None, map(governor.crawl, car.swerves(wanted))), None)
                or self._crawl_or_rest(wanted)
            )
        # Only a new path can mend what is left.
        miss, turn = cursor.remaining, abs(wrap_angle(cursor.route.poses[-1, 2] - robot.yaw))
        self.arrived, self.status = True, Status(Level.OK, Cause.ARRIVED, 'waiting for a path')
        if miss > config.xy_goal_tolerance or turn > config.yaw_goal_tolerance:
            detail = f"the car ended {miss:.2f} m and {turn:.2f} rad from the path's end"
            self.status = Status(Level.WARN, Cause.STOPPED, detail)
        return REST

    def _top_speed(self, cursor: RouteCursor, pose: Pose, remaining: float) -> float:
        """Return what the bends and zones ahead allow, and a halt after `remaining` metres."""
        robot, cornering = self._gentle_robot, self._config.max_acceleration or math.inf
        return min(
            speed_for_bends(cursor, robot, self._governor.turn_rate, cornering),
            self.zones.top_speed(cursor, pose),
            float(closing_speed(remaining, robot.linear_deceleration, robot)),
        )

    def _drive(self, cursor: RouteCursor, robot: Pose) -> Velocity:
        """Work as if the robot faced the way that it is to go, which may be backwards."""
        config, route, governor = self._config, cursor.route, self._governor
        robot = robot.compose(Sweep.of(self._last, LATENCY).end())
        remaining = math.hypot(
            cursor.stretch[1] - cursor.along, cursor.offset * (not route.is_oriented)
        )
        facing = cmath.rect(1, self._skew(cursor))
        carrot = complex(*robot.from_parent(self._carrot(cursor))) / facing
        if remaining > config.lookahead_distance:
            carrot = self._centre_in_gap(carrot, facing)
        slides = route.is_oriented and self._can_slide
        bearing = error = cmath.phase(carrot)
        if slides:
            ahead = min(cursor.along + self._last.speed * 2 * LATENCY, cursor.stretch[1] - 1e-4)
            error = wrap_angle(route.yaws_at(max(ahead, 1e-4)).item() - robot.yaw)
        if self._swing_from is not None:
            error = self._planned_turn(route, self._swing_from, error, robot)
        is_tight = route.is_oriented and bool(config.robot.corners) and governor.gap < _TIGHT
        to_start, to_stop = _TURNING_TIGHT if is_tight else _TURNING
        self._turning = abs(error) > (to_stop if self._turning else to_start)
        if self._turning:
            return self._turn_by(error)
        self._swing_from = None

        speed = self._top_speed(cursor, robot, remaining) * math.cos(error) ** 2
        if slides:
            heading, rate = facing * cmath.rect(1, bearing), error / (4 * LATENCY)
        else:
            heading, rate = facing, speed * 2 * math.sin(bearing) / max(abs(carrot), 0.01)
        wanted = Velocity(speed * heading.real, speed * heading.imag * slides, rate)
        if request := governor.limit(self._ramp.towards(wanted), self._last):
            return request
        # So near the end the planner is done, and will not look for a way round.
        self._at_end = cursor.remaining <= config.arrival_tolerance
        return (
            REST
            if self._at_end
            else self._edge_past(wanted, bearing) or self._crawl_or_rest(wanted)
        )

    def _skew(self, cursor: RouteCursor) -> float:
        """Return the angle from the body's front to the way that it is to go."""
        if not cursor.route.is_oriented:
            return 0.0
        ahead = cursor.route.skews[max(cursor.route.index_at(cursor.along + 1e-4) - 1, 0) :]
        skew = next((each for each in ahead[:50].tolist() if not math.isnan(each)), 0.0)
        return skew if self._can_slide else math.pi * (abs(skew) > math.pi / 2)

    def _planned_turn(self, route: Route, along: float, angle: float, robot: Pose) -> float:
        """Return `angle`, or the same turn the long way round if the path goes that way."""
        before, after = route.swing_at(along)
        if not route.is_oriented or abs(after - before) < math.pi / 2:
            return angle
        middle = (before + after) / 2
        planned = after - middle - wrap_angle(robot.yaw - middle)
        return planned + wrap_angle(angle - planned) if abs(angle) > _TURNING[0] else angle

    def _come_to_rest(self) -> Velocity:
        """Brake along the curve that the robot is on: at once, or within `max_acceleration`."""
        if not (speed := self._ramp.next_speed(0.0)):
            return REST
        slower = self._last.scaled(speed / max(self._last.speed, speed))
        return self._governor.limit(slower, self._last) or REST

    def _edge_past(self, wanted: Velocity, bearing: float) -> Velocity | None:
        """Creep straight on, or turn to the nearest heading in which that is safe, if any.

        This frees a robot whose curve to the carrot grazes something right beside it.
        """
        for turn in _SWERVES[np.abs(_SWERVES - bearing) < _WIDEST_SWERVE].tolist():
            if creep := self._governor.crawl(wanted._replace(yaw=0.0), turn):
                request = (
                    self._governor.limit(self._turn_rate(turn), self._last) if turn else creep
                )
                if request:
                    return request
        return None

    def _crawl_or_rest(self, wanted: Velocity) -> Velocity:
        if (point := self._governor.point_in_way(wanted)) is None:
            return self._governor.slowest(wanted)
        detail = f'an obstacle is in the way, {self._config.robot.body.in_words(point)}'
        self.status = Status(Level.WARN, Cause.BLOCKED, detail, Blockage(point, 'follower').values)
        return REST

    def _centre_in_gap(self, carrot: complex, facing: complex) -> complex:
        """Move the carrot a little to the side, away from what the robot would pass too near.

        Map and pose are not exact. In a tight gap the lidar knows better where the middle is.
        """
        robot, heading = self._config.robot, cmath.rect(1, cmath.phase(carrot))
        points, rim = (
            as_points(self._governor.obstacles) / facing / heading,
            robot.body.rim / facing,
        )
        nose = rim.real.max() * bool(robot.corners)
        aside = points.imag[(points.real > 0) & (points.real < abs(carrot) + nose + _BERTH)]
        left, right = np.array([rim.imag.max(), -rim.imag.min()]) + robot.safety_margin + _BERTH
        leftmost = aside[aside >= 0].min(initial=2 * left) - left
        rightmost = aside[aside < 0].max(initial=-2 * right) + right
        tight = rightmost > leftmost
        shift = (leftmost + rightmost) / 2 if tight else min(max(0.0, rightmost), leftmost)
        most = max(_BERTH, self._config.pose_tolerance)
        return carrot + 1j * heading * float(min(max(shift, -most), most))

    def _carrot(self, cursor: RouteCursor) -> Floats:
        """Return the farthest point ahead that can be aimed at without cutting a corner.

        At speed it looks further, and may cut more where there is room.
        """
        route, (first, last), speed = cursor.route, cursor.stretch, self._last.speed
        distances = cursor.along + _LOOKAHEADS * max(
            self._config.lookahead_distance, speed * _LOOKAHEAD_TIME
        )
        points = as_points(route.points_at(np.minimum(distances, last)))
        if route.is_oriented and distances[-1] > last:  # the body ends in line with the path
            before, end = as_points(route.points_at(np.array([max(last - 0.02, first), last])))
            points += np.maximum(distances - last, 0) * cmath.rect(1, cmath.phase(end - before))
        ahead = points[1:] - points[0]
        # [carrot, point]: how far each point before a carrot lies off the line to that carrot.
        aside = np.tril(np.abs((ahead * ahead[:, None].conj()).imag)).max(axis=1)
        cut = max(_CORNER_CUT, min(_WIDEST_CUT, self._governor.gap / 4, _WIDEST_CUT * speed))
        cuts = np.append(aside > cut * np.abs(ahead), True)
        return np.asarray(as_xy(points)[max(int(cuts.argmax()), _SHORTEST_LOOKAHEAD)])

    def _turn_by(self, angle: float) -> Velocity:
        if (braking := self._come_to_rest()).speed:
            return braking
        wanted = self._turn_rate(angle)
        return self._governor.limit(
            wanted, self._last._replace(x=0.0, y=0.0)
        ) or self._crawl_or_rest(wanted)

    def _turn_rate(self, angle: float) -> Velocity:
        robot = self._config.robot
        rate = float(closing_speed(abs(angle), robot.angular_deceleration, robot))
        most = abs(self._last.yaw) + robot.angular_deceleration * PERIOD
        return Velocity(yaw=math.copysign(min(rate, most, self._governor.turn_rate), angle))
