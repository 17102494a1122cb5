"""Planning one leg: take a detour, wait at the obstacle, or check again on one out of view.

The robot waits about as long as the detour would take. However long the route stays blocked, that
costs at most twice as much as the best choice in hindsight.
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
    surround_goal,
)
from grid_astar_planner.navigation.recovery import back_out, leave_zone
from grid_astar_planner.navigation.route_keeping import choose_route, try_route
from grid_astar_planner.navigation.trip_history import TripHistory
from grid_astar_planner.planning.errors import BLOCKED_REASONS, Cancel, PlanningError, Reason
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.settings.navigation import CostmapConfig

_MINOR_DETOUR = 8.0  # s; a shorter detour is taken at once
_WAITING_GAP = 0.5  # m from the obstacle at which the robot waits, so that it can still turn
_SHORTEST_APPROACH = 0.3  # m


@dataclass
class LegPlanner:
    """Plans one leg, once. The direct route is the one that ignores all obstacle marks."""

    costmap: LayeredCostmap
    planner: Planner
    config: CostmapConfig
    history: TripHistory
    max_wait: float  # s
    start: Pose
    goal: Sequence[float]
    old: Route | None  # an earlier route to the same goal, which may be blocked by now
    cancel: Cancel
    may_forget: bool  # whether marks may be dropped, for the robot to go and look again
    awaited_route: Route | None = None  # set to the whole blocked route if the robot is to wait

    @cached_property
    def _marks(self) -> Marks:
        """A snapshot, because new inputs may change the marks during a search."""
        return self.costmap.obstacles.marks

    def route(self) -> Route:
        """Return the route to drive, or raise `PlanningError` if the robot must wait or fail."""
        try:
            free_route = self._plan_free_route()
        except PlanningError as error:
            if error.reason not in BLOCKED_REASONS:
                raise
            if not len(self._marks):
                raise self._map_error(error) from None
            return self._detour_or_wait(None, error.reason)
        old = self.old
        shortest = self._rest_of(old).length if old else math.dist(self.start[:2], self.goal[:2])
        is_escape = bool(free_route.note)  # an escape is taken at once, as it may close later
        may_wait = self.max_wait > 0 and len(self._marks) > 0 and not is_escape
        if may_wait and self._delay_beyond_minor(free_route, shortest) >= 0:
            return self._detour_or_wait(free_route)
        return free_route

    def _plan_free_route(self) -> Route:
        """Plan on the current costs. If the robot is trapped, begin with an escape."""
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
                route := back_out(planner, self.config, start, self.history.poses, goal, cancel)
            ):
                return route
            raise

    def _detour_or_wait(self, free_route: Route | None, reason: Reason | None = None) -> Route:
        """Choose between a route round all marks, one through marks out of view, and waiting."""
        obstacles = self.costmap.obstacles
        with self.costmap.only_marks(self._marks[:0]):  # that is, with none
            try:
                direct = self._direct_route()
            except PlanningError as error:
                if error.reason not in BLOCKED_REASONS:
                    raise
                if free_route:  # the search for a footprint can miss a route that exists
                    return free_route
                raise self._map_error(error) from None
        detour, recheck_route = free_route, self._recheck_route()
        if recheck_route and not (free_route and self._is_detour_due(free_route, recheck_route)):
            detour = recheck_route
        if detour and self._is_detour_due(detour, direct):
            if detour is recheck_route:  # an obstacle that is still there will be marked again
                self._forget_marks_on(detour, lambda marks: ~obstacles.is_in_view(marks))
                self.history.note_recheck()
            return detour
        blocking = self._marks_on(blocked_stretches(self.planner, direct))
        if len(blocking) and not (self.may_forget and obstacles.is_reported(blocking).all()):
            raise self._waiting_error(direct, detour, reason)
        # Only a recovery's marks block the route, and no sensor would clear them. Drop them and
        # keep the route: the robot then waits at the real obstacle.
        self._forget_marks_on(direct, obstacles.is_reported)
        return direct

    def _recheck_route(self) -> Route | None:
        """Return a route that avoids only the marks in view, as the others may have gone."""
        in_view = self._marks[self.costmap.obstacles.is_in_view(self._marks)]
        if len(in_view) == len(self._marks) or not (self.may_forget and self.history.may_recheck):
            return None
        with self.costmap.only_marks(in_view):
            return try_route(self.planner, self.start, self.goal, self.cancel)

    def _direct_route(self) -> Route:
        if self.old and not blocked_stretches(self.planner, rest := self._rest_of(self.old)):
            return replace(rest, kept=True)
        return self._plan_free_route()

    def _map_error(self, error: PlanningError) -> BlockedWayError:
        key = error.reason, round(self.start.x), round(self.start.y), *self.goal
        if key not in (known := self.costmap.map_blockages):
            known[key] = blockage_by_map(self.costmap, error, self.start, self.goal, self.cancel)
        where = f'{known[key]}; ' if error.reason == Reason.NO_VALID_PATH else ''
        return BlockedWayError(Cause(error.reason), f'{where}{error}', known[key])

    def _is_detour_due(self, detour: Route, direct: Route) -> bool:
        """Whether `direct` has been blocked for as long as the detour would delay the robot."""
        marks = self._marks_on(blocked_stretches(self.planner, direct))
        durations = marks['seen_at'] - marks['first_seen_at']
        blocked_for = durations.max(initial=self.history.waited_for)
        worth_waiting = min(self._delay_beyond_minor(detour, direct.length), self.max_wait)
        return bool(blocked_for >= worth_waiting)

    def _forget_marks_on(self, route: Route, is_chosen: Callable[[Marks], Bools]) -> None:
        stretches = blocked_stretches(self.planner, route)
        self.costmap.forget_marks(
            lambda marks: is_chosen(marks) & are_in_the_way(marks, stretches, self.planner)
        )

    def _waiting_error(
        self, direct: Route, detour: Route | None, reason: Reason | None
    ) -> BlockedWayError:
        blocked = blocked_stretches(self.planner, direct)
        stretches = [stretch for stretch in blocked if len(self._marks_on([stretch]))]
        stretch, approach, self.awaited_route = self._approach(direct, stretches)
        blockage = blockage_by_marks(self.costmap, self._marks_on([stretch]), stretch)
        cause, note = Cause.NO_VALID_PATH, 'there is no other way'
        if detour:
            cause = Cause.BLOCKED
            note = f'waiting, as the other way is {detour.length - direct.length:.0f} m longer'
        elif reason == Reason.GOAL_OCCUPIED or (
            stretch is stretches[-1] and surround_goal(self._marks, self.goal)
        ):
            cause, note = Cause.GOAL_OCCUPIED, 'the obstacle is on the goal'
        error = BlockedWayError(cause, f'{blockage}; {note}', blockage)
        if approach.length > _SHORTEST_APPROACH:
            error.approach = replace(approach, goal_offset=0.0, kept=False)
        return error

    def _approach(self, direct: Route, stretches: list[Stretch]) -> tuple[Stretch, Route, Route]:
        """Find the last blocked stretch that the robot can reach with only a minor detour.

        Return that stretch, the route to the waiting place, and the whole route to the goal.
        """
        body = self.config.robot.body
        gap = _WAITING_GAP + body.radius - body.outline.real.max()
        for stretch in reversed(stretches[1:]):
            waiting_place = stretch.along - gap  # m along `direct`
            onward = direct.between(waiting_place)
            found = try_route(self.planner, self.start, onward.poses[0].tolist(), self.cancel)
            is_exact = found and not found.goal_offset
            if found and is_exact and self._delay_beyond_minor(found, waiting_place) < 0:
                return stretch, found, joined([found, onward])
        return stretches[0], direct.between(0.0, stretches[0].along - gap), direct

    def _marks_on(self, stretches: Sequence[Stretch]) -> Marks:
        return self._marks[are_in_the_way(self._marks, stretches, self.planner)]

    def _rest_of(self, route: Route) -> Route:
        return route.between(route.project(self.start)[0])

    def _delay_beyond_minor(self, route: Route, length: float) -> float:
        """Return the seconds that `route` adds to a drive of `length`, less `_MINOR_DETOUR`."""
        return (route.length - length) / self.config.robot.max_linear_speed - _MINOR_DETOUR
