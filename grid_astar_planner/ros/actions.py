"""An action server whose goals are worked on elsewhere, while the executor goes on."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, NamedTuple

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node

from grid_astar_planner.ros.rclpy_private import mark_executing

_SHUTDOWN_GRACE = 1.0  # s for which clients can still fetch their results


class Job(NamedTuple):
    """The work on one goal. `finish` turns its outcome into a success or not, and the result."""

    outcome: 'Future[Any]'  # may be set on any thread
    cancel: Callable[[], None]
    finish: Callable[[Any], tuple[bool, Any]]


class JobServer:
    """Calls `start` for each goal, while `is_open`. It suits any executor, as nothing awaits."""

    def __init__(
        self,
        node: Node,
        action: Any,
        name: str,
        start: Callable[[ServerGoalHandle], Job],
        is_open: Callable[[], bool] = lambda: True,
        result_lifetime: int = 900,
    ) -> None:
        """A result can be fetched for `result_lifetime` seconds."""
        self.jobs: dict[bytes, Job] = {}  # the active ones, by goal id
        self.is_open, self._node, self._start = is_open, node, start
        self._server = ActionServer(
            node,
            action,
            name,
            self._send_result,
            goal_callback=lambda _: GoalResponse.ACCEPT if self.is_open() else GoalResponse.REJECT,
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
            result_timeout=result_lifetime,
        )

    def _on_accepted(self, handle: ServerGoalHandle) -> None:
        self.jobs[bytes(handle.goal_id.uuid)] = job = self._start(handle)
        mark_executing(handle)
        job.outcome.add_done_callback(lambda _: self._server.notify_execute(handle, None))

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        if job := self.jobs.get(bytes(handle.goal_id.uuid)):
            job.cancel()
        return CancelResponse.ACCEPT

    def _send_result(self, handle: ServerGoalHandle) -> Any:
        job = self.jobs.pop(bytes(handle.goal_id.uuid))
        has_succeeded, result = job.finish(job.outcome.result())
        if has_succeeded:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result


def send_last_results(node: Node, servers: Iterable[JobServer]) -> None:
    """Reject new goals, and spin a little longer if any have just been ended."""
    deadline = 0.0
    for server in servers:
        server.is_open = lambda: False
        if server.jobs:
            deadline = time.monotonic() + _SHUTDOWN_GRACE
    while time.monotonic() < deadline:
        node.executor.spin_once(timeout_sec=0.05)
