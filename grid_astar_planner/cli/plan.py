"""Find one path."""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from grid_astar_planner.cli import options
from grid_astar_planner.cli.query import Query, TimedPlan, timed_plan
from grid_astar_planner.cli.report import Report, format_facts, format_milliseconds
from grid_astar_planner.costmap.static_layer import StaticLayer
from grid_astar_planner.navigation.recovery import leave_zone
from grid_astar_planner.planning.diagnosis import diagnose
from grid_astar_planner.planning.errors import BLOCKED_REASONS, PlanningError, Reason
from grid_astar_planner.planning.planner import Plan, Planner
from grid_astar_planner.settings.navigation import CostmapConfig
from grid_astar_planner.settings.planner import PlannerConfig

EXAMPLES = (
    'plan pocket --image plan.png',
    'plan textbook --start 0 0 --goal 9 9 --connectivity 4 --no-smooth --json',
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = '%(prog)s MAP [--start X Y [YAW]] [--goal X Y [YAW]] [options]'
    options.add_map(parser)
    options.add_start_and_goal(parser)
    options.add_masks(parser)
    options.add_image(parser, 'the costs, the search and the path, or why there is none')
    options.add_settings(parser, PlannerConfig)


def run(args: argparse.Namespace) -> Report:
    config = options.read_settings(args, PlannerConfig)
    query = Query.from_arguments(args)
    planner = query.planner(config)
    try:
        found = _plan(query, planner)
    except PlanningError as error:
        return report_failure(query, planner, error, args.image)
    if args.image:
        from grid_astar_planner.cli.pictures.plans import plan_sheet

        plan_sheet(query, found).save(args.image)

    plan = found.plan
    facts = {
        'length': f'{plan.length:,.2f} m in {len(plan.poses):,} poses',
        'cost': f'{plan.cost:,.2f}',
        'expanded': f'{plan.expansions:,} cells',
        'time': format_milliseconds(found.seconds),
    }
    if plan.goal_offset:
        x, y, _ = plan.poses[-1]
        facts['goal moved'] = f'{plan.goal_offset:.2f} m, to ({x:.2f}, {y:.2f})'
    data = found.as_data()
    if args.params_file or 'robot' in args:  # a real robot, which the nodes will drive
        data['nodes_problem'] = problem = _problem_for_the_nodes(args, query, config)
        if problem:
            facts['but'] = f'the nodes and simulate keep more room, and there {problem}'
    return Report(format_facts(facts), data)


def _plan(query: Query, planner: Planner) -> TimedPlan:
    """Plan a path. From inside a keepout zone it leads out first, as it would on the robot."""
    began = time.perf_counter()
    try:
        return timed_plan(planner, query.start, query.goal)
    except PlanningError as error:
        if error.reason != Reason.START_OCCUPIED or not query.keepout_mask:
            raise
        unzoned = Planner(
            query.file.grid, planner.config.changed(cost_weight=0.0, one_way_lanes=())
        )
        if not (route := leave_zone(planner, unzoned, query.start, query.goal, None)):
            raise
    costs = planner.segment_costs(route.poses)
    cost = np.where(np.isfinite(costs), costs, unzoned.segment_costs(route.poses))
    cells = query.file.grid.cells_at(route.poses[:, :2])
    total = cost[np.isfinite(cost)].sum()
    plan = Plan(route.poses, cells, total, route.length, 0, route.goal_offset)
    return TimedPlan(planner, plan, time.perf_counter() - began)


def _problem_for_the_nodes(args: argparse.Namespace, query: Query, config: PlannerConfig) -> str:
    """Plan again with the nodes' extra clearance, and return why that fails, or ''."""
    settings = replace(options.read_settings(args, CostmapConfig), planner=config)
    cells = StaticLayer(query.file.grid, 'map', 0.0, 0.0).whole()
    try:
        query.planner(settings.planner_on(cells.resolution), cells).plan(query.start, query.goal)
    except PlanningError as error:
        return str(error)
    return ''


def report_failure(
    query: Query, planner: Planner, error: PlanningError, image: Path | None
) -> Report:
    """Say why there is no path and what would help, and draw it if `image` is given."""
    data: dict[str, Any] = {'reason': error.reason.value, 'message': str(error), 'advice': []}
    diagnosis = None
    if error.reason in BLOCKED_REASONS and not error.lane:
        diagnosis = diagnose(planner, query.start, query.goal)
        data['advice'] = diagnosis.advice
        data['shut_at'] = diagnosis.shut_at.tolist()
        data['largest_radius'] = diagnosis.largest_radius
    if image:
        from grid_astar_planner.cli.pictures.plans import failure_sheet

        failure_sheet(query, planner, error, diagnosis).save(image)
    lines = [f'Failed ({error.reason}): {error}.', *data['advice']]
    return Report('\n'.join(lines), data, succeeded=False)
