"""Findings about one lidar."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from grid_astar_planner.doctor.driver import check_blind_ring, check_no_return, check_stamps
from grid_astar_planner.doctor.survey import Change, Finding, Sample, Survey, names
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Flags, Floats, as_points
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.observation import Observation
from grid_astar_planner.model.status import Level
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.coverage import ScanCoverage, unseen_ahead
from grid_astar_planner.safety.motion import Motion
from grid_astar_planner.safety.sensor import Sensor
from grid_astar_planner.safety.stopping import StoppingArea
from grid_astar_planner.safety.verdict import Verdict
from grid_astar_planner.settings.watchdog import WatchdogConfig

_MASK_PADDING = 0.02  # rad
_MOTIONS = {
    'drive forward': Velocity(1.0),
    'reverse': Velocity(-1.0),
    'turn left on the spot': Velocity(yaw=1.0),
    'turn right on the spot': Velocity(yaw=-1.0),
}


def check_lidars(survey: Survey, config: WatchdogConfig) -> Iterator[Finding]:
    area, views = StoppingArea(config.robot), []
    for lidar in config.robot.lidars:
        samples = list(survey.samples.get(lidar.topic, ()))
        readings = [scan.read(lidar, mount, arrival) for scan, mount, arrival in samples]
        sensor = Sensor(lidar.topic, config, area, Motion(config))
        for reading in readings:
            sensor.receive(reading)
        view = sensor.look(survey.now)  # what the watchdog would make of them
        sound = [each for each in readings if isinstance(each, Observation)]
        if not samples:
            publishers = survey.topic(lidar.topic).publishers
            why = f'{names(publishers)} is silent' if publishers else 'nothing publishes it'
            yield Finding(Level.ERROR, 'scan', f"no scan on '{lidar.topic}': {why}")
        elif isinstance(view, Verdict):
            yield Finding(Level.ERROR, 'scan', view.reason)
        else:
            views.append(view)
            yield _check_rate(lidar, samples, config.scan_timeout)
            if len(sound) > 1:
                yield check_stamps(sound, bool(survey.topic('/clock').publishers))
            yield from _check_mounting(lidar, samples, area.body)
            yield check_blind_ring(lidar, view.beams, area.body, config.robot.safety_margin)
        yield from check_no_return(lidar, samples)
    if len(views) == len(config.robot.lidars):
        yield _check_coverage(views, area.body, config)


def _check_rate(lidar: Lidar, samples: Sequence[Sample], timeout: float) -> Finding:
    stamps = np.array([sample.scan.stamp for sample in samples])
    arrivals = np.array([sample.arrival for sample in samples])
    if not stamps[-1] > stamps[0]:
        return Finding(Level.ERROR, 'scan', f"'{lidar.topic}' has sent too few scans to time")
    oldest = (arrivals[1:] - stamps[:-1]).max()
    rate = (len(stamps) - 1) / (stamps[-1] - stamps[0])
    text = f"'{lidar.topic}' comes at {rate:.1f} Hz, and gets {oldest:.2f} s old before the next"
    if oldest > timeout:
        text += f', which is over scan_timeout ({timeout:g} s)'
        longer = WatchdogConfig.just_above(oldest + 0.05, 'scan_timeout')
        return Finding(Level.ERROR, 'scan', text, Change('scan_timeout', longer))
    return Finding(Level.OK, 'scan', text)


def _check_mounting(lidar: Lidar, samples: Sequence[Sample], body: Body) -> Iterator[Finding]:
    mount = samples[-1].mount
    assert isinstance(mount, Mount)
    text = (
        f"'{lidar.topic}' is at x {mount.x:.2f} m, y {mount.y:.2f} m, turned by "
        f'{math.degrees(mount.yaw):.0f} deg{", upside down" if mount.upside_down else ""}'
    )
    if body.clearance(as_points(mount[:2]))[0] > 1e-6:
        yield Finding(Level.WARN, 'mounting', f'{text}, which is outside the body')
    else:
        yield Finding(Level.OK, 'mounting', text)

    # Some drivers vary the number of beams, so each scan's own angles are collected.
    chassis = []
    for scan, *_ in samples:
        if isinstance(seen := scan.read(lidar, mount, 0.0), Observation):
            beams = seen
            inside: Flags = body.clearance(as_points(beams.points())) <= 0
            angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
            chassis.append(angles[beams.hit][inside])
    if sectors := _sectors(np.concatenate(chassis), abs(scan.angle_increment)):
        text = f"'{lidar.topic}' sees something inside the body; if that is the robot itself"
        yield _mask_finding(Level.ERROR, 'chassis', text, lidar, sectors)
    else:
        yield Finding(Level.OK, 'chassis', f"'{lidar.topic}' does not see the robot itself")

    removed = np.isclose(scan.ranges, scan.range_max + 1) & ~beams.masked
    if sectors := _sectors(angles[removed], abs(scan.angle_increment)):
        text = f"'{lidar.topic}' has range_max + 1, which counts as clear; if a filter did that"
        yield _mask_finding(Level.WARN, 'filter', text, lidar, sectors)


def _mask_finding(level: Level, subject: str, text: str, lidar: Lidar, sectors: str) -> Finding:
    change = Change('scan_masks', sectors, lidar.topic)
    return Finding(level, subject, f"{text}, add '{sectors}' to scan_masks", change)


def _sectors(angles: Floats, step: float) -> str:
    """Write angles as an entry of `scan_masks` that covers them."""
    ordered, padding = np.sort(angles), _MASK_PADDING + step / 2
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 2 * padding) + 1)
    return ', '.join(f'{r[0] - padding:.2f} {r[-1] + padding:.2f}' for r in runs if r.size)


def _check_coverage(views: Sequence[ScanCoverage], body: Body, config: WatchdogConfig) -> Finding:
    distances = (config.robot.safety_margin, body.radius)
    refused = [
        words
        for words, velocity in _MOTIONS.items()
        if not (velocity.yaw and config.allow_blind_turns)
        and unseen_ahead(body, velocity, distances, views) is not None
    ]
    if not refused:
        return Finding(Level.OK, 'coverage', 'the robot sees enough to drive, reverse and turn')
    level = Level.WARN if refused == ['reverse'] else Level.ERROR
    text = f'the watchdog will refuse to {" or ".join(refused)}, as no lidar covers the way'
    turns = any(_MOTIONS[words].yaw for words in refused)
    if not turns:
        return Finding(level, 'coverage', text)
    change = Change('allow_blind_turns', True) if 'drive forward' not in refused else None
    return Finding(level, 'coverage', f'{text}; see allow_blind_turns', change)
