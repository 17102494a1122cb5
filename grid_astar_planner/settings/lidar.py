"""Where a lidar sits on the robot, and which of its beams to believe."""

import math
from typing import NamedTuple


class Mount(NamedTuple):
    """A level lidar's pose in the robot's frame. Upside down, its beams run clockwise."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    upside_down: bool = False


class Lidar(NamedTuple):
    """The settings of one scan topic."""

    topic: str = 'scan'
    mount: Mount | None = None  # None: taken from tf2
    masks: tuple[tuple[float, float], ...] = ()  # (from, to) in the scan's own angles
    zero_is_clear: bool = False  # a negative range counts as 0
    nan_is_clear: bool = False


def parse_mount(text: str, name: str = 'scan_mounts') -> Mount | None:
    """Read an entry of `scan_mounts`."""
    if text == 'tf':
        return None
    numbers = _finite_numbers(text.removesuffix('upside_down'))
    if len(numbers) != 3:
        raise ValueError(f"{name} takes 'X Y YAW', 'X Y YAW upside_down' or 'tf', not {text!r}")
    x, y, yaw = numbers
    return Mount(x, y, yaw, text.endswith('upside_down'))


def parse_masks(text: str) -> tuple[tuple[float, float], ...]:
    """Read an entry of `scan_masks`."""
    sectors = [_finite_numbers(sector) for sector in text.split(',')] if text else []
    if not all(len(ends) == 2 and 0 < ends[1] - ends[0] < math.tau for ends in sectors):
        raise ValueError(
            "scan_masks takes 'FROM TO, FROM TO' in radians, each TO above its FROM by less than "
            f'a full turn, not {text!r}'
        )
    return tuple((start, end) for start, end in sectors)


def _finite_numbers(text: str) -> list[float]:
    """Return the words of `text` as numbers, or nothing if any is not a finite one."""
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []
