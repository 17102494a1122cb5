"""Where the recorded robot went, and what its lidars hit on the way."""

from bisect import bisect_left, bisect_right

import numpy as np

from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.velocity import Arc, Velocity

_CELL = 0.03  # m; detail finer than this is not kept, so memory grows with the ground covered
_MAX_POSITION = 1e8  # m; beyond any UTM coordinate


class Trajectory:
    """The robot's poses in the frame of its odometry, or else in that of its start."""

    def __init__(self, start: Pose | None = None) -> None:
        self.pose = start if start and _is_plausible(start) else Pose()
        self._poses, self._times = [self.pose], [0.0]
        self._cells: set[complex] = set()

    @property
    def poses(self) -> Floats:
        """[n, 3], from the start to the latest pose."""
        return np.array([*self._poses, self.pose])

    def between(self, start: float, end: float) -> Floats:
        """Return [n, 3], the poses from one time to another."""
        first, last = bisect_left(self._times, start), bisect_right(self._times, end)
        return np.reshape(self._poses[first:last], (-1, 3))

    @property
    def hits(self) -> Floats:
        """[n, 2], the centres of the cells in which a beam has ended."""
        cells = np.array(list(self._cells), dtype=np.complex128)
        return _CELL * np.column_stack((cells.real, cells.imag))

    def move_to(self, pose: Pose, time: float) -> None:
        if _is_plausible(pose):
            self.pose = pose
            if pose.distance_to(self._poses[-1]) >= _CELL:
                self._poses.append(pose)
                self._times.append(time)

    def drive(self, velocity: Velocity, start: float, end: float) -> None:
        self.move_to(self.pose.compose(Arc.of(velocity, end - start).end()), end)

    def add_hits(self, points: Floats) -> None:
        """Add points [n, 2] that are given in the robot's frame."""
        cells = np.rint(self.pose.to_parent(points) / _CELL)
        self._cells.update((cells[:, 0] + 1j * cells[:, 1]).tolist())


def _is_plausible(pose: Pose) -> bool:
    return all(abs(part) < _MAX_POSITION for part in pose)
