"""Where the robot was during an observation, and how wrong that pose may be."""

import cmath
from typing import NamedTuple

from grid_astar_planner.model.geometry import Points, Pose


class PoseError(NamedTuple):
    """How wrong a pose may be, in m and rad."""

    shift: float = 0.0
    turn: float = 0.0

    def plus(self, other: 'PoseError') -> 'PoseError':
        return PoseError(self.shift + other.shift, self.turn + other.turn)

    def scaled(self, factor: float) -> 'PoseError':
        return PoseError(self.shift * factor, self.turn * factor)

    def since(self, earlier: 'PoseError') -> 'PoseError':
        return PoseError(self.shift - earlier.shift, self.turn - earlier.turn)


class Viewpoint(NamedTuple):
    """The robot's pose halfway through an observation, in a fixed frame that does not jump."""

    pose: Pose
    distortion: PoseError = PoseError()  # how far from `pose` the robot may have been at any beam
    drift: PoseError = PoseError()  # the odometry's error, summed since start-up
    late_turn: float = 0.0  # rad; a wider bound on the turn, for a scan that was stamped late

    def to_fixed(self, points: Points) -> Points:
        return points * cmath.rect(1, self.pose.yaw) + complex(*self.pose[:2])

    def to_robot(self, points: Points) -> Points:
        return (points - complex(*self.pose[:2])) * cmath.rect(1, -self.pose.yaw)
