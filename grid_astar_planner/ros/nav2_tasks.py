"""Ending whatever Nav2 has been told to do, so that a reset alone starts nothing (S16)."""

from typing import Any

from action_msgs.msg import GoalInfo
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from rclpy.time import Time

_TASKS = (  # outermost first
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
_STEPS = ('follow_path', 'spin', 'backup', 'drive_on_heading', 'assisted_teleop')

_EVER = 0  # as the stamp of a request to cancel, this stands for every goal
_TICKS_AFTER_RESET = 5  # at most, or a client that retries at once would never get going


class Nav2Tasks:
    """Cancels Nav2's goals from before and during a latched stop, whoever sent them.

    Call `tick` about ten times a second.
    """

    def __init__(self, node: Node) -> None:
        self._tasks, self._steps = (
            [node.create_client(CancelGoal, f'{name}/_action/cancel_goal') for name in names]
            for names in (_TASKS, _STEPS)
        )
        self._latched = False
        self._may_have_left_steps = False
        self._ticks_left = 0

    def on_watchdog(self, latched: bool, last_reset_ns: int | None) -> None:
        """At a reset, cancel what came since the last tick, but spare the goals that follow it."""
        if self._latched and not latched:
            self._ticks_left = _TICKS_AFTER_RESET
            # A simulated clock can show one time for the reset and for the goal after it.
            self._sweep(last_reset_ns - 1 if last_reset_ns else _EVER)
        self._latched = latched

    def tick(self) -> None:
        if self._latched or (self._may_have_left_steps and self._ticks_left > 0):
            self._sweep(_EVER)
        self._ticks_left -= 1

    def _sweep(self, until_ns: int) -> None:
        replies = _cancel(self._tasks, until_ns)

        def on_reply(_: object = None) -> None:
            if not all(reply.done() for reply in replies):
                return
            if any(reply.result().goals_canceling for reply in replies):
                self._may_have_left_steps = True
            else:
                self._may_have_left_steps &= until_ns != _EVER
                _cancel(self._steps, until_ns)

        for reply in replies:
            reply.add_done_callback(on_reply)
        if not replies:
            on_reply()


def _cancel(clients: list[Any], until_ns: int) -> list[Any]:
    """Ask each server that runs to cancel the goals that it accepted up to then."""
    request = CancelGoal.Request(goal_info=GoalInfo(stamp=Time(nanoseconds=until_ns).to_msg()))
    return [client.call_async(request) for client in clients if client.service_is_ready()]
