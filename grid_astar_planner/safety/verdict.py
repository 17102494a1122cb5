"""What the watchdog decides."""

from enum import IntEnum
from typing import NamedTuple

from grid_astar_planner.safety.velocity import REST, Velocity


class Level(IntEnum):
    """How serious a verdict is (S16). The numbers are those of DiagnosticStatus."""

    OK = 0
    WARN = 1  # a stop that lifts by itself
    ERROR = 2  # a stop that is latched until a reset


class Verdict(NamedTuple):
    """The velocity for the base, and why."""

    level: Level
    cause: str  # a fixed phrase, for programs and for looking up in the manual
    detail: str  # for the operator: which sensor, where, and what to do
    velocity: Velocity = REST

    @property
    def stop(self) -> bool:
        return self.level != Level.OK

    @property
    def reason(self) -> str:
        return f'{self.cause}: {self.detail}'
