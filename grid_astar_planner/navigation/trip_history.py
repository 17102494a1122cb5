"""Where the robot has been on its trip, and how long it has gone without reaching a new place."""

import math
from itertools import takewhile

from grid_astar_planner.model.geometry import Pose

_SPACING = 0.1  # m between the poses that are kept for backing out
_POSES_KEPT = 20
_PLACE_SIZE = 1.0  # m; further than this from every earlier place, the robot is at a new one
_PASSING_TIME = 10.0  # s of driving at one place, beyond which the robot counts as waiting
_FIRST_PAUSE, _BACKOFF = 5.0, 3  # s of waiting between rechecks, and how fast that grows


class TripHistory:
    """Keeps the recent poses, and `waited_for`: the timer that ends a trip without progress.

    The timer runs while the robot is held up or lingers at one place. It restarts at each new
    place on a route that leads to the goal.
    """

    def __init__(self) -> None:
        self.poses: list[Pose] = []  # the latest ones, without loops
        self.timeout = math.inf  # the value of `waited_for` at which the trip will be given up
        self.begin_leg()

    def begin_leg(self) -> None:
        """Forget the visited places and restart the timer, for a new goal."""
        self.waited_for = 0.0  # s
        self._place: complex | None = None
        self._time_at: dict[complex, float] = {}  # s of driving, by place
        self._next_recheck = 0.0  # as a value of `waited_for`

    @property
    def may_recheck(self) -> bool:
        """Whether the robot may drive to a blocked place that is out of view, to check it."""
        return self.waited_for >= self._next_recheck

    def note_recheck(self) -> None:
        """Pause for longer each time, but leave a last recheck just before the timeout."""
        self._next_recheck = _FIRST_PAUSE + _BACKOFF * self.waited_for
        if self.waited_for < (last := self.timeout - _FIRST_PAUSE):
            self._next_recheck = min(self._next_recheck, last)

    def add_pose(self, robot: Pose) -> None:
        if not self.poses or robot.distance_to(self.poses[-1]) > 5 * _SPACING:
            self.poses = [robot]  # the robot cannot drive back along a jump of its localisation
        elif robot.distance_to(self.poses[-1]) > _SPACING:
            before_loop = takewhile(lambda pose: robot.distance_to(pose) > _SPACING, self.poses)
            self.poses = [*before_loop, robot][-_POSES_KEPT:]

    def add_time(self, elapsed: float, *, is_waiting: bool) -> None:
        if is_waiting or (self._place is not None and self._time_at[self._place] > _PASSING_TIME):
            self.waited_for += elapsed
        elif self._place is not None:
            self._time_at[self._place] += elapsed

    def add_step(self, robot: Pose, *, is_blocked: bool) -> None:
        """Record progress on a route. One that `is_blocked` leads only to a waiting place."""
        here = complex(robot.x, robot.y)
        self._place = min(self._time_at, key=lambda place: abs(place - here), default=None)
        if self._place is None or abs(self._place - here) > _PLACE_SIZE:
            self._place, self._time_at[here] = here, 0.0
            if not is_blocked:
                self.waited_for, self._next_recheck = 0.0, min(self._next_recheck, _FIRST_PAUSE)
