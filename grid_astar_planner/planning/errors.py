"""Why a plan can fail."""

from enum import Enum


class Reason(str, Enum):
    """The kind of failure. Each equals its name in lower case."""

    START_OUTSIDE_MAP = 'start_outside_map'
    GOAL_OUTSIDE_MAP = 'goal_outside_map'
    START_OCCUPIED = 'start_occupied'
    GOAL_OCCUPIED = 'goal_occupied'
    NO_VALID_PATH = 'no_valid_path'
    TIMEOUT = 'timeout'
    CANCELLED = 'cancelled'

    def __str__(self) -> str:
        return self.value


class PlanningError(Exception):
    """No path was found. The message tells a person what to do; `reason` is for programs."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])
