"""A cart and two cars on the queries that Nav2's Smac planners were run on."""

import csv
import math
import time
from typing import NamedTuple

import numpy as np
from workloads import DATA, MAPS, report, spread

from grid_astar_planner import Planner, PlannerConfig, PlanningError, load_map

CART = PlannerConfig(footprint='[[0.5, 0.3], [-0.5, 0.3], [-0.5, -0.3], [0.5, -0.3]]')
CARS = {
    'hunter2': PlannerConfig(
        footprint='[[0.815, 0.3725], [-0.165, 0.3725], [-0.165, -0.3725], [0.815, -0.3725]]',
        drive='ackermann',
        minimum_turning_radius=1.31,
        inflation_radius=1.1,
    ),
    'limo': PlannerConfig(
        footprint='[[0.26, 0.11], [-0.06, 0.11], [-0.06, -0.11], [0.26, -0.11]]',
        drive='ackermann',
        minimum_turning_radius=0.46,
    ),
}

Row = dict[str, str]


class Comparison(NamedTuple):
    """A file of queries, and the Smac planners whose results it records."""

    title: str
    file: str
    peers: tuple[str, ...]
    allow_reversing: bool

    def rows(self) -> list[Row]:
        with (DATA / 'nav2' / self.file).open() as lines:
            return list(csv.DictReader(lines))

    def config(self, row: Row) -> PlannerConfig:
        robot = CARS.get(row.get('robot', ''), CART)
        return robot.changed(allow_unknown=True, allow_reversing=self.allow_reversing)


COMPARISONS = (
    Comparison('the cart', 'body_queries.csv', ('lattice', 'hybrid'), allow_reversing=True),
    Comparison('cars that may reverse', 'car_queries.csv', ('reeds_shepp',), allow_reversing=True),
    Comparison('cars that only go forwards', 'car_queries.csv', ('dubin',), allow_reversing=False),
)


def main() -> None:
    for comparison in COMPARISONS:
        _compare(comparison)


def start_and_goal(row: Row) -> list[list[float]]:
    return [[float(row[f'{end}_{it}']) for it in ('x', 'y', 'yaw')] for end in ('start', 'goal')]


def _compare(comparison: Comparison) -> None:
    title, rows = comparison.title, comparison.rows()
    planners, ours, discs = {}, [], []
    for row in rows:
        if (key := (row['map'], row.get('robot'))) not in planners:
            config = comparison.config(row).changed(goal_tolerance=0)
            grid = load_map(DATA / MAPS[row['map']])
            planners[key] = Planner(grid, config), Planner(grid, config.inscribed)
        for results, planner in zip((ours, discs), planners[key], strict=True):
            results.append(_ms_and_length(planner, row))

    results = {'ours': np.array(ours), 'the disc inside': np.array(discs)}
    for peer in comparison.peers:
        recorded = [(row[f'{peer}_cpu_ms'], row[f'{peer}_length'] or 'nan') for row in rows]
        results[f'{peer}, recorded'] = np.array(recorded, float)
    by_all = np.isfinite([each[:, 1] for each in results.values()]).all(axis=0)
    print(f'{title}: solved of {len(rows)}, ms, s in all, and the mean length of {by_all.sum()}')
    for name, (times, lengths) in ((name, each.T) for name, each in results.items()):
        figures = f'{spread(times):>18}{times.sum() / 1000:8.2f}{lengths[by_all].mean():8.2f} m'
        print(f'  {name:<24}{np.isfinite(lengths).sum():4}{figures}')
    ratio = results['ours'][:, 0].sum() / results['the disc inside'][:, 0].sum()
    report("time over the disc's", ratio, at_most=1.5)


def _ms_and_length(planner: Planner, row: Row) -> tuple[float, float]:
    ends = start_and_goal(row)
    began = time.process_time()
    try:
        length = planner.plan(*ends).length
    except PlanningError:
        length = math.nan
    return 1000 * (time.process_time() - began), length
