"""A pose to steer by: the localiser's, with its jitter evened out by the odometry."""

import math

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.velocity import Sweep, Velocity

# The odometry is trusted over about so many seconds, metres and radians.
_TIME, _DISTANCE, _TURN = 3.0, 1.5, 0.3
_LONGEST_STEP = 0.2  # s


class SteadyPose:
    """It stays within `tolerance` of the localiser's, so a large correction counts at once."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._last: tuple[float, Pose, Velocity] | None = None

    def update(self, pose: Pose, velocity: Velocity | None, now: float) -> Pose:
        if self._last and velocity and 0 <= (elapsed := now - self._last[0]) < _LONGEST_STEP:
            _, before, earlier = self._last
            mean = Velocity(*((a + b) / 2 for a, b in zip(earlier, velocity, strict=True)))
            gap = before.compose(Sweep.of(mean, elapsed).end()).relative_to(pose)
            kept = math.exp(
                -elapsed * (1 / _TIME + mean.speed / _DISTANCE + abs(mean.yaw) / _TURN)
            )
            size = max(math.hypot(gap.x, gap.y), abs(gap.yaw), 1e-9)
            pose = pose.compose(Pose(*(min(kept, self._tolerance / size) * part for part in gap)))
        self._last = velocity and (now, pose, velocity)
        return pose
