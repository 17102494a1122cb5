"""Turn a map into a Gazebo world."""

import argparse
from pathlib import Path

from grid_astar_planner.cli import options
from grid_astar_planner.cli.report import Report, format_facts
from grid_astar_planner.maps.loading import read_map_file
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.settings.planner import PlannerConfig
from grid_astar_planner.sim.gazebo import mesh_file, write_world

EXAMPLES = (
    'world rooms --output rooms.sdf',
    'world rooms --output rooms.sdf --start 1 1 1.57',
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = '%(prog)s MAP --output FILE [--start X Y [YAW]] [options]'
    options.add_map(parser)
    parser.add_argument(
        '--output',
        type=Path,
        required=True,
        metavar='FILE',
        help='the SDF file; its mesh goes beside it',
    )
    parser.add_argument(
        '--start',
        nargs='+',
        metavar=('X Y', 'YAW'),
        help="put our robot there, in metres and radians (default: a text map's S, or no robot)",
    )
    parser.add_argument(
        '--occupied-threshold',
        default=argparse.SUPPRESS,
        metavar='N',
        help=f'lowest value that is a wall (default: {PlannerConfig.occupied_threshold})',
    )


def run(args: argparse.Namespace) -> Report:
    if args.output.suffix not in ('.sdf', '.world'):
        raise ValueError(f'--output {args.output} must end in .sdf or .world')
    threshold = options.read_settings(args, PlannerConfig).occupied_threshold
    file = read_map_file(args.map)
    robot = None
    if args.start or file.start:
        robot = Pose(*options.read_position('--start', args.start, file.start))
    walls = write_world(args.output, file.grid, threshold, robot)

    world, mesh = str(args.output), str(mesh_file(args.output))
    facts = {
        'world': world,
        'walls': f'{mesh}, {len(walls):,} boxes',
        'robot': f'at ({robot.x:g}, {robot.y:g})' if robot else 'none; --start adds one',
    }
    data = {'world': world, 'mesh': mesh, 'boxes': len(walls), 'robot': robot}
    return Report(format_facts(facts), data)
