"""What a map file holds."""

from dataclasses import dataclass

from grid_astar_planner.model.grid import MAX_CELLS, Grid


@dataclass(frozen=True)
class MapFile:
    """A grid, and what its file says beside the cells."""

    grid: Grid
    start: tuple[float, float] | None = None  # a text map's S
    goal: tuple[float, float] | None = None  # a text map's G
    y_down: bool = False  # y counts lines of text, so a picture shows it growing downwards


def check_size(cols: int, rows: int) -> None:
    """Refuse a map by the size in its header, before any cell is decoded."""
    if cols * rows > MAX_CELLS:
        raise ValueError(f'{cols} x {rows} cells is above the limit of {MAX_CELLS:,}')
    if cols * rows == 0:
        raise ValueError('the map has no cells')
