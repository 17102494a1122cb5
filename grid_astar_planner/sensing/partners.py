"""Which of a camera's points are on a thing that a lidar sees too.

The camera loses such a thing from view when the robot stops close to it. The lidar can then still
tell that it has gone. It must not do so for a table top or a low box that it looks past.
"""

from collections.abc import Iterable

import numpy as np

from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.geometry import Flags, Points
from grid_astar_planner.sensing.clearing import RANGE_NOISE
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.viewpoint import Viewpoint

SAME_RETURN = 0.15  # m, which is about the width of a leg

_OVERHANG = 0.3  # m from a leg to the outline of its owner
_DEPTH = 0.6  # m from the front of a box to where a camera can see its top from close by


def find_partners(
    places: Points,
    is_upright: Flags,
    returns: Points,
    scans: Iterable[tuple[Observation, Viewpoint]],
) -> tuple[Points, Flags]:
    """Return for each place one of the lidars' `returns`, and whether both are on one thing.

    That holds for a surface at a return or just behind it, and for an upright one near it.
    """
    partners = np.append(returns, np.nan)[nearest_within(places, returns, _OVERHANG)]
    is_shared = np.abs(partners - places) < np.where(is_upright, _OVERHANG, SAME_RETURN)
    for scan, viewpoint in scans:
        beams, _, distances, ranges = scan.rays(viewpoint.to_robot(places))
        is_behind = (ranges > 0) & (
            np.abs(distances - ranges - _DEPTH / 2) < _DEPTH / 2 + RANGE_NOISE
        )
        ends = scan.origin + scan.direction_of(beams[is_behind]) * ranges[is_behind]
        partners[is_behind] = viewpoint.to_frame(ends)
        is_shared |= is_behind
    return partners, is_shared


def has_gone(partners: Points, returns: Points) -> Flags:
    """Tell which partners the lidars neither see nor remember any more."""
    return np.asarray(~np.isnan(partners) & (nearest_within(partners, returns, SAME_RETURN) < 0))
