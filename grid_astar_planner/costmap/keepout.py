"""Zones that the robot must stay out of, drawn on a mask of any size, place or resolution."""

import math
from dataclasses import replace

import numpy as np
from scipy import ndimage

from grid_astar_planner.model.geometry import Pose, wrap_angle
from grid_astar_planner.model.grid import FREE, MAX_PASSABLE, OBSTACLE, UNKNOWN, Grid
from grid_astar_planner.model.windows import Values, Window
from grid_astar_planner.planning.costs import build_costmap
from grid_astar_planner.settings.planner import PlannerConfig


class Keepout:
    """A mask laid over the cells of one map, which is in the same frame.

    As in Nav2, 100 forbids a cell and a lower value makes it costly. Unlike there, a forbidden
    zone is inflated like a wall, so that the whole body stays out.
    """

    def __init__(self, mask: Grid, grid: Grid, config: PlannerConfig) -> None:
        inflated = config.map_kind == 'costmap'
        costly = MAX_PASSABLE if inflated else min(MAX_PASSABLE, config.occupied_threshold - 1)
        values = _resample(mask, grid)
        np.clip(values, FREE, costly, out=values, where=values != OBSTACLE)
        self._mask, self._least = mask, grid.with_data(values)
        self._unknown_cost = config.unknown_cost if config.allow_unknown else MAX_PASSABLE
        if inflated:  # so the planner will not do it
            walls = replace(config, map_kind='occupancy', occupied_threshold=OBSTACLE)
            self._least = build_costmap(self._least, walls)

    def is_of(self, mask: Grid, grid: Grid) -> bool:
        """Whether it was made of this mask, in this place, for these cells."""
        same_mask = mask.data is self._mask.data and mask.origin == self._mask.origin
        return same_mask and grid.is_aligned_with(self._least)

    def has_drifted_from(self, origin: Pose) -> bool:
        """Whether the mask, if it lay at `origin` now, would be over a cell away anywhere."""
        mask = self._mask
        diagonal = math.hypot(*mask.data.shape) * mask.resolution
        swing = abs(wrap_angle(origin.yaw - mask.origin.yaw)) * diagonal
        return origin.distance_to(mask.origin) + swing > self._least.resolution

    def forbids(self, place: Pose, radius: float) -> bool:
        """Whether a forbidden cell lies within about `radius`."""
        least = self._least
        window = Window.of((1, 1), tuple(least.cells_at(place[:2])))
        return bool(
            (
                least.data[window.grown(int(radius / least.resolution), least.data.shape)]
                == OBSTACLE
            ).any()
        )

    def over(self, values: Values, col: int = 0, row: int = 0) -> Values:
        """Return the map's values from (col, row) on, raised to the mask's.

        Unknown cells stay unknown unless the mask makes them worse.
        """
        least = self._least.data[self._least.window_for(col, row, values)]
        raised = np.maximum(values, least)
        raised[(values == UNKNOWN) & (least <= self._unknown_cost)] = UNKNOWN
        return raised


def _resample(mask: Grid, grid: Grid) -> Values:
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
