"""The cheapest way for a polygon from one exact pose to another, on the lattice between them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import Flags, Floats, Points, as_points
from grid_astar_planner.model.grid import UNKNOWN
from grid_astar_planner.model.windows import Mask, Window
from grid_astar_planner.planning.ends import places_near
from grid_astar_planner.planning.errors import Budget, PlanningError, Reason
from grid_astar_planner.planning.fields import best_table
from grid_astar_planner.planning.headings import YAWS
from grid_astar_planner.planning.inflated_costmap import InflatedCostmap
from grid_astar_planner.planning.lattice import Hull, Lattice, thinner
from grid_astar_planner.planning.links import End, Linker, Links
from grid_astar_planner.settings.planner import PlannerConfig

_GOALS_TRIED = 100  # of the places that fit, where the nearest cannot be reached
_HALVINGS = 4  # of the gap between a moved goal and the one asked for
_LEAST_ROOM = 2e-3  # cells
_ESCAPE_RADII = 2  # of the body, from a tight start, within which it may keep less room


class BodyPath(NamedTuple):
    """Straight lines between turns on the spot, in cell units."""

    points: Points
    yaws: Floats  # the body's on each line
    goal: End
    cost: int  # in the kernel's units


@dataclass
class BodyQuery:
    """One query, whose ends are on the map."""

    inflated: InflatedCostmap
    lattice: Lattice
    config: PlannerConfig
    start: End
    goal: End
    budget: Budget
    may_reverse: bool
    expanded: Mask | None = None  # receives the cells that are expanded
    expansions: int = 0

    def solve(self) -> BodyPath:
        could_start = False
        try:
            for hull in self._hulls():
                sources = Linker(self.lattice, self.may_reverse, hull).links(
                    self.start, is_start=True
                )
                path, has_left = self._search(hull, sources)
                if path:
                    return path
                could_start |= len(sources.rows) > 0
                if has_left:
                    break
        finally:
            self.lattice.kernel.release()
        turning = '' if self.may_reverse else ' without reversing'
        if not could_start:
            raise PlanningError(
                Reason.START_OCCUPIED,
                f'at the start {self._describe(self.start)}, with no safe way out{turning}; '
                'move the robot clear, or check its localisation and footprint',
            )
        raise PlanningError(
            Reason.NO_VALID_PATH,
            'every way from the start to the goal is shut, narrower than the '
            f'{needed_gap(self.config, self.lattice.graph.costmap.resolution):.2f} m that the '
            f'footprint needs, or too tight to turn in{turning}; open one, or choose another goal',
        )

    def _hulls(self) -> Iterator[Hull]:
        """Yield the hull, and then ever thinner ones for leaving a tight start."""
        hull, resolution = self.lattice.hull, self.lattice.graph.costmap.resolution
        room = self._room(self.start, hull)
        if room >= hull.padding:
            yield hull
        if hull.padding > 4 * _LEAST_ROOM and room > 2 * _LEAST_ROOM:
            yield hull._replace(padding=min(room, hull.padding) / 2)
        if self.config.start_tolerance and room < hull.padding:
            hull = thinner(hull, self.config.start_tolerance / resolution)
            if (room := self._room(self.start, hull)) > _LEAST_ROOM:
                yield hull._replace(padding=max(room - 0.4, _LEAST_ROOM))

    def _search(self, hull: Hull, sources: Links) -> tuple[BodyPath | None, bool]:
        """Return the path, if any, and whether a failure lies beyond the start's surroundings."""
        lattice, kernel, graph = self.lattice, self.lattice.kernel, self.lattice.graph
        radius = math.ceil(_ESCAPE_RADII * lattice.radius)
        escape = None if hull is lattice.hull else (lattice.table(hull), *self.start.cell, radius)
        out_of_reach: Flags = np.array(False)  # by cell number, once there are any
        goals = self._goals()
        for goal, sinks in goals:
            direct = Linker(lattice, self.may_reverse, hull).direct(self.start, goal)
            if not (len(sources.rows) and len(sinks.rows)):
                if direct or not len(sources.rows):
                    return self._straight(goal, direct), False
                continue
            kernel.begin(lattice.table(), self.may_reverse, escape)
            if out_of_reach.ndim and out_of_reach[graph.index(goal.cell)]:
                continue
            if not self._guide(int(sources.rows[sources.rows[:, 2].argmin(), 0]), goal):
                out_of_reach = out_of_reach | graph.kernel.reached()
                continue
            expanded = np.zeros(graph.shape, np.bool_) if self.expanded is None else self.expanded
            best = kernel.search(
                sources.rows,
                sinks.rows,
                graph.index(goal.cell),
                check=self.budget.check,
                deadline=self.budget.deadline,
                heuristic='none' if self.config.heuristic == 'none' else 'octile',
                weight=self.config.heuristic_weight,
                fields=best_table(
                    self.inflated.fields.values(),
                    graph.index(self.start.cell),
                    graph.index(goal.cell),
                ),
                bound=direct[0] if direct else None,
                expanded=expanded.reshape(-1).view(np.uint8),
            )
            self.expansions += kernel.expansions
            if best >= 0 or direct:
                return (
                    self._path(sources, sinks, best, goal)
                    if best >= 0
                    else self._straight(goal, direct)
                ), True
            expanded = expanded.copy()
            expanded[Window.of((1, 1), self.start.cell).grown(radius, graph.shape)] = False
            return self._nearest_reached(sources, goals), bool(expanded.any())
        return None, True

    def _guide(self, start: int, goal: End) -> bool:
        """Search back with the disc inside the body. Its costs are lower bounds, and good ones."""
        graph, landmarks = self.lattice.graph, self.inflated.fields.get('landmarks')
        if self.config.heuristic == 'none':
            return True
        fields, budget = landmarks.table if landmarks else None, self.budget
        found = graph.kernel.search(
            graph.index(goal.cell),
            start,
            check=budget.check,
            deadline=budget.deadline,
            heuristic='octile',
            fields=fields,
        )
        self.expansions += graph.kernel.expansions
        if found:
            self.lattice.kernel.guide(
                graph.kernel.labels, graph.kernel.epoch, start, 'octile', fields
            )
        return found

    def _goals(self) -> Iterator[tuple[End, Links]]:
        """Yield the goal and then the places near it, nearest first, where the body fits."""
        lattice, goal = self.lattice, self.goal
        linker, count = Linker(lattice, self.may_reverse, lattice.hull), 0
        if self._fits(goal):
            count += 1
            yield goal, linker.links(goal, is_start=False)
        xy = np.array([goal.point.real, goal.point.imag])
        for centre in places_near(lattice.graph, xy, self.config.goal_tolerance, self.budget):
            self.budget.check()
            if count < _GOALS_TRIED and self._fits(place := goal._replace(point=complex(*centre))):
                place, count = place if count else self._nudged(place), count + 1
                yield place, linker.links(place, is_start=False)
        if not count:
            raise PlanningError(
                Reason.GOAL_OCCUPIED,
                f'at the goal {self._describe(goal)}, with no free place within '
                f'{self.config.goal_tolerance:g} m; move or turn it, or raise goal_tolerance',
            )

    def _nudged(self, place: End) -> End:
        """Move a place that fits towards the goal, as far as it still does."""
        step = (self.goal.point - place.point) / max(abs(self.goal.point - place.point), 1)
        for _ in range(_HALVINGS):
            step /= 2
            if self._fits(nearer := place._replace(point=place.point + step)):
                place = nearer
        return place

    def _nearest_reached(
        self, sources: Links, goals: Iterable[tuple[End, Links]]
    ) -> BodyPath | None:
        """A search that failed has been everywhere, so it knows the way to any other goal."""
        kernel = self.lattice.kernel
        for goal, sinks in goals:
            costs = {
                index: before + cost
                for index, (cell, heading, cost) in enumerate(sinks.rows.tolist())
                if (before := kernel.cost_through(cell, heading)) is not None
            }
            if costs:
                return self._path(sources, sinks, min(costs, key=costs.__getitem__), goal)
        return None

    def _path(self, sources: Links, sinks: Links, sink: int, goal: End) -> BodyPath:
        cell, heading, last_cost = sinks.rows[sink].tolist()
        source, nodes = self.lattice.kernel.path(cell, heading)
        centres, headings = as_points(nodes[:, :2] + 0.5), nodes[:, 2]
        on_step = np.where(headings[:-1] >= 0, headings[:-1], headings[1:])
        yaws = np.where(on_step >= 0, YAWS[on_step], np.angle(np.diff(centres)))
        points = np.concatenate([[self.start.point], centres, [goal.point]])
        yaws = np.concatenate([[sources.yaws[source]], yaws, [sinks.yaws[sink]]])
        moves = np.abs(np.diff(points)) > 1e-9
        moves[0] |= not moves.any()
        cost = (self.lattice.kernel.cost_through(cell, heading) or 0) + last_cost
        return BodyPath(np.append(points[0], points[1:][moves]), yaws[moves], goal, cost)

    def _straight(self, goal: End, direct: tuple[int, float] | None) -> BodyPath | None:
        points = np.array([self.start.point, goal.point])
        return BodyPath(points, np.array(direct[1:]), goal, direct[0]) if direct else None

    def _fits(self, end: End) -> bool:
        hull = self.lattice.hull
        return self.lattice.graph.is_passable(end.cell) and self._room(end, hull) >= hull.padding

    def _room(self, end: End, hull: Hull) -> float:
        """Return the clearance at an end; without a yaw, at the best of the lattice's."""
        yaws = YAWS if end.yaw is None else np.array([end.yaw])
        motions = np.empty((len(yaws), 2, 3))
        motions[..., :2], motions[..., 2] = (end.point.real, end.point.imag), yaws[:, None]
        return float(self.lattice.clearances(motions, hull).max())

    def _describe(self, end: End) -> str:
        costmap, (col, row) = self.lattice.graph.costmap, end.cell
        x, y = costmap.to_world((end.point.real, end.point.imag))
        if costmap.data[row, col] == UNKNOWN and not self.config.allow_unknown:
            return f'({x:.2f}, {y:.2f}) is unknown space (set allow_unknown to plan there)'
        return f'({x:.2f}, {y:.2f}) the footprint is in an obstacle or too close to one'


def needed_gap(config: PlannerConfig, resolution: float) -> float:
    """Return the width of a straight gap that the body passes, wherever the cells' edges lie."""
    sideways = [y for _, y in config.corners]
    return max(sideways) - min(sideways) + 2 * (config.footprint_padding + resolution)
