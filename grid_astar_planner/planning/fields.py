"""Cost-to-go fields as the heuristic.

Steps cost the same both ways, so a field F of costs from any one cell gives the lower bound
|F(cell) - F(goal)|. It is exact where that cell is the goal, and good where it lies beyond the
goal or behind the start. It stays a lower bound until a cost falls below what F was built on.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from grid_astar_planner.planning._search import FIELDS_PER_SEARCH
from grid_astar_planner.planning.budget import Budget
from grid_astar_planner.planning.grid import Cell, Values
from grid_astar_planner.planning.terrain import Field, Terrain

MAX_LANDMARKS = 16


@dataclass(frozen=True, eq=False)
class Fields:
    """Fields by the cell that each starts from, and the costs that they were built on."""

    by_source: dict[Cell, Field]
    costs: Values


def goal_field(terrain: Terrain, goal: Cell, budget: Budget) -> Fields:
    return Fields({goal: terrain.field(goal, budget)}, terrain.costmap.data)


def landmark_fields(terrain: Terrain, count: int, budget: Budget) -> Fields:
    """Build fields from `count` cells of the largest region, each as far as can be from the rest."""
    by_source: dict[Cell, Field] = {}
    seed = _cell_of_largest_region(terrain)
    if seed is not None:
        distance = terrain.field(seed, budget)
        distance[~terrain.kernel.reached()] = 0
        for _ in range(count):
            row, col = divmod(int(distance.argmax()), terrain.shape[1])
            if not distance.any():
                break
            by_source[col, row] = terrain.field((col, row), budget)
            np.minimum(distance, by_source[col, row], out=distance)
    return Fields(by_source, terrain.costmap.data)


def best_fields(prepared: Iterable[Fields], start: int, goal: int) -> list[Field]:
    """Return the few fields that bound the cost between two numbered cells most tightly."""
    fields = [field for group in prepared for field in group.by_source.values()]
    fields.sort(key=lambda field: -abs(field.item(start) - field.item(goal)))
    return fields[:FIELDS_PER_SEARCH]


def _cell_of_largest_region(terrain: Terrain) -> Cell | None:
    regions, count = ndimage.label(terrain.passable(terrain.costmap.data))
    if not count:
        return None
    largest = np.bincount(regions.reshape(-1))[1:].argmax() + 1
    row, col = divmod(int((regions == largest).argmax()), terrain.shape[1])
    return col, row
