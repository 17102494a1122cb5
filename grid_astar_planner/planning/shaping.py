"""From the cells that the search found to the poses that a robot follows."""

import numpy as np

from grid_astar_planner.geometry import Floats
from grid_astar_planner.planning._lines import Lines, subdivide
from grid_astar_planner.planning.grid import Cells

# Just over half a diagonal step: a bend can then move to the corner between two cells.
_FINE_SPACING = 0.71  # cells
_ROUNDING = 1e-6


def shape(
    start: Floats, cells: Cells, goal: Floats, lines: Lines, *, lead_in: int, smooth: bool
) -> Floats:
    """Return the points, in cell units, that lead through `cells` between the exact ends.

    The first `lead_in` cells are the way out of a blocked start, which stays as it is.
    """
    points = np.empty((max(len(cells), 2), 2))
    points[1:-1] = cells[1:-1] + 0.5
    points[0], points[-1] = start, goal
    way_out, path = points[:lead_in], _unhook_ends(points[lead_in:], lines)
    if smooth:
        # A pull overshoots each bend to the last point in sight, so a second goes the other way.
        backwards = subdivide(lines.pull_taut(path)[::-1].copy(), _FINE_SPACING)
        path = _unhook_ends(lines.pull_taut(backwards)[::-1], lines)
        dense = subdivide(np.concatenate([way_out, path]), 1.0)
        return dense if len(dense) > 1 else points
    return np.concatenate([way_out, path])


def _unhook_ends(points: Floats, lines: Lines) -> Floats:
    return np.ascontiguousarray(_unhook(_unhook(points, lines)[::-1], lines)[::-1])


def _unhook(points: Floats, lines: Lines) -> Floats:
    """Square off a first bend that leads backwards, as an end beside a corner can make it."""
    if len(points) < 3:
        return points
    end, bend, onward = (complex(*point) for point in points[:3].tolist())
    backwards = ((end - bend) / (onward - bend)).real  # as a part of the second segment
    if backwards < _ROUNDING:
        return points
    if backwards < 1 - _ROUNDING:
        points = np.insert(points, 2, points[1] + backwards * (points[2] - points[1]), axis=0)
    cut = lines.pull_taut(points[:3].copy(), berth=False)
    return np.concatenate([cut, points[3:]])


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
