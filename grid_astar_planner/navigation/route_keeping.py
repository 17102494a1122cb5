"""When a route is kept, when it is changed for another, and the way back from a dead end."""

import contextlib

import numpy as np

from grid_astar_planner.model.geometry import Flags, Floats, Pose
from grid_astar_planner.model.grid import OBSTACLE, Grid
from grid_astar_planner.model.route import Route
from grid_astar_planner.model.windows import Window
from grid_astar_planner.planning._lines import subdivide
from grid_astar_planner.planning.errors import Cancel, PlanningError
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.planning.shaping import orient

CLEARLY_CHEAPER = 0.9  # of the cost of the route that the robot is on
_REJOIN_DISTANCE = 0.5  # m; and twice as far as the robot is off the route


def blocked_segments(planner: Planner, route: Route, first: float = 0.0) -> Flags:
    """Tell for each segment after that distance whether it meets a blocked cell."""
    return np.isinf(planner.segment_costs(route.poses[route.index_at(first) :]))


def choose_route(
    planner: Planner, start: Pose, goal: Pose, old: Route | None, cancel: Cancel | None = None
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


def _rejoin(planner: Planner, start: Pose, old: Route, cancel: Cancel | None) -> Route | None:
    along, offset = old.project(start)
    index = old.index_at(along + _REJOIN_DISTANCE + 2 * offset)
    if blocked_segments(planner, old, old.distances[index]).any():
        return None
    link = planner.plan(start, old.poses[index].tolist(), cancel=cancel)
    if link.goal_offset:
        return None
    return Route(np.concatenate([link.poses, old.poses[index + 1 :]]), old.goal_offset, kept=True)


def _cost(planner: Planner, route: Route) -> float:
    """Leave out the way out of a blocked start, which the routes that are compared share."""
    costs = planner.segment_costs(route.poses)
    return float(costs[np.isfinite(costs)].sum())


def back_out(
    planner: Planner, robot: Pose, trail: list[Pose], goal: Pose, radius: float, cancel: Cancel
) -> Route | None:
    """Return a route that goes back along `trail`, newest last, to where there is a plan.

    A gap that looked just wide enough from afar can look just too narrow from inside. The robot
    still fits where it has just been, as far as a body of `radius` is clear of every obstacle.
    """
    costmap, way_back = planner.costmap, [robot[:2]]
    for place in reversed(trail):
        step = subdivide(np.array([way_back[-1], place[:2]]), costmap.resolution)
        if not all(_fits(costmap, point, radius) for point in step[1:]):
            break
        with contextlib.suppress(PlanningError):
            plan = planner.plan(place[:2], goal, cancel=cancel)
            points = subdivide(np.vstack([way_back, plan.poses[:, :2]]), costmap.resolution)
            return Route(orient(points, robot.yaw, goal.yaw), plan.goal_offset)
        way_back.append(place[:2])
    return None


def _fits(costmap: Grid, point: Floats, radius: float) -> bool:
    cell = costmap.cells_at(point)
    if not costmap.contains(cell):
        return False
    reach = int(radius / costmap.resolution) + 1
    window = Window.of((1, 1), tuple(cell)).grown(reach, costmap.data.shape)
    obstacles = costmap.centres(window.cells_where(costmap.data[window] == OBSTACLE))
    return bool((np.linalg.norm(obstacles - point, axis=1) > radius).all())
