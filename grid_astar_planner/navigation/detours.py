"""The route for one leg: round what is in the way, up to it to wait, or back to look again.

The robot waits about as long as the detour would take. However long the way stays blocked, that
costs at most twice what the best choice in hindsight would have.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.costmap.obstacle_layer import Marks
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.route import Route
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
from grid_astar_planner.navigation.progress import Trail
from grid_astar_planner.navigation.recovery import back_out, leave_zone
from grid_astar_planner.navigation.route_keeping import choose_route, plan_route
from grid_astar_planner.planning.errors import Cancel, PlanningError, Reason
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.settings.navigation import CostmapConfig

_SHUT = Reason.START_OCCUPIED, Reason.GOAL_OCCUPIED, Reason.NO_VALID_PATH
_SWERVE = 8.0  # s; a shorter detour is taken at once
_STANDOFF = 0.5  # m at which the robot waits, which leaves room to step aside and to turn
_SHORTEST_APPROACH = 0.3  # m


@dataclass
class LegSearch:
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

    def route(self) -> Route:
        """Return a route to the goal that no mark blocks, or raise `PlanningError`."""
        try:
            clear = self._clear_route()
        except PlanningError as error:
            if error.reason not in _SHUT:
                raise
            return self._look_or_wait(None, error)
        old, marks = self.old, self.costmap.obstacles.marks
        shortest = self._rest_of(old).length if old else math.dist(self.start[:2], self.goal[:2])
        # A way out of a tight place may not be there later.
        if not (self.max_wait and len(marks)) or clear.remark or self._delay(clear, shortest) < 0:
            return clear
        return self._look_or_wait(clear, None)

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
                route := back_out(planner, self.config, start, self.trail.steps, goal, cancel)
            ):
                return route
            raise

    def _look_or_wait(self, clear: Route | None, error: PlanningError | None) -> Route:
        """Weigh a route round all marks, one through those that are out of view, and waiting."""
        marks = self.costmap.obstacles.marks
        in_view = marks[self.costmap.obstacles.is_in_view(marks)]
        try:
            way = self._way_without_marks()
        except PlanningError as cause:
            if clear and cause.reason in _SHUT:
                return clear
            raise
        look = None
        if len(in_view) < len(marks) and self.trail.may_look_again:
            with self.costmap.only_marks(in_view):
                look = self._try_route(self.goal)
        detour = clear if not look or (clear and self._is_worth(clear, look)) else look
        if detour and self._is_worth(detour, way):
            return self._go_and_look(detour) if detour is look else detour
        stretches = blocked_stretches(self.planner, way)
        if not self.costmap.obstacles.is_reported(self._marks_on(stretches)).all():
            raise self._wait_on(way, detour, error)
        # Only the watchdog or the follower can tell when this clears, so it waits on its path.
        self._forget_marks_on(stretches)
        return way

    def _way_without_marks(self) -> Route:
        """Return the way that the robot would like to go, or say how the map shuts it."""
        with self.costmap.only_marks(self.costmap.obstacles.marks[:0]):
            if self.old and not blocked_stretches(self.planner, rest := self._rest_of(self.old)):
                return replace(rest, kept=True)
            try:
                return self._clear_route()
            except PlanningError as error:
                if error.reason not in _SHUT:
                    raise
                found = blockage_by_map(self.costmap, error, self.start, self.goal, self.cancel)
                words = f'{found}; ' * (error.reason == Reason.NO_VALID_PATH)
                raise BlockedWayError(Cause(error.reason), f'{words}{error}', found) from None

    def _is_worth(self, detour: Route, way: Route) -> bool:
        """Whether `way` has been blocked for as long as the detour would delay the robot."""
        marks = self._marks_on(blocked_stretches(self.planner, way))
        stood = (marks['seen_at'] - marks['first_seen_at']).max(initial=self.trail.waited_for)
        return bool(stood >= min(self._delay(detour, way.length), self.max_wait))

    def _go_and_look(self, route: Route) -> Route:
        """Forget the marks on the route. What is still there will be marked again."""
        if stretches := blocked_stretches(self.planner, route):
            self._forget_marks_on(stretches)
            self.trail.note_look()
        return route

    def _forget_marks_on(self, stretches: Sequence[Stretch]) -> None:
        self.costmap.forget_marks(lambda marks: are_in_the_way(marks, stretches, self.planner))

    def _wait_on(
        self, way: Route, detour: Route | None, error: PlanningError | None
    ) -> BlockedWayError:
        """Find the last blocked stretch that the robot can get to, swerving round earlier ones."""
        stretches = [
            it for it in blocked_stretches(self.planner, way) if len(self._marks_on([it]))
        ]
        body = self.config.robot.body
        standoff = _STANDOFF + body.radius - body.rim.real.max()
        for stretch in reversed(stretches):
            approach = way.between(0.0, stop := stretch.along - standoff)
            if stretch is not stretches[0]:
                found = self._try_route(approach.poses[-1].tolist())
                if found and self._delay(found, stop) < 0:
                    approach = found
                    break
        onward = way.between(stop).poses
        self.awaited = replace(way, poses=np.vstack([approach.poses[:-1], onward]))
        blockage = blockage_by_marks(self.costmap, self._marks_on([stretch]), stretch)
        cause, remark = Cause.NO_VALID_PATH, 'there is no other way'
        if detour:
            cause = Cause.BLOCKED
            remark = f'waiting, as the other way is {detour.length - way.length:.0f} m longer'
        elif (error and error.reason == Reason.GOAL_OCCUPIED) or (
            stretch is stretches[-1] and surround(self.costmap.obstacles.marks, self.goal)
        ):
            cause, remark = Cause.GOAL_OCCUPIED, 'it stands on the goal'
        approach = replace(approach, goal_offset=0.0, kept=False)
        is_near = stop < _SHORTEST_APPROACH
        return BlockedWayError(
            cause, f'{blockage}; {remark}', blockage, None if is_near else approach
        )

    def _try_route(self, goal: Sequence[float]) -> Route | None:
        try:
            return plan_route(self.planner, self.start, goal, self.cancel)
        except PlanningError as error:
            if error.reason not in _SHUT:
                raise
            return None

    def _marks_on(self, stretches: Sequence[Stretch]) -> Marks:
        marks = self.costmap.obstacles.marks
        return marks[are_in_the_way(marks, stretches, self.planner)]

    def _rest_of(self, route: Route) -> Route:
        return route.between(route.project(self.start)[0])

    def _delay(self, route: Route, length: float) -> float:
        """Return by how many seconds more than a swerve the route takes longer than `length`."""
        return (route.length - length) / self.config.robot.max_linear_speed - _SWERVE
