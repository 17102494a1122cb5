"""What the watchdog decides."""

from typing import NamedTuple

from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.velocity import REST, Velocity


class Decision(NamedTuple):
    """The velocity for the base, and why."""

    level: Level
    cause: Cause
    detail: str  # for the operator: which sensor, where, and what to do
    velocity: Velocity = REST
    obstacle: complex | None = None  # the cause of a stop or slowdown, in the robot's frame

    @property
    def stop(self) -> bool:
        return self.level != Level.OK

    @property
    def reason(self) -> str:
        return f'{self.cause}: {self.detail}'


class Stop(NamedTuple):
    """Why a velocity may not pass. Unlike a mere `Decision`, it lasts for `release_delay`."""

    cause: Cause
    detail: str
    advice: str = ''  # appended to `detail`, unless the robot is only slowed
    point: complex | None = None  # what must not be approached; None forbids all motion
    is_from_memory: bool = False

    @property
    def decision(self) -> Decision:
        obstacle = self.point if self.cause == Cause.OBSTACLE else None
        return Decision(Level.WARN, self.cause, self.detail + self.advice, REST, obstacle)
