"""The robot's way to its goal: the one trip that both planner nodes use."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.route import Route
from grid_astar_planner.navigation.passing import Passing
from grid_astar_planner.navigation.progress import Trail
from grid_astar_planner.navigation.recovery import back_out, leave_zone
from grid_astar_planner.navigation.route_keeping import blocked_segments, choose_route
from grid_astar_planner.planning.errors import Cancel, PlanningError, Reason
from grid_astar_planner.settings.navigation import CostmapConfig

_HEMMED_IN = (Reason.START_OCCUPIED, Reason.NO_VALID_PATH)
_LANE_CHANGE = 1.0  # m that it may add to a route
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
        self.passed = 0  # waypoints that have been dropped from `goals`
        self.past_moves: list[str] = []  # of those
        self.trail, self._config = Trail(), config
        self._may_reverse: bool | None = None  # when the legs were planned
        self._passing: Passing = last._passing if last else Passing(config.robot.body)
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

    def keep_right(self, costmap: LayeredCostmap, robot: Pose, now: float) -> None:
        """Make room for whatever comes along the route the other way."""
        if route := self.legs[0]:
            self._passing.update(costmap.obstacles, robot, route, now)

    def search(self, costmap: LayeredCostmap, start: Pose, cancel: Cancel) -> Iterator[Route]:
        """Yield a route for each leg in turn, or raise `PlanningError` at the first without.

        They end early, at the edge of the map, if a goal lies beyond it.
        """
        assert costmap.planner
        if self._config.robot.needs_yaws and self._may_reverse == (
            not costmap.planner.may_reverse
        ):
            self.legs = [None] * len(self.goals)  # they were for a robot that moves otherwise
        self._may_reverse, steps = costmap.planner.may_reverse, self.trail.steps[:-1]
        for index, (goal, old) in enumerate(zip(self.goals, self.legs, strict=True)):
            stand_in = costmap.stand_in_for(goal)
            is_near = old and old.project(start)[1] <= self._config.max_deviation
            old = old if old and is_near and old.leads_to(stand_in or goal) else None
            if stand_in:
                route = self._search_leg(costmap, start, stand_in[:2], old, steps, cancel)
                yield replace(
                    route, remark=route.remark or 'the goal is beyond the edge of the map'
                )
                return
            # A body may pass a waypoint at any yaw, and so need not turn there.
            is_waypoint = index < len(self.goals) - 1
            any_yaw = self.any_yaw or (is_waypoint and self._config.robot.needs_yaws)
            wanted = goal[:2] if any_yaw else goal
            if old and index >= _REVIEWED_LEGS and _still_serves(costmap, old, start):
                route = replace(old, kept=True)
            else:
                route = self._search_leg(costmap, start, wanted, old, steps, cancel)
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
            found = choose_route(planner, start, goal, old, cancel)
            if old and _is_worse(found, old, start) and costmap.drop_divider():
                return choose_route(planner, start, goal, old, cancel)
            return found
        except PlanningError as error:
            if error.reason != Reason.CANCELLED and costmap.drop_divider():
                return self._search_leg(costmap, start, goal, old, steps, cancel)
            route = None
            if error.reason == Reason.START_OCCUPIED and (
                unzoned := costmap.planner_without_zones(start)
            ):
                if not (route := leave_zone(planner, unzoned, start, goal, cancel)):
                    message = (
                        'the robot is in a keepout zone, and no way out of it leads to the goal'
                    )
                    raise PlanningError(error.reason, message) from None
            elif (
                error.reason in _HEMMED_IN
                and not planner.config.needs_yaws
                and costmap.has_marks_near(start)
            ):
                route = back_out(
                    planner, start, steps, goal, self._config.robot.body.radius, cancel
                )
            if route is None:
                raise
            return route


def _still_serves(costmap: LayeredCostmap, leg: Route, start: Pose) -> bool:
    """Whether it leads from `start` to its very goal, and is free."""
    assert costmap.planner
    is_whole = tuple(leg.poses[0]) == start and not leg.goal_offset
    return is_whole and not blocked_segments(costmap.planner, leg).any()


def _is_worse(route: Route, old: Route, start: Pose) -> bool:
    """Whether it costs more than keeping right is worth."""
    left = old.length - old.project(start)[0]
    return route.goal_offset > old.goal_offset or route.length > left + _LANE_CHANGE
