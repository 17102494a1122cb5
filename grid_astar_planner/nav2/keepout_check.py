"""Whether a motion that no planner has checked leads into a keepout zone."""

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Floats, Pose, as_points, as_xy, step_lengths
from grid_astar_planner.model.grid import OBSTACLE, Grid
from grid_astar_planner.model.route import Route

_SPACING = 0.1  # m that any part of the outline moves from one checked pose to the next
_BATCH = 1000  # poses that are checked together, which bounds the memory for a long path


def enters_keepout(robot: Pose, route: Route, body: Body, mask: Grid) -> bool:
    """Whether the outline gets further into the zones than it is now, from here to the end."""
    (allowed,) = _points_inside(np.array([robot]), body, mask)
    poses = np.vstack([robot, route.poses if route.is_oriented else _facing_forwards(route.poses)])
    poses[:, 2] = np.unwrap(poses[:, 2])
    moves = step_lengths(poses) + body.swing_radius * np.abs(np.diff(poses[:, 2]))
    moved = np.append(0, moves.cumsum())
    checked_at = np.append(np.arange(0, moved[-1], _SPACING), moved[-1])
    checked = np.column_stack([np.interp(checked_at, moved, column) for column in poses.T])
    batches = np.split(checked, np.arange(_BATCH, len(checked), _BATCH))
    return any((_points_inside(batch, body, mask) > allowed).any() for batch in batches)


def _facing_forwards(poses: Floats) -> Floats:
    """Return each step's two ends at that step's heading, and then the last pose."""
    points = as_points(poses[:, :2])
    (steps,) = np.diff(points).nonzero()
    ends = np.column_stack([points[steps], points[steps + 1]]).ravel()
    headings = np.angle(points[steps + 1] - points[steps]).repeat(2)
    return np.vstack([np.column_stack([as_xy(ends), headings]), poses[-1]])


def _points_inside(poses: Floats, body: Body, mask: Grid) -> NDArray[np.intp]:
    """Count for each pose the points of the outline that are in a zone."""
    yaws = poses[:, 2:] if body.swing_radius else 0.0  # or a disc's count would vary as it spins
    outlines = as_points(poses[:, :2])[:, None] + np.exp(1j * yaws) * body.outline
    cells = mask.cells_at(as_xy(outlines.ravel()))
    is_forbidden = mask.contains(cells)
    cols, rows = cells[is_forbidden].T
    is_forbidden[is_forbidden] = mask.data[rows, cols] == OBSTACLE
    return np.asarray(is_forbidden.reshape(outlines.shape).sum(axis=1))
