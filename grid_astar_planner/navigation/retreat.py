"""The way back, for a robot that new marks have hemmed in.

A gap that looked just wide enough from afar can look just too narrow from inside, on all sides.
The robot still fits where it has just been, so that is the way out.
"""

import contextlib
from threading import Event

import numpy as np

from grid_astar_planner.geometry import Floats, Pose
from grid_astar_planner.navigation.route import Route
from grid_astar_planner.planning._lines import subdivide
from grid_astar_planner.planning.errors import PlanningError
from grid_astar_planner.planning.grid import OBSTACLE, Grid
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.planning.shaping import orient
from grid_astar_planner.planning.windows import Window


def back_out(
    planner: Planner, robot: Pose, trail: list[Pose], goal: Pose, radius: float, cancel: Event
) -> Route | None:
    """Return a route that goes back along `trail`, newest last, to where there is a plan.

    It goes no further back than a body of `radius` is still clear of every obstacle.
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
