"""Drive a simulated robot with the nodes' own planner, follower and watchdog."""

import argparse
import contextlib
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from tqdm import tqdm

from grid_astar_planner.cli import options
from grid_astar_planner.cli.query import Query
from grid_astar_planner.cli.report import Report, format_facts
from grid_astar_planner.files import errors_prefixed
from grid_astar_planner.maps.loading import load_map
from grid_astar_planner.model.declare import Settings
from grid_astar_planner.model.geometry import Pose, step_lengths
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.settings.lidars import LIDARS, lidar_settings
from grid_astar_planner.settings.navigation import FollowerConfig, NavigatorConfig
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.settings.watchdog import WatchdogConfig
from grid_astar_planner.sim.people import load_people
from grid_astar_planner.sim.simulation import Drop, Run, empty_floor, simulate

EXAMPLES = (
    'simulate rooms --start 1 1 --goal 9 5 --drop 8 6 2 0.8 --image trip.gif',
    'simulate rooms --robot turtlebot4 --start 1 1 --goal 10 2 --no-map --image trip.png',
    'simulate today.yaml --map last_year.yaml --start 0 0 --goal 8 3 --params-file robot.yaml',
)

# A setting that several nodes share is taken from the last.
_NODES: dict[str, type[Settings]] = {
    'follower': FollowerConfig,
    'watchdog': WatchdogConfig,
    'planner': NavigatorConfig,
}
_MAX_TIME_LIMIT = 86_400.0  # s
_LINE_PERIOD = 10.0  # s between lines of progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = '%(prog)s WORLD [--start X Y [YAW]] [--goal X Y [YAW]] [options]'
    options.add_map(parser, 'WORLD')
    options.add_start_and_goal(parser)
    parser.add_argument(
        '--waypoint',
        action='append',
        default=[],
        nargs='+',
        metavar=('X Y', 'YAW'),
        help='stop there on the way to the goal; repeatable',
    )
    options.add_masks(parser)
    maps = parser.add_mutually_exclusive_group()
    maps.add_argument(
        '--map', dest='map_file', metavar='MAP', help="the planner's map (default: WORLD)"
    )
    maps.add_argument('--no-map', action='store_true', help='give the planner an empty map')
    parser.add_argument(
        '--drop',
        action='append',
        default=[],
        nargs='+',
        metavar=('SECONDS X Y', 'SIZE'),
        help=f'put a box there at that time, {Drop(0, 0, 0).size} m wide by default; repeatable',
    )
    parser.add_argument(
        '--people', metavar='FILE', help='walks, as a CSV file with the columns t,id,x,y'
    )
    parser.add_argument('--glass', metavar='MAP', help='obstacles that only range sensors detect')
    parser.add_argument('--stairs', metavar='MAP', help='where the floor drops away')
    parser.add_argument(
        '--time-limit',
        type=float,
        default=1800.0,
        metavar='SECONDS',
        help='of simulated time (default: %(default)g)',
    )
    parser.add_argument(
        '--lidar',
        choices=LIDARS,
        metavar='NAME',
        help=f"a real lidar's model, in place of the robot's own: {', '.join(LIDARS)}",
    )
    options.add_seed(parser, "the sensors' noise")
    options.add_image(parser, 'the trip; a GIF is animated', (*options.STILL_IMAGES, '.gif'))
    options.add_settings(parser, *reversed(_NODES.values()), SimulatorConfig)


def run(args: argparse.Namespace) -> Report:
    if not 0 < args.time_limit <= _MAX_TIME_LIMIT:
        raise ValueError(f'--time-limit must be above 0 and at most {_MAX_TIME_LIMIT:g} seconds')
    lidar = {name: it for name, it in lidar_settings(args.lidar or '').items() if name not in args}
    settings = _read_settings(args) | lidar
    query = Query.from_arguments(args)
    world = query.file.grid
    drops = [_read_drop(words, world) for words in args.drop]
    waypoints = [options.read_position('--waypoint', words, None) for words in args.waypoint]
    glass, stairs = (load_map(path) if path else None for path in (args.glass, args.stairs))
    people = load_people(args.people) if args.people else None
    planner_map = load_map(args.map_file) if args.map_file else None
    if args.no_map:
        with errors_prefixed(f'{args.map}, as an empty floor'):
            planner_map = empty_floor(world)

    with _progress(query) as show_progress:
        result = simulate(
            world,
            query.start,
            query.goal,
            waypoints=waypoints,
            planner_map=planner_map,
            settings=settings,
            drops=drops,
            people=people,
            keepout_mask=query.keepout_mask,
            speed_mask=query.speed_mask,
            glass=glass,
            stairs=stairs,
            time_limit=args.time_limit,
            seed=args.seed,
            on_step=show_progress,
        )
    if args.image:
        from grid_astar_planner.cli.pictures.trips import TripPicture

        config = NavigatorConfig.pick(settings)
        picture = TripPicture(query, result, config, None if args.no_map else planner_map, people)
        picture.waypoints, picture.glass, picture.stairs = waypoints, glass, stairs
        picture.save(args.image)
    return _report(result, bool(people))


@contextlib.contextmanager
def _progress(query: Query) -> Iterator[Callable[[float, Pose], None]]:
    """Show a progress bar on a terminal, and otherwise a line each `_LINE_PERIOD`."""
    distance, last_line = math.dist(query.start[:2], query.goal[:2]), time.monotonic()
    bar_format = '{desc} {bar} {n:.1f} of {total:.1f} m closer'
    with tqdm(
        total=distance or 1, bar_format=bar_format, delay=1, miniters=0, leave=False, disable=None
    ) as bar:

        def show(seconds: float, pose: Pose) -> None:
            nonlocal last_line
            left = math.dist(pose[:2], query.goal[:2])
            if not bar.disable:
                bar.set_description_str(f'{seconds:.0f} s', refresh=False)
                bar.update(max(distance - left, 0) - bar.n)
            elif time.monotonic() - last_line >= _LINE_PERIOD:
                last_line = time.monotonic()
                tqdm.write(f'{seconds:.0f} s simulated, {left:.1f} m from the goal', sys.stderr)

        yield show


def _read_settings(args: argparse.Namespace) -> dict[str, Any]:
    """Merge what each node is given, since the simulator takes one value for each setting."""
    settings: dict[str, Any] = {}
    for node in _NODES:
        settings |= options.given_settings(args, node)
    for node, group in _NODES.items():
        own = options.read_settings(args, group, node)
        shared = group.pick(settings).values()
        for name, value in own.values().items():
            if shared[name] != value:
                warnings.warn(
                    f'{args.params_file}: on a robot the {node} would have {name} {value}, '
                    f'but here all nodes have {shared[name]}; set it once, under /**',
                    stacklevel=1,
                )
    return settings


def _read_drop(words: list[str], world: Grid) -> Drop:
    if len(words) not in (3, 4):
        raise ValueError('give --drop SECONDS X Y or --drop SECONDS X Y SIZE')
    drop = Drop(*options.parse_numbers('--drop', words))
    on_map = world.contains(world.to_grid((drop.x, drop.y)))
    if not (on_map and drop.time >= 0 and 0 < drop.size <= 1000):
        raise ValueError(
            f'--drop {" ".join(words)} needs a time from 0, a place on the map '
            'and a size above 0 and up to 1000 m'
        )
    return drop


def _report(result: Run, has_people: bool) -> Report:
    seconds = float(result.trajectory[-1, 0])
    driven = float(step_lengths(result.trajectory[:, 1:3]).sum())
    paths = sum(len(poses) > 0 for _, poses in result.paths)
    arrival = result.status if result.goal_offset else 'arrived'
    facts = {
        'result': arrival if result.reached else f'did not arrive ({result.status})',
        'driven': f'{driven:,.2f} m in {seconds:,.1f} s',
        'paths': f'{paths:,} published',
        'stops': f'{len(result.stops):,} by the watchdog',
    }
    facts |= {f'missed {index}': why for index, why in result.missed}
    if has_people:
        facts['touches'] = _touches(result)
    data = {
        'reached': result.reached,
        'collided': result.collided,
        'status': result.status,
        'goal_offset': result.goal_offset,
        'missed': [{'waypoint': index, 'status': why} for index, why in result.missed],
        'seconds': seconds,
        'driven': driven,
        'paths': paths,
        'stops': result.stops,
        'touches': [touch._asdict() for touch in result.touches],
        'trajectory': result.trajectory.tolist(),
    }
    return Report(format_facts(facts), data, succeeded=result.reached and not result.missed)


def _touches(result: Run) -> str:
    if not result.touches:
        return 'none'
    fastest = max(0.0, *(touch.speed for touch in result.touches))
    return f'{len(result.touches):,}, with the robot closing in at up to {fastest:.2f} m/s'
