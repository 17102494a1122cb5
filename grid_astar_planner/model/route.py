"""A path that a robot is on."""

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

_REVERSAL = math.cos(math.radians(100))  # a sharper bend is driven up to, not round
_SLIGHT_TURN = 0.15  # rad; a turn on the spot that small is made on the move
_STANDING = 1e-6  # m
_BEHIND, _AHEAD = 0.3, 1.0  # m of route in which a robot is looked for


@dataclass(frozen=True, eq=False)
class Route:
    """At least one pose [n, 3], and positions along them in metres."""

    poses: Floats
    goal_offset: float = 0.0
    kept: bool = False  # whether it goes the same way as the route before it
    note: str = ''  # what is unusual about it, for the status
    is_oriented: bool = False  # whether each yaw is the one that the body must have there

    @cached_property
    def distances(self) -> Floats:
        """How far along the route each pose lies."""
        return np.concatenate([[0.0], step_lengths(self.poses).cumsum()])

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    @cached_property
    def stop_distances(self) -> list[float]:
        """How far along it the route turns back, or an oriented one turns on the spot."""
        steps = np.diff(as_points(self.poses[:, :2]))
        (moving,) = np.nonzero(np.abs(steps) > _STANDING)
        turns = steps[moving[1:]] / steps[moving[:-1]]
        is_halt = turns.real < _REVERSAL * np.abs(turns)
        if self.is_oriented:
            is_halt |= np.abs(self.yaws[moving[1:]] - self.yaws[moving[:-1] + 1]) > _SLIGHT_TURN
        return list(self.distances[moving[1:][is_halt]])

    @cached_property
    def yaws(self) -> Floats:
        """The poses' yaws, counting whole turns."""
        return np.unwrap(self.poses[:, 2])

    def turn_yaws_at(self, distance: float) -> tuple[float, float]:
        """Return the yaws before and after any turn on the spot at that distance."""
        first, beyond = self.distances.searchsorted([distance - _STANDING, distance + _STANDING])
        return self.yaws[min(first, len(self.yaws) - 1)], self.yaws[beyond - 1]

    @cached_property
    def travel_angles(self) -> Floats:
        """The angle from the body's yaw to each step; NaN for one that does not move."""
        steps = np.diff(as_points(self.poses[:, :2]))
        angles = wrap_angles(np.angle(steps) - (self.yaws[1:] + self.yaws[:-1]) / 2)
        return np.where(np.abs(steps) > _STANDING, angles, np.nan)

    def leads_to(self, goal: Sequence[float]) -> bool:
        """Whether it ends at that goal, or at the place that stands for it."""
        return math.dist(self.poses[-1, :2], goal[:2]) <= self.goal_offset + _STANDING

    def between(self, first: float, last: float = np.inf) -> 'Route':
        """Return the poses from one distance along it to another: at least two."""
        begin = min(self.index_at(first), max(len(self.poses) - 2, 0))
        return replace(self, poses=self.poses[begin : max(self.index_at(last), begin + 1) + 1])

    def index_at(self, distance: float) -> int:
        """Return the first pose that is at least so far along, or else the last."""
        return min(int(self.distances.searchsorted(distance)), len(self.poses) - 1)

    def points_at(self, distances: float | Floats) -> Floats:
        x, y = (np.interp(distances, self.distances, self.poses[:, axis]) for axis in (0, 1))
        return np.stack([x, y], axis=-1)

    def yaws_at(self, distances: float | Floats) -> Floats:
        return np.asarray(np.interp(distances, self.distances, self.yaws))

    def project(self, pose: Pose, first: float = 0.0, last: float = np.inf) -> tuple[float, float]:
        """Return how far along the nearest point lies, between two distances, and how far off."""
        distances, offsets = self._approaches(pose, first, last)
        nearest = offsets.argmin()
        return float(distances[nearest]), float(offsets[nearest])

    def first_pass(self, pose: Pose, slack: float) -> float:
        """Return how far along the route first passes `pose`, within `slack` of its nearest.

        The nearest point of a round trip can be on the way back, before the robot has set out.
        """
        distances, offsets = self._approaches(pose, 0.0, np.inf)
        segment_ends = np.append(self.distances[1:], np.inf)
        passes = (distances < segment_ends - 1e-9) & (offsets <= offsets.min() + slack)
        return float(distances[passes.argmax()])

    def _approaches(self, pose: Pose, first: float, last: float) -> tuple[Floats, Floats]:
        """Return for each segment how far along and how far off its point nearest `pose` lies."""
        part = slice(max(self.index_at(first) - 1, 0), self.index_at(last) + 1)
        starts = self.distances[part]
        points = self.poses[part, 0] + 1j * self.poses[part, 1] - complex(pose.x, pose.y)
        steps = np.append(points[1:] - points[:-1], 0)
        lengths = np.abs(steps)
        directions = steps / np.maximum(lengths, 1e-18)
        along = np.minimum(
            np.maximum(-(points * directions.conj()).real, first - starts), last - starts
        )
        along = np.minimum(np.maximum(along, 0), lengths)
        offsets = np.abs(points + along * directions)
        return starts + along, np.where(starts <= last, offsets, np.inf)


class RouteCursor:
    """A robot's place on a route that may pass itself.

    It leaves a stretch only at its end: level with a halt, or near one of `stops`.
    """

    def __init__(self, route: Route, along: float = 0.0, stops: Iterable[float] = ()) -> None:
        self.route, self.along, self.offset = route, along, 0.0
        self._stops = set(stops)
        self._ends = sorted({0.0, *route.stop_distances, *self._stops, route.length})
        self._section = min(bisect_left(self._ends, along + 1e-9), len(self._ends) - 1)

    @property
    def section(self) -> tuple[float, float]:
        """From where to where along the route the robot is looked for."""
        return self._ends[max(self._section - 1, 0)], self._ends[self._section]

    @property
    def remaining(self) -> float:
        return math.hypot(self.route.length - self.along, self.offset)

    def advance(self, robot: Pose, tolerance: float) -> None:
        """Follow the robot, and go on to the next stretch within `tolerance` of this one's end."""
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
        kept = poses[np.append(True, (poses[1:] != poses[:-1]).any(axis=1))]
        poses = kept if len(kept) > 1 else poses[:2]
    else:
        points = poses[np.append(True, step_lengths(poses) > 0), :2]
        poses = orient(
            points if len(points) > 1 else poses[[0, -1], :2], poses[0, 2], poses[-1, 2]
        )
    note = next(filter(None, (route.note for route in routes)), '')
    return replace(routes[-1], poses=poses, kept=all(route.kept for route in routes), note=note)
