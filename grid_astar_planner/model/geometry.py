"""Poses and points in the plane: metres and radians, x forward, y left, yaw counter-clockwise."""

import cmath
import contextlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Points = NDArray[np.complex128]  # a point (x, y) is the number x + iy


def as_points(xy: ArrayLike) -> Points:
    """View [n, 2] coordinates as [n] points."""
    return np.ascontiguousarray(xy, dtype=np.float64).reshape(-1).view(np.complex128)


def as_xy(points: Points) -> Floats:
    """View [n] points as [n, 2] coordinates."""
    return np.ascontiguousarray(points).view(np.float64).reshape(-1, 2)


def wrap_angle(angle: float) -> float:
    """Return the same direction within -pi to pi."""
    return math.remainder(angle, math.tau)


def wrap_angles(angles: Floats) -> Floats:
    return (angles + math.pi) % math.tau - math.pi


def direction_in_words(point: complex) -> str:
    """Say where a point of the robot's frame lies, as in 'to the left (+80 deg)'."""
    sides = ('ahead', 'to the left', 'behind', 'to the right')
    bearing = math.degrees(cmath.phase(point))
    return f'{sides[round(bearing / 90) % 4]} ({round(bearing):+d} deg)'


class Pose(NamedTuple):
    """Where a frame lies in its parent frame."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def to_parent(self, points: ArrayLike) -> Floats:
        """Express points [..., 2] of this frame in the parent frame."""
        moved = as_points(points) * cmath.rect(1, self.yaw) + complex(self.x, self.y)
        return moved.view(np.float64).reshape(np.shape(points))

    def from_parent(self, points: ArrayLike) -> Floats:
        """Express points [..., 2] of the parent frame in this frame."""
        moved = (as_points(points) - complex(self.x, self.y)) * cmath.rect(1, -self.yaw)
        return moved.view(np.float64).reshape(np.shape(points))

    def compose(self, child: 'Pose') -> 'Pose':
        """Express a pose of this frame in the parent frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(
            self.x + cos * child.x - sin * child.y,
            self.y + sin * child.x + cos * child.y,
            wrap_angle(self.yaw + child.yaw),
        )

    def relative_to(self, frame: 'Pose') -> 'Pose':
        """Express this pose in another frame of the same parent."""
        cos, sin = math.cos(frame.yaw), math.sin(frame.yaw)
        x, y = self.x - frame.x, self.y - frame.y
        return Pose(cos * x + sin * y, cos * y - sin * x, wrap_angle(self.yaw - frame.yaw))

    def distance_to(self, other: 'Pose') -> float:
        return math.hypot(other.x - self.x, other.y - self.y)


class FramedPose(NamedTuple):
    """A pose and the name of its frame."""

    pose: Pose
    frame: str


def checked_pose(name: str, pose: Sequence[float]) -> Pose:
    """Return (x, y) or (x, y, yaw) as a Pose, or raise a ValueError that names it."""
    with contextlib.suppress(TypeError):
        if len(pose) in (2, 3) and all(map(math.isfinite, pose)):
            return Pose(*map(float, pose))
    raise ValueError(f'the {name} must be a finite (x, y) or (x, y, yaw), not {pose}')


def orient(points: Floats, start_yaw: float | None, goal_yaw: float | None) -> Floats:
    """Return poses [n, 3] that face the next point. An end without a yaw faces along the path."""
    poses = np.empty((len(points), 3))
    poses[:, :2] = points
    steps = points[1:] - points[:-1]
    np.arctan2(steps[:, 1], steps[:, 0], out=poses[:-1, 2])
    poses[-1, 2] = poses[-2, 2] if goal_yaw is None else goal_yaw
    if start_yaw is not None:
        poses[0, 2] = start_yaw
    return poses


def step_lengths(poses: Floats) -> Floats:
    """Return the length of each segment between poses or points."""
    steps = poses[1:, :2] - poses[:-1, :2]
    lengths: Floats = np.sqrt(steps[:, 0] ** 2 + steps[:, 1] ** 2)
    return lengths


class Transform(NamedTuple):
    """Where a frame lies in its parent in space, as tf2 gives it."""

    translation: Sequence[float]  # x, y, z
    rotation: Sequence[float]  # a quaternion x, y, z, w, which need not be of unit length
    stamp: float = 0.0  # 0 for a static transform

    @property
    def pose(self) -> Pose:
        """The position on the floor, and the heading of the x axis."""
        x, y, z, w = self.rotation
        yaw = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
        return Pose(self.translation[0], self.translation[1], yaw)

    @property
    def matrix(self) -> Floats:
        """The rotation as a [3, 3] matrix."""
        *axis, w = np.divide(self.rotation, math.hypot(*self.rotation))
        cross = np.cross(np.eye(3), axis)
        return np.asarray(np.eye(3) + 2 * (w * cross + cross @ cross))

    @staticmethod
    def of_angles(xyz: Sequence[float], roll: float, pitch: float, yaw: float) -> 'Transform':
        """The angles are about the parent's x, y and z axes in turn, as in a URDF."""
        transform = Transform(xyz, (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)))
        transform = transform.turned((0.0, math.sin(pitch / 2), 0.0, math.cos(pitch / 2)))
        return transform.turned((math.sin(roll / 2), 0.0, 0.0, math.cos(roll / 2)))

    def turned(self, rotation: Sequence[float]) -> 'Transform':
        """Return this transform with a further rotation about its own axes."""
        (*first, a), (*second, b) = self.rotation, rotation
        axis = np.multiply(a, second) + np.multiply(b, first) + np.cross(first, second)
        return self._replace(rotation=(*axis.tolist(), a * b - float(np.dot(first, second))))
