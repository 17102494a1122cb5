"""Which of a camera's points lie on an obstacle that a lidar sees too.

The camera loses sight of such an obstacle when the robot stops close to it, but the lidar can
still tell when it has gone. The lidar must not clear a table top or a low box that it looks past.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.geometry import Bools, Points
from grid_astar_planner.sensing._beams import RANGE_NOISE
from grid_astar_planner.sensing.observation import Hits, Observation
from grid_astar_planner.sensing.viewpoint import Viewpoint

MATCH_DISTANCE = 0.15  # m, which is about the width of a leg

_OVERHANG = 0.3  # m by which a body may reach beyond its leg
_BOX_DEPTH = 0.6  # m from the front of a box to where a camera can see its top from close by
_UPRIGHT_SPAN = 0.2  # m of height that make a surface upright


class LidarMatches(NamedTuple):
    """The lidar returns that match a camera's points, in the fixed frame."""

    positions: Points  # for each new point: a lidar return beside it, or NaN
    is_same_obstacle: Bools  # for each new point: that return is from the same obstacle
    has_gone: Bools  # for each old point: the lidars neither see nor remember its match


def find_lidar_matches(
    hits: Hits,
    viewpoint: Viewpoint,
    old_matches: Points,
    returns: Points,
    scans: Iterable[tuple[Observation, Viewpoint]],
) -> LidarMatches:
    """Pair a camera's hits with the lidars' `returns`, and look for the `old_matches` among those.

    A hit is on the same obstacle if it is at a return or just behind it, or upright and near it.
    """
    points = viewpoint.to_fixed(hits.points)
    matches = np.append(returns, np.nan)[nearest_within(points, returns, _OVERHANG)]
    tolerances = np.where(hits.spans > _UPRIGHT_SPAN, _OVERHANG, MATCH_DISTANCE)
    is_same_obstacle = np.abs(matches - points) < tolerances
    for scan, scan_viewpoint in scans:
        beams, distances, ranges = scan.rays(scan_viewpoint.to_robot(points))
        is_in_box = np.abs(distances - ranges - _BOX_DEPTH / 2) < _BOX_DEPTH / 2 + RANGE_NOISE
        is_behind = (ranges > 0) & is_in_box
        ends = scan.origin + scan.direction_of(beams[is_behind]) * ranges[is_behind]
        matches[is_behind] = scan_viewpoint.to_fixed(ends)
        is_same_obstacle |= is_behind
    has_gone = ~np.isnan(old_matches) & (nearest_within(old_matches, returns, MATCH_DISTANCE) < 0)
    return LidarMatches(matches, is_same_obstacle, has_gone)
