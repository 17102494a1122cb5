"""Cost-to-go fields as the heuristic.

Steps cost the same both ways, so a field F of costs from any one cell gives the lower bound
|F(cell) - F(goal)|. It is exact where that cell is the goal, and good where it lies beyond the
goal or behind the start. It stays a lower bound until a cost falls below what F was built on.
Fields ignore one-way lanes, which can only raise the true cost.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from grid_astar_planner.model.windows import Cell, Values
from grid_astar_planner.planning.search_graph import FieldTable, largest_region, rim_cells
from grid_astar_planner.settings.planner import PlannerConfig

# Corners first, as fractions of a region's width and height.
_COMPASS = ((0, 0), (1, 1), (1, 0), (0, 1), (0.5, 0), (0.5, 1), (0, 0.5), (1, 0.5))


@dataclass(frozen=True, eq=False)
class CostToGoFields:
    """Fields from some cells, and the costs that they were built on."""

    sources: list[Cell]
    table: FieldTable
    costs: Values

    def bound(self, start: int, goal: int) -> int:
        """Return the lower bound on the cost between two numbered cells."""
        pairs = zip(self.table[start].tolist(), self.table[goal].tolist(), strict=True)
        return int(max(abs(a - b) for a, b in pairs))


def best_table(prepared: Collection[CostToGoFields], start: int, goal: int) -> FieldTable | None:
    """Return the table with the tightest bound for this query. Ties go to the smaller table."""
    if len(prepared) < 2:
        return next((fields.table for fields in prepared), None)
    return max(prepared, key=lambda f: (f.bound(start, goal), -len(f.sources))).table


def landmarks(costs: Values, config: PlannerConfig, count: int) -> list[Cell]:
    """Return up to `count` cells round the rim of the largest passable region."""
    if not count or not len(rim := rim_cells(largest_region(costs, config))):
        return []
    targets = rim.min(axis=0) + np.ptp(rim, axis=0) * np.array(_COMPASS[:count])
    nearest = [rim[((rim - target) ** 2).sum(axis=1).argmin()] for target in targets]
    return [(int(col), int(row)) for col, row in nearest]
