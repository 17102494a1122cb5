"""The ways between an exact pose and the lattice: a turn, a straight line and a turn."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.geometry import Floats, Points, as_points, as_xy, wrap_angles
from grid_astar_planner.model.windows import Cell
from grid_astar_planner.planning.headings import REVERSING, SLIDING, YAWS, nearest_headings
from grid_astar_planner.planning.lattice import Hull, Lattice

_AROUND = as_points(np.argwhere(np.ones((9, 9))) - 4)
_AROUND = _AROUND[np.abs(_AROUND).argsort(kind='stable')]
_NEIGHBOURS, _WITHOUT_YAW = _AROUND[:9], _AROUND[:49]

# Cells ahead of a pose and behind it. The farther they are, the less it has to turn for them.
_IN_LINE = np.add.outer(np.outer((1, -1), (2, 3, 5, 8, 12, 18)), (0.5j, -0.5j)).ravel()
_FARTHEST = 20  # cells

# Radii of the body. Along a wall it can turn too little for another heading, and edges away.
_EDGING = np.add.outer(np.outer((1, -1), (1.5, 2.5, 4)), (0.12j, -0.12j, 0.22j, -0.22j)).ravel()
_WIDEST_GAP = float(np.diff(YAWS).max())  # rad between two headings


class End(NamedTuple):
    """A start or a goal, in cell units. Without a yaw it may have any."""

    point: complex
    yaw: float | None

    @property
    def cell(self) -> Cell:
        return math.floor(self.point.real), math.floor(self.point.imag)


class Links(NamedTuple):
    """For each, a row for the kernel, and the body's yaw on the line."""

    rows: NDArray[np.int64]  # cell, heading, cost
    yaws: Floats


class Linker:
    """Finds the links of one query. `hull` is what must stay clear on them."""

    def __init__(self, lattice: Lattice, may_reverse: bool, hull: Hull) -> None:
        self._lattice, self._may_reverse, self._hull = lattice, may_reverse, hull

    def links(self, end: End, *, is_start: bool) -> Links:
        """Return the links from a start, or those to a goal."""
        lattice, (col, row) = self._lattice, end.cell
        if not lattice.cramped[row, col] and lattice.graph.is_passable(end.cell):
            bearing = cmath.phase(
                (complex(col + 0.5, row + 0.5) - end.point) * (1 if is_start else -1)
            )
            return Links(np.array([[lattice.graph.index(end.cell), 0, 0]]), np.array([bearing]))
        near = end.point + (_WITHOUT_YAW if end.yaw is None else _NEIGHBOURS)
        points = np.floor(as_xy(near if end.yaw is None else np.append(near, self._in_line(end))))
        points = points[lattice.graph.costmap.contains(points)]
        centres = np.unique(as_points(points + 0.5))
        others, yaws, factors = self._lines(end, centres, is_start)
        headings = nearest_headings(yaws)
        costs = self._costs(end, others, YAWS[headings], yaws, factors, is_start)
        cells = np.floor(as_xy(others)).astype(np.int64) @ (1, lattice.graph.shape[1])
        is_free = np.isfinite(costs)
        rows = np.column_stack(
            [cells, headings, np.ceil(np.where(is_free, costs, 0)).astype(np.int64)]
        )
        return Links(rows[is_free], yaws[is_free])

    def direct(self, start: End, goal: End) -> tuple[int, float] | None:
        """Return the cost and the yaw of the best line straight to a goal that is near, if any."""
        if abs(goal.point - start.point) > _FARTHEST:
            return None
        others, yaws, factors = self._lines(
            start._replace(yaw=goal.yaw) if start.yaw is None else start,
            np.array([goal.point]),
            True,
            both_ways=True,
        )
        last = yaws if goal.yaw is None else np.full(len(yaws), goal.yaw)
        costs = self._costs(start, others, last, yaws, factors, is_start=True)
        best = costs.argmin()
        return (math.ceil(costs[best]), float(yaws[best])) if np.isfinite(costs[best]) else None

    def _in_line(self, end: End) -> Points:
        x, y, yaw = end.point.real, end.point.imag, end.yaw or 0.0
        wiggle = [[(x, y, yaw - _WIDEST_GAP), (x, y, yaw + _WIDEST_GAP)]]
        is_tight = self._lattice.clearances(wiggle)[0] < self._lattice.hull.padding
        ahead = np.append(_IN_LINE, _EDGING * self._lattice.radius) if is_tight else _IN_LINE
        return np.asarray(end.point + ahead * cmath.rect(1, yaw))

    def _lines(
        self, end: End, others: Points, is_start: bool, both_ways: bool = False
    ) -> tuple[Points, Floats, Floats]:
        """Return the ways to drive between an end and other points: point, yaw and cost factor."""
        shifts = (others - end.point) * (1 if is_start else -1)
        own = np.full(len(others), end.yaw or 0.0)
        ahead = np.where(np.abs(shifts) > 1e-9, np.angle(shifts), own)
        is_known = end.yaw is not None and not both_ways
        is_ahead = np.cos(ahead - own) >= 0
        is_beside = np.abs(shifts) < 2.2
        ways = [(ahead, 1.0, is_ahead | (is_beside & (not self._may_reverse)) | (not is_known))]
        if self._may_reverse:
            ways.append((ahead + math.pi, REVERSING, ~is_ahead | (not is_known)))
            if self._lattice.slides and end.yaw is not None:
                ways.append((own, SLIDING, is_beside | both_ways))
        return (
            np.concatenate([others[chosen] for _, _, chosen in ways]),
            np.concatenate([yaws[chosen] for yaws, _, chosen in ways]),
            np.concatenate([np.full(chosen.sum(), factor) for _, factor, chosen in ways]),
        )

    def _costs(
        self,
        end: End,
        others: Points,
        other_yaws: Floats,
        yaws: Floats,
        factors: Floats,
        is_start: bool,
    ) -> Floats:
        """Return what each line and its two turns cost; infinite if the body has no room."""
        lattice, count = self._lattice, len(others)
        poses = np.empty((count, 4, 3))
        poses[:, :2, :2], poses[:, 2:, :2] = (
            (end.point.real, end.point.imag),
            as_xy(others)[:, None],
        )
        turns = wrap_angles(
            np.array([(yaws if end.yaw is None else end.yaw) - yaws, other_yaws - yaws])
        )
        poses[..., 2] = yaws[:, None]
        poses[:, 0, 2] += turns[0]
        poses[:, 3, 2] += turns[1]

        own, cells = np.array(end.cell), np.floor(as_xy(others)).astype(np.int64)
        first, shifts = (own, cells - own) if is_start else (cells, own - cells)
        numbers = np.broadcast_to(first @ (1, lattice.graph.shape[1]), count)
        prices = lattice.kernel.prices(np.column_stack([numbers, shifts])).astype(np.float64)
        prices[prices < 0] = math.inf
        if is_start and not lattice.graph.is_passable(end.cell):  # the way out of blocked cells
            is_out = lattice.graph.passable(lattice.graph.costmap.data[cells[:, 1], cells[:, 0]])
            prices = np.where(
                is_out, np.hypot(*shifts.T) * 2 * lattice.graph.half_steps.max(), math.inf
            )

        costs = np.zeros(count)
        parts = (
            (1, prices * factors),
            (2, np.abs(turns[1]) * lattice.turn_cost),
            (0, np.abs(turns[0]) * lattice.turn_cost),
        )
        for part, price in parts:  # the cheapest check first
            (open_ways,) = np.nonzero(np.isfinite(costs + price))
            room = lattice.clearances(poses[open_ways, part : part + 2], self._hull)
            surcharges = np.full(count, math.inf)
            surcharges[open_ways] = np.where(
                room >= self._hull.padding, lattice.surcharges(room), math.inf
            )
            costs += np.where(np.isfinite(surcharges), price, 1) * surcharges
        return costs
