"""Which of a camera's points are on a thing that a lidar sees too.

The camera loses such a thing from view when the robot stops close to it. The lidar can then still
tell that it has gone. It must not do so for a table top or a low box that it looks past.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.geometry import Bools, Points
from grid_astar_planner.sensing._beams import RANGE_NOISE
from grid_astar_planner.sensing.observation import Hits, Observation
from grid_astar_planner.sensing.viewpoint import Viewpoint

SAME_RETURN = 0.15  # m, which is about the width of a leg

_OVERHANG = 0.3  # m from a leg to the outline of its owner
_DEPTH = 0.6  # m from the front of a box to where a camera can see its top from close by
_UPRIGHT = 0.2  # m from the foot of a surface to its top


class LidarMatches(NamedTuple):
    """The lidars' returns that go with a camera's points."""

    places: Points  # one beside each new point, or NaN
    is_shared: Bools  # both are on one thing
    has_gone: Bools  # for each earlier point: the lidars neither see nor remember its partner


def find_lidar_matches(
    hits: Hits,
    viewpoint: Viewpoint,
    earlier: Points,
    returns: Points,
    scans: Iterable[tuple[Observation, Viewpoint]],
) -> LidarMatches:
    """Pair a camera's hits with the lidars' `returns`, and look for the `earlier` partners there.

    A surface is shared if it is at a return or just behind it, or upright and near it.
    """
    places = viewpoint.to_frame(hits.points)
    lidar_matches = np.append(returns, np.nan)[nearest_within(places, returns, _OVERHANG)]
    is_shared = np.abs(lidar_matches - places) < np.where(
        hits.spans > _UPRIGHT, _OVERHANG, SAME_RETURN
    )
    for scan, its_viewpoint in scans:
        beams, _, distances, ranges = scan.rays(its_viewpoint.to_robot(places))
        is_behind = (ranges > 0) & (
            np.abs(distances - ranges - _DEPTH / 2) < _DEPTH / 2 + RANGE_NOISE
        )
        ends = scan.origin + scan.direction_of(beams[is_behind]) * ranges[is_behind]
        lidar_matches[is_behind] = its_viewpoint.to_frame(ends)
        is_shared |= is_behind
    has_gone = ~np.isnan(earlier) & (nearest_within(earlier, returns, SAME_RETURN) < 0)
    return LidarMatches(lidar_matches, is_shared, has_gone)
