"""A costmap as the graph that is searched: which steps exist and what they cost."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.grid import MAX_PASSABLE, OBSTACLE, UNKNOWN, Grid
from grid_astar_planner.model.windows import Cell, Cells, Mask, Values, Window
from grid_astar_planner.planning._lines import LineTracer, sum_steps
from grid_astar_planner.planning._search import Kernel
from grid_astar_planner.planning.errors import Budget
from grid_astar_planner.planning.lanes import LaneLayer
from grid_astar_planner.planning.moves import find_moves
from grid_astar_planner.settings.planner import PlannerConfig

FieldTable = NDArray[np.uint32]  # [cell, field]; kernel costs, capped at the type's maximum

# Half a straight and half a diagonal step over free cells, in the kernel's integer costs.
# 577 / 408 is within 1.6e-6 of the root of 2, and 49 makes the default weights exact.
_HALF_STEPS = (408 * 49, 577 * 49)
STRAIGHT_STEP = 2 * _HALF_STEPS[0]
_BLOCKED = MAX_PASSABLE + 1


def passable(costs: Values, config: PlannerConfig) -> Mask:
    return (costs if config.allow_unknown else costs.view(np.uint8)) <= MAX_PASSABLE


def label_regions(costs: Values, config: PlannerConfig) -> NDArray[np.int32]:
    """Number the regions within which the robot can move, and blocked cells 0.

    No step cuts a corner, so 8 neighbours join the same cells as 4.
    """
    regions = np.zeros(costs.shape, dtype=np.int32)
    ndimage.label(passable(costs, config), output=regions)
    return regions


def largest_region(costs: Values, config: PlannerConfig) -> Mask:
    """Return the largest region that the robot can move in; empty if it fits nowhere."""
    regions = label_regions(costs, config)
    bands = Window.of(regions.shape).bands()  # to save memory, as bincount copies its input
    count = regions.max() + 2
    sizes = sum(np.bincount(regions[band].ravel(), minlength=count) for band in bands)
    return np.asarray(regions == np.asarray(sizes)[1:].argmax() + 1)


def rim_cells(region: Mask) -> Cells:
    return np.argwhere(region & ~ndimage.binary_erosion(region))[:, ::-1]


class SearchGraph:
    """Owns a costmap and keeps the kernel's view of it up to date."""

    def __init__(self, costmap: Grid, config: PlannerConfig) -> None:
        self.costmap, self._config = costmap, config
        self.shape = costmap.data.shape

        # Tables by cell value, in which -1 is the last entry.
        values = np.arange(256, dtype=np.uint8)
        values[UNKNOWN] = config.unknown_cost
        self._scaled_weights = MAX_PASSABLE + config.cost_weight * values.astype(np.float64)
        self._ranks = np.minimum(values, _BLOCKED)
        if not config.allow_unknown:
            self._ranks[UNKNOWN] = _BLOCKED
        weights = 1 + config.cost_weight * self._ranks.astype(np.float64) / MAX_PASSABLE
        half_steps = np.rint(np.outer(_HALF_STEPS, weights)).astype(np.int64)
        weights[self._ranks == _BLOCKED] = math.inf
        self.weights = weights

        self.lanes = LaneLayer(config.lanes, config.lane_padding, costmap)
        self.moves = np.zeros(self.shape, dtype=np.uint16)
        for band in Window.of(self.shape).bands():
            self._find_moves(band)
        self.kernel = Kernel(costmap.data, self.moves, half_steps)
        costs = costmap.data.view(np.uint8)
        self.lines = LineTracer(costs, self.moves, weights, self._ranks, self.lanes.table)

    def passable(self, costs: Values) -> Mask:
        return passable(costs, self._config)

    def is_passable(self, cell: Cell) -> bool:
        return bool(self._ranks[self.costmap.data[cell[1], cell[0]]] < _BLOCKED)

    def is_cheaper_than(self, costs: Values, window: Window) -> bool:
        """Whether any cell of `window` is now cheaper than it is in the whole-grid `costs`."""
        now, then = self.costmap.data[window], costs[window]
        differs = now != then
        return bool((self._ranks[now[differs]] < self._ranks[then[differs]]).any())

    def write(self, window: Window, costs: Values) -> None:
        self.costmap.data[window] = costs
        self._find_moves(window.grown(1, self.shape))

    def set_lanes(self, lanes: LaneLayer) -> None:
        """Replace the lanes by none, or by others on the same strips."""
        windows, self.lanes = lanes.windows or self.lanes.windows, lanes
        for window in windows:
            self._find_moves(window)

    def index(self, cell: Cell) -> int:
        """Return the number of a cell in the kernel and in a field."""
        return cell[1] * int(self.shape[1]) + cell[0]

    def search(
        self,
        start: Cell,
        goal: Cell,
        budget: Budget,
        fields: FieldTable | None = None,
        expanded: Mask | None = None,
    ) -> Cells | None:
        """Return the cells from `start` to `goal`, both passable, or None if none lead there."""
        heuristic = self._config.heuristic
        if heuristic == 'auto':
            heuristic = 'octile' if self._config.connectivity == 8 else 'manhattan'
        found = self.kernel.search(
            self.index(start),
            self.index(goal),
            check=budget.check,
            deadline=budget.deadline,
            heuristic=heuristic,
            weight=self._config.heuristic_weight,
            fields=fields,
            expanded=None if expanded is None else expanded.reshape(-1).view(np.uint8),
        )
        return self.kernel.path() if found else None

    def fields(self, sources: Sequence[Cell], budget: Budget) -> FieldTable:
        """Return the costs from each source. Capping them leaves every lower bound valid."""
        table = np.empty((self.costmap.data.size, len(sources)), dtype=np.uint32)
        for column, source in zip(table.T, sources, strict=True):
            self._flood(source, budget)
            self.kernel.write_capped_costs(column)
        return table

    def costs_from(self, source: Cell, budget: Budget) -> Floats:
        """Return the costs from `source` in weighted metres, infinite where unreachable."""
        self._flood(source, budget)
        costs = self.kernel.costs_from_start().astype(np.float64)
        costs *= self.costmap.resolution / STRAIGHT_STEP
        costs[~self.kernel.reached()] = math.inf
        return costs.reshape(self.shape)

    def cost_of(self, cells: Cells) -> float:
        """Return the cost of a path of neighbouring cells, free of the kernel's rounding."""
        values = self.costmap.data.view(np.uint8)
        straight, diagonal = sum_steps(values, self._scaled_weights, cells)
        total = straight + math.sqrt(2) * diagonal
        return total / (2 * MAX_PASSABLE) * self.costmap.resolution

    def _flood(self, source: Cell, budget: Budget) -> None:
        self.kernel.search(self.index(source), -1, check=budget.check, deadline=budget.deadline)

    def _find_moves(self, window: Window) -> None:
        rows, cols = self.moves[window].shape
        left, top = window.corner
        bordered = Window.of((rows + 2, cols + 2), (left - 1, top - 1))
        on_grid = window.grown(1, self.shape)
        costs = np.full((rows + 2, cols + 2), OBSTACLE, dtype=np.int8)
        costs[on_grid.within(bordered)] = self.costmap.data[on_grid]
        moves = find_moves(costs, self.passable(costs), self._config.connectivity)
        self.moves[window] = self.lanes.applied_to(moves, window)
