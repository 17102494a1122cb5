"""Whether a motion that no planner has checked leads into a keepout zone."""

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Floats, Points, Pose, as_points, as_xy, step_lengths
from grid_astar_planner.model.grid import OBSTACLE, Grid
from grid_astar_planner.model.route import Route

_SPACING = 0.1  # m that any part of the outline moves from one checked pose to the next
_CENTRE_SPACING = 0.01  # m; a single point must not step over a zone of one cell
_BATCH = 1000  # poses that are checked together, which bounds the memory for a long path


def poses_ahead(route: Route, along: float) -> Floats:
    """Return the poses from that distance on, with the yaws that the robot will have."""
    poses = route.poses[route.index_at(along) :]
    if route.is_oriented:
        return poses
    points = as_points(poses[:, :2])
    (steps,) = np.diff(points).nonzero()
    ends = np.column_stack([points[steps], points[steps + 1]]).ravel()
    headings = np.angle(points[steps + 1] - points[steps]).repeat(2)
    return np.vstack([np.column_stack([as_xy(ends), headings]), poses[-1]])


def enters_keepout(robot: Pose, ahead: Floats, body: Body, mask: Grid) -> bool:
    """A robot that overlaps a zone may leave it, or end no further in. Once out, it stays out.

    If only its edge is in, its centre stays out, or it could cross any zone that it touches.
    """
    course = np.vstack([robot, ahead])
    centres = _count_inside(_resampled(course, 0.0, _CENTRE_SPACING), np.zeros(1, complex), mask)
    if centres.any() and not centres[0]:
        return True
    poses = _resampled(course, body.swing_radius, _SPACING)
    batches = np.split(poses, np.arange(_BATCH, len(poses), _BATCH))
    counts = np.concatenate([_count_inside(batch, body.outline, mask) for batch in batches])
    return bool(counts[-1] > counts[0] if counts.all() else counts[counts.argmin() :].any())


def _resampled(poses: Floats, swing_radius: float, spacing: float) -> Floats:
    """A disc keeps one yaw, or its count of points in a zone would vary as it spins."""
    poses = np.column_stack([poses[:, :2], np.unwrap(poses[:, 2]) * (swing_radius > 0)])
    moves = step_lengths(poses) + swing_radius * np.abs(np.diff(poses[:, 2]))
    moved = np.append(0, moves.cumsum())
    samples = np.append(np.arange(0, moved[-1], spacing), moved[-1])
    return np.column_stack([np.interp(samples, moved, column) for column in poses.T])


def _count_inside(poses: Floats, points: Points, mask: Grid) -> NDArray[np.intp]:
    """Count for each pose how many of the robot's `points` are in a zone."""
    placed = as_points(poses[:, :2])[:, None] + np.exp(1j * poses[:, 2:]) * points
    cells = mask.cells_at(as_xy(placed.ravel()))
    is_forbidden = mask.contains(cells)
    cols, rows = cells[is_forbidden].T
    is_forbidden[is_forbidden] = mask.data[rows, cols] == OBSTACLE
    return np.asarray(is_forbidden.reshape(placed.shape).sum(axis=1))
