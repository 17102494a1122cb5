"""Maps of one character per cell: Moving AI benchmarks and plain text maps.

Cells are 1 m wide, with their centres on whole numbers: x is the column and y the line, both
counted from 0 at the top left.
"""

import re
from pathlib import Path

import numpy as np

from grid_astar_planner.files import read_text
from grid_astar_planner.maps.map_file import MapFile, check_size
from grid_astar_planner.model.grid import FREE, MAX_CELLS, OBSTACLE, Grid

_MAX_BYTES = MAX_CELLS + 10_000_000  # with room for line ends
_MOVING_AI_HEADER = re.compile(r'type\s+\w+\s+height\s+(\d{1,9})\s+width\s+(\d{1,9})\s+map', re.I)
_MOVING_AI_HEADER_LINES = 4

_Lines = dict[int, str]  # by line number


def read_text_map(path: Path) -> MapFile:
    text = read_text(path, _MAX_BYTES)
    stripped = (line.strip() for line in text.split('\n'))
    lines = {number: line for number, line in enumerate(stripped, start=1) if line}
    if not lines:
        raise ValueError('the file is empty')
    if lines[min(lines)].lower().startswith('type'):
        return _parse_moving_ai(lines)
    grid = _parse_cells(lines, free='.SG', blocked='#')
    return MapFile(grid, _find_mark(lines, 'S'), _find_mark(lines, 'G'), y_down=True)


def _parse_moving_ai(lines: _Lines) -> MapFile:
    header_lines = [lines.pop(number) for number in list(lines)[:_MOVING_AI_HEADER_LINES]]
    header = _MOVING_AI_HEADER.fullmatch(' '.join(header_lines))
    if not header:
        raise ValueError('a Moving AI map starts with the lines type, height N, width N and map')
    rows, cols = map(int, header.groups())
    check_size(cols, rows)
    if len(lines) != rows:
        raise ValueError(f'the header says height {rows}, but {len(lines)} lines follow')
    grid = _parse_cells(lines, free='.GS', blocked='@OTW')
    if grid.data.shape[1] != cols:
        raise ValueError(f'the header says width {cols}, but lines have {grid.data.shape[1]}')
    return MapFile(grid, y_down=True)


def _parse_cells(lines: _Lines, *, free: str, blocked: str) -> Grid:
    cols = len(lines[min(lines)])
    check_size(cols, len(lines))
    unknown_symbol = re.compile(f'[^{re.escape(free + blocked)}]')
    for number, line in lines.items():
        if found := unknown_symbol.search(line):
            symbols = ' '.join(free + blocked)
            raise ValueError(f'line {number}: {found[0]!r} is none of the map symbols {symbols}')
        if len(line) != cols:
            raise ValueError(f'line {number} has {len(line)} cells, but the first row has {cols}')
    values = np.full(128, FREE, dtype=np.int8)
    values[list(blocked.encode())] = OBSTACLE
    symbols_read = np.frombuffer(''.join(lines.values()).encode(), dtype=np.uint8)
    return Grid(values[symbols_read].reshape(-1, cols), 1.0, (-0.5, -0.5, 0.0))


def _find_mark(lines: _Lines, mark: str) -> tuple[float, float] | None:
    position = None
    for row, (number, line) in enumerate(lines.items()):
        if mark in line:
            if position or line.count(mark) > 1:
                raise ValueError(f'line {number}: a second {mark}; a map may have only one')
            position = (float(line.index(mark)), float(row))
    return position
