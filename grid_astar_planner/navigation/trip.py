"""One goal, and how the robot is getting on with it."""

import math
from dataclasses import dataclass, field
from threading import Event

from grid_astar_planner.geometry import Pose
from grid_astar_planner.navigation.route import Route

_PROGRESS = 0.1  # m


@dataclass(eq=False)
class Trip:
    """A goal in its frame, and the route to it while there is one."""

    goal: Pose
    frame: str
    route: Route | None = None
    cancel: Event = field(default_factory=Event)
    moved_at: float = -math.inf
    _last_place: Pose | None = None

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, self.goal)):
            raise ValueError(f'it is not finite: {tuple(self.goal)}')

    def track(self, robot: Pose, now: float) -> None:
        if self._last_place is None:
            self._last_place = robot
        elif robot.distance_to(self._last_place) > _PROGRESS:
            self._last_place, self.moved_at = robot, now

    def holds_marks(self, now: float, lifetime: float) -> bool:
        """Whether marks must outlive their time, because the robot is under way.

        It would otherwise turn back, halfway round a long detour, to the obstacle it avoids.
        """
        return self.route is not None and 0 <= now - self.moved_at < lifetime
