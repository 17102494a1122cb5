"""Publishing the planner's path and status, without repeating either."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.route import Route
from grid_astar_planner.model.status import Cause, Level, Status

_REFUSAL_TIME = 2.0  # s for which a refusal is shown in place of the status


class PlanSink(Protocol):
    """Where paths and statuses go."""

    def publish_path(self, poses: Floats, frame: str) -> None:
        """Take a new path. An empty one withdraws the last."""

    def publish_status(self, status: Status) -> None: ...


class PlanOutput:
    """Remembers whether a path is published, and the latest status."""

    def __init__(self, sink: PlanSink) -> None:
        self.is_path_published = False
        self.has_sent_a_path = False
        self._sink = sink
        self._values: dict[str, str] = {}
        self.status: Status | None = None
        self._refused_at: float | None = None
        self._now = 0.0

    def tick(self, now: float) -> None:
        """Restore the status once a refusal has been shown for long enough."""
        self._now = now
        is_over = self._refused_at is not None and abs(now - self._refused_at) > _REFUSAL_TIME
        if is_over and self.status:
            self._send(self.status)

    def publish(self, route: Route | None, frame: str) -> None:
        """Send a route, or for None an empty path."""
        self.is_path_published, self.has_sent_a_path = route is not None, True
        values = {'length': route.length, 'goal_offset': route.goal_offset} if route else {}
        self._values = {name: f'{value:.3f}' for name, value in values.items()}
        self._sink.publish_path(route.poses if route else np.empty((0, 3)), frame)

    def withdraw(self, frame: str) -> None:
        if self.is_path_published:
            self.publish(None, frame)

    def report(
        self, level: Level, cause: Cause, detail: str, values: Mapping[str, str] = {}
    ) -> None:
        if (status := Status(level, cause, detail, {**self._values, **values})) != self.status:
            self._send(status)

    def refuse(self, cause: Cause, error: Exception) -> None:
        """Report bad input."""
        self._refused_at = self._now
        self._sink.publish_status(Status(Level.WARN, cause, str(error)))

    def _send(self, status: Status) -> None:
        self.status, self._refused_at = status, None
        self._sink.publish_status(status)
