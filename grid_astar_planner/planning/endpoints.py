"""Where a search starts and ends when the robot or its goal is not on a passable cell."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import ndimage

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.grid import OBSTACLE
from grid_astar_planner.model.windows import Cell, Mask, Window
from grid_astar_planner.planning.errors import Budget, PlanningError
from grid_astar_planner.planning.graph import astar
from grid_astar_planner.planning.moves import MOVES
from grid_astar_planner.planning.search_graph import SearchGraph
from grid_astar_planner.settings.planner import PlannerConfig

_OUT = (-1, -1)  # a virtual goal that every exit cell leads to
_TILE = 64  # cells; the side of an area that is processed between two checks of the budget


def escape_path(
    graph: SearchGraph, config: PlannerConfig, start: Cell, dead_ends: list[Mask], budget: Budget
) -> list[Cell] | None:
    """Return the shortest path from `start` to a passable cell outside `dead_ends`, or None.

    The path is at most about two robot radii long and enters no obstacle. It never moves closer to
    an obstacle that is within the inflation radius.
    """

    def is_exit(cell: Cell) -> bool:
        return not any(region[cell[1], cell[0]] for region in dead_ends)

    if graph.is_passable(start):
        return [start] if is_exit(start) else None

    longest = 2 * config.robot_radius / graph.costmap.resolution + 1  # cells
    clearance = _clearances(graph, config)

    def steps(cell: Cell) -> Iterator[tuple[Cell, float]]:
        budget.check()
        col, row = cell
        if graph.is_passable(cell):
            if is_exit(cell):
                yield _OUT, 0.0
        elif math.dist(cell, start) < longest and (here := clearance(col, row)):
            for right, up in MOVES[: config.connectivity]:
                cuts_a_corner = not (clearance(col + right, row) and clearance(col, row + up))
                if clearance(col + right, row + up) >= here and not cuts_a_corner:
                    yield (col + right, row + up), math.hypot(right, up)

    with contextlib.suppress(PlanningError):
        path, length = astar(start, _OUT, steps)
        return path[:-1] if length <= longest else None
    budget.check()  # the search may have ended because the budget ran out
    return None


def _clearances(graph: SearchGraph, config: PlannerConfig) -> Callable[[int, int], float]:
    """Return clearance(col, row), in cells, up to the inflation radius. It is 0 off the map."""
    cap = max(max(config.robot_radius, config.inflation_radius) / graph.costmap.resolution, 1)

    @functools.cache
    def tile_at(corner: Cell) -> tuple[Cell, Floats]:
        window = Window.of((_TILE, _TILE), corner).grown(math.ceil(cap) + 1, graph.shape)
        open_space = graph.costmap.data[window] != OBSTACLE
        clearances = np.full(open_space.shape, cap, dtype=np.float64)
        if not open_space.all():
            np.minimum(clearances, ndimage.distance_transform_edt(open_space), out=clearances)
        return window.corner, clearances

    def clearance(col: int, row: int) -> float:
        if not (0 <= row < graph.shape[0] and 0 <= col < graph.shape[1]):
            return 0.0
        (left, top), clearances = tile_at((col - col % _TILE, row - row % _TILE))
        return float(clearances[row - top, col - left])

    return clearance


def nearest_goal_cell(
    graph: SearchGraph,
    goal: Floats,
    tolerance: float,
    budget: Budget,
    reachable: Mask | None = None,
) -> Cell | None:
    """Return the goal's own cell if it is usable, or else the first of `places_near`, or None."""
    own = int(goal[0]), int(goal[1])
    if graph.is_passable(own) and (reachable is None or reachable[own[1], own[0]]):
        return own

    centre = next(places_near(graph, goal, tolerance, budget, reachable), None)
    return None if centre is None else (int(centre[0]), int(centre[1]))


def places_near(
    graph: SearchGraph,
    goal: Floats,
    tolerance: float,
    budget: Budget,
    reachable: Mask | None = None,
) -> Iterator[Floats]:
    """Yield the centres of the usable cells within `tolerance` metres of `goal`, nearest first.

    `goal` is in cell units. A usable cell is passable, `reachable`, and not behind a wall.
    """
    (x, y), radius, inner = goal, tolerance / graph.costmap.resolution, -1.0
    own = Window.of((1, 1), (int(x), int(y)))
    while inner < min(radius, math.hypot(*graph.shape)):
        budget.check()
        outer = min(inner + _TILE, radius)
        window = own.grown(math.ceil(outer), graph.shape)
        usable = graph.passable(graph.costmap.data[window])
        if reachable is not None:
            usable &= reachable[window]
        centres = window.cells_where(usable) + 0.5
        distances = np.hypot(*(centres - goal).T)
        in_ring = (inner < distances) & (distances <= outer)
        centres, inner = centres[in_ring][np.argsort(distances[in_ring], kind='stable')], outer
        while (first := graph.lines.first_in_sight(x, y, np.ascontiguousarray(centres))) >= 0:
            yield centres[first]
            centres = centres[first + 1 :]
