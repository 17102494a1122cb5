"""A path that a robot is on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grid_astar_planner.model.geometry import Floats, Pose, step_lengths


@dataclass(frozen=True, eq=False)
class Route:
    """At least one pose [n, 3], and positions along them in metres."""

    poses: Floats
    goal_offset: float = 0.0
    kept: bool = False  # whether it goes the same way as the route before it

    @cached_property
    def distances(self) -> Floats:
        """How far along the route each pose lies."""
        return np.concatenate([[0.0], step_lengths(self.poses).cumsum()])

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    def index_at(self, distance: float) -> int:
        """Return the first pose that is at least so far along, or else the last."""
        return min(int(self.distances.searchsorted(distance)), len(self.poses) - 1)

    def points_at(self, distances: float | Floats) -> Floats:
        x, y = (np.interp(distances, self.distances, self.poses[:, axis]) for axis in (0, 1))
        return np.stack([x, y], axis=-1)

    def project(self, pose: Pose, first: float = 0.0, last: float = np.inf) -> tuple[float, float]:
        """Return how far along the nearest point lies, between two distances, and how far off."""
        part = slice(max(self.index_at(first) - 1, 0), self.index_at(last) + 1)
        distances, offsets = self._approaches(pose, part)
        nearest = offsets.argmin()
        return float(distances[nearest]), float(offsets[nearest])

    def first_pass(self, pose: Pose, slack: float) -> float:
        """Return how far along the route first passes `pose`, within `slack` of its nearest.

        The nearest point of a round trip can be on the way back, before the robot has set out.
        """
        distances, offsets = self._approaches(pose, slice(None))
        segment_ends = np.append(self.distances[1:], np.inf)
        passes = (distances < segment_ends - 1e-9) & (offsets <= offsets.min() + slack)
        return float(distances[passes.argmax()])

    def _approaches(self, pose: Pose, part: slice) -> tuple[Floats, Floats]:
        """Return for each segment how far along and how far off its point nearest `pose` lies."""
        points = self.poses[part, 0] + 1j * self.poses[part, 1] - complex(pose.x, pose.y)
        steps = np.append(points[1:] - points[:-1], 0)
        lengths = np.abs(steps)
        along = -(points * steps.conj()).real / np.maximum(lengths**2, 1e-18)
        along = np.minimum(np.maximum(along, 0), 1)
        return self.distances[part] + along * lengths, np.abs(points + along * steps)
