"""The result of planning."""

from dataclasses import dataclass

from grid_astar_planner.geometry import Floats
from grid_astar_planner.planning.grid import Cells


@dataclass(frozen=True, eq=False)
class Plan:
    """A path, in the map's frame, and what it took to find it."""

    poses: Floats  # [n, 3]: x, y, yaw; what the robot follows
    cells: Cells  # [m, 2]: col, row; what the search found
    cost: float  # of `cells`, in weighted metres
    length: float  # of `poses`, in metres
    expansions: int  # cells taken off the open list, the goal included
    goal_offset: float  # metres between the goal asked for and the last pose
