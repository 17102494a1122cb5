"""Time many queries, and check their published lengths."""

import argparse
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from grid_astar_planner.cli import options
from grid_astar_planner.cli.options import Position
from grid_astar_planner.cli.query import timed_plan
from grid_astar_planner.cli.report import Report, format_facts, format_milliseconds
from grid_astar_planner.maps.loading import load_map
from grid_astar_planner.maps.scenarios import load_scenarios
from grid_astar_planner.model.grid import FREE, OBSTACLE, Grid
from grid_astar_planner.planning.costs import build_costmap
from grid_astar_planner.planning.errors import PlanningError
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.planning.search_graph import largest_region
from grid_astar_planner.settings.planner import PlannerConfig

EXAMPLES = (
    'bench pocket --queries 1000',
    'bench arena.map arena.map.scen --no-smooth --prepare',
)

_RANDOM_QUERIES = 100
_MAX_QUERIES = 1_000_000
_FAULTS_SHOWN = 5


class _Task(NamedTuple):
    start: Position
    goal: Position
    length: float | None = None  # as published


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = '%(prog)s MAP [SCEN] [options]'
    options.add_map(parser)
    parser.add_argument(
        'scenarios', nargs='?', metavar='SCEN', help='a Moving AI scenario file for that map'
    )
    parser.add_argument(
        '--queries',
        type=int,
        metavar='N',
        help=f'how many to draw (default: all of SCEN, or {_RANDOM_QUERIES} random ones)',
    )
    options.add_seed(parser, 'that draw')
    parser.add_argument('--prepare', action='store_true', help='call Planner.prepare() first')
    options.add_settings(parser, PlannerConfig)


def run(args: argparse.Namespace) -> Report:
    config = options.read_settings(args, PlannerConfig)
    if args.queries is not None and not 1 <= args.queries <= _MAX_QUERIES:
        raise ValueError(f'--queries must be from 1 to {_MAX_QUERIES:,}, not {args.queries}')
    grid, rng = load_map(args.map), np.random.default_rng(args.seed)

    began = time.perf_counter()
    planner = Planner(grid, config)
    if args.prepare:
        planner.prepare()
    setup = time.perf_counter() - began

    if args.scenarios:
        tasks = _published_tasks(args.scenarios, grid, args.queries, rng)
    else:
        tasks = _random_tasks(args.map, planner, args.queries or _RANDOM_QUERIES, rng)
    checked = bool(args.scenarios) and _counts_plain_length(planner)
    seconds, expansions, faults = _run_tasks(planner, tasks, check_lengths=checked)

    facts = {'queries': f'{len(seconds):,} of {len(tasks):,} solved'}
    if checked:
        facts['lengths'] = f'{len(tasks) - len(faults):,} agree with the published ones'
    elif args.scenarios:
        facts['lengths'] = 'not checked: they are for 8 neighbours and cells of no extra cost'
    facts['set-up'] = format_milliseconds(setup)
    times = _summarise(seconds)
    facts |= {name: format_milliseconds(value) for name, value in times.items()}
    facts['expanded'] = f'{expansions:,} cells'
    data = {
        'queries': len(tasks),
        'solved': len(seconds),
        'lengths_checked': checked,
        'faults': faults,
        'expansions': expansions,
        'seconds': {'setup': setup, **times},
    }
    return Report('\n'.join([format_facts(facts), *faults[:_FAULTS_SHOWN]]), data, not faults)


def _run_tasks(
    planner: Planner, tasks: Sequence[_Task], *, check_lengths: bool
) -> tuple[list[float], int, list[str]]:
    """Return the time of each solved task, the total expansions, and a line for each fault."""
    seconds, expansions, faults = [], 0, []
    for start, goal, length in tqdm(tasks, unit='query', delay=1, leave=False, disable=None):
        ends = f'({start[0]:g}, {start[1]:g}) to ({goal[0]:g}, {goal[1]:g})'
        try:
            found = timed_plan(planner, start, goal)
        except PlanningError as error:
            faults.append(f'{ends}: {error}')
            continue
        seconds.append(found.seconds)
        expansions += found.plan.expansions
        if check_lengths and length is not None:
            cost = found.plan.cost
            rounding = max(0.005, 1e-5 * length)  # some files give two decimals, some six digits
            bound = planner.config.heuristic_weight * (length + rounding)
            if not length - rounding <= cost <= bound:
                faults.append(f'{ends}: the cost is {cost:.5f}, but {length:.5f} is published')
    return seconds, expansions, faults


def _published_tasks(
    path: str, grid: Grid, count: int | None, rng: np.random.Generator
) -> list[_Task]:
    scenarios = load_scenarios(path)
    rows, cols = grid.data.shape
    for scenario in scenarios:
        if scenario.map_size != (cols, rows):
            size = ' x '.join(map(str, scenario.map_size))
            raise ValueError(f'{path}: it is for a map of {size} cells, not {cols} x {rows}')
    chosen = [scenarios[index] for index in sorted(rng.permutation(len(scenarios))[:count])]
    return [_Task(scenario.start, scenario.goal, scenario.length) for scenario in chosen]


def _random_tasks(
    name: str, planner: Planner, count: int, rng: np.random.Generator
) -> list[_Task]:
    """Draw both ends from the largest region, so that every query has a path."""
    config = planner.config
    # With a footprint, choose places where the robot has room to turn on the spot.
    disc = config.changed(
        footprint='',
        robot_radius=config.body.radius + 2 * planner.grid.resolution + config.footprint_padding,
    )
    costmap = build_costmap(planner.grid, disc) if config.needs_yaws else planner.costmap
    cells = np.argwhere(largest_region(costmap.data, planner.config))[:, ::-1]
    if not len(cells):
        raise ValueError(f'{name}: the robot fits nowhere on this map')
    cells = rng.choice(cells, (count, 2))
    return [_Task(tuple(start), tuple(goal)) for start, goal in costmap.centres(cells).tolist()]


def _counts_plain_length(planner: Planner) -> bool:
    """Whether a plan's cost is the length that Moving AI publishes."""
    costs = planner.costmap.data
    return planner.config.connectivity == 8 and bool(((costs == FREE) | (costs == OBSTACLE)).all())


def _summarise(seconds: list[float]) -> dict[str, float]:
    if not seconds:
        return {}
    median, high = np.percentile(seconds, [50, 95]).tolist()
    return {'median': median, 'p95': high, 'slowest': max(seconds), 'total': sum(seconds)}
