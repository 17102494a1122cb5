"""The cheapest cells from a start to a goal, either of which may be blocked."""

from dataclasses import dataclass

import numpy as np

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.grid import INSCRIBED, OBSTACLE, UNKNOWN
from grid_astar_planner.model.windows import Cell, Cells, Mask
from grid_astar_planner.planning.endpoints import escape_path, nearest_goal_cell
from grid_astar_planner.planning.errors import Budget, PlanningError, Reason
from grid_astar_planner.planning.fields import best_table
from grid_astar_planner.planning.inflated_costmap import InflatedCostmap
from grid_astar_planner.settings.planner import PlannerConfig

_WHY_BLOCKED = {
    OBSTACLE: 'is inside an obstacle',
    INSCRIBED: 'is too close to an obstacle for the robot to fit',
    UNKNOWN: 'is in unknown space (set allow_unknown to plan there)',
}


@dataclass
class SearchQuery:
    """One query. `start` and `goal` are points on the map, in cell units."""

    inflated: InflatedCostmap
    config: PlannerConfig
    start: Floats
    goal: Floats
    budget: Budget
    expanded: Mask | None = None  # receives the cells that are expanded
    expansions: int = 0

    def solve(self) -> tuple[Cells, int]:
        """Return the cells, and how many of them lead out of a blocked start."""
        graph, start = self.inflated.graph, (int(self.start[0]), int(self.start[1]))
        dead_ends: list[Mask] = []
        while escape := escape_path(graph, self.config, start, dead_ends, self.budget):
            cells = self._search(escape[-1])
            if cells is not None:
                lead_in = escape[:-1]
                return (np.concatenate([lead_in, cells]) if lead_in else cells), len(lead_in)
            assert self.inflated.reachable_region is not None
            dead_ends.append(self.inflated.reachable_region)

        if not dead_ends:
            raise PlanningError(
                Reason.START_OCCUPIED,
                f'the start {self._describe_blocked(self.start)}, with no safe way out; '
                'move the robot clear, or check its localisation and robot_radius',
            )
        raise PlanningError(
            Reason.NO_VALID_PATH,
            'every way from the start to the goal is blocked or too narrow for a radius of '
            f'{self.config.robot_radius:g} m; open one, or choose another goal',
        )

    def _search(self, start: Cell) -> Cells | None:
        """Search from a passable cell. A failure leaves `reachable_region` set."""
        inflated, graph = self.inflated, self.inflated.graph
        tolerance, budget = self.config.goal_tolerance, self.budget
        goal = nearest_goal_cell(graph, self.goal, tolerance, budget)
        if goal is None:
            raise PlanningError(
                Reason.GOAL_OCCUPIED,
                f'the goal {self._describe_blocked(self.goal)}, with no free place within '
                f'{self.config.goal_tolerance:g} m; move it, or raise goal_tolerance',
            )
        while True:
            if (region := inflated.reachable_region) is not None and region[start[1], start[0]]:
                goal = nearest_goal_cell(graph, self.goal, tolerance, budget, region)
            if goal is None:
                return None
            fields = best_table(inflated.fields.values(), graph.index(start), graph.index(goal))
            cells = graph.search(start, goal, self.budget, fields, self.expanded)
            self.expansions += graph.kernel.expansions
            if cells is not None:
                return cells
            inflated.reachable_region = graph.kernel.reached().reshape(graph.shape)

    def _describe_blocked(self, point: Floats) -> str:
        costmap = self.inflated.graph.costmap
        x, y = costmap.to_world(point)
        return f'({x:.2f}, {y:.2f}) {_WHY_BLOCKED[costmap.data[int(point[1]), int(point[0])]]}'
