"""How the base is moving: as the odometry says, or else as the commands do (S3)."""

import itertools
import math
from collections import deque
from functools import partial

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.velocity import REST, DeadReckoning, Velocity
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.scan import LONGEST_SWEEP
from grid_astar_planner.sensing.viewpoint import PoseError, Viewpoint
from grid_astar_planner.settings.watchdog import WatchdogConfig

LAG = 0.2  # s until a change of speed shows in the odometry, with some to spare

_TRAIL_TIME, _TRAIL_STEP = 20.0, 0.2  # s for which it may crawl back, and between those poses
_NOISE = 0.01  # m/s and rad/s; odometry reports this much of a robot at rest
_ABSURD = 100.0  # m/s and rad/s; no base is that fast
_LEAP = Velocity(0.25, 0.25, 1.0)  # more than a base gains from one message to the next
_LONGEST_LAG = 0.8  # s for which a base that is moving may fall behind its commands
_SLIP = 0.04  # of each distance and turn, by which wheels on a firm floor may be wrong


class _UpperBound:
    """The most that one component of the velocity can be, given the commands so far.

    It rises with a command at once, but falls as late and as gently as the settings allow.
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
    """One estimate of the robot's way, and how wrong that may be."""

    def __init__(self, config: WatchdogConfig) -> None:
        robot, self._timeout = config.robot, config.command_timeout
        self.command = REST  # what the base was last sent
        self.velocities = [REST]  # the extremes of what it may be doing
        self.steering: tuple[float, ...] = ()  # and of a car's curvature
        self._radius = radius = robot.minimum_turning_radius  # 0 unless it is a car
        turning = 1 / radius / robot.steering_time if radius else robot.angular_deceleration
        brakes = (robot.linear_deceleration, robot.linear_deceleration, turning)
        self._bounds = [[_UpperBound(robot.reaction_time, it) for _ in '-+'] for it in brakes]
        self._measured, self._arrival, self._stamp = REST, -math.inf, -math.inf
        self._had_glitch = self._is_doubted = False
        self._unchanged_for = self._doubted_for = 0.0
        self._memory = config.scan_timeout + LONGEST_SWEEP
        self._track, self._now = DeadReckoning(self._memory), 0.0
        self._trail = deque[tuple[float, Pose]](maxlen=round(_TRAIL_TIME / _TRAIL_STEP))
        # Errors are complex: m + rad i.
        self._drift = self._drift_rate = self._drift_if_stuck = 0j

    def measure(self, velocity: Velocity, now: float, stamp: float = 0.0) -> None:
        """Take odometry. A leap counts only once a second message bears it out."""
        changes = [abs(new - old) for new, old in zip(velocity, self._measured, strict=True)]
        is_leap = not all(change <= most for change, most in zip(changes, _LEAP, strict=True))
        self._had_glitch = is_leap and self._is_fresh(now) and not self._had_glitch
        if not self._had_glitch:
            if _without_noise(velocity) != _without_noise(self._measured):
                self._unchanged_for, self._is_doubted = 0.0, False
                self._drift_if_stuck *= self._doubted_for > 0
            self._measured, self._arrival, self._stamp = velocity, now, min(stamp or now, now)

    def is_absurd(self, now: float) -> bool:
        return self._is_fresh(now) and not all(abs(part) < _ABSURD for part in self._measured)

    def advance(self, now: float, elapsed: float) -> None:
        """Bring the estimate up to `now`."""
        self.velocities = list(dict.fromkeys(self._follow_command(elapsed)))
        spans = [(min(parts), max(parts)) for parts in zip(*self.velocities, strict=True)]
        estimate = Velocity(*((least + most) / 2 for least, most in spans))
        error = _difference(estimate, Velocity(*(least for least, _ in spans)))
        if is_usable := self._is_fresh(now) and not self.is_absurd(now):
            estimate, error = self._weigh_odometry(spans, estimate, error, elapsed)
        else:
            self._doubted_for += elapsed
        if self._is_doubted or not is_usable:  # so the errors since it last changed count too
            self._drift, self._drift_if_stuck = self._drift + self._drift_if_stuck, 0j
        self._drift_rate, self._now = error + _SLIP * _difference(estimate, REST), now
        self._drift += self._drift_rate * elapsed
        self._unchanged_for += elapsed
        if elapsed:
            self._track.extend(estimate, elapsed)
        if not self._trail or abs(now - self._trail[-1][0]) >= _TRAIL_STEP:
            self._trail.append((now, self.pose(now)))

    @property
    def problem(self) -> str:
        """What is wrong with odometry that was there, if anything."""
        if self._doubted_for <= self._timeout or self._arrival == -math.inf:
            return ''
        if self._is_fresh(self._now):
            advice = 'check the encoders, and that the base obeys'
            return f'disagrees with the commands; {advice}' if self._is_doubted else ''
        if abs(self._now - self._arrival) > self._timeout:
            return 'has fallen silent; check the driver'
        return 'has old stamps; check use_sim_time and that the clocks agree'

    def moved(self, duration: float) -> Pose:
        """Return the robot's pose in the frame that it had `duration` seconds ago."""
        return self._track.moved(duration)

    def recent_poses(self) -> list[Pose]:
        """Return where the robot has just been, in the frame that it has now."""
        here = self.pose(self._now)
        recent = {it for time, it in self._trail if abs(self._now - time) < _TRAIL_TIME}
        return [it.relative_to(here) for it in recent]

    def pose(self, time: float) -> Pose:
        return self._track.pose(min(max(self._now - time, -LAG), self._memory))

    @property
    def drift(self) -> PoseError:
        return PoseError(self._drift.real, self._drift.imag)

    def viewpoint(self, reading: Observation) -> Viewpoint:
        """Return where the robot was for a reading. Stamps and odometry may be a cycle apart."""
        middle, spread = self.pose(reading.middle), reading.sweep_time / 2 + LAG / 4
        times = reading.middle - spread, reading.middle + spread, reading.earliest - LAG / 4
        first, last, late = (_difference(self.pose(it).relative_to(middle), REST) for it in times)
        error = complex(max(first.real, last.real), max(first.imag, last.imag))
        error += self._drift_rate * min(reading.arrival - reading.earliest, self._memory)
        return Viewpoint(middle, PoseError(error.real, error.imag), self.drift, late.imag)

    def _follow_command(self, elapsed: float) -> list[Velocity]:
        """Return the extremes that the commands allow. A car follows a curvature, not a rate."""

        def span(axis: int, part: float, seconds: float = elapsed) -> tuple[float, float]:
            down, up = self._bounds[axis]
            return -down.follow(-part, seconds), up.follow(part, seconds)

        if not self._radius:
            spans = itertools.starmap(span, enumerate(self.command))
            return [Velocity(*it) for it in itertools.product(*spans)]
        speeds = span(0, self.command.x)
        may_hold = any(speeds) and not self.command.x  # some keep their angle while they brake
        self.steering = span(2, self.command.curvature(self._radius), 0.0 if may_hold else elapsed)
        return [Velocity(speed, 0.0, speed * it) for speed in speeds for it in self.steering]

    def _weigh_odometry(
        self, spans: list[tuple[float, float]], commanded: Velocity, error: complex, elapsed: float
    ) -> tuple[Velocity, complex]:
        """Return the measured velocity or else the commanded one, with its error."""
        measured = _without_noise(self._measured, self.command)
        is_frozen = self._unchanged_for > LAG
        error += _difference(commanded, measured)  # if it is wrong, or else the base has stalled
        disagrees = any(map(partial(_disagrees, is_frozen), measured, spans))
        is_suspect = disagrees or self._is_doubted
        self._doubted_for = (self._doubted_for + elapsed * disagrees) * is_suspect
        # A base that lags behind the commands disagrees too, but only briefly, and it does move.
        is_dead = is_frozen or measured == REST
        self._is_doubted |= disagrees and (is_dead or self._doubted_for > _LONGEST_LAG)
        if_stuck = self.velocities if is_suspect or is_frozen else []
        self.velocities = list(dict.fromkeys([measured, *if_stuck]))
        if self._is_doubted:  # until it shows that it is alive, by changing
            return commanded, error
        self._drift_if_stuck += error * elapsed
        allowed = (
            min(max(it, low), high) for it, (low, high) in zip(measured, spans, strict=True)
        )
        return measured, _difference(measured, Velocity(*allowed)) * is_frozen

    def _is_fresh(self, now: float) -> bool:
        return 0 <= now - self._stamp <= self._timeout


def _disagrees(is_frozen: bool, measured: float, span: tuple[float, float]) -> bool:
    """Under half of what the commands call for is wrong. More may be a push, unless frozen."""
    least, most = span[0] - abs(span[0]) / 2 - _NOISE, span[1] + abs(span[1]) / 2 + _NOISE
    return not least <= measured <= most and (
        is_frozen or measured < least > 0 or measured > most < 0
    )


def _difference(one: Velocity | Pose, other: Velocity) -> complex:
    return complex(math.hypot(one.x - other.x, one.y - other.y), abs(one.yaw - other.yaw))


def _without_noise(measured: Velocity, command: Velocity = REST) -> Velocity:
    """Take a tiny speed for noise, unless the command calls for a crawl in that direction."""
    pairs = zip(measured, command, strict=True)
    return Velocity(*(it if abs(it) > _NOISE or it * wanted > 0 else 0.0 for it, wanted in pairs))
