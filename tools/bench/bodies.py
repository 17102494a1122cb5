"""A 1.0 by 0.6 m cart on the queries that Nav2's planners for such bodies were run on."""

import csv

import numpy as np
from workloads import DATA, MAPS, cpu_ms, report, spread

from grid_astar_planner import Planner, PlannerConfig, load_map

CART = PlannerConfig(
    footprint='[[0.5, 0.3], [-0.5, 0.3], [-0.5, -0.3], [0.5, -0.3]]', allow_unknown=True
)


def main() -> None:
    with (DATA / 'nav2/body_queries.csv').open() as file:
        recorded = list(csv.DictReader(file))
    totals = np.zeros(2)
    for name in ('depot', 'warehouse'):
        rows, grid = [row for row in recorded if row['map'] == name], load_map(DATA / MAPS[name])
        queries = [
            [[float(row[f'{end}_{it}']) for it in ('x', 'y', 'yaw')] for end in ('start', 'goal')]
            for row in rows
        ]
        cart, disc = Planner(grid, CART), Planner(grid, CART.inscribed)
        times = np.array([[_ms(cart, ends), _ms(disc, ends)] for ends in queries])
        totals += times.sum(axis=0)
        by_all = [row['lattice_solved'] == row['hybrid_solved'] == '1' for row in rows]
        length = np.mean([cart.plan(*ends).length for ends in queries], where=by_all)
        print(f'{name}: ms for {len(rows)} queries, and the mean length of {sum(by_all)}')
        print(f'  {"ours":<20}{spread(times[:, 0]):>16}{length:8.2f} m')
        print(f'  {"the disc inside":<20}{spread(times[:, 1]):>16}')
        for smac in ('lattice', 'hybrid'):
            theirs = np.array([float(row[f'{smac}_cpu_ms']) for row in rows])
            length = np.mean([float(row[f'{smac}_length'] or 0) for row in rows], where=by_all)
            print(f'  {smac + ", recorded":<20}{spread(theirs):>16}{length:8.2f} m')
    report(f"{totals[0]:.0f} ms in all, over the disc's", totals[0] / totals[1], at_most=3)


def _ms(planner: Planner, ends: list[list[float]]) -> float:
    return cpu_ms(lambda: planner.plan(*ends))
