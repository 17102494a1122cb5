"""A round: one trip to each waypoint in turn, as Nav2's waypoint follower makes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.navigation.navigator import Feedback, Navigator, TripRequest

# After any other failure, the round skips the waypoint and goes on.
_ENDS_THE_ROUND = Cause.CANCELLED, Cause.STOPPED, Cause.BAD_GOAL, Cause.EXITED


@dataclass(eq=False)
class Round:
    """`on_end` is called once, with the cause ARRIVED if every waypoint was tried.

    Call the methods on the navigator's thread.
    """

    navigator: Navigator
    waypoints: Sequence[TripRequest]  # each has one goal; its callbacks are not used
    index: int = 0  # of the waypoint that is being driven to; later loops begin at 0
    loops: int = 0  # that are left after the present one
    on_feedback: Callable[[int, Feedback], None] = lambda *_: None  # gets `index`, and its trip's
    on_end: Callable[[Status], None] = lambda _: None
    missed: list[tuple[int, Status]] = field(default_factory=list)  # with how each trip ended
    _trip: TripRequest | None = None

    def start(self) -> None:
        """Replace the navigator's trip, unless any of the waypoints is refused."""
        goals = [waypoint.goals[0] for waypoint in self.waypoints]
        if not self.navigator.trip_or_refuse(TripRequest(goals, on_end=self.on_end)):
            return
        if self.index < len(goals):
            self._drive()
        else:
            detail = f'goal_index is {self.index}, but there are {len(goals)} waypoints'
            self.on_end(Status(Level.ERROR, Cause.BAD_GOAL, detail))

    def cancel(self) -> None:
        if self._trip:
            self.navigator.cancel(self._trip)

    def _drive(self) -> None:
        self._trip = replace(
            self.waypoints[self.index],
            stays_at_goal=True,
            on_feedback=lambda feedback: self.on_feedback(self.index, feedback),
            on_end=self._on_trip_end,
        )
        self.navigator.start(self._trip)

    def _on_trip_end(self, ending: Status) -> None:
        if ending.cause in _ENDS_THE_ROUND:
            return self.on_end(ending)
        if ending.cause != Cause.ARRIVED:
            self.missed.append((self.index, ending))
        if self.index + 1 < len(self.waypoints):
            self.index += 1
        elif self.loops:
            self.index, self.loops = 0, self.loops - 1
        else:
            detail = f'the round is over, with {len(self.missed)} of its stops missed'
            return self.on_end(Status(Level.OK, Cause.ARRIVED, detail))
        return self._drive()
