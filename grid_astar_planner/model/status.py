"""How a node is doing: a level and a cause for programs, and a detail for people."""

import cmath
from collections.abc import Mapping
from enum import Enum, IntEnum
from typing import NamedTuple

BEHAVIOR = 'behavior'  # the follower's status value that numbers the latest direct motion


class Level(IntEnum):
    """The numbers are those of DiagnosticStatus."""

    OK = 0
    WARN = 1  # from the watchdog: a stop that lifts by itself
    ERROR = 2  # from the watchdog: a stop that is latched until a reset (S12)


class Cause(str, Enum):
    """A fixed phrase, which the manual explains."""

    # The watchdog's
    IDLE = 'idle'
    CLEAR = 'clear'
    SLOWED = 'slowed'
    GIVING_WAY = 'giving way'
    DOCKING = 'docking'
    OBSTACLE = 'obstacle'
    BLIND = 'blind'
    NO_SCAN = 'no scan'
    STALE_SCAN = 'stale scan'
    BAD_SCAN = 'bad scan'
    BAD_CLOUD = 'bad cloud'
    BAD_RANGE = 'bad range'
    BAD_STAMP = 'bad stamp'
    UNKNOWN_MOUNTING = 'unknown mounting'
    BAD_MOUNTING = 'bad mounting'
    CLOCK = 'clock'
    BAD_ODOMETRY = 'bad odometry'
    BAD_REQUEST = 'bad request'
    OLD_REQUEST = 'old request'
    CHANGING_LOAD = 'changing load'
    BAD_LOAD = 'bad load'
    EMERGENCY_STOP = 'emergency stop'
    SECOND_PUBLISHER = 'second publisher'
    EXITED = 'exited'
    # The planners' and the follower's
    FOLLOWING = 'following'
    ARRIVED = 'arrived'
    BLOCKED = 'blocked'
    HELD = 'held'
    PAUSED = 'paused'
    STUCK = 'stuck'
    REPLANNING = 'replanning'
    STOPPED = 'stopped'
    INACTIVE = 'inactive'
    PLANNED = 'planned'
    FELL_SHORT = 'fell short'
    NO_PLANNER = 'no planner'
    NO_POSE = 'no pose'
    NO_MAP = 'no map'
    STALE_MAP = 'stale map'
    NO_KEEPOUT_MASK = 'no keepout mask'
    NO_SPEED_MASK = 'no speed mask'
    BAD_GOAL = 'bad goal'
    BAD_MAP = 'bad map'
    BAD_PATCH = 'bad patch'
    BAD_KEEPOUT_MASK = 'bad keepout mask'
    BAD_SPEED_MASK = 'bad speed mask'
    BAD_PATH = 'bad path'
    # A plan's `Reason`, and Nav2's other error codes
    START_OUTSIDE_MAP = 'start_outside_map'
    GOAL_OUTSIDE_MAP = 'goal_outside_map'
    START_OCCUPIED = 'start_occupied'
    GOAL_OCCUPIED = 'goal_occupied'
    NO_VALID_PATH = 'no_valid_path'
    TIMEOUT = 'timeout'
    CANCELLED = 'cancelled'
    TF_ERROR = 'tf_error'
    INVALID_PLANNER = 'invalid_planner'
    NO_VIAPOINTS_GIVEN = 'no_viapoints_given'
    UNKNOWN = 'unknown'

    def __str__(self) -> str:
        return self.value


class Status(NamedTuple):
    """What a DiagnosticStatus carries."""

    level: Level
    cause: Cause
    detail: str
    values: Mapping[str, str] = {}

    @property
    def message(self) -> str:
        return f'{self.cause}: {self.detail}'


REPLACED = Status(Level.WARN, Cause.CANCELLED, 'another goal has replaced it')


class Blockage(NamedTuple):
    """Where the path is blocked, and the topic or the node that says so."""

    place: complex  # in the map's frame, but in the robot's in a watchdog or follower status
    source: str

    @staticmethod
    def of(status: Status) -> 'Blockage | None':
        """Read a blockage from a status's values, if they hold one."""
        try:
            place = complex(float(status.values['blocked_x']), float(status.values['blocked_y']))
            return Blockage(place, status.values['blocked_by']) if cmath.isfinite(place) else None
        except (KeyError, ValueError):
            return None

    @property
    def values(self) -> dict[str, str]:
        x, y = self.place.real, self.place.imag
        return {'blocked_x': f'{x:.2f}', 'blocked_y': f'{y:.2f}', 'blocked_by': self.source}

    def __str__(self) -> str:
        what = _SOURCES.get(self.source) or f"something that '{self.source}' has seen"
        return f'the way is blocked at ({self.place.real:.2f}, {self.place.imag:.2f}) by {what}'


_SOURCES = {
    'map': 'the map',
    'keepout_mask': 'a keepout zone',
    'one_way_lanes': 'a one-way lane',
    'watchdog': 'something that the watchdog stops for',
    'follower': 'something that the follower stops for',
    'odom': 'something that stalls the base',
}
