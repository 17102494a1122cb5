"""Ending whatever Nav2 has been told to do, so that a reset alone starts nothing (S12)."""

from collections.abc import Callable, Sequence

from grid_astar_planner.model.watchdog_state import WatchdogState

TASKS = (  # outermost first
    'follow_waypoints',
    'follow_gps_waypoints',
    'follow_object',
    'dock_robot',
    'undock_robot',
    'navigate_through_poses',
    'navigate_to_pose',
)
# A cancelled tree leaves one of these running if it had not yet acknowledged its goal. They are
# cancelled only once no task is left, because a tree takes their cancellation for success.
STEPS = ('follow_path', 'spin', 'backup', 'drive_on_heading', 'assisted_teleop')

_EVER = 0  # as the stamp of a request to cancel, this stands for every goal
_TICKS_AFTER_RESET = 5  # at most, or a client that retries at once would never get going

# (actions, stamp in ns, callback): asks each server that runs to cancel the goals that it accepted
# up to then, and once all have answered, tells the callback whether any had one.
CancelGoals = Callable[[Sequence[str], int, Callable[[bool], None]], None]


class GoalCanceller:
    """Cancels Nav2's goals from before and during a latched stop, whoever sent them.

    Call `tick` about ten times a second.
    """

    def __init__(self, cancel: CancelGoals) -> None:
        self._cancel, self._watchdog = cancel, WatchdogState()
        self._may_have_left_steps = False
        self._ticks_left = 0

    def on_watchdog(self, state: WatchdogState) -> None:
        """At a reset, cancel what came since the last tick, but spare the goals that follow it."""
        self._watchdog = state
        if state.is_released:
            self._ticks_left = _TICKS_AFTER_RESET
            # A simulated clock can show one time for the reset and for the goal after it.
            self._sweep(state.last_reset_ns - 1 if state.last_reset_ns else _EVER)

    def tick(self) -> None:
        if self._watchdog.is_latched or (self._may_have_left_steps and self._ticks_left > 0):
            self._sweep(_EVER)
        self._ticks_left -= 1

    def _sweep(self, until_ns: int) -> None:
        def on_tasks_answered(had_goals: bool) -> None:
            if had_goals:
                self._may_have_left_steps = True
            else:
                self._may_have_left_steps &= until_ns != _EVER
                self._cancel(STEPS, until_ns, lambda _: None)

        self._cancel(TASKS, until_ns, on_tasks_answered)
