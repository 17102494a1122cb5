"""A path that a robot is on, and when to change it for another."""

import contextlib
from dataclasses import dataclass
from functools import cached_property
from threading import Event

import numpy as np

from grid_astar_planner.geometry import Floats, Pose
from grid_astar_planner.planning.errors import PlanningError
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.planning.shaping import step_lengths
from grid_astar_planner.planning.terrain import Mask

CLEARLY_CHEAPER = 0.9  # of the cost of the route that the robot is on
_REJOIN_DISTANCE = 0.5  # m; and twice as far as the robot is off the route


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

    def blocked(self, planner: Planner, first: float = 0.0) -> Mask:
        """Tell for each segment after that distance whether it meets a blocked cell."""
        return np.isinf(planner.segment_costs(self.poses[self.index_at(first) :]))


def choose_route(
    planner: Planner, start: Pose, goal: Pose, old: Route | None, cancel: Event | None = None
) -> Route:
    """Return a route from `start`: along `old`, unless that is blocked or clearly worse.

    `old` must be an earlier route to the same goal. Raises `PlanningError` if there is none.
    """
    plan = planner.plan(start, goal, cancel=cancel)
    best = Route(plan.poses, plan.goal_offset)
    if old is not None and old.goal_offset <= best.goal_offset + 1e-6:
        with contextlib.suppress(PlanningError):
            kept = _rejoin(planner, start, old, cancel)
            if kept and _cost(planner, best) >= CLEARLY_CHEAPER * _cost(planner, kept):
                return kept
    return best


def _rejoin(planner: Planner, start: Pose, old: Route, cancel: Event | None) -> Route | None:
    along, offset = old.project(start)
    index = old.index_at(along + _REJOIN_DISTANCE + 2 * offset)
    if old.blocked(planner, old.distances[index]).any():
        return None
    link = planner.plan(start, old.poses[index].tolist(), cancel=cancel)
    if link.goal_offset:
        return None
    return Route(np.concatenate([link.poses, old.poses[index + 1 :]]), old.goal_offset, kept=True)


def _cost(planner: Planner, route: Route) -> float:
    """Leave out the way out of a blocked start, which the routes that are compared share."""
    costs = planner.segment_costs(route.poses)
    return float(costs[np.isfinite(costs)].sum())
