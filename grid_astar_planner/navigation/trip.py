"""A trip: the goals and their routes. Both planner nodes use it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.route import Route
from grid_astar_planner.navigation.detours import LegPlanner
from grid_astar_planner.navigation.passing import keep_aside, oncoming
from grid_astar_planner.navigation.route_keeping import blocked_segments, can_rejoin
from grid_astar_planner.navigation.trip_history import TripHistory
from grid_astar_planner.planning.errors import Cancel
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.settings.navigation import CostmapConfig

_REVIEWED_LEGS = 3  # only the next legs are searched for a better route


class Trip:
    """Goals in the costmap's frame, and the route of each leg while there is one.

    A trip that ends within `max_deviation` of where `last` did continues that trip's `history`.
    """

    def __init__(
        self,
        goals: Sequence[Pose],
        frame: str,
        config: CostmapConfig,
        last: 'Trip | None' = None,
        *,
        any_yaw: bool = False,
    ) -> None:
        self.goals, self.frame, self.any_yaw = list(goals), frame, any_yaw
        self.legs: list[Route | None] = [None] * len(goals)
        self.awaited_route: Route | None = None  # the blocked route that the robot waits for
        self.passed = 0  # waypoints that have been dropped from `goals`
        self.past_notes: list[str] = []  # remarks on those that were moved
        self.history, self.config = TripHistory(), config
        self._may_reverse: bool | None = None  # as it was when the legs were planned
        is_near = last and last.goals[-1].distance_to(goals[-1]) <= config.max_deviation
        if last and is_near and last.frame == frame:
            self.history = last.history
            if last.goals != self.goals:
                self.history.begin_leg()

    def is_same_as(self, other: 'Trip') -> bool:
        return (self.goals, self.frame, self.any_yaw) == (other.goals, other.frame, other.any_yaw)

    def continues(self, earlier: 'Trip') -> bool:
        return self.history is earlier.history

    def keep_routes_of(self, earlier: 'Trip') -> bool:
        """Reuse the routes to the goals that both trips share. Return whether the first is one.

        Goals are matched from the end, because passed waypoints drop off the front.
        """
        if self.frame != earlier.frame:
            return False
        from_end = range(-min(len(self.goals), len(earlier.goals)), 0)
        shared = [index for index in from_end if self.goals[index] == earlier.goals[index]]
        for index in shared:
            self.legs[index] = earlier.legs[index]
        return -len(self.goals) in shared

    def pass_waypoint(self) -> None:
        self.past_notes += self.moved_goal_notes(self.legs[:1])
        del self.goals[0], self.legs[0]
        self.passed += 1
        self.history.begin_leg()

    def prefix(self, index: int) -> str:
        """Return the prefix for a message about one of `goals`."""
        return f'waypoint {self.passed + index}: ' if self.passed + len(self.goals) > 1 else ''

    def moved_goal_notes(self, legs: Sequence[Route | None]) -> list[str]:
        """Return a remark for each of `legs` whose goal was moved."""
        return [
            f'{self.prefix(index)}the goal was moved by {leg.goal_offset:.2f} m'
            for index, leg in enumerate(legs)
            if leg and leg.goal_offset
        ]

    def search(
        self,
        costmap: LayeredCostmap,
        start: Pose,
        cancel: Cancel,
        max_wait: float = 0.0,
        *,
        may_forget: bool = True,
    ) -> Iterator[Route]:
        """Yield a route for each leg in turn. Raise `PlanningError` at the first leg without one.

        If a goal lies beyond the map, the last route ends at the map's edge. The robot waits up to
        `max_wait` seconds for a blocked route, even if there is a detour.
        """
        planner = costmap.planner
        assert planner
        needs_yaws = self.config.robot.needs_yaws
        if needs_yaws and self._may_reverse not in (None, planner.may_reverse):
            self.legs = [None] * len(self.goals)  # planned under the other rule on reversing
        self._may_reverse = planner.may_reverse
        awaited_route, self.awaited_route = self.awaited_route, None
        others = oncoming(costmap.obstacles.moving_obstacle_layer.moving_obstacles, start)
        for index, (goal, leg) in enumerate(zip(self.goals, self.legs, strict=True)):
            proxy_goal, old = costmap.proxy_goal_for(goal), leg or awaited_route
            is_near = old and can_rejoin(planner, old, *old.project(start), start, self.config)
            if not (old and is_near and old.leads_to(proxy_goal or goal)):
                old = None
            # A path with yaws may pass a waypoint at any yaw, so the robot need not turn there.
            is_waypoint = index < len(self.goals) - 1
            is_yaw_free = proxy_goal is not None or self.any_yaw or (is_waypoint and needs_yaws)
            target = proxy_goal or goal
            end = (target.x, target.y) if is_yaw_free else target
            start = self._snapped(start, target)
            search = LegPlanner(
                costmap,
                planner,
                self.config,
                self.history,
                max_wait,
                start,
                end,
                old,
                cancel,
                may_forget,
            )
            if old and index >= _REVIEWED_LEGS and _is_still_valid(planner, old, start):
                route = replace(old, kept=True)
            else:
                try:
                    route = search.route()
                finally:
                    self.awaited_route = search.awaited_route
            if index == 0 and others.points.size:
                route = keep_aside(planner, route, others, self.config.robot.max_linear_speed)
            if proxy_goal:
                yield replace(route, note=route.note or 'the goal is beyond the edge of the map')
                return
            yield route
            start = Pose(*route.poses[-1].tolist())

    def _snapped(self, start: Pose, goal: Pose) -> Pose:
        """Ignore a tiny offset from the goal, which is not worth turns or a loop round a lane."""
        config = self.config
        is_costly = (config.robot.needs_yaws or config.planner.lanes) and not config.robot.is_car
        is_tiny = start.distance_to(goal) < config.negligible_offset
        return goal._replace(yaw=start.yaw) if is_costly and is_tiny else start


def _is_still_valid(planner: Planner, leg: Route, start: Pose) -> bool:
    """Whether `leg` leads from `start` to its exact goal, and is free."""
    is_whole = tuple(leg.poses[0]) == start and not leg.goal_offset
    return is_whole and not blocked_segments(planner, leg).any()
