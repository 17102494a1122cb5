"""What the planner has told the world, so that it says each thing once."""

from typing import Protocol

import numpy as np

from grid_astar_planner.geometry import Floats
from grid_astar_planner.navigation.route import Route
from grid_astar_planner.safety.verdict import Level

_REFUSAL_TIME = 5.0  # s for which a refusal stands in for the status


class Outlet(Protocol):
    """Where paths and statuses go."""

    def path(self, poses: Floats, frame: str) -> None:
        """Take a new path. An empty one withdraws the last."""

    def status(self, level: Level, message: str, **values: object) -> None:
        """Take the state of things, as 'cause: detail'."""


class Bulletin:
    """The published route and status."""

    def __init__(self, outlet: Outlet) -> None:
        self.route: Route | None = None
        self.has_sent_a_path = False
        self._outlet = outlet
        self._status: tuple[Level, str] | None = None
        self._refused_at: float | None = None
        self._now = 0.0

    def tick(self, now: float) -> None:
        """Bring the status back once a refusal has been up for long enough."""
        self._now = now
        if self._refused_at is not None and abs(now - self._refused_at) > _REFUSAL_TIME:
            self._send_status()

    def publish(self, route: Route | None, frame: str) -> None:
        """Send a route, or for None an empty path."""
        self.route, self.has_sent_a_path = route, True
        self._outlet.path(np.empty((0, 3)) if route is None else route.poses, frame)

    def say(self, level: Level, message: str, *, again: bool = False) -> None:
        if again or self._status != (level, message):
            self._status = level, message
            self._send_status()

    def refuse(self, what: str, error: Exception) -> None:
        self._refused_at = self._now
        self._outlet.status(Level.WARN, f'bad {what}: {error}')

    def _send_status(self) -> None:
        self._refused_at = None
        route = self.route
        values = {'length': route.length, 'goal_offset': route.goal_offset} if route else {}
        if self._status is not None:
            level, message = self._status
            self._outlet.status(level, message, **{k: f'{v:.3f}' for k, v in values.items()})
