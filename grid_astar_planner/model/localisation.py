"""Where the robot is, and where it was when a scan was taken."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from grid_astar_planner.model.declare import Settings, setting
from grid_astar_planner.model.geometry import Pose, wrap_angle
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import REST, Velocity

_HISTORY = 500  # odometry messages
_VELOCITY_LIFETIME = 1.0  # s


@dataclass(frozen=True, kw_only=True)
class PoseConfig(Settings):
    """The robot, how its pose is known, and how near its path it must be."""

    robot: Robot = Robot()
    pose_source: str = setting(
        'tf',
        "Where the robot's pose comes from: tf2 or the odom topic.",
        choices=('tf', 'odometry'),
    )
    pose_timeout: float = setting(
        1.0, 'Age at which a pose no longer counts.', unit='s', limits=(0.05, 3600.0)
    )
    pose_tolerance: float = setting(
        0.1,
        'How wrong the pose may be. A hit this near a wall on the map counts as that wall.',
        unit='m, rad',
        limits=(0.0, 1.0),
    )
    max_deviation: float = setting(
        0.5,
        'How far the robot may stray before it gets a new path.',
        unit='m',
        limits=(0.01, 100.0),
    )


class StampedPose(NamedTuple):
    """A pose and its time in seconds. A time of 0 marks a static transform."""

    stamp: float
    pose: Pose


class Odometry(NamedTuple):
    """The pose of the frame `child`, and the velocity of the base."""

    pose: Pose
    velocity: Velocity
    child: str = ''


# (parent, child, stamp or None for the latest) -> the child's pose. Raises LookupError.
Lookup = Callable[[str, str, float | None], StampedPose]


def _no_transforms(parent: str, child: str, _: float | None) -> StampedPose:
    raise LookupError(f'no transform from {child!r} to {parent!r}')


class Localisation:
    """Gives the robot's pose in any frame that tf2 knows, and otherwise raises LookupError."""

    def __init__(self, config: PoseConfig, lookup: Lookup = _no_transforms) -> None:
        self._config, self._lookup = config, lookup
        self._odometry: deque[StampedPose] = deque(maxlen=_HISTORY)
        self._odometry_frame = self._odometry_child = ''
        self._odometry_arrival = -math.inf
        self._velocity, self._velocity_arrival = REST, -math.inf

    def on_odometry(
        self, pose: Pose, frame: str, stamp: float, now: float, child: str = ''
    ) -> None:
        """Take the pose of the frame `child`, by default the robot's base, in `frame`."""
        stamp, self._odometry_child = stamp or now, child
        if frame != self._odometry_frame or (self._odometry and stamp < self._odometry[-1].stamp):
            self._odometry = deque([StampedPose(stamp, pose)], maxlen=_HISTORY)
        else:
            self._odometry.append(StampedPose(stamp, pose))
        self._odometry_frame, self._odometry_arrival = frame, now

    @property
    def odometry_frame(self) -> str:
        """The frame in which the robot's pose never jumps."""
        self._odometry_at(None)
        return self._odometry_frame

    def on_velocity(self, velocity: Velocity, now: float) -> None:
        self._velocity, self._velocity_arrival = velocity, now

    def velocity(self, now: float) -> Velocity | None:
        """Return the odometry's velocity, if it is fresh and finite."""
        age = abs(now - self._velocity_arrival)
        is_fresh = age <= min(self._config.pose_timeout, _VELOCITY_LIFETIME)
        return self._velocity if is_fresh and self._velocity.is_finite() else None

    def current(self, frame: str, now: float) -> Pose:
        """Return the robot's pose, if it is fresh."""
        stamp, pose = self._locate(frame, None)
        age = abs(now - stamp) if stamp else 0.0
        if self._config.pose_source == 'odometry':  # whose clock may be ahead of ours
            age = max(now - stamp, abs(now - self._odometry_arrival))
        if age > self._config.pose_timeout:
            raise LookupError(
                f'the pose is stale, older than pose_timeout ({self._config.pose_timeout:g} s); '
                'check the localisation and use_sim_time'
            )
        return pose

    def at(self, frame: str, stamp: float) -> Pose:
        """Return the robot's pose at a time for which it is already known."""
        return self._locate(frame, stamp or None).pose

    def convert(self, pose: Pose, source: str, target: str) -> Pose:
        """Express a pose of the frame `source` in `target`."""
        if source == target:
            return pose
        return self._transform(target, source, None).pose.compose(pose)

    def _locate(self, frame: str, stamp: float | None) -> StampedPose:
        base = self._config.robot.robot_base_frame
        if self._config.pose_source == 'tf':
            try:
                located = self._transform(frame, base, stamp)
            except LookupError as error:
                raise LookupError(f'{error}; check that a localiser, such as AMCL, runs') from None
        else:
            located = self._odometry_at(stamp)
            if self._odometry_child not in ('', base):
                offset = self._base_in(self._odometry_child)
                located = StampedPose(located.stamp, located.pose.compose(offset))
            if self._odometry_frame != frame:
                link = self._transform(frame, self._odometry_frame, None)
                oldest = min(located.stamp, link.stamp or math.inf)
                located = StampedPose(oldest, link.pose.compose(located.pose))
        if not all(map(math.isfinite, located.pose)):
            raise LookupError("the robot's pose is not finite")
        return located

    def _base_in(self, child: str) -> Pose:
        try:
            return self._lookup(child, self._config.robot.robot_base_frame, None).pose
        except LookupError as error:
            advice = f'if the robot turns about {child!r}, make that robot_base_frame'
            raise LookupError(f"'odom' is of {child!r}, and there is {error}; {advice}") from None

    def _transform(self, parent: str, child: str, stamp: float | None) -> StampedPose:
        if not child:
            raise LookupError(f'its frame_id is empty, where {parent!r} is expected')
        return self._lookup(parent, child, stamp)

    def _odometry_at(self, stamp: float | None) -> StampedPose:
        if not self._odometry:
            raise LookupError("nothing has arrived on 'odom'")
        if stamp is None:
            return self._odometry[-1]
        history = list(self._odometry)  # another thread may be adding to it
        if not history[0].stamp <= stamp <= history[-1].stamp:
            raise LookupError("'odom' does not cover that time")
        index = bisect_left(history, stamp, key=lambda located: located.stamp)
        if history[index].stamp == stamp:
            return history[index]
        (then, a), (later, b) = history[index - 1], history[index]
        part = (stamp - then) / (later - then)
        yaw = a.yaw + part * wrap_angle(b.yaw - a.yaw)
        return StampedPose(stamp, Pose(a.x + part * (b.x - a.x), a.y + part * (b.y - a.y), yaw))
