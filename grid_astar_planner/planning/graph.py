"""A* on any weighted graph, in plain Python. `_search.pyx` is the fast version for grids."""

import heapq
import itertools
import math
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from grid_astar_planner.planning.errors import PlanningError, Reason

Vertex = TypeVar('Vertex', bound=Hashable)


def astar(
    start: Vertex,
    goal: Vertex,
    neighbours: Callable[[Vertex], Iterable[tuple[Vertex, float]]],
    heuristic: Callable[[Vertex], float] = lambda _: 0.0,
) -> tuple[list[Vertex], float]:
    """Return the cheapest path from `start` to `goal`, and its cost.

    `neighbours(vertex)` yields (neighbour, cost of that edge). `heuristic(vertex)` must never
    overestimate the cost left; without one this is Dijkstra's search. Raises `PlanningError`
    if there is no path, and `ValueError` for a negative edge.
    """
    cost_to = {start: 0.0}
    parent: dict[Vertex, Vertex] = {}
    arrival = itertools.count()  # breaks remaining ties, since vertices need not be comparable
    open_list = [(0.0, 0.0, next(arrival), 0.0, start)]

    while open_list:
        *_, cost, vertex = heapq.heappop(open_list)
        if cost > cost_to[vertex]:
            continue  # a stale entry: the vertex has found a cheaper parent since
        if vertex == goal:  # its cost is final when it is popped, not when it is pushed
            path = [goal]
            while path[-1] != start:
                path.append(parent[path[-1]])
            return path[::-1], cost
        for neighbour, step in neighbours(vertex):
            if not step >= 0:
                raise ValueError(f'the edge from {vertex!r} to {neighbour!r} costs {step}')
            g = cost + step
            if g < cost_to.get(neighbour, math.inf):
                cost_to[neighbour], parent[neighbour] = g, vertex
                h = heuristic(neighbour)
                heapq.heappush(open_list, (g + h, h, next(arrival), g, neighbour))

    raise PlanningError(Reason.NO_VALID_PATH, f'no path leads from {start!r} to {goal!r}')
