"""The benchmark's maps and queries, and how work is timed."""

import math
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import ndimage

from grid_astar_planner import Grid, Planner, load_map
from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.grid import MAX_PASSABLE
from grid_astar_planner.model.windows import Cells

T = TypeVar('T')

DATA = Path(__file__).resolve().parents[3] / 'shared' / 'data'
MAPS = {
    'depot': 'ros/nav2/depot.yaml',
    'warehouse': 'ros/nav2/warehouse.yaml',
    'Berlin_0_1024': 'movingai/Berlin_0_1024.map',
    'maze512-8-0': 'movingai/maze512-8-0.map',
}
QUERIES = 100


class Workload(NamedTuple):
    """A map, its cell weights under default settings, and queries across it."""

    grid: Grid
    weights: Floats  # infinite where blocked
    cells: list[Cells]  # [2, 2]: the start's and the goal's (col, row)
    points: list[list[list[float]]]  # the same, in metres


@cache
def workload(name: str) -> Workload:
    """Draw queries whose ends lie at least half the largest free region's diagonal apart."""
    grid = load_map(DATA / MAPS[name])
    costs = Planner(grid).costmap.data
    passable = (costs >= 0) & (costs <= MAX_PASSABLE)
    regions, _ = ndimage.label(passable)
    free = np.argwhere(regions == np.bincount(regions[passable]).argmax())[:, ::-1]
    apart = math.hypot(*np.ptp(free, axis=0)) / 2
    rng = np.random.default_rng(0)
    cells: list[Cells] = []
    while len(cells) < QUERIES:
        ends = free[rng.integers(len(free), size=2)]
        if math.dist(*ends) >= apart:
            cells.append(ends)
    weights = np.where(passable, 1 + 2 * costs.astype(np.float64) / MAX_PASSABLE, math.inf)
    return Workload(grid, weights, cells, [grid.centres(ends).tolist() for ends in cells])


def cpu_ms(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return 1000 * (time.process_time() - began)


def time_each(work: Callable[[T], object], items: Iterable[T]) -> Floats:
    """Return the CPU time of `work` on each item, in ms."""
    return np.array([cpu_ms(lambda item=item: work(item)) for item in items])  # type: ignore[misc]


def spread(times: Floats) -> str:
    return f'{np.median(times):.3g} / {np.percentile(times, 95):.3g}'


def report(what: str, value: float, *, at_least: float = 0, at_most: float = math.inf) -> None:
    """Print a figure beside its target."""
    target = f'at least {at_least:g}' if at_least else f'at most {at_most:g}'
    decision = 'met' if at_least <= value <= at_most else 'MISSED'
    print(f'  {what:<66}{value:>8.3g}   {target}: {decision}')
