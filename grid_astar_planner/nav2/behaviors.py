"""Motions that a client asks of the follower directly: a given path, a spin or a straight move."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grid_astar_planner.control.follower import Follower
from grid_astar_planner.control.motions import Motion, Spin, Straight
from grid_astar_planner.model.geometry import Floats, Pose, wrap_angle
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.mask import MaskInput
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.route import Route
from grid_astar_planner.model.status import BEHAVIOR, REPLACED, Cause, Level, Status
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.nav2.keepout_check import enters_keepout, poses_ahead
from grid_astar_planner.navigation.motion_reports import MotionReports
from grid_astar_planner.navigation.progress import REST_TIME, ProgressChecker

_MIN_SPEED = 0.01  # m/s; anything slower is lost in the odometry's noise
_MAX_OVERSHOOT = 0.05  # m; a base that brakes a little late has still done what was asked
_MAX_AMOUNT = 10_000.0  # m or rad
_HANDOVER_TIME = 2.0  # s in which a busy planner learns of a behaviour and withdraws its path
_DONE = Status(Level.OK, Cause.ARRIVED, 'the motion is complete')
_INTO_A_ZONE = Status(Level.ERROR, Cause.BLOCKED, 'the motion leads into a keepout zone')
_CANCELLED = Status(Level.WARN, Cause.CANCELLED, 'waiting for a path')


class FollowPath(NamedTuple):
    """Poses [n, 3] in `frame`."""

    poses: Floats
    frame: str


class SpinBy(NamedTuple):
    """An angle in rad, counter-clockwise."""

    angle: float


class DriveBy(NamedTuple):
    """A distance in m, at a speed in m/s. Both are negative for reversing."""

    distance: float
    speed: float
    sideways: float = 0.0  # m; refused, as by Nav2


Goal = FollowPath | SpinBy | DriveBy


class Progress(NamedTuple):
    """For the action's client. Amounts are in m, or in rad for a spin."""

    travelled: float
    remaining: float  # m along a given path
    speed: float


@dataclass(frozen=True, eq=False)
class Behavior:
    """`on_end` is called once, with the cause ARRIVED on success."""

    goal: Goal
    time_allowance: float = 0.0  # s; 0 sets no limit
    on_feedback: Callable[[Progress], None] = lambda _: None
    on_end: Callable[[Status], None] = lambda _: None


@dataclass
class _Task:
    """The behaviour that is under way."""

    behavior: Behavior
    route: Route
    frame: str
    motion: Motion | None  # None for a given path
    robot: Robot
    progress: ProgressChecker
    now: float
    keepout: Grid | None  # the mask that the route was last checked against
    elapsed: float = 0.0  # s
    travelled: float = 0.0


class BehaviorServer:
    """Gives the follower one behaviour at a time, and ends each in success or failure."""

    def __init__(
        self,
        follower: Follower,
        localisation: Localisation,
        keepout: MaskInput,
        on_start: Callable[[], None],
    ) -> None:
        self._follower, self._localisation, self._keepout = follower, localisation, keepout
        self._task: _Task | None = None
        self._waiting_path: tuple[Floats, str, float] | None = None
        self._started = self._empty_heartbeats = 0
        self._watchdog, self._on_start = WatchdogState(), on_start

    @property
    def status(self) -> Status:
        """The follower's. It counts the behaviours, and at each new one the planner gives way."""
        status = self._follower.status
        if not self._started:
            return status
        return status._replace(values={**status.values, BEHAVIOR: str(self._started)})

    def start(self, behavior: Behavior, now: float) -> None:
        """Replace what the follower is doing. A behaviour that is refused leaves that as it is."""
        follower, config = self._follower, self._follower.config
        if self._watchdog.is_latched:
            detail = 'the watchdog holds a latched stop; reset it first'
            return behavior.on_end(Status(Level.ERROR, Cause.STOPPED, detail))
        cause = Cause.NO_POSE
        try:
            start, poses, frame, motion = self._prepare(behavior.goal, now)
            cause = Cause.NO_KEEPOUT_MASK
            mask = self._keepout.placed_in(frame)
        except (ValueError, LookupError) as error:
            cause = Cause.BAD_GOAL if isinstance(error, ValueError) else cause
            return behavior.on_end(Status(Level.ERROR, cause, str(error)))
        if mask:
            ahead = motion.poses_ahead(start) if motion else self._path_ahead(poses, start)
            if enters_keepout(start, ahead, config.robot.body, mask):
                return behavior.on_end(_INTO_A_ZONE)
        self.end(REPLACED)
        self._waiting_path = None
        route = follower.on_behavior(poses, frame, now, motion)
        speed = abs(behavior.goal.speed) if isinstance(behavior.goal, DriveBy) else math.inf
        progress, self._started = ProgressChecker(config, speed), self._started + 1
        self._task = _Task(behavior, route, frame, motion, config.robot, progress, now, mask)
        self._on_start()
        return None

    def cancel(self, behavior: Behavior) -> None:
        if self._task and self._task.behavior is behavior:
            self.end(_CANCELLED)

    def end(self, ending: Status) -> None:
        """Bring the robot to rest, if a behaviour is under way."""
        task, self._task = self._task, None
        if task:
            self._follower.on_path(np.empty((0, 3)))
            task.behavior.on_end(ending)

    def supervise(self, now: float) -> None:
        """Call this after each of the follower's cycles."""
        waiting, self._waiting_path = self._waiting_path, None
        if waiting and not self._follower.heartbeat.has_ceased_for(waiting[0]):
            self.on_path(*waiting)
        if (task := self._task) is None:
            return None
        try:
            robot = self._localisation.current(task.frame, now)
        except LookupError as error:
            return self.end(Status(Level.ERROR, Cause.NO_POSE, str(error)))
        self._track(task, robot, now)
        if ending := self._check_new_keepout(task, robot) or self._ending(task, robot):
            self.end(ending)
        return None

    def on_path(self, poses: Floats, frame: str, stamp: float) -> None:
        """A planner's path replaces a behaviour, unless it is of the trip that came before.

        So a path waits during the handover, to see whether an empty one withdraws it.
        """
        self._waiting_path = None
        if self._task is None or (len(poses) and self._task.elapsed >= _HANDOVER_TIME):
            self.end(REPLACED)
            self._follower.on_path(poses, frame, stamp)
        elif len(poses):
            self._waiting_path = poses, frame, stamp

    def on_heartbeat(self, end: Floats, steady: float) -> None:
        """A trip without a path replaces a behaviour too. A single empty one is a withdrawal."""
        self._follower.heartbeat.on_heartbeat(end, steady)
        self._empty_heartbeats = 0 if len(end) else self._empty_heartbeats + 1
        if self._empty_heartbeats > 1 and self._task and self._task.elapsed >= _HANDOVER_TIME:
            self.end(REPLACED)

    def on_watchdog(self, state: WatchdogState) -> None:
        self._watchdog = state
        self._follower.on_watchdog(state)
        if state.is_latched:
            self._waiting_path = None
            self.end(Status(Level.WARN, Cause.STOPPED, f'the watchdog latched ({state.cause})'))

    def _prepare(self, goal: Goal, now: float) -> tuple[Pose, Floats, str, Motion | None]:
        """Return the robot's pose, those to drive through, their frame, and any own controller."""
        config, limiter = self._follower.config, self._follower.limiter
        _check(goal, config.robot)
        frame = goal.frame if isinstance(goal, FollowPath) else self._localisation.odometry_frame
        start = self._localisation.current(frame, now)
        if isinstance(goal, FollowPath):
            return start, goal.poses, frame, None
        if isinstance(goal, SpinBy):
            return start, np.array([start]), frame, Spin(config, limiter, goal.angle)
        poses = np.array([start, start.compose(Pose(goal.distance))])
        return start, poses, frame, Straight(config, limiter, goal.distance, abs(goal.speed))

    def _path_ahead(self, poses: Floats, robot: Pose) -> Floats:
        """Read the path with a spare controller, so that a refusal disturbs nothing."""
        route = self._follower.new_controller().accept(poses)
        return poses_ahead(route, route.first_pass(robot, self._follower.config.arrival_tolerance))

    def _track(self, task: _Task, robot: Pose, now: float) -> None:
        elapsed = min(max(now - task.now, 0.0), 1.0)  # the clock may jump
        along = self._follower.cursor.along if self._follower.cursor else 0.0
        travelled = task.motion.travelled if task.motion else along
        task.progress.track_motion(robot, self._localisation.velocity(now), elapsed)
        task.progress.track_gain(travelled - task.travelled, elapsed, is_obstructed=False)
        task.now, task.elapsed, task.travelled = now, task.elapsed + elapsed, travelled
        speed = self._follower.limiter.last_command.speed
        task.behavior.on_feedback(Progress(travelled, task.route.length - along, speed))

    def _check_new_keepout(self, task: _Task, robot: Pose) -> Status | None:
        checked, cursor = task.keepout, self._follower.cursor
        with contextlib.suppress(LookupError):
            task.keepout = self._keepout.placed_in(task.frame)
        if task.keepout is None or task.keepout is checked:
            return None
        along = cursor.along if cursor else 0.0
        ahead = task.motion.poses_ahead(robot) if task.motion else poses_ahead(task.route, along)
        is_in_the_way = enters_keepout(robot, ahead, task.robot.body, task.keepout)
        return _INTO_A_ZONE if is_in_the_way else None

    def _ending(self, task: _Task, robot: Pose) -> Status | None:
        follower, progress = self._follower, task.progress
        is_stalled = progress.stalled_for > follower.config.progress_timeout
        if follower.robot is not task.robot:
            return Status(Level.ERROR, Cause.CHANGING_LOAD, 'the load changed during the motion')
        if progress.is_pose_frozen:
            return Status(Level.ERROR, Cause.NO_POSE, 'the pose is frozen, though the wheels turn')
        if follower.has_ended:
            is_at_rest = progress.at_rest_for >= REST_TIME or is_stalled
            return self._arrival(task, robot) if is_at_rest else None
        if follower.status.cause == Cause.STOPPED:
            return Status(Level.ERROR, Cause.STUCK, follower.status.detail)
        if 0 < (allowance := task.behavior.time_allowance) < task.elapsed:
            return Status(Level.ERROR, Cause.TIMEOUT, f'it took over {allowance:g} s')
        # As in Nav2, only a path waits for an obstacle to leave.
        reports = MotionReports(
            self._watchdog, follower.status, self._localisation.velocity(task.now)
        )
        if is_stalled or (task.motion and reports.follower_reports(Cause.BLOCKED)):
            cause = Cause.BLOCKED if reports.is_stopped else Cause.STUCK
            return Status(Level.ERROR, cause, reports.explain_stall()[0])
        return None

    def _arrival(self, task: _Task, robot: Pose) -> Status:
        """Judge a path by the tolerances of a trip. A motion can only have gone too far."""
        config = self._follower.config
        if (motion := task.motion) and (cursor := self._follower.cursor):
            motion.advance(cursor, robot, is_first=False)  # by what it took to brake
            is_spin, overshoot = isinstance(motion, Spin), -motion.remaining
            if overshoot <= (config.arrival_yaw_tolerance if is_spin else _MAX_OVERSHOOT):
                return _DONE
            unit = 'rad' if is_spin else 'm'
            detail = f'it could not stop in time, and went {overshoot:.2f} {unit} too far'
            return Status(Level.ERROR, Cause.STUCK, detail)
        end = Pose(*task.route.poses[-1].tolist())
        shift, turn = robot.distance_to(end), abs(wrap_angle(robot.yaw - end.yaw))
        if shift <= config.arrival_tolerance and turn <= config.arrival_yaw_tolerance:
            return _DONE
        detail = f"the robot ended {shift:.2f} m and {turn:.2f} rad from the path's end"
        return Status(Level.ERROR, Cause.STUCK, detail)


def _check(goal: Goal, robot: Robot) -> None:
    if isinstance(goal, FollowPath):
        is_finite = len(goal.poses) and (np.abs(goal.poses) < 1e9).all()
        if not (is_finite and Route(goal.poses).length <= _MAX_AMOUNT):
            raise ValueError(f'the path is empty, not finite, or over {_MAX_AMOUNT:g} m long')
    elif not all(abs(value) <= _MAX_AMOUNT for value in goal):
        raise ValueError(f'the goal must be finite and at most {_MAX_AMOUNT:g}')
    elif isinstance(goal, SpinBy):
        if robot.is_car:
            raise ValueError('a car cannot turn on the spot')
    elif goal.sideways:
        raise ValueError('the target must lie straight ahead or behind')
    elif abs(np.float32(goal.speed)) < np.float32(_MIN_SPEED) or goal.speed * goal.distance < 0:
        raise ValueError(f"the speed must be {_MIN_SPEED} m/s or more, with the distance's sign")
