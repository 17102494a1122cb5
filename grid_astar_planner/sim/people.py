"""People who walk as a file says, whatever the robot does."""

import csv
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from grid_astar_planner.files import errors_prefixed, parse_number, read_text
from grid_astar_planner.model.geometry import Floats

PERSON_RADIUS = 0.25  # m

_MAX_HEADER_LINE = 20
_COLUMNS = ('t', 'id', 'x', 'y')
_MAX_BYTES = 20_000_000
_MAX_VALUE = 1e9  # s and m


class Crowd:
    """People as discs. Each moves straight between its rows (t, x, y), and is absent outside."""

    def __init__(self, walks: Mapping[str, ArrayLike]) -> None:
        tables = {name: np.array(rows, dtype=np.float64) for name, rows in walks.items()}
        self.walks = {name: rows[rows[:, 0].argsort()] for name, rows in tables.items()}
        self._names = np.array(list(self.walks), dtype=object)
        self._spans = np.reshape([walk[[0, -1], 0] for walk in self.walks.values()], (-1, 2))

    def at(self, time: float) -> dict[str, complex]:
        """Return the centre of each person who is there at that time."""
        present = self._names[(self._spans[:, 0] <= time) & (time <= self._spans[:, 1])]
        return {name: _place(self.walks[name], time) for name in present}


def _place(walk: Floats, time: float) -> complex:
    return complex(*(np.interp(time, walk[:, 0], walk[:, axis]) for axis in (1, 2)))


def load_people(path: str | os.PathLike[str]) -> Crowd:
    """Read a CSV file with the columns t, id, x and y, or raise a ValueError that names it."""
    with errors_prefixed(os.fspath(path)):
        text = read_text(Path(path), _MAX_BYTES).splitlines()
        skipped, delimiter, header = _find_header(text)
        lines = csv.reader(text[skipped:], delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(skipped + lines.line_num, row) for row in lines if ''.join(row).strip()]
        except csv.Error as error:
            raise ValueError(f'line {skipped + lines.line_num}: {error}') from None
        walks: dict[str, dict[float, list[float]]] = defaultdict(dict)
        for number, row in rows:
            with errors_prefixed(f'line {number}'):
                if len(row) != len(header):
                    raise ValueError(f'it has {len(row)} values for {len(header)} columns')
                name, step = _read_step(dict(zip(header, row, strict=True)))
                if walks[name].setdefault(step[0], step) != step:
                    raise ValueError(f'person {name} is in two places at {step[0]:g} s')
        return Crowd({name: list(steps.values()) for name, steps in walks.items()})


def _find_header(lines: Sequence[str]) -> tuple[int, str, list[str]]:
    """Return the header's line number, delimiter and names. A title or `sep=` may come first."""
    for number, line in enumerate(lines[:_MAX_HEADER_LINE], start=1):
        delimiter = max(',;\t', key=line.count)
        names = [name.strip().strip('"').strip().lower() for name in line.split(delimiter)]
        if all(names.count(name) == 1 for name in _COLUMNS):
            return number, delimiter, names
    raise ValueError(f'one of the first {_MAX_HEADER_LINE} lines must name the columns t,id,x,y')


def _read_step(values: Mapping[str, str]) -> tuple[str, list[float]]:
    step = [parse_number(name, values[name].replace(',', '.')) for name in ('t', 'x', 'y')]
    if not all(abs(value) < _MAX_VALUE for value in step):
        raise ValueError(f't, x and y must be finite and below {_MAX_VALUE:g}')
    if not (name := values['id'].strip()):
        raise ValueError('the id is empty')
    return name, step
