"""Routes for a robot that stands where the planner finds no start."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from grid_astar_planner.model.geometry import Floats, Pose, orient
from grid_astar_planner.model.grid import OBSTACLE, Grid
from grid_astar_planner.model.route import Route, joined
from grid_astar_planner.model.windows import Window
from grid_astar_planner.navigation.route_keeping import plan_route
from grid_astar_planner.planning._lines import subdivide
from grid_astar_planner.planning.errors import Cancel, PlanningError
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.planning.search_graph import label_regions

_EXITS_TRIED = 5


def back_out(
    planner: Planner,
    robot: Pose,
    trail: list[Pose],
    goal: Sequence[float],
    radius: float,
    cancel: Cancel,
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
            return Route(
                orient(points, robot.yaw, plan.poses[-1, 2]),
                plan.goal_offset,
                remark='backing out',
            )
        way_back.append(place[:2])
    return None


def leave_zone(
    planner: Planner,
    unzoned: Planner,
    robot: Sequence[float],
    goal: Sequence[float],
    cancel: Cancel | None,
) -> Route | None:
    """Return the shortest way out of a keepout zone that leads on to the goal.

    `unzoned` plans on the same cells, without the zones.
    """
    costmap = planner.costmap
    regions = label_regions(costmap.data, planner.config)
    if planner.config.needs_yaws:  # it must be able to turn where it comes out
        room = planner.config.body.radius + planner.config.footprint_padding + costmap.resolution
        regions *= (
            ndimage.distance_transform_edt(costmap.data != OBSTACLE) * costmap.resolution > room
        )
    with contextlib.suppress(PlanningError):
        distances = unzoned.cost_to_go(unzoned.plan(robot[:2], robot[:2]).poses[-1].tolist())
        for _ in range(_EXITS_TRIED):
            distances[regions == 0] = math.inf
            row, col = np.unravel_index(distances.argmin(), distances.shape)
            way_out = plan_route(unzoned, robot, costmap.centres((col, row)).tolist(), cancel)
            with contextlib.suppress(PlanningError):
                onward = plan_route(planner, way_out.poses[-1].tolist(), goal, cancel)
                return joined([replace(way_out, remark='leaving a keepout zone'), onward])
            regions[regions == regions[row, col]] = 0
    return None


def _fits(costmap: Grid, point: Floats, radius: float) -> bool:
    cell = costmap.cells_at(point)
    if not costmap.contains(cell):
        return False
    reach = int(radius / costmap.resolution) + 1
    window = Window.of((1, 1), tuple(cell)).grown(reach, costmap.data.shape)
    obstacles = costmap.centres(window.cells_where(costmap.data[window] == OBSTACLE))
    return bool((np.linalg.norm(obstacles - point, axis=1) > radius).all())
