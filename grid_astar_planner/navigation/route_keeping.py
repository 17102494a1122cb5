"""When a route is kept, and when it is changed for another."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grid_astar_planner.model.geometry import Bools, Pose, as_points, wrap_angles
from grid_astar_planner.model.localisation import PoseConfig
from grid_astar_planner.model.route import Route
from grid_astar_planner.planning.errors import BLOCKED_REASONS, Cancel, PlanningError
from grid_astar_planner.planning.planner import Planner

_CLEARLY_CHEAPER = 0.9  # a new route must cost less than this share of the current one
_REJOIN_DISTANCE = 0.5  # m ahead, plus twice the robot's distance from the route
_ON_ROUTE = 0.25  # m that any part of a car may be from where the route puts it


def blocked_segments(planner: Planner, route: Route, first: float = 0.0) -> Bools:
    """Tell for each segment from `first` metres on whether it meets a blocked cell."""
    return np.isinf(planner.segment_costs(route.poses[route.index_at(first) :]))


def can_rejoin(
    planner: Planner, route: Route, along: float, offset: float, robot: Pose, config: PoseConfig
) -> bool:
    """Whether the follower can simply steer back to `route`, `offset` away at `along`."""
    # At the route's end, an error that counts as arrived is not worth a loop round a lane.
    is_aside = config.pose_tolerance < offset <= min(config.max_deviation, route.length - along)
    if is_aside and planner.config.lanes:
        way_back = np.array([robot[:2], route.points_at(along + offset)])
        return not planner.goes_against_lanes(way_back)
    return offset <= config.max_deviation


def plan_route(
    planner: Planner, start: Sequence[float], goal: Sequence[float], cancel: Cancel | None
) -> Route:
    plan = planner.plan(start, goal, cancel=cancel)
    return Route(plan.poses, plan.goal_offset, is_oriented=planner.config.needs_yaws)


def try_route(
    planner: Planner, start: Sequence[float], goal: Sequence[float], cancel: Cancel | None
) -> Route | None:
    """Return None if obstacles leave no route. A timeout or a cancellation still raises."""
    try:
        return plan_route(planner, start, goal, cancel)
    except PlanningError as error:
        if error.reason not in BLOCKED_REASONS:
            raise
        return None


def choose_route(
    planner: Planner,
    start: Pose,
    goal: Sequence[float],
    old: Route | None,
    cancel: Cancel | None = None,
) -> Route:
    """Return a route from `start`: along `old`, unless that is blocked or clearly worse.

    `old` must be an earlier route to the same goal. Raises `PlanningError` if no route exists.
    """
    if old is not None and planner.config.is_car:
        return _choose_for_car(planner, start, goal, old, cancel)
    best = plan_route(planner, start, goal, cancel)
    if old is not None and old.goal_offset <= best.goal_offset + 1e-6:
        with contextlib.suppress(PlanningError):
            kept = _rejoin(planner, start, old, cancel)
            if kept and _cost(planner, best) >= _CLEARLY_CHEAPER * _cost(planner, kept):
                return kept
    return best


def _choose_for_car(
    planner: Planner, start: Pose, goal: Sequence[float], old: Route, cancel: Cancel | None
) -> Route:
    """Keep the rest of `old` unchanged, as joining it exactly could take a whole manoeuvre."""
    gaps = np.abs(as_points(old.poses[:, :2]) - complex(start.x, start.y))
    gaps += planner.config.body.radius * np.abs(wrap_angles(old.poses[:, 2] - start.yaw))
    nearest = min(int(gaps.argmin()), len(gaps) - 2)
    rest = replace(old, poses=old.poses[nearest:], kept=True, note='')
    if gaps.min() > _ON_ROUTE or blocked_segments(planner, rest).any():
        return plan_route(planner, start, goal, cancel)
    with contextlib.suppress(PlanningError):
        best = plan_route(planner, start, goal, cancel)
        nearer_by = old.goal_offset - best.goal_offset
        is_cheaper = _cost(planner, best) < _CLEARLY_CHEAPER * _cost(planner, rest)
        if nearer_by > 1e-6 or (nearer_by > -1e-6 and is_cheaper):
            return best
    return rest


def _rejoin(planner: Planner, start: Pose, old: Route, cancel: Cancel | None) -> Route | None:
    along, offset = old.project(start)
    index = old.index_at(along + _REJOIN_DISTANCE + 2 * offset)
    if blocked_segments(planner, old, old.distances[index]).any():
        return None
    link = planner.plan(start, old.poses[index].tolist(), cancel=cancel)
    if link.goal_offset:
        return None
    poses = np.concatenate([link.poses, old.poses[index + 1 :]])
    return replace(old, poses=poses, kept=True, note='')


def _cost(planner: Planner, route: Route) -> float:
    """Ignore blocked segments: they lead out of a blocked start, which both routes share."""
    costs = planner.segment_costs(route.poses)
    return float(costs[np.isfinite(costs)].sum())
