"""A way for a body from one exact pose to another, either of which may lack room."""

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
from grid_astar_planner.planning.pose_space import Hull, PoseSpace, needed_gap
from grid_astar_planner.settings.planner import PlannerConfig

_ANY_YAW = (np.arange(32) * math.tau / 32).tolist()  # tried at an end that has none
_GOALS_TRIED = 100  # of the places that fit, where the nearest cannot be reached
_OFFSET_PRICE = 20  # of ending a cell from the goal, in cells driven
_HALVINGS = 4  # of the gap between a moved goal and the one asked for
_SPARE = 0.3  # cells of room at a moved goal, without which the body could not get there
_LEAST_ROOM = 0.02  # cells
_ESCAPE_RADII = 2  # of the body, from a tight start, within which it may keep less room
_FEW_EXPANSIONS = 1000  # a search that runs dry so soon is tried again with shorter motions
_FINEST_SCALE = 1 / 8
_PASSED = 4  # radii of the body by which two trees overlap, if they have passed each other


class _Frontier(NamedTuple):
    """How far a tree has got along its guide."""

    place: complex  # just beyond its nearest node
    to_go: float  # the cost from that node
    whole_way: float  # and from its root


@dataclass
class BodyQuery:
    """One query. Its ends are on the map, in cell units, and a yaw of NaN stands for any."""

    space: PoseSpace
    config: PlannerConfig
    start: Pose
    goal: Pose
    budget: Budget
    may_reverse: bool
    expanded: Mask | None = None  # receives the cells that the search gets to
    expansions: int = 0
    _shut_at: complex | None = None  # where the last search was first held up

    def solve(self) -> tuple[Floats, float]:
        """Return the poses and their cost."""
        self.budget.check()
        goals = self._goals()
        nearest, others, could_start = next(goals), None, False
        near = _ESCAPE_RADII * self.space.hull.radius + self.space.hub_radius
        tolerance = self.config.goal_tolerance / self.space.graph.costmap.resolution
        for hull in self._hulls():
            could_start = True
            path = self._search(hull, [nearest])
            if path is None and self._may_be_shut_near(self.goal, near + tolerance):
                others = others or list(islice(goals, _GOALS_TRIED))
                path = self._search(hull, others) if others else None
            if path is not None:
                return path
            if not self._may_be_shut_near(self.start, near):
                break
        raise self._failure(could_start)

    def _hulls(self) -> Iterator[Hull]:
        """Yield the hull, and then ever thinner ones for leaving a tight start."""
        hull, resolution = self.space.hull, self.space.graph.costmap.resolution
        room = self._room(self.start, hull)
        if room >= hull.padding:
            yield hull
        if room > 2 * _LEAST_ROOM and (self.config.footprint_padding or room < hull.padding):
            yield hull._replace(padding=min(room, hull.padding) / 2)
        if self.config.start_tolerance and room < hull.padding:
            hull = hull.thinner(self.config.start_tolerance / resolution)
            if (room := self._room(self.start, hull)) > _LEAST_ROOM:
                yield hull._replace(padding=max(room - 0.4, _LEAST_ROOM))

    def _search(self, escape: Hull, goals: list[Pose]) -> tuple[Floats, float] | None:
        """Search with `escape` round the start. Each place that holds it up is shut in turn."""
        space, kernel, hull = self.space, self.space.kernel, self.space.hull
        starts_blocked = not self._is_passable(self.start)
        escape_radius = _ESCAPE_RADII * hull.radius * (escape is not hull or starts_blocked)
        kernel.begin(
            self.budget.is_spent,
            self.budget.deadline,
            self.may_reverse,
            escape,
            self.start,
            escape_radius,
            starts_blocked,
        )
        roots = self._roots([self.start], self.start, escape), self._roots(goals, self.goal, hull)
        self._shut_at, scale = None, 1.0
        with ExitStack() as changes:
            self._open_ends(changes, escape_radius)
            while True:
                kernel.plant((self.start, goals[0]), roots, scale)
                is_joined, bottleneck = self._grow()
                if is_joined:
                    path = kernel.path(self.config.smooth, 1 / space.graph.costmap.resolution)
                    self.budget.check()
                    return path
                if bottleneck:
                    changes.enter_context(space.guide_changed(bottleneck, hull.radius, math.inf))
                elif 0 < kernel.expansions < _FEW_EXPANSIONS and scale > _FINEST_SCALE:
                    scale /= 2
                else:
                    return None

    def _grow(self) -> tuple[bool, complex | None]:
        """Return whether the trees have joined, and if not, any place that is worth shutting."""
        kernel, bottleneck = self.space.kernel, None
        while not bottleneck and (outcome := kernel.grow()) == 'stalled':
            bottleneck = self._bottleneck()
        self.expansions += kernel.expansions
        if self.expanded is not None:
            cols, rows = kernel.visited().astype(np.intp).T
            self.expanded[rows, cols] = True
        self.budget.check()
        if outcome != 'joined' and (frontier := self._frontier(kernel.smaller_tree)):
            self._shut_at = self._shut_at or bottleneck or frontier.place
        return outcome == 'joined', bottleneck

    def _open_ends(self, changes: ExitStack, escape_radius: float) -> None:
        """The guide must lead out of a tight start, and from a hub over unknown cells."""
        space = self.space
        needed = space.hub_radius + space.hull.padding - 1
        if escape_radius:
            depth = self.config.start_tolerance / space.graph.costmap.resolution
            least = space.hub_radius - depth - 1
            changes.enter_context(space.guide_changed(_point(self.start), escape_radius, least))
        for end in (self.start, self.goal):
            hub = _point(end) + space.hub * cmath.rect(1, end.yaw)
            if space.hub and not self._is_passable(Pose(hub.real, hub.imag)):
                changes.enter_context(space.guide_changed(_point(end), abs(space.hub), needed))

    def _bottleneck(self) -> complex | None:
        """Return the place that keeps the trees apart, unless it is at an end."""
        radius, ahead, back = self.space.hull.radius, self._frontier(0), self._frontier(1)
        if not (ahead and back) or ahead.to_go + back.to_go < ahead.whole_way - _PASSED * radius:
            return None
        near = radius + abs(self.space.hub) + 2 * self.space.block_size
        for place in (ahead.place, back.place):
            if all(abs(place - _point(end)) > near for end in (self.start, self.goal)):
                return place
        return None

    def _frontier(self, side: int) -> _Frontier | None:
        frontier = self.space.kernel.frontier(side, self.space.hub_radius)
        return _Frontier(*frontier) if frontier else None

    def _may_be_shut_near(self, end: Pose, distance: float) -> bool:
        return not self._shut_at or abs(self._shut_at - _point(end)) <= distance

    def _roots(self, places: list[Pose], end: Pose, hull: Hull) -> Floats:
        """Return x, y, yaw and cost for each way in which the hull can stand at those places."""
        return np.array(
            [
                (x, y, yaw, _OFFSET_PRICE * math.hypot(x - end.x, y - end.y))
                for x, y, given in places
                for yaw in _yaws(given)
                if self.space.kernel.room_at(hull, x, y, yaw) >= hull.padding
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
            if self._fits(place := Pose(x, y, goal.yaw), _SPARE):
                yield self._nudged(place) if is_first else place
                is_first = False
        if is_first:
            raise PlanningError(
                Reason.GOAL_OCCUPIED,
                f'at the goal {self._describe(goal)}, with no free place within '
                f'{tolerance:g} m; move or turn it, or raise goal_tolerance',
            )

    def _nudged(self, place: Pose) -> Pose:
        """Move a place that fits towards the goal, as far as it still does."""
        step = _point(self.goal) - _point(place)
        step /= max(abs(step), 1)
        for _ in range(_HALVINGS):
            step /= 2
            nearer = Pose(place.x + step.real, place.y + step.imag, place.yaw)
            place = nearer if self._fits(nearer, _SPARE) else place
        return place

    def _fits(self, pose: Pose, spare: float = 0.0) -> bool:
        hull = self.space.hull
        return self._is_passable(pose) and self._room(pose, hull) >= min(
            hull.padding + spare, hull.ample
        )

    def _is_passable(self, pose: Pose) -> bool:
        graph = self.space.graph
        is_on_map = 0 <= pose.x < graph.shape[1] and 0 <= pose.y < graph.shape[0]
        return is_on_map and graph.is_passable((int(pose.x), int(pose.y)))

    def _room(self, pose: Pose, hull: Hull) -> float:
        return max(self.space.kernel.room_at(hull, pose.x, pose.y, yaw) for yaw in _yaws(pose.yaw))

    def _failure(self, could_start: bool) -> PlanningError:
        costmap = self.space.graph.costmap
        turning = '' if self.may_reverse else ' without reversing'
        if not could_start:
            return PlanningError(
                Reason.START_OCCUPIED,
                f'at the start {self._describe(self.start)}, with no safe way out{turning}; '
                'move the robot clear, or check its localisation and footprint',
            )
        place, words = None, ''
        if self._shut_at:
            place = complex(*costmap.to_world((self._shut_at.real, self._shut_at.imag)))
            words = f', the best at ({place.real:.2f}, {place.imag:.2f})'
        error = PlanningError(
            Reason.NO_VALID_PATH,
            'every way from the start to the goal is blocked, narrower than the '
            f'{needed_gap(self.config, costmap.resolution):.2f} m that the footprint needs, or '
            f'too tight to turn in{turning}{words}; open one, or choose another goal',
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
