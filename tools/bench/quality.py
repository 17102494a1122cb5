"""Length, clearance and turning of paths on the queries that Nav2's planners were run on."""

import csv

import numpy as np
from scipy.spatial import KDTree
from workloads import DATA, MAPS

from grid_astar_planner import Planner, PlannerConfig, load_map


def main() -> None:
    with (DATA / 'nav2/queries.csv').open() as file:
        recorded = list(csv.DictReader(file))
    for name in ('depot', 'warehouse'):
        rows = [row for row in recorded if row['map'] == name]
        unsolved = {row['query'] for row in rows if not row['length_m']}
        rows = [row for row in rows if row['query'] not in unsolved]
        print(f'{name}: mean length, median clearance, mean turning on {len(rows) // 3} queries')
        for planner in ('navfn', 'smac2d'):
            theirs = [row for row in rows if row['planner'] == planner]
            length = np.mean([float(row['length_m']) for row in theirs])
            clearance = np.median([float(row['min_clearance_m']) for row in theirs])
            print(f'  {planner + ", recorded":<20}{length:8.2f} m{clearance:8.3f} m')

        grid = load_map(DATA / MAPS[name])
        obstacles = KDTree(grid.centres(np.argwhere(grid.data == 100)[:, ::-1]))
        queries = [
            [[float(row[f'{end}_{axis}']) for axis in 'xy'] for end in ('start', 'goal')]
            for row in theirs
        ]
        for label, smooth in (('ours, unsmoothed', False), ('ours', True)):
            ours = Planner(grid, PlannerConfig(allow_unknown=True, smooth=smooth))
            plans = [ours.plan(*ends) for ends in queries]
            length = np.mean([plan.length for plan in plans])
            clearance = np.median([obstacles.query(plan.poses[:, :2])[0].min() for plan in plans])
            turning = np.mean([np.abs(np.diff(np.unwrap(p.poses[:-1, 2]))).sum() for p in plans])
            print(f'  {label:<20}{length:8.2f} m{clearance:8.3f} m{turning:8.2f} rad')
