"""A complementary filter, which smooths the localiser's pose with the odometry's velocity."""

import math

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.velocity import REST, Arc, Velocity

# The filter's time constant in s, and its equivalents in m driven and rad turned.
_TIME, _DISTANCE, _TURN = 3.0, 1.5, 0.3
_MAX_INTERVAL = 0.2  # s between two updates
_MIN_SPEED = 0.02  # m/s


class PoseFilter:
    """The result stays within `tolerance` of the localiser's pose, so a large jump counts at once.

    Only the lateral position and the yaw are filtered, and only while the robot drives. Otherwise
    wheel slip could make the robot stop short of its goal.
    """

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._last: tuple[float, Pose, Velocity] | None = None

    def update(self, pose: Pose, velocity: Velocity | None, now: float) -> Pose:
        then, last_pose, last_velocity = self._last or (math.inf, pose, REST)
        if velocity and velocity.speed > _MIN_SPEED and 0 <= now - then < _MAX_INTERVAL:
            mean = Velocity(*((a + b) / 2 for a, b in zip(last_velocity, velocity, strict=True)))
            x, y, turn = last_pose.compose(Arc.of(mean, now - then).end()).relative_to(pose)
            leftwards = 1j * complex(velocity.x, velocity.y) / velocity.speed
            lateral = (complex(x, y) / leftwards).real
            rate = 1 / _TIME + velocity.speed / _DISTANCE + abs(velocity.yaw) / _TURN
            max_weight = self._tolerance / max(abs(lateral), abs(turn), 1e-9)
            weight = min(math.exp((then - now) * rate), max_weight)
            shift = weight * lateral * leftwards
            pose = pose.compose(Pose(shift.real, shift.imag, weight * turn))
        self._last = now, pose, velocity or REST
        return pose
