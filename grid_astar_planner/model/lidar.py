"""Where a lidar sits on the robot, and which of its beams are valid."""

import math
from collections.abc import Callable
from typing import NamedTuple

from grid_astar_planner.model.geometry import Transform

_MAX_TILT = math.radians(10)


class Mount(NamedTuple):
    """A level lidar's pose in the robot's frame. Upside down, its beams run clockwise."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    upside_down: bool = False

    @property
    def transform(self) -> Transform:
        cos, sin = math.cos(self.yaw / 2), math.sin(self.yaw / 2)
        rotation = (cos, sin, 0.0, 0.0) if self.upside_down else (0.0, 0.0, sin, cos)
        return Transform((self.x, self.y, 0.0), rotation)

    @staticmethod
    def of(transform: Transform) -> 'Mount':
        """Raise ValueError if the lidar does not scan a level plane (S2)."""
        pose, (x, y, z, w) = transform.pose, transform.rotation
        upright, overturned = math.hypot(w, z), math.hypot(x, y)
        tilt = 2 * math.atan2(min(upright, overturned), max(upright, overturned))
        if not all(map(math.isfinite, pose)):
            raise ValueError('its transform is not finite')
        if tilt > _MAX_TILT:
            raise ValueError(f'it is tilted by {math.degrees(tilt):.0f} deg')
        return Mount(*pose, upside_down=overturned > upright)


class Lidar(NamedTuple):
    """The settings of one scan topic."""

    topic: str = 'scan'
    mount: Mount | None = None  # None: taken from tf2
    masks: tuple[tuple[float, float], ...] = ()  # (from, to) in the scan's own angles
    zero_is_clear: bool = False  # a negative range counts as 0
    nan_is_clear: bool = False

    def find_mount(
        self, base_frame: str, frame: str, look_up: Callable[[str, str], Transform]
    ) -> Mount | str:
        """Return the mounting from its setting or from tf, or else why it is unknown."""
        if self.mount is not None:
            return self.mount
        if base_frame.lstrip('/') == frame:
            return Mount()
        try:
            return Mount.of(look_up(base_frame, frame))
        except (LookupError, ValueError) as error:
            return str(error)


def parse_mount(text: str, name: str = 'scan_mounts') -> Mount | None:
    """Read an entry of `scan_mounts`."""
    if text == 'tf':
        return None
    numbers = finite_numbers(text.removesuffix('upside_down'))
    if len(numbers) != 3:
        raise ValueError(f"{name} takes 'X Y YAW', 'X Y YAW upside_down' or 'tf', not {text!r}")
    x, y, yaw = numbers
    return Mount(x, y, yaw, text.endswith('upside_down'))


def parse_masks(text: str) -> tuple[tuple[float, float], ...]:
    """Read an entry of `scan_masks`."""
    sectors = [finite_numbers(sector) for sector in text.split(',')] if text else []
    if not all(len(ends) == 2 and 0 < ends[1] - ends[0] < math.tau for ends in sectors):
        raise ValueError(
            "scan_masks takes 'FROM TO, FROM TO' in radians, each TO above its FROM by less than "
            f'a full turn, not {text!r}'
        )
    return tuple((start, end) for start, end in sectors)


def finite_numbers(text: str) -> list[float]:
    """Return the words of `text` as numbers, or [] if any word is not a finite number."""
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []
