"""Whether a path from anywhere can still be driven."""

import numpy as np

from grid_astar_planner.navigation.requests import PathCheck
from grid_astar_planner.navigation.route import Route
from grid_astar_planner.planning.grid import INSCRIBED, UNKNOWN
from grid_astar_planner.planning.planner import Planner


def invalid_poses(planner: Planner, route: Route, along: float, check: PathCheck) -> list[int]:
    """Return the indices of the poses that fail the check, from that distance on.

    A pose also fails if the way to it is blocked between two sound poses.
    """
    first = route.index_at(along)
    ahead = route.poses[first : route.index_at(along + check.lookahead) + 1, :2]
    points = np.vstack([route.points_at(along), ahead])

    # With each point doubled, the segments are by turns a point and the way to the next.
    blocked = np.isinf(planner.segment_costs(points.repeat(2, axis=0)))
    at_point, on_the_way = blocked[::2], blocked[1::2]
    at_point[0] = False  # it is no pose, so only the next can fail for it
    fails = at_point[1:] | (on_the_way & ~at_point[:-1])

    if check.failing_cost < INSCRIBED or check.unknown_fails:
        costmap = planner.costmap
        cols, rows = costmap.cells_at(ahead[~fails]).T
        costs = costmap.data[rows, cols]
        fails[~fails] = (costs >= check.failing_cost) | (check.unknown_fails & (costs == UNKNOWN))
    return [first + int(index) for index in np.flatnonzero(fails)]
