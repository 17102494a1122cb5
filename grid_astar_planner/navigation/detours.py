"""The route for one leg: round what is in the way, up to it to wait, or back to look again.

The robot waits about as long as the detour would take. However long the way stays blocked, that
costs at most twice what the best choice in hindsight would have.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.costmap.obstacle_layer import Marks
from grid_astar_planner.model.geometry import Bools, Pose
from grid_astar_planner.model.route import Route, joined
from grid_astar_planner.model.status import Cause
from grid_astar_planner.navigation.blockage import (
    BlockedWayError,
    Stretch,
    are_in_the_way,
    blockage_by_map,
    blockage_by_marks,
    blocked_stretches,
    surround,
)
from grid_astar_planner.navigation.recovery import back_out, leave_zone
from grid_astar_planner.navigation.route_keeping import choose_route, plan_route
from grid_astar_planner.navigation.trail import Trail
from grid_astar_planner.planning.errors import Cancel, PlanningError, Reason
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.settings.navigation import CostmapConfig

_SHUT = Reason.START_OCCUPIED, Reason.GOAL_OCCUPIED, Reason.NO_VALID_PATH
_SWERVE = 8.0  # s; a shorter detour is taken at once
_STANDOFF = 0.5  # m at which the robot waits, which leaves room to step aside and to turn
_SHORTEST_APPROACH = 0.3  # m


@dataclass
class LegPlanner:
    """One search. `old` is an earlier route to the same goal, which may be blocked by now."""

    costmap: LayeredCostmap
    planner: Planner
    config: CostmapConfig
    trail: Trail
    max_wait: float  # s
    start: Pose
    goal: Sequence[float]
    old: Route | None
    cancel: Cancel
    awaited: Route | None = None  # the whole way, if the robot is to wait for that

    @cached_property
    def _marks(self) -> Marks:
        """The inputs that are taken during a search must not change them."""
        return self.costmap.obstacles.marks

    def route(self) -> Route:
        """Return a route to the goal that no mark blocks, or raise `PlanningError`."""
        try:
            clear = self._clear_route()
        except PlanningError as error:
            if error.reason not in _SHUT:
                raise
            if not len(self._marks):
                raise self._blame_the_map(error) from None
            return self._look_or_wait(None, error.reason)
        old = self.old
        shortest = self._rest_of(old).length if old else math.dist(self.start[:2], self.goal[:2])
        is_escape = bool(clear.note)  # which may not be open later
        if (
            is_escape
            or not (self.max_wait and len(self._marks))
            or self._delay(clear, shortest) < 0
        ):
            return clear
        return self._look_or_wait(clear)

    def _clear_route(self) -> Route:
        planner, start, goal, cancel = self.planner, self.start, self.goal, self.cancel
        try:
            return choose_route(planner, start, goal, self.old, cancel)
        except PlanningError as error:
            if error.reason == Reason.START_OCCUPIED and self.costmap.is_in_zone(start):
                unzoned = self.costmap.planner_without_zones()
                if unzoned and (route := leave_zone(planner, unzoned, start, goal, cancel)):
                    return route
                message = 'the robot is in a keepout zone, and no way out of it leads to the goal'
                raise PlanningError(error.reason, message) from None
            if error.reason in (Reason.START_OCCUPIED, Reason.NO_VALID_PATH) and (
                route := back_out(planner, self.config, start, self.trail.poses, goal, cancel)
            ):
                return route
            raise

    def _look_or_wait(self, clear: Route | None, reason: Reason | None = None) -> Route:
        """Weigh a route round all marks, one through those that are out of view, and waiting."""
        obstacles = self.costmap.obstacles
        with self.costmap.only_marks(self._marks[:0]):
            try:
                way = self._way_without_marks()
            except PlanningError as error:
                if error.reason not in _SHUT:
                    raise
                if clear:  # the search for a body is not complete
                    return clear
                raise self._blame_the_map(error) from None
        look, in_view = None, self._marks[obstacles.is_in_view(self._marks)]
        if len(in_view) < len(self._marks) and self.trail.may_look_again:
            with self.costmap.only_marks(in_view):
                look = self._try_route(self.goal)
        detour = clear if not look or (clear and self._is_worth(clear, look)) else look
        if detour and self._is_worth(detour, way):
            if detour is look:  # what is still there will be marked again
                self._forget_marks_on(look, lambda marks: ~obstacles.is_in_view(marks))
                self.trail.note_look()
            return detour
        if not obstacles.is_reported(self._marks_on(blocked_stretches(self.planner, way))).all():
            raise self._wait_on(way, detour, reason)
        # Only the watchdog or the follower can tell when this clears, so it waits on its path.
        self._forget_marks_on(way, obstacles.is_reported)
        return way

    def _way_without_marks(self) -> Route:
        if self.old and not blocked_stretches(self.planner, rest := self._rest_of(self.old)):
            return replace(rest, kept=True)
        return self._clear_route()

    def _blame_the_map(self, error: PlanningError) -> BlockedWayError:
        key = error.reason, round(self.start.x), round(self.start.y), *self.goal
        if key not in (known := self.costmap.map_blockages):
            known[key] = blockage_by_map(self.costmap, error, self.start, self.goal, self.cancel)
        words = f'{known[key]}; ' * (error.reason == Reason.NO_VALID_PATH)
        return BlockedWayError(Cause(error.reason), f'{words}{error}', known[key])

    def _is_worth(self, detour: Route, way: Route) -> bool:
        """Whether `way` has been blocked for as long as the detour would delay the robot."""
        marks = self._marks_on(blocked_stretches(self.planner, way))
        stood = (marks['seen_at'] - marks['first_seen_at']).max(initial=self.trail.waited_for)
        return bool(stood >= min(self._delay(detour, way.length), self.max_wait))

    def _forget_marks_on(self, route: Route, is_chosen: Callable[[Marks], Bools]) -> None:
        stretches = blocked_stretches(self.planner, route)
        self.costmap.forget_marks(
            lambda marks: is_chosen(marks) & are_in_the_way(marks, stretches, self.planner)
        )

    def _wait_on(self, way: Route, detour: Route | None, reason: Reason | None) -> BlockedWayError:
        stretches = [
            it for it in blocked_stretches(self.planner, way) if len(self._marks_on([it]))
        ]
        stretch, approach, self.awaited = self._approach(way, stretches)
        blockage = blockage_by_marks(self.costmap, self._marks_on([stretch]), stretch)
        cause, note = Cause.NO_VALID_PATH, 'there is no other way'
        if detour:
            cause = Cause.BLOCKED
            note = f'waiting, as the other way is {detour.length - way.length:.0f} m longer'
        elif reason == Reason.GOAL_OCCUPIED or (
            stretch is stretches[-1] and surround(self._marks, self.goal)
        ):
            cause, note = Cause.GOAL_OCCUPIED, 'it stands on the goal'
        error = BlockedWayError(cause, f'{blockage}; {note}', blockage)
        if approach.length > _SHORTEST_APPROACH:
            error.approach = replace(approach, goal_offset=0.0, kept=False)
        return error

    def _approach(self, way: Route, stretches: list[Stretch]) -> tuple[Stretch, Route, Route]:
        """Find the last blocked stretch that the robot can get to, swerving round earlier ones.

        Return it, the route up to where the robot is to wait, and that with the rest of the way.
        """
        body = self.config.robot.body
        standoff = _STANDOFF + body.radius - body.outline.real.max()
        for stretch in reversed(stretches[1:]):
            onward = way.between(stop := stretch.along - standoff)
            found = self._try_route(onward.poses[0].tolist())
            if found and not found.goal_offset and self._delay(found, stop) < 0:
                return stretch, found, joined([found, onward])
        return stretches[0], way.between(0.0, stretches[0].along - standoff), way

    def _try_route(self, goal: Sequence[float]) -> Route | None:
        try:
            return plan_route(self.planner, self.start, goal, self.cancel)
        except PlanningError as error:
            if error.reason not in _SHUT:
                raise
            return None

    def _marks_on(self, stretches: Sequence[Stretch]) -> Marks:
        return self._marks[are_in_the_way(self._marks, stretches, self.planner)]

    def _rest_of(self, route: Route) -> Route:
        return route.between(route.project(self.start)[0])

    def _delay(self, route: Route, length: float) -> float:
        """Return by how many seconds more than a swerve the route takes longer than `length`."""
        return (route.length - length) / self.config.robot.max_linear_speed - _SWERVE
