"""From occupancy to cost, on Nav2's published scale."""

import math

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.grid import FREE, INSCRIBED, MAX_PASSABLE, OBSTACLE, UNKNOWN, Grid
from grid_astar_planner.model.windows import Values, Window
from grid_astar_planner.planning._inflation import stamp_obstacles
from grid_astar_planner.settings.planner import PlannerConfig

# A map message's resolution is a float32. This keeps a cell exactly on a radius inside it.
_ROUNDING = 1 + 1e-6


class Inflation:
    """Computes the inflated costs of any window of one map."""

    def __init__(self, grid: Grid, config: PlannerConfig) -> None:
        self._grid, self._config = grid, config
        decayed = config.robot_radius + math.log(252) / max(config.cost_scaling_factor, 1e-9)
        radius = max(config.robot_radius, min(config.inflation_radius, decayed)) * _ROUNDING
        self.reach = int(min(radius / grid.resolution, max(grid.data.shape)))  # cells
        self._stamp = self._costs_round_an_obstacle()

    def costs(self, window: Window, live: NDArray[np.uint8] | None = None) -> Values:
        """Return the costs in `window`, with obstacles where the whole-grid `live` is not 0."""
        around = window.grown(self.reach, self._grid.data.shape)
        inner = window.within(around)
        values = self._grid.data[around]
        if self._config.map_kind == 'occupancy':
            obstacles = values >= self._config.occupied_threshold
        else:
            obstacles = np.zeros(values.shape, dtype=np.bool_)
        if live is not None:
            obstacles |= live[around] > 0

        costs = values[inner].copy()
        stamp_obstacles(obstacles.view(np.uint8), self._stamp, costs, *inner.corner[::-1])
        np.copyto(costs, OBSTACLE, where=obstacles[inner])
        # An unknown cell that may be crossed still costs more near an obstacle.
        highest = self._config.unknown_cost if self._config.allow_unknown else MAX_PASSABLE
        np.copyto(costs, UNKNOWN, where=(values[inner] == UNKNOWN) & (costs <= highest))
        return costs

    def _costs_round_an_obstacle(self) -> Values:
        config = self._config
        rows, cols = (min(self.reach, side) for side in self._grid.data.shape)
        down, across = np.ogrid[-rows : rows + 1, -cols : cols + 1]
        distance = np.hypot(down, across) * self._grid.resolution
        gap = np.maximum(distance - config.robot_radius, 0)
        raw = np.floor(252 * np.exp(-config.cost_scaling_factor * gap))
        costs = np.where(raw >= 1, 1 + 97 * (raw - 1) // 251, FREE).astype(np.int8)
        costs[distance > config.inflation_radius * _ROUNDING] = FREE
        costs[distance <= config.robot_radius * _ROUNDING] = INSCRIBED
        return costs


def build_costmap(grid: Grid, config: PlannerConfig) -> Grid:
    """Return the costs of a whole map."""
    return grid.with_data(Inflation(grid, config.inscribed).costs(Window.of(grid.data.shape)))
