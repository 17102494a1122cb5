"""Whether the robot gets anywhere, judged so that the noise of its pose does not count."""

import math
from itertools import takewhile

from grid_astar_planner.model.geometry import Pose, wrap_angle
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.settings.navigation import NavigatorConfig

_STEP = 0.1  # m
_TRAIL_STEPS = 20
_PATCH = 0.5  # m; the side of a square of floor
_HOPELESS = 7.0  # m driven in one of those; a pass takes at most 0.7
_FIRST_PAUSE, _BACKOFF = 5.0, 3  # s of waiting before a second look, and how that grows

_TURN = 0.2  # rad
_STILL = Velocity(0.005, 0.005, 0.02)  # odometry reports this much of a robot at rest
_STILL_POSE = 0.02  # m and rad
_FROZEN_POSE = 0.002  # m and rad
_PATIENCE = 0.5  # s beyond pose_timeout for which a pose may lag behind the odometry


class Trail:
    """Where the robot has been on its trip."""

    def __init__(self) -> None:
        self.steps: list[Pose] = []  # the last ones here, without loops
        self.waited_for = 0.0  # s without a route, since it last came to a new place
        self.is_hopeless = False  # it goes back and forth
        self._driven: dict[tuple[float, float], float] = {}  # by square
        self._waited_in: set[tuple[float, float]] = set()  # squares
        self._next_look = 0.0  # the value of `waited_for` from which it may go and look again

    @property
    def may_look_again(self) -> bool:
        return self.waited_for >= self._next_look

    def note_look(self) -> None:
        """Each look at a way that was shut calls for a longer wait before the next."""
        self._next_look = _FIRST_PAUSE + _BACKOFF * self.waited_for

    def track(self, robot: Pose) -> None:
        if not self.steps or robot.distance_to(self.steps[-1]) > 5 * _STEP:
            self.steps = [robot]  # a leap of the localisation is no way to drive back
        elif robot.distance_to(self.steps[-1]) > _STEP:
            apart = takewhile(lambda place: robot.distance_to(place) > _STEP, self.steps)
            self.steps = [*apart, robot][-_TRAIL_STEPS:]

    def wait(self, robot: Pose, elapsed: float, is_held: bool) -> None:
        """Count time that it is held, is back where it was held, or goes to look again."""
        if is_held:
            self._waited_in.add(_patch(robot))
        self.waited_for += elapsed * (self.has_waited_at(robot) or self._next_look > 0)

    def has_waited_at(self, robot: Pose) -> bool:
        return _patch(robot) in self._waited_in

    def count(self, robot: Pose, distance: float) -> None:
        """Note that it has got so much further along a route."""
        patch = _patch(robot)
        before = self._driven.get(patch, 0.0)
        self._driven[patch] = before + distance
        if not before:
            self.waited_for = self._next_look = 0.0
        self.is_hopeless = before > _HOPELESS

    def begin_leg(self) -> None:
        """Every place is new again on the way to another goal."""
        self._driven, self._waited_in, self.is_hopeless = {}, set(), False
        self.waited_for = self._next_look = 0.0


class Headway:
    """How a robot that has a route gets along it. Times are in seconds."""

    def __init__(self, config: NavigatorConfig) -> None:
        self._config = config
        self._step = min(_STEP, config.robot.max_linear_speed * config.progress_timeout / 4)
        self._robot = self._resting_at = self._frozen_at = Pose(math.inf)
        self.at_rest_for = self._frozen_for = 0.0
        self._turn, self._is_still = 0.0, False
        self._unseen = 0j  # m + rad i of odometry since the pose last changed
        self._begin_step()

    def _begin_step(self) -> None:
        self.stalled_for = self.held_for = 0.0
        self.trouble = ''  # why it is trying another way from here, if it is
        self._gain = self._heading = 0.0
        self._headings = 0.0, 0.0

    @property
    def is_pose_frozen(self) -> bool:
        """Whether the pose has stood still for long since the odometry reported motion."""
        return self._frozen_for > self._config.pose_timeout + _PATIENCE

    def track_motion(self, robot: Pose, velocity: Velocity | None, elapsed: float) -> None:
        """Take the pose and any odometry, whether there is a route or not."""
        self._turn, self._robot = wrap_angle(robot.yaw - self._robot.yaw), robot
        if not _is_near(robot, self._frozen_at, _FROZEN_POSE):
            self._frozen_at, self._frozen_for, self._unseen = robot, 0.0, 0j
        elif velocity is not None and _exceeds(velocity, _STILL.scaled(5)):
            self._unseen += complex(velocity.speed, abs(velocity.yaw)) * elapsed
        self._frozen_for += elapsed * (abs(self._unseen) > _STEP)

        self._is_still = velocity is not None and not _exceeds(velocity, _STILL)
        self.at_rest_for += elapsed
        if not self._is_still and (velocity or not _is_near(robot, self._resting_at, _STILL_POSE)):
            self._resting_at, self.at_rest_for = robot, 0.0

    def track_gain(self, gain: float, elapsed: float, is_held: bool) -> float:
        """Take how much further along its route it is, and return any step that is complete."""
        self.stalled_for = 0.0 if is_held else self.stalled_for + elapsed
        self.held_for += elapsed * is_held
        if not self._is_still:
            self._gain = max(self._gain + gain, -2 * self._step)
            self._track_turn(self._turn)
        if self._gain < self._step:
            return 0.0
        self._begin_step()
        return self._step

    def _track_turn(self, turn: float) -> None:
        """Turning counts while it leads to headings that the robot has not had at this place."""
        least, most = self._headings
        self._heading += turn
        if not least - _TURN < self._heading < most + _TURN and most - least < math.tau:
            self._headings = min(least, self._heading), max(most, self._heading)
            self.stalled_for = 0.0


def _patch(robot: Pose) -> tuple[float, float]:
    return robot.x // _PATCH, robot.y // _PATCH


def _exceeds(velocity: Velocity, limit: Velocity) -> bool:
    return velocity.speed > limit.x or abs(velocity.yaw) > limit.yaw


def _is_near(pose: Pose, other: Pose, slack: float) -> bool:
    return pose.distance_to(other) < slack and abs(wrap_angle(pose.yaw - other.yaw)) < slack


def explain_stall(
    watchdog: WatchdogState, follower: Status | None, velocity: Velocity | None
) -> tuple[str, bool]:
    """Say why the robot gets nowhere, and whether another way may help."""
    if watchdog.stop:
        is_local = watchdog.cause in (Cause.OBSTACLE, Cause.BLIND, Cause.GIVING_WAY)
        return f'the watchdog stops the robot ({watchdog.stop})', is_local
    if follower and follower.level != Level.OK:
        return f'the follower rests ({follower.message})', follower.cause == Cause.BLOCKED
    if watchdog.cause == Cause.IDLE:
        return 'no motion is requested; check that the follower or a local planner runs', False
    if watchdog.cause == Cause.UNKNOWN:
        return 'the robot does not move, and no watchdog reports; check that the nodes run', False
    if velocity is not None and _exceeds(velocity, _STILL):
        return 'the base moves, but gets no further along the path', True
    advice = 'it may be stalled or unable to turn on the spot, or its pose may be frozen'
    return f'the base does not move as it is told to; {advice}', True
