"""Planning time beside the fastest exact peer, and beside a faster but inexact one."""

import math

import numpy as np
import pyastar2d
from tqdm import tqdm
from w9_pathfinding import envs, pf
from workloads import MAPS, cpu_ms, report, spread, workload

from grid_astar_planner import Planner, PlannerConfig
from grid_astar_planner.model.geometry import Floats

PREPARED_TARGETS = {'depot': 12, 'warehouse': 30, 'Berlin_0_1024': 12, 'maze512-8-0': 12}
_ROUND = 10  # queries that each planner runs before the next one has its turn


def measure(name: str) -> tuple[dict[str, Floats], float]:
    """Return each planner's times in ms, and ours to prepare. Reusable set-up is left out."""
    grid, weights, cells, points = workload(name)
    plain, prepared = Planner(grid, PlannerConfig(smooth=False)), Planner(grid)
    preparing = cpu_ms(prepared.prepare)
    w9 = pf.AStar(
        envs.Grid(
            np.where(np.isfinite(weights), weights, -1).tolist(),
            diagonal_movement=envs.DiagonalMovement.only_when_no_obstacle,
            diagonal_movement_cost_multiplier=math.sqrt(2),
        )
    )
    single = weights.astype(np.float32)
    ends = [[tuple(cell) for cell in pair.tolist()] for pair in cells]
    planners = {
        'w9-pathfinding': lambda k: w9.find_path(*ends[k]),
        'pyastar2d': lambda k: pyastar2d.astar_path(single, *cells[k][:, ::-1], True),
        'plan(), unsmoothed': lambda k: plain.plan(*points[k]),
        'plan(), prepared and smoothed': lambda k: prepared.plan(*points[k]),
    }
    times = {planner: np.empty(len(cells)) for planner in planners}
    for first in tqdm(range(0, len(cells), _ROUND), desc=name, leave=False, disable=None):
        for planner, run in planners.items():
            for k in range(first, first + _ROUND):
                times[planner][k] = cpu_ms(lambda run=run, k=k: run(k))
    return times, preparing


def main() -> dict[str, dict[str, Floats]]:
    results = {}
    for name in MAPS:
        results[name], preparing = measure(name)
        print(f'{name}: median / p95 and total in ms; prepare() took {preparing:.0f} ms')
        for planner, times in results[name].items():
            print(f'  {planner:<32}{spread(times):>16}{times.sum():>10.0f}')
        w9, inexact, plain, prepared = (times.sum() for times in results[name].values())
        report('unsmoothed: times faster than w9-pathfinding', w9 / plain, at_least=5)
        report('unsmoothed: times faster than pyastar2d', inexact / plain, at_least=2.5)
        report(
            'prepared and smoothed: times faster than w9-pathfinding',
            w9 / prepared,
            at_least=PREPARED_TARGETS[name],
        )
    return results
