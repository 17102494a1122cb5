"""Findings about a lidar's driver: its stamps, its minimum range and its value for no return."""

import statistics
from collections.abc import Iterator, Sequence

import numpy as np

from grid_astar_planner.doctor.snapshot import Change, Finding, ScanSample
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.status import Level
from grid_astar_planner.sensing.observation import Observation, commonest_invalid_value


def check_stamps(scans: Sequence[Observation], is_simulated: bool) -> Finding:
    topic, sweep = f"'{scans[-1].source}'", scans[-1].sweep_time
    if sweep:
        is_late = statistics.mode(scan.is_stamped_late for scan in scans)
        end = 'end' if is_late else 'start'
        text = f'{topic} is stamped at the {end} of a sweep of {sweep:.2f} s, which is allowed for'
        return Finding(Level.OK, 'stamps', text)
    if is_simulated:
        return Finding(Level.OK, 'stamps', f'{topic} is simulated, and taken in an instant')
    period = np.median(np.diff([scan.stamp for scan in scans]))
    text = (
        f'{topic} has no scan_time, so a stamp at the end of its sweep would not be allowed for; '
        f'unless it is simulated, reaction_time must include {period:.2f} s for that'
    )
    return Finding(Level.WARN, 'stamps', text)


def check_range_min(lidar: Lidar, scan: Observation, body: Body, margin: float) -> Finding:
    nearest = scan.origin + scan.range_min * scan.directions[~scan.masked]
    beyond = float(body.clearance(nearest).max())
    text = f"'{lidar.topic}' measures nothing within {scan.range_min:.2f} m"
    if beyond <= margin:
        return Finding(Level.OK, 'min range', f'{text}, which is inside the body and its margin')
    text += (
        f', up to {beyond:.2f} m beyond the body; the watchdog remembers what the robot drives '
        'up to, but misses what is put there or stands there at the start; lower range_min if '
        'you can'
    )
    return Finding(Level.WARN, 'min range', text)


def check_no_return(lidar: Lidar, samples: Sequence[ScanSample]) -> Iterator[Finding]:
    """A driver that sends +inf for "nothing in range" means something else by 0 or NaN."""
    readings = (sample.scan.read(lidar, Mount(), sample.arrival) for sample in samples)
    if not (scans := [reading for reading in readings if isinstance(reading, Observation)]):
        return
    ranges = np.concatenate([scan.raw_ranges[~scan.masked] for scan in scans])
    word, setting, count = commonest_invalid_value(ranges)
    topic = f"'{lidar.topic}'"
    if (ranges >= scans[-1].range_max).any():
        yield Finding(Level.OK, 'no return', f'{topic} sends +inf or range_max, which is clear')
    elif not count:
        text = f'every beam of {topic} returns here; run the doctor in a larger space too'
        yield Finding(Level.OK, 'no return', text)
    elif lidar.nan_is_clear if word == 'NaN' else lidar.zero_is_clear:
        yield Finding(Level.OK, 'no return', f'{topic} sends {word}, and {setting} is set')
    else:
        text = (
            f'{topic} sends {word} on {count / len(ranges):.0%} of its beams, which counts as '
            f'blind; if that is its "nothing in range", set {setting}'
        )
        yield Finding(Level.WARN, 'no return', text, Change(setting, True))
