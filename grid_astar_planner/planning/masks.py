"""Resampling a mask onto the map, and turning speed zones into costs."""

import math

import numpy as np
from scipy import ndimage

from grid_astar_planner.model.grid import FREE, MAX_PASSABLE, OBSTACLE, Grid
from grid_astar_planner.model.mask import speed_fractions
from grid_astar_planner.model.windows import Values, Window
from grid_astar_planner.settings.planner import PlannerConfig

_SLOWEST = 0.05  # of the top speed; a slower zone costs the same
_MARGIN = 0.1  # m beyond the body, so that a path beside a zone is not slowed by it


class SpeedCosts:
    """Raises each cell's weight by the time lost there, as a multiple of the time at top speed.

    Costs cannot exceed 98, so `config` has a higher cost_weight and other costs are scaled down.
    """

    def __init__(self, mask: Grid, grid: Grid, config: PlannerConfig) -> None:
        values = resample(mask.with_data(np.where(mask.data == OBSTACLE, FREE, mask.data)), grid)
        reach = math.ceil((config.body.radius + _MARGIN) / grid.resolution)
        self._zones = ndimage.maximum_filter(values.clip(min=FREE), 2 * reach + 1)
        shares = speed_fractions(np.arange(self._zones.max() + 1, dtype=np.int8))
        lost = 1 / np.maximum(shares, _SLOWEST) - 1
        weight = min(config.cost_weight + float(lost[-1]), config.upper_limit('cost_weight'))
        costs = np.arange(256).astype(np.int8)  # every cell value; -1 is the last entry
        sums = (config.cost_weight * costs + MAX_PASSABLE * lost[:, None]) / (weight or 1)
        is_scaled = (costs >= FREE) & (costs <= MAX_PASSABLE)
        scaled = np.minimum(np.ceil(sums - 1e-6), MAX_PASSABLE)
        self._table = np.where(is_scaled, scaled, costs).astype(np.int8)
        unknown_cost = int(self._table[0, config.unknown_cost])
        self.config = config.changed(cost_weight=weight, unknown_cost=unknown_cost)

    def added_to(self, costs: Values, window: Window) -> Values:
        return np.asarray(self._table[self._zones[window], costs])


def resample(mask: Grid, grid: Grid) -> Values:
    """Return the mask's value at each cell of `grid`, and 0 beyond the mask."""
    if mask.is_aligned_with(grid):
        return mask.data.copy()
    data = mask.data
    if grid.resolution > mask.resolution * 1.001:  # a thin line must not fall between samples
        reach = math.ceil(grid.resolution / mask.resolution / 2)
        data = ndimage.maximum_filter(data, 2 * reach + 1)
    # Where the first cell and its two neighbours lie on the mask, as (row, col).
    first, *others = mask.to_grid(grid.centres([(0, 0), (0, 1), (1, 0)]))[:, ::-1] - 0.5
    values: Values = ndimage.affine_transform(
        data, (others - first).T, first, grid.data.shape, order=0, mode='grid-constant'
    )
    return values
