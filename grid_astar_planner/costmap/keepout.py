"""Zones that the robot must stay out of, drawn on a mask of any size, place or resolution."""

from dataclasses import replace

import numpy as np

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.grid import FREE, MAX_PASSABLE, OBSTACLE, UNKNOWN, Grid
from grid_astar_planner.model.windows import Values, Window
from grid_astar_planner.planning.costs import build_costmap
from grid_astar_planner.planning.masks import resample
from grid_astar_planner.settings.planner import PlannerConfig


class Keepout:
    """A mask laid over the cells of one map, which is in the same frame.

    As in Nav2, 100 forbids a cell and a lower value makes it costly. Unlike there, a forbidden
    zone is inflated like a wall, so that the whole body stays out.
    """

    def __init__(self, mask: Grid, grid: Grid, config: PlannerConfig) -> None:
        inflated = config.map_kind == 'costmap'
        costly = MAX_PASSABLE if inflated else min(MAX_PASSABLE, config.occupied_threshold - 1)
        values = resample(mask, grid)
        np.clip(values, FREE, costly, out=values, where=values != OBSTACLE)
        self._mask, self._least = mask, grid.with_data(values)
        self._unknown_cost = config.unknown_cost if config.allow_unknown else MAX_PASSABLE
        if inflated:  # so the planner will not do it
            walls = replace(config, map_kind='occupancy', occupied_threshold=OBSTACLE)
            self._least = build_costmap(self._least, walls)

    def is_of(self, mask: Grid, grid: Grid) -> bool:
        return mask is self._mask and grid.is_aligned_with(self._least)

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
