"""From the cells that the search found to the poses that a robot follows."""

import numpy as np

from grid_astar_planner.geometry import Floats
from grid_astar_planner.planning._lines import Lines, subdivide
from grid_astar_planner.planning.grid import Cells

# Just over half a diagonal step: a bend can then move to the corner between two cells.
_FINE_SPACING = 0.71  # cells


def join(start: Floats, cells: Cells, goal: Floats) -> Floats:
    """Return the centres of `cells`, in cell units, with the exact ends for the outer two."""
    points = np.empty((max(len(cells), 2), 2))
    points[1:-1] = cells[1:-1] + 0.5
    points[0], points[-1] = start, goal
    return points


def smooth(points: Floats, lines: Lines, fixed: int) -> Floats:
    """Straighten a path after its first `fixed` points, and space it a cell apart at most.

    A pull overshoots each bend to the last point in sight, so a second goes the other way.
    """
    taut = lines.pull_taut(points[fixed:])
    taut = lines.pull_taut(subdivide(taut[::-1].copy(), _FINE_SPACING))[::-1]
    dense = subdivide(np.concatenate([points[:fixed], taut]), 1.0)
    return dense if len(dense) > 1 else points[[0, -1]]


def orient(points: Floats, start_yaw: float | None, goal_yaw: float | None) -> Floats:
    """Return poses [n, 3] that face the next point. An end without a yaw faces along the path."""
    poses = np.empty((len(points), 3))
    poses[:, :2] = points
    steps = points[1:] - points[:-1]
    np.arctan2(steps[:, 1], steps[:, 0], out=poses[:-1, 2])
    poses[-1, 2] = poses[-2, 2] if goal_yaw is None else goal_yaw
    if start_yaw is not None:
        poses[0, 2] = start_yaw
    return poses


def step_lengths(poses: Floats) -> Floats:
    """Return the length of each segment between poses or points."""
    steps = poses[1:, :2] - poses[:-1, :2]
    lengths: Floats = np.sqrt(steps[:, 0] ** 2 + steps[:, 1] ** 2)
    return lengths
