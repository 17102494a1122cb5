"""One goal, and how the robot is getting on with it."""

import math
from dataclasses import dataclass, field, replace
from itertools import takewhile
from threading import Event

from grid_astar_planner.geometry import Pose
from grid_astar_planner.navigation.route import Route

_PROGRESS = 0.1  # m
_TRAIL_STEPS = 20


@dataclass(eq=False)
class Trip:
    """A goal in its frame, and the route to it while there is one."""

    goal: Pose
    frame: str
    route: Route | None = None
    answered: bool = False  # whether a path, be it empty, has gone out for it
    cancel: Event = field(default_factory=Event)
    moved_at: float = -math.inf
    held_for: float = 0.0  # seconds that the watchdog has held it since it last got anywhere
    trail: list[Pose] = field(default_factory=list)  # the last steps here, without loops
    _tracked_at: float = math.inf

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, self.goal)):
            raise ValueError(f'it is not finite: {tuple(self.goal)}')

    def after(self, last: 'Trip | None', slack: float) -> 'Trip':
        """Return this trip, as a continuation of `last` if the goal has moved by only `slack`."""
        if last is None or last.frame != self.frame or last.goal.distance_to(self.goal) > slack:
            return self
        return replace(self, moved_at=last.moved_at, held_for=last.held_for, trail=last.trail)

    def track(self, robot: Pose, now: float, held: bool = False) -> None:
        if held and self.route is not None:
            self.held_for += max(now - self._tracked_at, 0.0)
        self._tracked_at = now
        if not self.trail or robot.distance_to(self.trail[-1]) > 5 * _PROGRESS:
            self.trail = [robot]  # a leap of the localisation is no way to drive back
        elif robot.distance_to(self.trail[-1]) > _PROGRESS:
            apart = takewhile(lambda place: robot.distance_to(place) > _PROGRESS, self.trail)
            self.trail, self.moved_at = [*apart, robot][-_TRAIL_STEPS:], now
            self.held_for = 0.0

    def holds_marks(self, now: float, lifetime: float) -> bool:
        """Whether marks must outlive their time, because the robot is under way.

        It would otherwise turn back, halfway round a long detour, to the obstacle it avoids.
        """
        return 0 <= now - self.moved_at < lifetime
