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
        is_costmap = config.map_kind == 'costmap'
        max_cost = MAX_PASSABLE if is_costmap else min(MAX_PASSABLE, config.occupied_threshold - 1)
        values = resample(mask, grid)
        np.clip(values, FREE, max_cost, out=values, where=values != OBSTACLE)
        self._mask, self._zone_costs = mask, grid.with_data(values)
        self._unknown_cost = config.unknown_cost if config.allow_unknown else MAX_PASSABLE
        if is_costmap:  # the planner does not inflate a costmap, so the zones are inflated here
            walls = replace(config, map_kind='occupancy', occupied_threshold=OBSTACLE)
            self._zone_costs = build_costmap(self._zone_costs, walls)

    def is_built_for(self, mask: Grid, grid: Grid) -> bool:
        return mask is self._mask and grid.is_aligned_with(self._zone_costs)

    def forbids(self, place: Pose, radius: float) -> bool:
        """Whether a forbidden cell lies within about `radius`."""
        costs = self._zone_costs
        window = Window.of((1, 1), tuple(costs.cells_at(place[:2])))
        window = window.grown(int(radius / costs.resolution), costs.data.shape)
        return bool((costs.data[window] == OBSTACLE).any())

    def over(self, values: Values, col: int = 0, row: int = 0) -> Values:
        """Return the map's values from (col, row) on, raised to the mask's.

        Unknown cells stay unknown unless the mask makes them worse.
        """
        zone_costs = self._zone_costs.data[self._zone_costs.window_for(col, row, values)]
        raised = np.maximum(values, zone_costs)
        raised[(values == UNKNOWN) & (zone_costs <= self._unknown_cost)] = UNKNOWN
        return raised
