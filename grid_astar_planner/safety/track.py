"""Dead reckoning over the last moments."""

from bisect import bisect_right
from collections import deque
from operator import attrgetter
from typing import NamedTuple

from grid_astar_planner.geometry import Pose
from grid_astar_planner.safety.sweep import Sweep
from grid_astar_planner.safety.velocity import Velocity


class _Fix(NamedTuple):
    time: float
    pose: Pose
    velocity: Velocity  # with which the base arrived there


class Track:
    """Where the robot has been for the last `memory` seconds, from where it began."""

    def __init__(self, memory: float) -> None:
        self._memory = memory
        self._fixes = deque([_Fix(0.0, Pose(), Velocity())])

    def extend(self, velocity: Velocity, elapsed: float) -> None:
        last = self._fixes[-1]
        pose = _driven(last.pose, velocity, elapsed)
        self._fixes.append(_Fix(last.time + elapsed, pose, velocity))
        while self._fixes[0].time < last.time + elapsed - self._memory:
            self._fixes.popleft()

    def pose(self, ago: float) -> Pose:
        """Return the robot's pose that many seconds before the track's end, or after it."""
        fixes = self._fixes
        then = fixes[-1].time - ago
        after = fixes[bisect_right(fixes, then, hi=len(fixes) - 1, key=attrgetter('time'))]
        return _driven(after.pose, after.velocity, then - after.time)

    def moved(self, duration: float) -> Pose:
        """Return the robot's pose in the frame that it had `duration` seconds ago."""
        return self._fixes[-1].pose.relative_to(self.pose(duration))


def _driven(pose: Pose, velocity: Velocity, duration: float) -> Pose:
    return pose.compose(Sweep.of(velocity, duration).end()) if any(velocity) else pose
