"""The robot's way to its goal: the one trip that both planner nodes use."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.route import Route
from grid_astar_planner.navigation.route_keeping import back_out, choose_route
from grid_astar_planner.planning.errors import Cancel, PlanningError, Reason
from grid_astar_planner.settings.navigation import CostmapConfig

_STEP = 0.1  # m
_TRAIL_STEPS = 20
_HEMMED_IN = (Reason.START_OCCUPIED, Reason.NO_VALID_PATH)


@dataclass
class Progress:
    """How the robot is getting on."""

    moved_at: float = -math.inf
    held_for: float = 0.0  # s for which it has been held up since then
    trail: list[Pose] = field(default_factory=list)  # the last steps here, without loops
    _tracked_at: float = math.inf

    def track(self, robot: Pose, now: float, held: bool = False) -> None:
        self.held_for += max(now - self._tracked_at, 0.0) * held
        self._tracked_at = now
        if not self.trail or robot.distance_to(self.trail[-1]) > 5 * _STEP:
            self.trail = [robot]  # a leap of the localisation is no way to drive back
        elif robot.distance_to(self.trail[-1]) > _STEP:
            apart = takewhile(lambda place: robot.distance_to(place) > _STEP, self.trail)
            self.trail, self.moved_at = [*apart, robot][-_TRAIL_STEPS:], now
            self.held_for = 0.0


class Trip:
    """Goals in the costmap's frame, and the route of each leg while there is one.

    If its end is within `max_deviation` of that of `last`, it goes on with that trip's progress.
    """

    def __init__(
        self, goals: Sequence[Pose], frame: str, config: CostmapConfig, last: 'Trip | None' = None
    ) -> None:
        self.goals, self.frame, self._config = list(goals), frame, config
        self.legs: list[Route | None] = [None] * len(goals)
        self.progress = Progress()
        if (
            last
            and last.frame == frame
            and last.goals[-1].distance_to(goals[-1]) <= config.max_deviation
        ):
            self.progress = last.progress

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

    def search(self, costmap: LayeredCostmap, start: Pose, cancel: Cancel) -> Iterator[Route]:
        """Yield a route for each leg in turn, or raise `PlanningError` at the first without."""
        planner, trail = costmap.planner, self.progress.trail[:-1]
        assert planner
        for goal, old in zip(self.goals, self.legs, strict=True):
            is_on_old = old and old.project(start)[1] <= self._config.max_deviation
            try:
                route = choose_route(planner, start, goal, old if is_on_old else None, cancel)
            except PlanningError as error:
                is_hemmed_in = error.reason in _HEMMED_IN and costmap.has_marks_near(start)
                radius = self._config.robot.body.radius
                way_back = is_hemmed_in and back_out(planner, start, trail, goal, radius, cancel)
                if not way_back:
                    raise
                route = way_back
            yield route
            start, trail = Pose(*route.poses[-1].tolist()), []
