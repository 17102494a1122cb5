"""Planning for a footprint between two exact poses, either of which may be near an obstacle."""

import cmath
import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.grid import UNKNOWN
from grid_astar_planner.model.windows import Mask
from grid_astar_planner.planning.endpoints import places_near
from grid_astar_planner.planning.errors import Budget, PlanningError, Reason
from grid_astar_planner.planning.pose_space import Footprint, PoseSpace, needed_gap
from grid_astar_planner.settings.planner import PlannerConfig

_ANY_YAW = (np.arange(32) * math.tau / 32).tolist()  # tried at a start or goal without a yaw
_GOALS_TRIED = 100  # other places near the goal, tried if the nearest cannot be reached
_OFFSET_COST = 20  # cells of driving that cost as much as ending one cell from the goal
_HALVINGS = 4  # bisection steps that bring a moved goal nearer the requested one
_GOAL_MARGIN = 0.3  # cells beyond the padding, without which a moved goal is out of reach
_MIN_CLEARANCE = 0.02  # cells
_ESCAPE_RADII = 2  # body radii from a tight start, within which less clearance is allowed
_FEW_EXPANSIONS = 1000  # a search that fails sooner is repeated with shorter motions
_FINEST_SCALE = 1 / 8
_WRONG_WAY_WEIGHT = 20.0  # times the cost of the same motion along a lane
_PASSING_OVERLAP = 4  # body radii of overlap that show the trees to have passed each other


class _Frontier(NamedTuple):
    """How far one search tree has got towards the other end."""

    place: complex  # just beyond the node with the least cost to go
    to_go: float  # the cost to go from that node
    root_to_go: float  # the cost to go from the tree's root


@dataclass
class PoseQuery:
    """One query. The start and goal are on the map, in cell units. A NaN yaw means any."""

    space: PoseSpace
    config: PlannerConfig
    start: Pose
    goal: Pose
    budget: Budget
    may_reverse: bool
    expanded: Mask | None = None  # receives the cells that the search visits
    may_oppose_lanes: bool = False  # at a high cost, to get out of one
    expansions: int = 0
    _stuck_at: complex | None = None  # where the last search first got stuck

    def solve(self) -> tuple[Floats, float]:
        """Return the poses and their cost."""
        self.budget.check()
        goals = self._goals()
        nearest = next(goals)
        others, could_start = None, False
        near = _ESCAPE_RADII * self.space.body.radius + self.space.circle_radius
        tolerance = self.config.goal_tolerance / self.space.graph.costmap.resolution
        for body in self._start_footprints():
            could_start = True
            path = self._search(body, [nearest])
            if path is None and self._may_be_stuck_near(self.goal, near + tolerance):
                others = others or list(islice(goals, _GOALS_TRIED))
                path = self._search(body, others) if others else None
            if path is not None:
                return path
            if not self._may_be_stuck_near(self.start, near):
                break
        raise self._failure(could_start)

    def _start_footprints(self) -> Iterator[Footprint]:
        """Yield the footprints to try round the start: the full one, then ever smaller ones."""
        body, resolution = self.space.body, self.space.graph.costmap.resolution
        clearance = self._clearance(self.start, body)
        is_tight = clearance < body.padding
        if not is_tight:
            yield body
        if clearance > 2 * _MIN_CLEARANCE and (self.config.footprint_padding or is_tight):
            yield body._replace(padding=min(clearance, body.padding) / 2)
        if self.config.start_tolerance and is_tight:
            body = body.shrunk(self.config.start_tolerance / resolution)
            if (clearance := self._clearance(self.start, body)) > _MIN_CLEARANCE:
                yield body._replace(padding=max(clearance - 0.4, _MIN_CLEARANCE))

    def _search(self, escape: Footprint, goals: list[Pose]) -> tuple[Floats, float] | None:
        """Search with `escape` round the start. Block each bottleneck and retry, until joined."""
        space, kernel, body = self.space, self.space.kernel, self.space.body
        starts_blocked = not self._is_passable(self.start)
        is_tight = escape is not body or starts_blocked
        escape_radius = _ESCAPE_RADII * body.radius if is_tight else 0.0
        kernel.set_query(
            self.budget.is_spent,
            self.budget.deadline,
            self.may_reverse,
            escape,
            self.start,
            escape_radius,
            starts_blocked,
            _WRONG_WAY_WEIGHT if self.may_oppose_lanes else math.inf,
        )
        roots = self._roots([self.start], self.start, escape), self._roots(goals, self.goal, body)
        self._stuck_at, scale = None, 1.0
        with ExitStack() as undo:
            self._open_ends(undo, escape_radius)
            while True:
                kernel.start_search((self.start, goals[0]), roots, scale)
                is_joined, bottleneck = self._grow()
                if is_joined:
                    path = kernel.path(self.config.smooth, 1 / space.graph.costmap.resolution)
                    self.budget.check()
                    return path
                if bottleneck:
                    undo.enter_context(space.override_blocks(bottleneck, body.radius, math.inf))
                elif 0 < kernel.expansions < _FEW_EXPANSIONS and scale > _FINEST_SCALE:
                    scale /= 2
                else:
                    return None

    def _grow(self) -> tuple[bool, complex | None]:
        """Return whether the trees have joined, and if not, any bottleneck to block."""
        kernel, bottleneck = self.space.kernel, None
        while not bottleneck and (outcome := kernel.grow()) == 'stalled':
            bottleneck = self._bottleneck()
        self.expansions += kernel.expansions
        if self.expanded is not None:
            cols, rows = kernel.visited().astype(np.intp).T
            self.expanded[rows, cols] = True
        self.budget.check()
        if outcome != 'joined' and (frontier := self._frontier(kernel.smaller_tree)):
            self._stuck_at = self._stuck_at or bottleneck or frontier.place
        return outcome == 'joined', bottleneck

    def _open_ends(self, undo: ExitStack, escape_radius: float) -> None:
        """Open the heuristic round a tight start, and where the circle is on unknown cells."""
        space, offset = self.space, self.space.circle_centre
        needed = space.circle_radius + space.body.padding - 1
        if escape_radius:
            depth = self.config.start_tolerance / space.graph.costmap.resolution
            least = space.circle_radius - depth - 1
            undo.enter_context(space.override_blocks(_point(self.start), escape_radius, least))
        for end in (self.start, self.goal):
            centre = _point(end) + offset * cmath.rect(1, end.yaw)
            if offset and not self._is_passable(Pose(centre.real, centre.imag)):
                undo.enter_context(space.override_blocks(_point(end), abs(offset), needed))

    def _bottleneck(self) -> complex | None:
        """Return the place that keeps the trees apart, unless it is at the start or goal."""
        radius, ahead, back = self.space.body.radius, self._frontier(0), self._frontier(1)
        overlap = _PASSING_OVERLAP * radius
        if not (ahead and back) or ahead.to_go + back.to_go < ahead.root_to_go - overlap:
            return None
        near = radius + abs(self.space.circle_centre) + 2 * self.space.block_size
        for place in (ahead.place, back.place):
            if all(abs(place - _point(end)) > near for end in (self.start, self.goal)):
                return place
        return None

    def _frontier(self, side: int) -> _Frontier | None:
        frontier = self.space.kernel.frontier(side, self.space.circle_radius)
        return _Frontier(*frontier) if frontier else None

    def _may_be_stuck_near(self, end: Pose, distance: float) -> bool:
        return not self._stuck_at or abs(self._stuck_at - _point(end)) <= distance

    def _roots(self, places: list[Pose], end: Pose, body: Footprint) -> Floats:
        """Return x, y, yaw and cost for each pose at `places` where the body fits."""
        return np.array(
            [
                (x, y, yaw, _OFFSET_COST * math.hypot(x - end.x, y - end.y))
                for x, y, given in places
                for yaw in _yaws(given)
                if self.space.kernel.clearance_at(body, x, y, yaw) >= body.padding
            ]
        )

    def _goals(self) -> Iterator[Pose]:
        """Yield the goal and then the places near it, nearest first, where the body fits."""
        goal, is_first = self.goal, True
        if self._fits(goal):
            is_first = False
            yield goal
        graph, tolerance = self.space.graph, self.config.goal_tolerance
        for x, y in places_near(graph, np.array(goal[:2]), tolerance, self.budget):
            self.budget.check()
            if self._fits(place := Pose(x, y, goal.yaw), _GOAL_MARGIN):
                yield self._moved_towards_goal(place) if is_first else place
                is_first = False
        if is_first:
            raise PlanningError(
                Reason.GOAL_OCCUPIED,
                f'at the goal {self._describe(goal)}, with no free place within '
                f'{tolerance:g} m; move or turn it, or raise goal_tolerance',
            )

    def _moved_towards_goal(self, place: Pose) -> Pose:
        """Move `place` towards the goal, as far as the body still fits."""
        step = _point(self.goal) - _point(place)
        step /= max(abs(step), 1)
        for _ in range(_HALVINGS):
            step /= 2
            nearer = Pose(place.x + step.real, place.y + step.imag, place.yaw)
            place = nearer if self._fits(nearer, _GOAL_MARGIN) else place
        return place

    def _fits(self, pose: Pose, margin: float = 0.0) -> bool:
        body = self.space.body
        needed = min(body.padding + margin, body.max_clearance)
        return self._is_passable(pose) and self._clearance(pose, body) >= needed

    def _is_passable(self, pose: Pose) -> bool:
        graph = self.space.graph
        is_on_map = 0 <= pose.x < graph.shape[1] and 0 <= pose.y < graph.shape[0]
        return is_on_map and graph.is_passable((int(pose.x), int(pose.y)))

    def _clearance(self, pose: Pose, body: Footprint) -> float:
        x, y, given = pose
        return max(self.space.kernel.clearance_at(body, x, y, yaw) for yaw in _yaws(given))

    def _failure(self, could_start: bool) -> PlanningError:
        costmap = self.space.graph.costmap
        turning = '' if self.may_reverse else ' without reversing'
        if not could_start:
            return PlanningError(
                Reason.START_OCCUPIED,
                f'at the start {self._describe(self.start)}, with no safe way out{turning}; '
                'move the robot clear, or check its localisation and footprint',
            )
        place, where = None, ''
        if self._stuck_at:
            place = complex(*costmap.to_world((self._stuck_at.real, self._stuck_at.imag)))
            where = f', and the search got stuck at ({place.real:.2f}, {place.imag:.2f})'
        error = PlanningError(
            Reason.NO_VALID_PATH,
            'every way from the start to the goal is blocked, narrower than the '
            f'{needed_gap(self.config, costmap.resolution):.2f} m that the footprint needs, or '
            f'too tight to turn in{turning}{where}; open one, or choose another goal',
        )
        error.place = place
        return error

    def _describe(self, end: Pose) -> str:
        costmap = self.space.graph.costmap
        x, y = costmap.to_world(end[:2])
        if costmap.data[int(end.y), int(end.x)] == UNKNOWN and not self.config.allow_unknown:
            return f'({x:.2f}, {y:.2f}) is unknown space (set allow_unknown to plan there)'
        return f'({x:.2f}, {y:.2f}) the footprint is in an obstacle or too close to one'


def _point(pose: Pose) -> complex:
    return complex(pose.x, pose.y)


def _yaws(yaw: float) -> list[float]:
    return _ANY_YAW if math.isnan(yaw) else [yaw]
