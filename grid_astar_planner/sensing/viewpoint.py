"""Where the robot was for a reading, and how sure that is."""

import cmath
from typing import NamedTuple

from grid_astar_planner.model.geometry import Points, Pose


class PoseError(NamedTuple):
    """How wrong a pose may be, in m and rad."""

    shift: float = 0.0
    turn: float = 0.0

    def since(self, earlier: 'PoseError') -> 'PoseError':
        return PoseError(self.shift - earlier.shift, self.turn - earlier.turn)


class Viewpoint(NamedTuple):
    """The robot's pose halfway through a reading, in a frame that does not jump."""

    pose: Pose
    distortion: PoseError = PoseError()  # how far from there it may have been at any one beam
    drift: PoseError = PoseError()  # the sum of the frame's errors so far
    late_turn: float = 0.0  # rad; its blur if it came late, and is stamped at its sweep's end

    def to_frame(self, points: Points) -> Points:
        return points * cmath.rect(1, self.pose.yaw) + complex(*self.pose[:2])

    def to_robot(self, places: Points) -> Points:
        return (places - complex(*self.pose[:2])) * cmath.rect(1, -self.pose.yaw)
