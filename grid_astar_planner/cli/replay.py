"""Show what the watchdog would have done on a recorded drive."""

import argparse
import warnings
from collections.abc import Collection, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from grid_astar_planner.cli import options
from grid_astar_planner.cli.report import Report, format_facts, format_table
from grid_astar_planner.files import errors_prefixed
from grid_astar_planner.replay.bag_info import BagInfo
from grid_astar_planner.replay.playback import Playback, Stop, play
from grid_astar_planner.replay.topics import TWIST, TWIST_STAMPED, Message, choose_topics
from grid_astar_planner.replay.trials import Trial, try_settings
from grid_astar_planner.settings.watchdog import WatchdogConfig

if TYPE_CHECKING:
    from grid_astar_planner.replay.bag import Bag

EXAMPLES = (
    'replay first_drive --params-file robot.yaml --image stops.png',
    'replay drive.bag --robot-radius 0.2 --scan-mounts "0.1 0 0" --cmd-vel-topic joy_vel',
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = '%(prog)s BAG [options]'
    parser.add_argument(
        'bag', type=Path, metavar='BAG', help="a bag's folder, or a .bag, .db3 or .mcap file"
    )
    for flag, holds in (('--cmd-vel-topic', 'velocity commands'), ('--odom-topic', 'odometry')):
        parser.add_argument(flag, metavar='TOPIC', help=f'the {holds}, if several were recorded')
    options.add_image(parser, "the track, the sensors' hits and the stops")
    options.add_settings(parser, WatchdogConfig)


def run(args: argparse.Namespace) -> Report:
    if find_spec('rosbags') is None:
        raise ValueError('replay needs the rosbags library: pip install rosbags')
    from grid_astar_planner.replay.bag import open_bag

    config = options.read_settings(args, WatchdogConfig, 'watchdog')
    with errors_prefixed(args.bag), open_bag(args.bag) as bag:
        info = _read_info(bag, config, args)
        inputs = info.topics.inputs
        playback = Playback(info, info.config, keep_hits=bool(args.image))
        play(_with_progress(bag, inputs, 'replaying'), [playback])
        trials = try_settings(_with_progress(bag, inputs, 'trying settings'), info, playback.stops)
    for warning in info.warnings:
        warnings.warn(warning, stacklevel=1)
    if args.image:
        from grid_astar_planner.cli.pictures.replays import replay_sheet

        name = args.bag.resolve().name
        replay_sheet(name, f'stopped {_stopped(playback)}', info, playback).save(args.image)
    return _report(info, playback, trials)


def _read_info(bag: 'Bag', config: WatchdogConfig, args: argparse.Namespace) -> BagInfo:
    robot = config.robot
    scans = [lidar.topic for lidar in robot.lidars]
    clouds = [camera.topic for camera in robot.cameras]
    ranges = [sensor.topic for sensor in robot.range_sensors]
    topics = choose_topics(
        bag.topics_by_type, scans, args.cmd_vel_topic, args.odom_topic, clouds, ranges
    )
    recorded = dict(zip(robot.sensor_topics, topics.sensors, strict=True))
    lists = 'scan_topics', 'cloud_topics', 'range_topics', 'cliff_topics'
    config = config.changed(
        **{name: [recorded.get(it, it) for it in getattr(robot, name)] for name in lists}
    )
    messages = _with_progress(bag, topics.inputs + topics.transforms, 'reading')
    info = BagInfo(messages, topics, config, bag.start_time)
    stamped = config.robot.enable_stamped_cmd_vel
    subscribed = bag.topics_by_type.get(TWIST_STAMPED if stamped else TWIST, ())
    if topics.command not in subscribed and not bag.is_ros1:
        info.warnings.append(
            f'{topics.command} is {"Twist" if stamped else "TwistStamped"}, which the node takes '
            f'only with enable_stamped_cmd_vel {str(not stamped).lower()}'
        )
    return info


def _with_progress(bag: 'Bag', topics: Collection[str], purpose: str) -> Iterator[Message]:
    """Yield the messages, and show a progress bar."""
    bar_format = '{desc} {bar} {n:.0f} of {total:.0f} s'
    total = max(bag.duration, 1)
    with tqdm(
        desc=purpose, total=total, bar_format=bar_format, delay=1, leave=False, disable=None
    ) as bar:
        for message in bag.messages(topics):
            bar.update(min(message.time, total) - bar.n)
            yield message


def _report(info: BagInfo, playback: Playback, trials: Sequence[Trial]) -> Report:
    topics, stops = info.topics, playback.stops
    facts = {
        'topics': ', '.join(topics.inputs) + ('' if topics.odometry else '; no odometry'),
        'stopped': _stopped(playback),
        'slowed': f'{playback.slowed_seconds:,.1f} s near obstacles or by the speed limits',
        'stops': f'{len(stops):,}',
    }
    sections = [format_facts(facts)]
    if stops:
        sections += [_format_stops(stops), _format_trials(trials)]
    data = {
        'requested_seconds': playback.requested_seconds,
        'stopped_seconds': playback.stopped_seconds,
        'slowed_seconds': playback.slowed_seconds,
        'requested_distance': playback.requested_distance,
        'passed_distance': playback.passed_distance,
        'stops': [vars(stop) for stop in stops],
        'trials': [trial._asdict() for trial in trials],
        'topics': {
            'scans': topics.scans,
            'clouds': topics.clouds,
            'ranges': topics.ranges,
            'cmd_vel': topics.command,
            'odom': topics.odometry,
        },
        'warnings': info.warnings,
    }
    return Report('\n\n'.join(sections), data)


def _stopped(playback: Playback) -> str:
    stopped, requested = playback.stopped_seconds, playback.requested_seconds
    share = f' ({stopped / requested:.0%})' if requested else ''
    return f'{stopped:,.1f} s of the {requested:,.1f} s in which motion was requested{share}'


def _format_stops(stops: Sequence[Stop]) -> str:
    rows = [('stop', 'at', 'for', 'x', 'y')]
    for number, stop in enumerate(stops, start=1):
        x, y, _ = stop.pose
        times = f'{stop.time:,.1f} s', f'{stop.seconds:,.2f} s'
        rows.append((str(number), *times, f'{x:.2f}', f'{y:.2f}'))
    reasons = ['reason', *(stop.reason for stop in stops)]
    return '\n'.join(map('  '.join, zip(format_table(rows).splitlines(), reasons, strict=True)))


def _format_trials(trials: Sequence[Trial]) -> str:
    if not trials:
        return 'No setting is worth trying against these stops.'
    rows = [
        (f'{trial.setting}: {str(trial.value).lower()}', f'{trial.stopped_seconds:,.1f} s')
        for trial in trials
    ]
    return format_table([('with one change', 'stopped'), *rows])
