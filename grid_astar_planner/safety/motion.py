"""How the base is moving: by odometry while that is trusted, or else by the commands (S3)."""

import itertools
import math
from collections import deque

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.velocity import REST, DeadReckoning, Velocity
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.scan import MAX_SWEEP_TIME
from grid_astar_planner.sensing.viewpoint import PoseError, Viewpoint
from grid_astar_planner.settings.watchdog import WatchdogConfig

ODOMETRY_LAG = 0.2  # s until a change of speed shows in the odometry, with some to spare

_STAMP_ERROR = ODOMETRY_LAG / 4  # s; a scan's stamp and the odometry may be a cycle apart
_RETRACE_TIME, _RETRACE_STEP = 20.0, 0.2  # s of poses that a crawl may retrace, and s between them
_NOISE = 0.01  # m/s and rad/s that odometry may report for a robot at rest
_MAX_EXCESS_SPEED, _MAX_EXCESS_TURN = 3.0, 6.0  # m/s and rad/s that a push may add to top speed
_MAX_JUMP = Velocity(0.25, 0.25, 1.0)  # more than a base gains from one message to the next
_CATCH_UP_TIME = 0.8  # s for which a moving base may fall behind its commands
_SLIP = 0.04  # the fraction of each distance and turn by which wheels on a firm floor may be wrong

_Span = tuple[float, float]  # the least and the most that one component of the velocity may be


class _UpperBound:
    """The upper bound on one component of the velocity, given the commands so far.

    The bound rises with a command at once, but falls as late and as gently as the settings allow.
    """

    def __init__(self, reaction_time: float, deceleration: float) -> None:
        self._reaction_time, self._deceleration = reaction_time, deceleration
        self._value = self._above_for = 0.0

    def follow(self, command: float, elapsed: float) -> float:
        self._above_for += elapsed
        braking_time = min(max(self._above_for - self._reaction_time, 0), elapsed)
        self._value -= self._deceleration * braking_time
        if self._value <= command:
            self._value, self._above_for = command, 0.0
        return self._value


class MotionEstimator:
    """Estimates the robot's motion, and bounds the error of that estimate."""

    def __init__(self, config: WatchdogConfig) -> None:
        robot, self._timeout = config.robot, config.command_timeout
        self.command = REST  # what the base was last sent
        self.velocities = [REST]  # the extremes of the velocity that the base may have
        self.steering: tuple[float, ...] = ()  # the extremes of a car's curvature
        self.drift = PoseError()  # the error bound, summed since start-up
        self._drift_rate = PoseError()  # per second
        self._pending_drift = PoseError()  # added to `drift` if the odometry proves to be stuck
        self._turning_radius = radius = robot.minimum_turning_radius  # 0 unless it is a car
        turning = 1 / radius / robot.steering_time if radius else robot.angular_deceleration
        self._bounds = [  # for x, y and yaw: on the negated component, and on the component
            (_UpperBound(robot.reaction_time, braking), _UpperBound(robot.reaction_time, braking))
            for braking in (robot.linear_deceleration, robot.linear_deceleration, turning)
        ]
        fastest = robot.max_linear_speed + _MAX_EXCESS_SPEED
        self._possible = Velocity(fastest, fastest, robot.max_angular_speed + _MAX_EXCESS_TURN)
        self._measured, self._arrival, self._stamp = REST, -math.inf, -math.inf
        self._ignored_jump = self._is_distrusted = False
        self._unchanged_for = self._suspect_for = 0.0
        self._history = config.scan_timeout + MAX_SWEEP_TIME  # s; the age of the oldest beam
        self._track, self._now = DeadReckoning(self._history), 0.0
        self._trail = deque[tuple[float, Pose]](maxlen=round(_RETRACE_TIME / _RETRACE_STEP))

    def on_odometry(self, velocity: Velocity, now: float, stamp: float = 0.0) -> None:
        """Take a measured velocity. A jump counts only once a second message confirms it."""
        components = zip(velocity, self._measured, _MAX_JUMP, strict=True)
        is_jump = not all(abs(new - old) <= limit for new, old, limit in components)
        self._ignored_jump = is_jump and self._is_fresh(now) and not self._ignored_jump
        if self._ignored_jump:
            return
        if _without_noise(velocity) != _without_noise(self._measured):  # so it is not frozen
            self._unchanged_for, self._is_distrusted = 0.0, False
            if not self._suspect_for:
                self._pending_drift = PoseError()
        self._measured, self._arrival, self._stamp = velocity, now, min(stamp or now, now)

    def is_impossible(self, now: float) -> bool:
        """Tell whether the odometry is too fast to be true, as when it differentiates a jump."""
        components = zip(self._measured, self._possible, strict=True)
        return self._is_fresh(now) and not all(abs(part) < limit for part, limit in components)

    def advance(self, now: float, elapsed: float) -> None:
        """Bring the estimate up to `now`."""
        self.velocities = list(dict.fromkeys(self._follow_command(elapsed)))
        spans = [(min(parts), max(parts)) for parts in zip(*self.velocities, strict=True)]
        estimate = Velocity(*((low + high) / 2 for low, high in spans))
        error = _difference(estimate, Velocity(*(low for low, _ in spans)))
        if is_usable := self._is_fresh(now) and not self.is_impossible(now):
            estimate, error = self._check_odometry(spans, estimate, error, elapsed)
        else:
            self._suspect_for += elapsed
        if self._is_distrusted or not is_usable:  # it may have been stuck since it last changed
            self.drift, self._pending_drift = self.drift.plus(self._pending_drift), PoseError()
        self._drift_rate = error.plus(_difference(estimate, REST).scaled(_SLIP))
        self.drift = self.drift.plus(self._drift_rate.scaled(elapsed))
        self._now = now
        self._unchanged_for += elapsed
        if elapsed:
            self._track.extend(estimate, elapsed)
        if not self._trail or abs(now - self._trail[-1][0]) >= _RETRACE_STEP:
            self._trail.append((now, self.pose(now)))

    @property
    def problem(self) -> str:
        """What is wrong with the odometry; '' if nothing is, or if there has never been any."""
        if self._suspect_for <= self._timeout or self._arrival == -math.inf:
            return ''
        if self._is_fresh(self._now):
            advice = 'check the encoders, and that the base obeys'
            return f'disagrees with the commands; {advice}' if self._is_distrusted else ''
        if abs(self._now - self._arrival) > self._timeout:
            return 'has stopped publishing; check the driver'
        return 'has old stamps; check use_sim_time and that the clocks agree'

    def moved(self, duration: float) -> Pose:
        """Return the robot's pose in the frame that it had `duration` seconds ago."""
        return self._track.moved(duration)

    def recent_poses(self) -> list[Pose]:
        """Return the poses that a crawl may retrace, in the robot's present frame."""
        here = self.pose(self._now)
        recent = {pose for time, pose in self._trail if abs(self._now - time) < _RETRACE_TIME}
        return [pose.relative_to(here) for pose in recent]

    def pose(self, time: float) -> Pose:
        return self._track.pose(min(max(self._now - time, -ODOMETRY_LAG), self._history))

    def viewpoint(self, observation: Observation) -> Viewpoint:
        """Return where the robot was for an observation, and how far it moved during the sweep."""
        middle, spread = observation.mid_sweep_time, observation.sweep_time / 2 + _STAMP_ERROR
        pose = self.pose(middle)
        times = middle - spread, middle + spread, observation.earliest_time - _STAMP_ERROR
        start, end, late = (_difference(self.pose(time).relative_to(pose), REST) for time in times)
        swept = PoseError(max(start.shift, end.shift), max(start.turn, end.turn))
        age = min(observation.arrival - observation.earliest_time, self._history)
        return Viewpoint(pose, swept.plus(self._drift_rate.scaled(age)), self.drift, late.turn)

    def _follow_command(self, elapsed: float) -> list[Velocity]:
        """Return the extremes that the commands allow. A car follows a curvature, not a rate."""

        def span(axis: int, command: float, seconds: float = elapsed) -> _Span:
            lower, upper = self._bounds[axis]
            return -lower.follow(-command, seconds), upper.follow(command, seconds)

        if not self._turning_radius:
            spans = itertools.starmap(span, enumerate(self.command))
            return [Velocity(*corner) for corner in itertools.product(*spans)]
        speeds, curvature = span(0, self.command.x), self.command.curvature(self._turning_radius)
        is_braking = any(speeds) and not self.command.x  # some cars keep their angle meanwhile
        self.steering = span(2, curvature, 0.0 if is_braking else elapsed)
        return [Velocity(speed, 0.0, speed * bend) for speed in speeds for bend in self.steering]

    def _check_odometry(
        self, spans: list[_Span], commanded: Velocity, error: PoseError, elapsed: float
    ) -> tuple[Velocity, PoseError]:
        """Return the measured velocity if trusted, or else the commanded one, with its error."""
        measured = _without_noise(self._measured, self.command)
        components = list(zip(measured, spans, strict=True))
        is_frozen = self._unchanged_for > ODOMETRY_LAG
        error = error.plus(_difference(commanded, measured))  # wrong odometry, or a stalled base
        if disagrees := any(_disagrees(part, span, is_frozen) for part, span in components):
            self._suspect_for += elapsed
            # A base that lags behind its commands disagrees too, but briefly, and it does move.
            is_dead = is_frozen or measured == REST
            self._is_distrusted |= is_dead or self._suspect_for > _CATCH_UP_TIME
        elif not self._is_distrusted:
            self._suspect_for = 0.0
        may_be_stuck = disagrees or self._is_distrusted or is_frozen
        others = self.velocities if may_be_stuck else []
        self.velocities = list(dict.fromkeys([measured, *others]))
        if self._is_distrusted:  # until the odometry changes again
            return commanded, error
        self._pending_drift = self._pending_drift.plus(error.scaled(elapsed))
        allowed = Velocity(*(min(max(part, low), high) for part, (low, high) in components))
        return measured, _difference(measured, allowed) if is_frozen else PoseError()

    def _is_fresh(self, now: float) -> bool:
        return 0 <= now - self._stamp <= self._timeout


def _disagrees(measured: float, span: _Span, is_frozen: bool) -> bool:
    """Under half the commanded speed disagrees. A higher speed may be a push, unless frozen."""
    low, high = span[0] - abs(span[0]) / 2 - _NOISE, span[1] + abs(span[1]) / 2 + _NOISE
    is_too_slow = (low > 0 and measured < low) or (high < 0 and measured > high)
    return is_too_slow or (is_frozen and not low <= measured <= high)


def _difference(one: Velocity | Pose, other: Velocity) -> PoseError:
    return PoseError(math.hypot(one.x - other.x, one.y - other.y), abs(one.yaw - other.yaw))


def _without_noise(measured: Velocity, command: Velocity = REST) -> Velocity:
    """Treat a tiny speed as noise, unless the command asks for motion in that direction."""
    pairs = zip(measured, command, strict=True)
    return Velocity(*(v if abs(v) > _NOISE or v * asked > 0 else 0.0 for v, asked in pairs))
