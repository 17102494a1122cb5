"""Cancelling Nav2's goals at a latched stop, so that a reset alone starts nothing (S10)."""

from collections.abc import Callable, Sequence

from grid_astar_planner.model.watchdog_state import WatchdogState

TASKS = (  # outermost first
    'follow_waypoints',
    'follow_gps_waypoints',
    'follow_object',
    'dock_robot',
    'undock_robot',
    'navigate_through_poses',
)
TRIP = 'navigate_to_pose'  # ended after the tasks, which would otherwise go on to their next trip
# A cancelled tree leaves one of these running if it had not yet acknowledged its goal. They are
# cancelled only once no task is left, because a tree takes their cancellation for success.
STEPS = ('follow_path', 'spin', 'backup', 'drive_on_heading', 'assisted_teleop')

_ALL_GOALS = 0  # a cancel request with this stamp cancels every goal
_TICKS_AFTER_RESET = 5  # a limit, or a client that retries at once would never get going

# (actions, stamp in ns, callback): asks each server that runs to cancel the goals that it accepted
# up to then, and once all have answered, tells the callback whether any had one.
CancelGoals = Callable[[Sequence[str], int, Callable[[bool], None]], None]


class GoalCanceller:
    """Cancels Nav2's goals from before and during a latched stop, whoever sent them.

    Call `tick` about ten times a second. `abort_trips` takes a stamp as `cancel` does, and returns
    whether it knows of any goal.
    """

    def __init__(self, cancel: CancelGoals, abort_trips: Callable[[int], bool]) -> None:
        self._cancel, self._abort_trips, self._watchdog = cancel, abort_trips, WatchdogState()
        self._may_have_left_steps = False
        self._ticks_left = 0

    def on_watchdog(self, state: WatchdogState) -> None:
        """At a reset, cancel the goals since the last tick, but not those after the reset."""
        self._watchdog = state
        if state.is_released:
            self._ticks_left = _TICKS_AFTER_RESET
            # A simulated clock can give the reset and the next goal the same stamp.
            self._cancel_until(state.last_reset_ns - 1 if state.last_reset_ns else _ALL_GOALS)

    def tick(self) -> None:
        if self._watchdog.is_latched or (self._may_have_left_steps and self._ticks_left > 0):
            self._cancel_until(_ALL_GOALS)
        elif self._ticks_left > 0 and (reset_ns := self._watchdog.last_reset_ns):
            # The news of a trip from just before the reset may come after the reset's.
            self._may_have_left_steps = self._abort_trips(reset_ns - 1)
        self._ticks_left -= 1

    def _cancel_until(self, until_ns: int) -> None:
        def on_tasks_answered(had_goals: bool) -> None:
            if had_goals or self._abort_trips(until_ns):
                self._may_have_left_steps = True
                return
            if until_ns == _ALL_GOALS:
                self._may_have_left_steps = False
            self._cancel(STEPS, until_ns, lambda _: None)

        self._cancel(TASKS, until_ns, on_tasks_answered)
