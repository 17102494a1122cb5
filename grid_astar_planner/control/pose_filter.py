"""A pose to steer by: the localiser's, with its jitter evened out by the odometry."""

import math

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.velocity import REST, Arc, Velocity

# The odometry is trusted over about so many seconds, metres and radians.
_TIME, _DISTANCE, _TURN = 3.0, 1.5, 0.3
_LONGEST_STEP = 0.2  # s
_UNDER_WAY = 0.02  # m/s


class PoseFilter:
    """It stays within `tolerance` of the localiser's, so a large correction counts at once.

    How far the robot has driven or turned on the spot is left to the localiser: wheels that slip
    must not make it end short.
    """

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._last: tuple[float, Pose, Velocity] | None = None

    def update(self, pose: Pose, velocity: Velocity | None, now: float) -> Pose:
        then, before, earlier = self._last or (math.inf, pose, REST)
        if velocity and velocity.speed > _UNDER_WAY and 0 <= now - then < _LONGEST_STEP:
            mean = Velocity(*((a + b) / 2 for a, b in zip(earlier, velocity, strict=True)))
            x, y, turn = before.compose(Arc.of(mean, now - then).end()).relative_to(pose)
            leftwards = 1j * complex(velocity.x, velocity.y) / velocity.speed
            aside = (complex(x, y) / leftwards).real
            rate = 1 / _TIME + velocity.speed / _DISTANCE + abs(velocity.yaw) / _TURN
            most = self._tolerance / max(abs(aside), abs(turn), 1e-9)
            kept = min(math.exp((then - now) * rate), most)
            shift = kept * aside * leftwards
            pose = pose.compose(Pose(shift.real, shift.imag, kept * turn))
        self._last = now, pose, velocity or REST
        return pose
