"""From the cells that the search found to the poses that a robot follows."""

import numpy as np

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.windows import Cells
from grid_astar_planner.planning._lines import LineTracer, cusps, subdivide

# Just over half a diagonal step: a bend can then move to the corner between two cells.
_FINE_SPACING = 0.71  # cells
_CHAMFERS = (0.4, 0.1, 0.025)  # cells, tried in turn; at a cell's centre, all stay inside it
_EDGE_MARGIN = 1e-8  # cells
_ROUNDING = 1e-6


def shape(
    start: Floats, cells: Cells, goal: Floats, lines: LineTracer, *, lead_in: int, smooth: bool
) -> Floats:
    """Return the points, in cell units, that lead through `cells` between the exact ends.

    The first `lead_in` cells are the way out of a blocked start, which is not smoothed.
    """
    points = np.empty((max(len(cells), 2), 2))
    points[1:-1] = cells[1:-1] + 0.5
    points[0], points[-1] = inside_its_cell(start), inside_its_cell(goal)
    escape_path, path = points[:lead_in], _unhook_ends(points[lead_in:], lines)
    if smooth:
        # String pulling overshoots each bend, so a second pass runs in the other direction.
        backwards = subdivide(lines.pull_taut(path)[::-1].copy(), _FINE_SPACING)
        path = _unhook_ends(lines.pull_taut(backwards, is_reversed=True)[::-1].copy(), lines)
    path = _blunt_cusps(np.concatenate([escape_path, path]), lines, lead_in)
    path[0], path[-1] = start, goal
    dense = subdivide(path, 1.0) if smooth else path
    return dense if len(dense) > 1 else points


def inside_its_cell(end: Floats) -> list[float]:
    """Move a point just inside its cell, so that rounding cannot put it in the next one."""
    return [at // 1 + min(max(at % 1, _EDGE_MARGIN), 1 - _EDGE_MARGIN) for at in end.tolist()]


def _unhook_ends(points: Floats, lines: LineTracer) -> Floats:
    if not cusps(points):
        return points
    return np.ascontiguousarray(_unhook(_unhook(points, lines, False)[::-1], lines, True)[::-1])


def _unhook(points: Floats, lines: LineTracer, is_reversed: bool) -> Floats:
    """Square off a first bend that leads backwards, which an end beside a corner can cause."""
    if len(points) < 3:
        return points
    end, bend, onward = (complex(*point) for point in points[:3].tolist())
    backwards = ((end - bend) / (onward - bend)).real  # as a share of the second segment
    if backwards < _ROUNDING:
        return points
    squared = points
    if backwards < 1 - _ROUNDING:
        squared = np.insert(points, 2, points[1] + backwards * (points[2] - points[1]), axis=0)
    may_cut = _may_cut(squared[2::-1] if is_reversed else squared[:3], lines)
    return np.delete(squared, 1, axis=0) if may_cut else points


def _blunt_cusps(points: Floats, lines: LineTracer, lead_in: int) -> Floats:
    """Cut the tip off each bend of over a right angle, which controllers take for a reversal."""
    for bend in reversed(cusps(points)):
        arms = points[[bend - 1, bend + 1]] - points[bend]
        lengths = np.linalg.norm(arms, axis=1, keepdims=True)
        for size in _CHAMFERS:
            cut = points[bend] + arms / lengths * min(size, lengths.min() / 2)
            tip = np.insert(cut, 1, points[bend], axis=0)
            if bend < lead_in or _may_cut(tip, lines):
                points = np.concatenate([points[:bend], cut, points[bend + 1 :]])
                break
    return points


def _may_cut(bend: Floats, lines: LineTracer) -> bool:
    """Whether a straight line from the first of three points to the last is a valid shortcut."""
    return len(lines.pull_taut(bend.copy(), keep_margin=False)) == 2
