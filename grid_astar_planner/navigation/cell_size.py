"""The cells that the nodes plan on: those of the map, split if they are coarse.

A mark fills a cell, and inflation allows half a cell more. On a map of 0.1 m, that would shut a
gap of 0.7 m to a robot of 0.44 m.
"""

import math

from grid_astar_planner.planning.grid import Grid, Values
from grid_astar_planner.settings.navigation import NavigatorConfig

_WANTED = 0.05  # m
_MOST_CELLS = 4_000_000  # that splitting may lead to


def parts_per_side(grid: Grid) -> int:
    """Return into how many parts to split each side of a cell."""
    affordable = math.isqrt(_MOST_CELLS // grid.data.size)
    return max(1, min(int(grid.resolution / _WANTED + 0.501), affordable))


def split(values: Values, parts: int) -> Values:
    """Return a copy in which each cell has become `parts` by `parts` cells."""
    return values.repeat(parts, axis=1).repeat(parts, axis=0) if parts > 1 else values.copy()


def planning_radius(config: NavigatorConfig, resolution: float) -> float:
    """Return the radius that keeps a path clear of the watchdog, however the robot is turned.

    Inflation measures to a cell's centre, but the obstacle may fill the cell.
    """
    body = config.circumscribed_radius + config.safety_margin
    return body + resolution / 2 + config.planning_padding
