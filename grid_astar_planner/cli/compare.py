"""Set Dijkstra, A* and weighted A* side by side."""

import argparse
from dataclasses import replace

from grid_astar_planner.cli import options
from grid_astar_planner.cli.plan import report_failure
from grid_astar_planner.cli.query import Query, timed_plan
from grid_astar_planner.cli.report import Report, format_milliseconds, format_table
from grid_astar_planner.planning.errors import PlanningError
from grid_astar_planner.settings.planner import PlannerConfig

EXAMPLES = (
    'compare pocket --image compare.png',
    'compare textbook --connectivity 4',
    'compare long_wall --heuristic euclidean --heuristic-weight 5',
)

_USUAL_WEIGHT = 2.0  # unless heuristic_weight asks for more than 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = '%(prog)s MAP [--start X Y [YAW]] [--goal X Y [YAW]] [options]'
    options.add_map(parser)
    options.add_start_and_goal(parser)
    options.add_masks(parser)
    options.add_image(parser, 'the three searches')
    options.add_settings(parser, PlannerConfig)


def run(args: argparse.Namespace) -> Report:
    searches = _searches(options.read_settings(args, PlannerConfig))
    query = Query.from_arguments(args)
    results = {}
    for name, config in searches.items():
        planner = query.planner(config)
        try:
            results[name] = timed_plan(planner, query.start, query.goal)
        except PlanningError as error:
            return report_failure(query, planner, error, args.image)
    if args.image:
        from grid_astar_planner.cli.pictures.plans import comparison_sheet

        comparison_sheet(query, results).save(args.image)

    dijkstra = results['Dijkstra'].plan
    rows = [['search', 'expanded', 'of Dijkstra', 'cost', 'above best', 'time']]
    for name, found in results.items():
        plan = found.plan
        excess = max(plan.cost / dijkstra.cost - 1, 0) if dijkstra.cost else 0
        effort = [f'{plan.expansions:,}', f'{plan.expansions / dijkstra.expansions:.1%}']
        quality = [f'{plan.cost:,.2f}', f'{excess:.1%}']
        rows.append([name, *effort, *quality, format_milliseconds(found.seconds)])
    data = [{'name': name, **found.as_data()} for name, found in results.items()]
    return Report(format_table(rows), {'searches': data})


def _searches(config: PlannerConfig) -> dict[str, PlannerConfig]:
    weight = config.heuristic_weight if config.heuristic_weight > 1 else _USUAL_WEIGHT
    heuristic = 'auto' if config.heuristic == 'none' else config.heuristic
    return {
        'Dijkstra': replace(config, heuristic='none', heuristic_weight=1.0),
        'A*': replace(config, heuristic=heuristic, heuristic_weight=1.0),
        f'A*, weight {weight:g}': replace(config, heuristic=heuristic, heuristic_weight=weight),
    }
