"""Why a plan failed, where the path is blocked, and what would help."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.grid import FREE, MAX_PASSABLE, Grid
from grid_astar_planner.model.windows import Cells, Mask
from grid_astar_planner.planning.costs import build_costmap
from grid_astar_planner.planning.errors import Cancel, PlanningError
from grid_astar_planner.planning.planner import Plan, Planner
from grid_astar_planner.planning.pose_space import needed_gap
from grid_astar_planner.planning.search_graph import label_regions, rim_cells
from grid_astar_planner.settings.planner import PlannerConfig

Position = tuple[float, ...]
Regions = NDArray[np.int32]  # [rows, cols]: the number of each cell's region, or 0 if blocked

_RADIUS_STEPS_PER_METRE = 100
_GAPS_NAMED = 3


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """What stands between a start and a goal."""

    reachable: Mask  # the cells that the robot can get to
    shut_at: Floats  # [n, 2]: where the least obstructed path is blocked
    largest_radius: float | None  # in whole centimetres, if a smaller robot has a path
    advice: list[str]  # the findings and remedies, as sentences


def diagnose(planner: Planner, start: Position, goal: Position) -> Diagnosis:
    """Explain a query that has no path though both ends are on the map.

    Each remedy is tried with a real plan, so this takes about as long as ten plans.
    """
    if planner.config.needs_yaws:
        return _diagnose_body(planner, start, goal)
    query = _Query(planner.grid, planner.config, start, goal)
    costmap, config = planner.costmap, planner.config
    regions = label_regions(costmap.data, config)
    col, row = costmap.cells_at(start[:2])
    entered = np.append(regions[planner.expanded(start, goal)], regions[row, col])
    reachable = np.isin(regions, np.unique(entered[entered > 0]))

    radius = query.largest_radius()
    through_unknown = not config.allow_unknown and query.attempt(allow_unknown=True) is not None
    relaxed = None
    if radius is not None:
        relaxed = replace(config, robot_radius=radius)
    elif through_unknown:
        relaxed = replace(config, allow_unknown=True)
    shut_at = costmap.centres(_gaps(query.least_obstructed_path(regions, relaxed), regions))
    spacings = np.hypot(*np.diff(shut_at, axis=0, prepend=math.inf).T)
    shut_at = shut_at[spacings > 2 * config.robot_radius]  # merge places that are close together

    advice = []
    if len(shut_at):
        more = ' and further on' if len(shut_at) > _GAPS_NAMED else ''
        places = ', '.join(map(_format_point, shut_at[:_GAPS_NAMED]))
        advice.append(f'The least obstructed way is blocked at {places}{more}.')
    if radius is not None:
        advice.append(f'The largest robot_radius that fits is {radius:g} m.')
    if through_unknown:
        advice.append('With allow_unknown there is a path through unknown space.')
    if (nearest := _nearest(costmap, reachable, goal)) is not None:
        distance = math.dist(nearest, goal[:2])
        advice.append(
            f'The robot can get to {_format_point(nearest)}, {distance:.2f} m from the goal.'
        )
    return Diagnosis(reachable, shut_at, radius, advice)


def first_blocked_place(
    planner: Planner, start: Position, goal: Position, cancel: Cancel
) -> complex | None:
    """Return where the least obstructed path is first blocked: a narrow gap, or else a wall."""
    planner = _as_disc(planner) if planner.config.needs_yaws else planner
    query = _Query(planner.grid, planner.config, start, goal, cancel)
    regions = label_regions(planner.costmap.data, planner.config)
    for relaxed in (replace(planner.config, robot_radius=0.0), None):
        if len(gaps := _gaps(query.least_obstructed_path(regions, relaxed), regions)):
            return complex(*query.grid.centres(gaps[0]))
    return None


def _as_disc(planner: Planner) -> Planner:
    """Return a planner for a circle as wide as the body, which passes the same straight gaps."""
    grid, config = planner.grid, planner.config
    radius = (needed_gap(config, grid.resolution) - grid.resolution) / 2
    return Planner(grid, config.inscribed.changed(robot_radius=radius))


def _diagnose_body(planner: Planner, start: Position, goal: Position) -> Diagnosis:
    grid, disc = planner.grid, _as_disc(planner)
    gap = needed_gap(planner.config, grid.resolution)
    found = diagnose(disc, start, goal)
    advice = [f'The footprint needs a gap of {gap:.2f} m.']
    if _Query(grid, disc.config, start, goal).attempt():
        advice.append('The gaps are wide enough, so it lacks the room to turn or to stand.')
        return Diagnosis(planner.expanded(start, goal), np.empty((0, 2)), None, advice)
    advice += [line for line in found.advice if 'robot_radius' not in line]
    return replace(found, largest_radius=None, advice=advice)


@dataclass(frozen=True)
class _Query:
    """The failed query, to be tried again with other settings."""

    grid: Grid
    config: PlannerConfig
    start: Position
    goal: Position
    cancel: Cancel | None = None

    def attempt(self, **changes: Any) -> Plan | None:
        """Plan with `changes` to the settings. Inflation and smoothing are skipped, for speed."""
        config = replace(
            self.config,
            heuristic='auto',
            inflation_radius=0.0,
            smooth=False,
            max_planning_time=3600.0,
            **changes,
        )
        try:
            return Planner(self.grid, config).plan(self.start, self.goal, cancel=self.cancel)
        except PlanningError:
            return None

    def largest_radius(self) -> float | None:
        """Bisect for the largest radius, below the robot's own, that has a path."""
        if self.config.map_kind == 'costmap':
            return None  # the map is already inflated
        fits, too_large = 0, math.ceil(self.config.robot_radius * _RADIUS_STEPS_PER_METRE)
        while too_large - fits > 1:
            middle = (fits + too_large) // 2
            if self.attempt(robot_radius=middle / _RADIUS_STEPS_PER_METRE):
                fits = middle
            else:
                too_large = middle
        return fits / _RADIUS_STEPS_PER_METRE or None

    def least_obstructed_path(self, regions: Regions, relaxed: PlannerConfig | None) -> Cells:
        """Return a path over few blocked cells: only those that `relaxed` frees, if given."""
        costs = np.where(regions > 0, np.int8(FREE), np.int8(MAX_PASSABLE))
        if relaxed:
            costmap = build_costmap(self.grid, relaxed)
            np.copyto(costs, costmap.data, where=label_regions(costmap.data, relaxed) == 0)
        query = replace(self, grid=self.grid.with_data(costs))
        plan = query.attempt(map_kind='costmap', connectivity=4, cost_weight=100, one_way_lanes=())
        return plan.cells if plan else np.empty((0, 2), dtype=np.int64)


def _gaps(path: Cells, regions: Regions) -> Cells:
    """Return the middle of each blocked stretch that takes `path` from one region to another."""
    visited = regions[path[:, 1], path[:, 0]]
    steps = np.flatnonzero(visited)
    middles = []
    while len(steps):
        last_inside = steps[visited[steps] == visited[steps[0]]][-1]
        steps = steps[steps > last_inside]
        if len(steps):
            middles.append((last_inside + steps[0]) // 2)
    return path[middles]


def _nearest(grid: Grid, reachable: Mask, goal: Position) -> Floats | None:
    # The nearest cell is on the rim, which is far smaller than the region.
    points = grid.centres(rim_cells(reachable))
    return points[np.hypot(*(points - goal[:2]).T).argmin()] if len(points) else None


def _format_point(point: Floats) -> str:
    return f'({point[0]:.2f}, {point[1]:.2f})'
