"""What the watchdog decides."""

from typing import NamedTuple

from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.velocity import REST, Velocity


class Verdict(NamedTuple):
    """The velocity for the base, and why."""

    level: Level
    cause: Cause
    detail: str  # for the operator: which sensor, where, and what to do
    velocity: Velocity = REST
    obstacle: complex | None = None  # what it stops or slows for, in the robot's frame

    @property
    def stop(self) -> bool:
        return self.level != Level.OK

    @property
    def reason(self) -> str:
        return f'{self.cause}: {self.detail}'
