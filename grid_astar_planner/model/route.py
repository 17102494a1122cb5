"""A path with distances along it, and a robot's progress on that path."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grid_astar_planner.model.geometry import (
    Floats,
    Pose,
    as_points,
    orient,
    step_lengths,
    wrap_angles,
)

_CUSP = math.cos(math.radians(100))  # the robot stops at a sharper bend
_SLIGHT_TURN = 0.15  # rad; a turn on the spot that small is made on the move
_MIN_STEP = 1e-6  # m; poses that are closer are at the same position
_BEHIND, _AHEAD = 0.3, 1.0  # m of route that are searched for the robot, from its last position


@dataclass(frozen=True, eq=False)
class Route:
    """A path of at least one pose [n, 3]. Distances along it are in metres."""

    poses: Floats
    goal_offset: float = 0.0  # m from the requested goal to the last pose
    kept: bool = False  # whether the route goes the same way as the previous route
    note: str = ''  # anything unusual about the route, for the status
    is_oriented: bool = False  # whether the robot must have each pose's yaw at that pose

    @cached_property
    def distances(self) -> Floats:
        """How far along the route each pose lies."""
        return np.concatenate([[0.0], step_lengths(self.poses).cumsum()])

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    @cached_property
    def stop_distances(self) -> list[float]:
        """The distances of the cusps, and in an oriented route also of the turns on the spot."""
        steps = np.diff(as_points(self.poses[:, :2]))
        (moving,) = np.nonzero(np.abs(steps) > _MIN_STEP)
        turns = steps[moving[1:]] / steps[moving[:-1]]
        is_stop = turns.real < _CUSP * np.abs(turns)
        if self.is_oriented:
            is_stop |= np.abs(self.yaws[moving[1:]] - self.yaws[moving[:-1] + 1]) > _SLIGHT_TURN
        return list(self.distances[moving[1:][is_stop]])

    @cached_property
    def yaws(self) -> Floats:
        """The poses' yaws, unwrapped."""
        return np.unwrap(self.poses[:, 2])

    def turn_yaws_at(self, distance: float) -> tuple[float, float]:
        """Return the yaws before and after any turn on the spot at that distance."""
        first, beyond = self.distances.searchsorted([distance - _MIN_STEP, distance + _MIN_STEP])
        return self.yaws[min(first, len(self.yaws) - 1)], self.yaws[beyond - 1]

    @cached_property
    def travel_angles(self) -> Floats:
        """The angle from the body's yaw to each step; NaN for one that does not move."""
        steps = np.diff(as_points(self.poses[:, :2]))
        angles = wrap_angles(np.angle(steps) - (self.yaws[1:] + self.yaws[:-1]) / 2)
        return np.where(np.abs(steps) > _MIN_STEP, angles, np.nan)

    def leads_to(self, goal: Sequence[float]) -> bool:
        """Whether the route ends at `goal`, or within `goal_offset` of it."""
        return math.dist(self.poses[-1, :2], goal[:2]) <= self.goal_offset + _MIN_STEP

    def between(self, first: float, last: float = np.inf) -> 'Route':
        """Return the part between two distances along the route, with at least two poses."""
        begin = min(self.index_at(first), max(len(self.poses) - 2, 0))
        return replace(self, poses=self.poses[begin : max(self.index_at(last), begin + 1) + 1])

    def index_at(self, distance: float) -> int:
        """Return the index of the first pose that is at least that far along, or of the last."""
        return min(int(self.distances.searchsorted(distance)), len(self.poses) - 1)

    def points_at(self, distances: float | Floats) -> Floats:
        x, y = (np.interp(distances, self.distances, self.poses[:, axis]) for axis in (0, 1))
        return np.stack([x, y], axis=-1)

    def yaws_at(self, distances: float | Floats) -> Floats:
        return np.asarray(np.interp(distances, self.distances, self.yaws))

    def project(self, pose: Pose, first: float = 0.0, last: float = np.inf) -> tuple[float, float]:
        """Return the distance along and off the route of its nearest point, `first` to `last`."""
        distances, offsets = self._projections(pose, first, last)
        nearest = offsets.argmin()
        return float(distances[nearest]), float(offsets[nearest])

    def first_pass(self, pose: Pose, slack: float) -> float:
        """Return how far along the route first passes `pose`, within `slack` of its nearest.

        The nearest point of a round trip can be on the way back, before the robot has set out.
        """
        distances, offsets = self._projections(pose, 0.0, np.inf)
        segment_ends = np.append(self.distances[1:], np.inf)
        passes = (distances < segment_ends - 1e-9) & (offsets <= offsets.min() + slack)
        return float(distances[passes.argmax()])

    def _projections(self, pose: Pose, first: float, last: float) -> tuple[Floats, Floats]:
        """Return the distance along and off the route of each segment's point nearest `pose`."""
        part = slice(max(self.index_at(first) - 1, 0), self.index_at(last) + 1)
        starts = self.distances[part]
        points = self.poses[part, 0] + 1j * self.poses[part, 1] - complex(pose.x, pose.y)
        steps = np.append(points[1:] - points[:-1], 0)
        lengths = np.abs(steps)
        directions = steps / np.maximum(lengths, 1e-18)
        along = np.maximum(-(points * directions.conj()).real, first - starts)
        along = np.minimum(np.maximum(np.minimum(along, last - starts), 0), lengths)
        offsets = np.abs(points + along * directions)
        return starts + along, np.where(starts <= last, offsets, np.inf)


class RouteCursor:
    """A robot's progress along a route that may cross or retrace itself.

    The route's `stop_distances` and the extra `stops` divide it into sections. The cursor leaves a
    section only when the robot is level with its end, and for one of `stops` also close to it.
    """

    def __init__(self, route: Route, along: float = 0.0, stops: Iterable[float] = ()) -> None:
        self.route, self.along, self.offset = route, along, 0.0
        self._stops = set(stops)
        self._ends = sorted({0.0, *route.stop_distances, *self._stops, route.length})
        self._section = min(bisect_left(self._ends, along + 1e-9), len(self._ends) - 1)

    @property
    def section(self) -> tuple[float, float]:
        """The distances along the route at which the current section starts and ends."""
        return self._ends[max(self._section - 1, 0)], self._ends[self._section]

    @property
    def remaining(self) -> float:
        return math.hypot(self.route.length - self.along, self.offset)

    def advance(self, robot: Pose, tolerance: float) -> None:
        """Follow the robot, and enter the next section within `tolerance` of this one's end."""
        first, last = self.section
        near = max(first, self.along - _BEHIND), min(last, self.along + _AHEAD)
        self.along, self.offset = self.route.project(robot, *near)
        if self.offset > _BEHIND:  # the pose may have jumped
            self.along, self.offset = self.route.project(robot, first, last)
        while last - self.along <= tolerance and last < self.route.length:
            reach = tolerance if last in self._stops else _AHEAD
            if math.dist(self.route.points_at(last), robot[:2]) > reach:
                break
            self.along, self._section = last, self._section + 1
            last = self.section[1]


def joined(routes: Sequence[Route]) -> Route:
    """Join routes end to end. A repeated point would look like a reversal to a controller."""
    if len(routes) == 1:
        return routes[0]
    poses = np.concatenate([route.poses for route in routes])
    if routes[0].is_oriented:
        distinct = poses[np.append(True, (poses[1:] != poses[:-1]).any(axis=1))]
        poses = distinct if len(distinct) > 1 else poses[:2]
    else:
        distinct = poses[np.append(True, step_lengths(poses) > 0)]
        points = (distinct if len(distinct) > 1 else poses[[0, -1]])[:, :2]
        poses = orient(points, poses[0, 2], poses[-1, 2])
    note = next(filter(None, (route.note for route in routes)), '')
    return replace(routes[-1], poses=poses, kept=all(route.kept for route in routes), note=note)
