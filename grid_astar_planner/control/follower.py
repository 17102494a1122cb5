"""A local planner: it turns a path and the robot's pose into velocity commands."""

import math

import numpy as np

from grid_astar_planner.control.car import CarController
from grid_astar_planner.control.controller import Controller
from grid_astar_planner.control.drop_reflex import DropReflex
from grid_astar_planner.control.heartbeat import HeartbeatMonitor
from grid_astar_planner.control.limiter import SpeedLimiter
from grid_astar_planner.control.motions import Motion
from grid_astar_planner.control.nearby import NearbyObstacles
from grid_astar_planner.control.pose_filter import PoseFilter
from grid_astar_planner.control.pure_pursuit import PurePursuit
from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.mask import MaskInput
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.route import Route, RouteCursor
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.settings.navigation import FollowerConfig

_REPEAT_TIME = 3.0  # s; a finished path that is sent again sooner is not driven again
_FOLLOWING = Status(Level.OK, Cause.FOLLOWING, 'the path is clear')


class Follower:
    """Follows a path, and brakes before the watchdog has to. Call `next_output` at 20 Hz."""

    def __init__(self, config: FollowerConfig) -> None:
        self._configure(config)
        self.heartbeat = HeartbeatMonitor(config.planner_timeout)
        self._pose_filter = PoseFilter(config.pose_tolerance)
        self._watchdog, self._reflex = WatchdogState(), DropReflex()
        self._pose: Pose | None = None  # the robot's pose at the last command
        self._route: Route | None = None
        self.cursor: RouteCursor | None = None
        self._frame, self._stamp, self.has_ended = '', 0.0, False
        self._motion: Motion | None = None  # steers in place of the controller
        self._now = self._received_at = 0.0
        self.on_path(np.empty((0, 3)))

    def _configure(self, config: FollowerConfig) -> None:
        self.limiter = SpeedLimiter(config)
        self.config = config
        self._controller, self._nearby = self.new_controller(), NearbyObstacles(config.robot)

    def new_controller(self) -> Controller:
        controller_type = CarController if self.robot.is_car else PurePursuit
        return controller_type(self.config, self.limiter)

    @property
    def robot(self) -> Robot:
        """The robot with its present load."""
        return self.config.robot

    # The cycle

    def next_output(
        self, localisation: Localisation, speed_mask: MaskInput, now: float
    ) -> Velocity | None:
        """Return what to send. At rest that is one zero and then None, so a joystick can drive."""
        was_moving = self.limiter.last_command != REST
        is_following = self._route is not None and not self.has_ended
        robot = self._locate(localisation, speed_mask, now) if is_following else None
        velocity = self.compute_velocity(robot, now)
        return velocity if was_moving or velocity != REST else None

    def compute_velocity(self, robot: Pose | None, now: float) -> Velocity:
        """Return the next velocity. `robot` is the pose in the path's frame, or None."""
        self._pose, self._now = robot, now
        self.limiter.is_stopped_by_watchdog = bool(self._watchdog.stop_message)
        if robot or self.limiter.last_command != REST:
            self.limiter.on_obstacles(*self._nearby.latest(now), self._nearby.scan_period)
        if self._watchdog.is_latched or (self._route and robot is None):
            command = REST
        elif robot is None or self._route is None or self.has_ended:
            command = self.limiter.brake()
        else:
            command, self.status = self._follow(self._route, robot)
        self.limiter.on_command(command)
        self._controller.on_command(REST if self.limiter.is_stopped_by_watchdog else command)
        return command

    def _locate(
        self, localisation: Localisation, speed_mask: MaskInput, now: float
    ) -> Pose | None:
        """Return the robot's pose, or set the status and return None if an input is missing."""
        cause = Cause.NO_PLANNER
        try:
            self.heartbeat.check()
            cause = Cause.NO_SPEED_MASK
            self.limiter.zones.mask = speed_mask.placed_in(self._frame)
            cause = Cause.NO_POSE
            pose = localisation.current(self._frame, now)
        except LookupError as error:
            self.status = Status(Level.WARN, cause, str(error))
            return None
        return self._pose_filter.update(pose, localisation.velocity(now), now)

    def _follow(self, route: Route, robot: Pose) -> tuple[Velocity, Status]:
        """Find the robot's place on the route, and have the controller steer from there."""
        is_first = self.cursor is None
        if self.cursor is None:
            along = route.first_pass(robot, self.config.arrival_tolerance)
            self.cursor = RouteCursor(route, along)
        controller = self._motion or self._controller
        controller.advance(self.cursor, robot, is_first=is_first)
        if self.cursor.offset > 2 * self.config.max_deviation:
            self.cursor = None
            return REST, Status(Level.WARN, Cause.STOPPED, 'the robot is too far off the path')
        backing = self._reflex.velocity(self._now)
        backing = backing and self.limiter.limit(backing, REST)
        outcome = backing or controller.steer(self.cursor, robot)
        if isinstance(outcome, Velocity):
            return outcome, _FOLLOWING
        self.has_ended = outcome.cause != Cause.BLOCKED
        return REST, outcome

    # Inputs

    def on_path(self, poses: Floats, frame: str = 'map', stamp: float = 0.0) -> None:
        """Follow these poses [n, 3]. An empty path, or one that is not finite, stops the robot."""
        self.heartbeat.on_path(poses)
        self.limiter.lanes = self.config.lanes
        is_recent = abs(self._now - self._received_at) < _REPEAT_TIME
        self._received_at = self._now
        is_same = self._route and frame == self._frame and np.array_equal(poses, self._route.poses)
        if is_same and (is_recent or not self.has_ended):
            self._stamp = stamp
            return
        self._begin(poses, frame, stamp)

    def on_behavior(self, poses: Floats, frame: str, now: float, motion: Motion | None) -> Route:
        """Follow a client's own poses, which have no heartbeat, with `motion` if it is given."""
        self.heartbeat.on_own_path()
        self.limiter.lanes = ()
        self._begin(poses, frame, now, motion)
        assert self._route
        return self._route

    def _begin(
        self, poses: Floats, frame: str, stamp: float, motion: Motion | None = None
    ) -> None:
        usable = len(poses) and np.isfinite(poses).all()
        if usable and frame != self._frame:  # what is remembered lies in the old frame
            self._frame, self._pose = frame, None
            self._pose_filter = PoseFilter(self.config.pose_tolerance)
            self._nearby.forget()
        self._route = (motion or self._controller).accept(poses) if usable else None
        self._motion, self._stamp, self.cursor, self.has_ended = motion, stamp, None, False
        self.status = Status(Level.OK, Cause.IDLE, 'waiting for a path')

    def on_watchdog(self, state: WatchdogState) -> None:
        """Drop the path when the watchdog latches a stop, and again when it is reset.

        A reset alone must start nothing, whatever a planner sent or failed to withdraw (S10).
        A new path can overtake the status of the reset, so one with a later stamp is kept.
        """
        self._watchdog = state
        is_older = self._stamp < (state.last_reset_ns or math.inf) * 1e-9
        must_drop = state.is_latched or (state.is_released and is_older)
        if must_drop and self._route and not self.has_ended:
            self.on_path(np.empty((0, 3)))
            detail = 'dropped the path: the watchdog latched'
            self.status = Status(Level.WARN, Cause.STOPPED, detail)

    def on_load(self, name: str) -> None:
        """Start afresh with the load's outline, or raise ValueError. The watchdog is stopping."""
        if name != self.robot.load:
            old = self.limiter
            self._configure(self.config.changed(load=name))
            self.limiter.zones.limit, self.limiter.lanes = old.zones.limit, old.lanes
            if self._route:
                self._route, self.cursor = self._controller.accept(self._route.poses), None

    def on_observation(self, observation: Observation) -> None:
        self._reflex.on_observation(observation)
        self._nearby.on_observation(observation, self._pose)
