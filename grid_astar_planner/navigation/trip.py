"""The robot's way to its goal: the one trip that both planner nodes use."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.route import Route
from grid_astar_planner.navigation.progress import Trail
from grid_astar_planner.navigation.recovery import back_out, leave_zone
from grid_astar_planner.navigation.route_keeping import choose_route
from grid_astar_planner.planning.errors import Cancel, PlanningError, Reason
from grid_astar_planner.settings.navigation import CostmapConfig

_HEMMED_IN = (Reason.START_OCCUPIED, Reason.NO_VALID_PATH)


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
        self.passed = 0  # waypoints that have been dropped from `goals`
        self.trail, self._config = Trail(), config
        if (
            last
            and last.frame == frame
            and last.goals[-1].distance_to(goals[-1]) <= config.max_deviation
        ):
            self.trail = last.trail
            if last.goals != self.goals:
                self.trail.begin_leg()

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
        del self.goals[0], self.legs[0]
        self.passed += 1
        self.trail.begin_leg()

    def name_of(self, index: int) -> str:
        """Return what goes in front of a message about one of `goals`."""
        return f'waypoint {self.passed + index}: ' if self.passed + len(self.goals) > 1 else ''

    def search(self, costmap: LayeredCostmap, start: Pose, cancel: Cancel) -> Iterator[Route]:
        """Yield a route for each leg in turn, or raise `PlanningError` at the first without.

        They end early, at the edge of the map, if a goal lies beyond it.
        """
        steps = self.trail.steps[:-1]
        for goal, old in zip(self.goals, self.legs, strict=True):
            if old and old.project(start)[1] > self._config.max_deviation:
                old = None
            if stand_in := costmap.stand_in_for(goal):
                old = (
                    old
                    if old and math.dist(old.poses[-1, :2], stand_in[:2]) <= old.goal_offset + 1e-6
                    else None
                )
                route = self._search_leg(costmap, start, stand_in[:2], old, steps, cancel)
                yield replace(
                    route, remark=route.remark or 'the goal is beyond the edge of the map'
                )
                return
            route = self._search_leg(
                costmap, start, goal[: 2 if self.any_yaw else 3], old, steps, cancel
            )
            yield route
            start, steps = Pose(*route.poses[-1].tolist()), []

    def _search_leg(
        self,
        costmap: LayeredCostmap,
        start: Pose,
        goal: Sequence[float],
        old: Route | None,
        steps: list[Pose],
        cancel: Cancel,
    ) -> Route:
        planner = costmap.planner
        assert planner
        try:
            return choose_route(planner, start, goal, old, cancel)
        except PlanningError as error:
            route = None
            if error.reason == Reason.START_OCCUPIED and (
                unzoned := costmap.planner_without_zones(start)
            ):
                if not (route := leave_zone(planner, unzoned, start, goal, cancel)):
                    message = (
                        'the robot is in a keepout zone, and no way out of it leads to the goal'
                    )
                    raise PlanningError(error.reason, message) from None
            elif error.reason in _HEMMED_IN and costmap.has_marks_near(start):
                route = back_out(
                    planner, start, steps, goal, self._config.robot.body.radius, cancel
                )
            if route is None:
                raise
            return route
