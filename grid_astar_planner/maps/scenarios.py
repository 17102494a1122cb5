"""Moving AI scenario files: queries with their published optimal lengths."""

import math
import os
from pathlib import Path
from typing import NamedTuple

from grid_astar_planner.files import errors_prefixed, parse_number, read_text

_MAX_BYTES = 50_000_000
_NUMBERS = ('width', 'height', 'start x', 'start y', 'goal x', 'goal y', 'length')


class Scenario(NamedTuple):
    """One query, in the coordinates of the map as `load_map` reads it."""

    start: tuple[float, float]
    goal: tuple[float, float]
    length: float  # with 8 neighbours, diagonals of sqrt 2 and no corner cutting
    map_size: tuple[int, int]  # cols, rows


def load_scenarios(path: str | os.PathLike[str]) -> list[Scenario]:
    """Load a `.scen` file. Any fault raises a ValueError that names the file and the line."""
    scenarios = []
    with errors_prefixed(os.fspath(path)):
        for number, line in enumerate(read_text(Path(path), _MAX_BYTES).split('\n'), start=1):
            fields = line.split()
            if fields and fields[0].lower() != 'version':
                with errors_prefixed(f'line {number}'):
                    scenarios.append(_parse_scenario(fields))
        if not scenarios:
            raise ValueError('the file holds no scenario')
    return scenarios


def _parse_scenario(fields: list[str]) -> Scenario:
    if len(fields) < 2 + len(_NUMBERS):
        raise ValueError(f'expected bucket, map, {", ".join(_NUMBERS)}')
    # Counted from the end, since the map's name may hold spaces.
    *whole, length = map(parse_number, _NUMBERS, fields[-len(_NUMBERS) :])
    if not all(value.is_integer() for value in whole) or not 0 <= length < math.inf:
        raise ValueError('sizes and coordinates must be whole numbers, and the length 0 or more')
    cols, rows, start_x, start_y, goal_x, goal_y = whole
    if not all(0 <= x < cols and 0 <= y < rows for x, y in ((start_x, start_y), (goal_x, goal_y))):
        raise ValueError(f'the start or the goal is outside the map of {cols:g} x {rows:g} cells')
    return Scenario((start_x, start_y), (goal_x, goal_y), length, (int(cols), int(rows)))
