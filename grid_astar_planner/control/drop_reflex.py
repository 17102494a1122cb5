"""Backing straight away from a drop, as the watchdog forbids every other motion so close to it."""

import math

from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.sensing.observation import Observation

_SPEED = 0.05  # m/s; the watchdog allows this crawl even where no sensor looks
_OVERRUN = 3.0  # s for which it goes on after the floor is back, to make room for a turn


class DropReflex:
    """Remembers the last drop that a cliff sensor showed."""

    def __init__(self) -> None:
        self._velocity, self._seen_at = Velocity(), -math.inf

    def on_observation(self, observation: Observation) -> None:
        if observation.is_cliff and observation.return_count:
            self._velocity = Velocity(-math.copysign(_SPEED, math.cos(observation.mount.yaw)))
            self._seen_at = observation.arrival

    def velocity(self, now: float) -> Velocity | None:
        return self._velocity if abs(now - self._seen_at) < _OVERRUN else None
