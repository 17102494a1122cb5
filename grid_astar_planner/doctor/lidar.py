"""Findings about one lidar."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from grid_astar_planner.doctor.driver import check_range_min, check_stamps
from grid_astar_planner.doctor.snapshot import Change, Finding, ScanSample, Snapshot
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Bools, Floats, as_points
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.status import Level
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.settings.watchdog import WatchdogConfig

_MASK_PADDING = 0.02  # rad


def check_lidar(
    snapshot: Snapshot, config: WatchdogConfig, lidar: Lidar, scans: Sequence[Observation]
) -> Iterator[Finding]:
    """Examine a lidar that the watchdog would accept. `scans` are its well-formed ones."""
    if len(scans) > 1:
        yield check_stamps(scans, is_simulated=bool(snapshot.topic('/clock').publishers))
    yield from _check_mounting(lidar, list(snapshot.scans[lidar.topic]), config.robot.body)
    yield check_range_min(lidar, scans[-1], config.robot.body, config.robot.safety_margin)


def _check_mounting(lidar: Lidar, samples: Sequence[ScanSample], body: Body) -> Iterator[Finding]:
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
        if isinstance(reading := scan.read(lidar, mount, 0.0), Observation):
            observation = reading
            inside: Bools = body.clearance(as_points(observation.points())) <= 0
            angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
            chassis.append(angles[observation.has_return][inside])
    if sectors := _sectors(np.concatenate(chassis), abs(scan.angle_increment)):
        text = f"'{lidar.topic}' sees something inside the body; if that is the robot itself"
        yield _mask_finding(Level.ERROR, 'chassis', text, lidar, sectors)
    else:
        yield Finding(Level.OK, 'chassis', f"'{lidar.topic}' does not see the robot itself")

    # laser_filters marks the beams that it removes like this. Only the newest scan is checked.
    removed = np.isclose(scan.ranges, scan.range_max + 1) & ~observation.masked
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
