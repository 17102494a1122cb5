"""The robot's way to its goal: the one trip that both planner nodes use."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.route import Route
from grid_astar_planner.navigation.detours import LegPlanner
from grid_astar_planner.navigation.passing import keep_aside, oncoming
from grid_astar_planner.navigation.route_keeping import blocked_segments
from grid_astar_planner.navigation.trail import Trail
from grid_astar_planner.planning.errors import Cancel
from grid_astar_planner.settings.navigation import CostmapConfig

_REVIEWED_LEGS = 3  # for which a better route is sought; a later leg's turn will come


class Trip:
    """Goals in the costmap's frame, and the route of each leg while there is one.

    If its end is within `max_deviation` of that of `last`, it goes on with that trip's trail.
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
        self.awaited: Route | None = None  # the blocked way that the robot waits for
        self.passed = 0  # waypoints that have been dropped from `goals`
        self.past_moves: list[str] = []  # of those
        self.trail, self._config = Trail(), config
        self._may_reverse: bool | None = None  # when the legs were planned
        if (
            last
            and last.frame == frame
            and last.goals[-1].distance_to(goals[-1]) <= config.max_deviation
        ):
            self.trail = last.trail
            if last.goals != self.goals:
                self.trail.begin_leg()

    def is_same_as(self, other: 'Trip') -> bool:
        return (self.goals, self.frame, self.any_yaw) == (other.goals, other.frame, other.any_yaw)

    def keep_routes_of(self, earlier: 'Trip') -> bool:
        """Take over the legs that both share, and tell whether the first is among them.

        They are counted from the end, which holds as the robot passes waypoints.
        """
        shared = range(-min(len(self.goals), len(earlier.goals)), 0)
        same = [
            i for i in shared if (self.goals[i], self.frame) == (earlier.goals[i], earlier.frame)
        ]
        for index in same:
            self.legs[index] = earlier.legs[index]
        return -len(self.goals) in same

    def pass_waypoint(self) -> None:
        self.past_moves += self.moves(self.legs[:1])
        del self.goals[0], self.legs[0]
        self.passed += 1
        self.trail.begin_leg()

    def name_of(self, index: int) -> str:
        """Return what goes in front of a message about one of `goals`."""
        return f'waypoint {self.passed + index}: ' if self.passed + len(self.goals) > 1 else ''

    def moves(self, legs: Sequence[Route | None]) -> list[str]:
        """Return a remark for each of the first legs that ends away from its goal."""
        return [
            f'{self.name_of(index)}the goal was moved by {leg.goal_offset:.2f} m'
            for index, leg in enumerate(legs)
            if leg and leg.goal_offset
        ]

    def search(
        self, costmap: LayeredCostmap, start: Pose, cancel: Cancel, max_wait: float = 0.0
    ) -> Iterator[Route]:
        """Yield a route for each leg in turn, or raise `PlanningError` at the first without.

        They end early, at the edge of the map, if a goal lies beyond it. A blocked way is waited
        for up to `max_wait` seconds, even if there is a detour.
        """
        planner = costmap.planner
        assert planner
        if self._config.robot.needs_yaws and self._may_reverse == (not planner.may_reverse):
            self.legs = [None] * len(self.goals)  # they were for a robot that moves otherwise
        self._may_reverse, awaited, self.awaited = planner.may_reverse, self.awaited, None
        others = oncoming(costmap.obstacles.moving_obstacle_layer.moving_obstacles, start)
        for index, (goal, leg) in enumerate(zip(self.goals, self.legs, strict=True)):
            proxy_goal, old = costmap.proxy_goal_for(goal), leg or awaited
            is_near = old and old.project(start)[1] <= self._config.max_deviation
            old = old if old and is_near and old.leads_to(proxy_goal or goal) else None
            # A body may pass a waypoint at any yaw, and so need not turn there.
            is_waypoint = index < len(self.goals) - 1
            any_yaw = proxy_goal or self.any_yaw or (is_waypoint and self._config.robot.needs_yaws)
            end = (proxy_goal or goal)[: 2 if any_yaw else 3]
            search = LegPlanner(
                costmap, planner, self._config, self.trail, max_wait, start, end, old, cancel
            )
            if old and index >= _REVIEWED_LEGS and _still_serves(costmap, old, start):
                route = replace(old, kept=True)
            else:
                try:
                    route = search.route()
                finally:
                    self.awaited = search.awaited
            if index == 0 and others.points.size:
                route = keep_aside(planner, route, others, self._config.robot.max_linear_speed)
            if proxy_goal:
                note = route.note or 'the goal is beyond the edge of the map'
                yield replace(route, note=note)
                return
            yield route
            start = Pose(*route.poses[-1].tolist())


def _still_serves(costmap: LayeredCostmap, leg: Route, start: Pose) -> bool:
    """Whether it leads from `start` to its very goal, and is free."""
    assert costmap.planner
    is_whole = tuple(leg.poses[0]) == start and not leg.goal_offset
    return is_whole and not blocked_segments(costmap.planner, leg).any()
