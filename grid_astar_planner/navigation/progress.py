"""Whether the robot makes progress, judged so that the noise of its pose does not count."""

import math

from grid_astar_planner.model.geometry import Pose, wrap_angle
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.navigation import ArrivalConfig

REST_TIME = 0.3  # s at rest after which the robot counts as stopped

_STEP = 0.1  # m along the route that count as progress
_TURN = 0.2  # rad that count as progress
_ODOMETRY_NOISE = Velocity(0.005, 0.005, 0.02)  # the most that a robot at rest reports
_POSE_NOISE = 0.02  # m and rad
_FROZEN_POSE = 0.002  # m and rad
_POSE_LAG = 0.5  # s beyond pose_timeout for which a pose may lag behind the odometry


class ProgressChecker:
    """Measures, in seconds, how long the robot has been at rest, stalled or held."""

    def __init__(self, config: ArrivalConfig, speed: float = math.inf) -> None:
        """`speed` is the one that was asked for, if that is below the top speed."""
        self._config = config
        speed = min(speed, config.robot.max_linear_speed)
        self._step = min(_STEP, speed * config.progress_timeout / 4)
        self._robot = self._resting_at = self._frozen_at = Pose(math.inf)
        self.at_rest_for = self._frozen_for = 0.0
        self._turn, self._is_still = 0.0, False
        self._odometry_since_pose = 0j  # since the pose last changed, as metres + i radians
        self._begin_step()

    def _begin_step(self) -> None:
        self.stalled_for = self.obstructed_for = 0.0
        self.stall_reason = ''  # set while another route is tried after a stall
        self._gain = self._heading = 0.0
        self._headings = 0.0, 0.0  # the range of headings since the step began

    @property
    def is_pose_frozen(self) -> bool:
        """Whether the pose has not changed for too long, though the odometry reports motion."""
        return self._frozen_for > self._config.pose_timeout + _POSE_LAG

    def track_motion(self, robot: Pose, velocity: Velocity | None, elapsed: float) -> None:
        """Take the pose and any odometry, whether there is a route or not."""
        self._turn, self._robot = wrap_angle(robot.yaw - self._robot.yaw), robot
        if not _is_near(robot, self._frozen_at, _FROZEN_POSE):
            self._frozen_at, self._frozen_for, self._odometry_since_pose = robot, 0.0, 0j
        elif velocity is not None and is_moving(velocity, _ODOMETRY_NOISE.scaled(5)):
            self._odometry_since_pose += complex(velocity.speed, abs(velocity.yaw)) * elapsed
        if abs(self._odometry_since_pose) > _STEP:
            self._frozen_for += elapsed

        self._is_still = velocity is not None and not is_moving(velocity)
        self.at_rest_for += elapsed
        if not self._is_still and (velocity or not _is_near(robot, self._resting_at, _POSE_NOISE)):
            self._resting_at, self.at_rest_for = robot, 0.0

    def track_gain(self, gain: float, elapsed: float, is_obstructed: bool) -> bool:
        """Add `gain`, in metres along the route. Return whether that completes a step."""
        self.stalled_for = 0.0 if is_obstructed else self.stalled_for + elapsed
        if is_obstructed:
            self.obstructed_for += elapsed
        if not self._is_still:
            self._gain = max(self._gain + gain, -2 * self._step)
            self._track_turn()
        if self._gain < self._step:
            return False
        self._begin_step()
        return True

    def _track_turn(self) -> None:
        """Count a turn as progress if the robot has not yet had that heading at this place."""
        least, most = self._headings
        self._heading += self._turn
        if not least - _TURN < self._heading < most + _TURN and most - least < math.tau:
            self._headings = min(least, self._heading), max(most, self._heading)
            self.stalled_for = 0.0


def is_moving(velocity: Velocity, noise: Velocity = _ODOMETRY_NOISE) -> bool:
    return velocity.speed > noise.x or abs(velocity.yaw) > noise.yaw


def _is_near(pose: Pose, other: Pose, slack: float) -> bool:
    return pose.distance_to(other) < slack and abs(wrap_angle(pose.yaw - other.yaw)) < slack
