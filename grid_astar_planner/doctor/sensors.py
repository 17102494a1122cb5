"""Findings about every sensor: whether the watchdog would accept it, and the joint coverage."""

import cmath
from collections.abc import Generator, Iterator, Sequence
from functools import partial

import numpy as np

from grid_astar_planner.doctor.camera import check_camera
from grid_astar_planner.doctor.driver import check_no_return
from grid_astar_planner.doctor.lidar import check_lidar
from grid_astar_planner.doctor.snapshot import Change, Finding, Snapshot, node_names
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import as_points, direction_in_words
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.status import Level
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.people.giving_way import warning_distance
from grid_astar_planner.safety.coverage import unseen_ahead
from grid_astar_planner.safety.decision import Stop
from grid_astar_planner.safety.watchdog import Watchdog
from grid_astar_planner.sensing.load import without_load
from grid_astar_planner.sensing.observation import Observation, SensorFault
from grid_astar_planner.sensing.range import RangeObservation
from grid_astar_planner.sensing.view import SensorView
from grid_astar_planner.settings.watchdog import WatchdogConfig

_TIME_TO_NOTICE = 0.6  # s from the first scan of a person until they count as moving
_MOTIONS = {
    'drive forward': Velocity(1.0),
    'reverse': Velocity(-1.0),
    'turn left on the spot': Velocity(yaw=1.0),
    'turn right on the spot': Velocity(yaw=-1.0),
}


def check_sensors(snapshot: Snapshot, config: WatchdogConfig) -> Iterator[Finding]:
    robot = config.robot
    views: list[SensorView] = []
    check = partial(_check_sensor, snapshot, config, views)
    for lidar in robot.lidars:
        samples = list(snapshot.scans.get(lidar.topic, ()))
        scans = [without_load(scan.read(lidar, mount, at), robot) for scan, mount, at in samples]
        if observations := (yield from check('scan', lidar.topic, scans)):
            yield from check_lidar(snapshot, config, lidar, observations)
        yield from check_no_return(lidar, samples)
    for topic, _ in robot.cameras:
        if observations := (yield from check('cloud', topic, snapshot.readings.get(topic, ()))):
            yield from check_camera(observations[-1], robot)
    for topic, _, is_cliff in robot.range_sensors:
        subject = 'cliff range' if is_cliff else 'range'
        if observations := (yield from check(subject, topic, snapshot.readings.get(topic, ()))):
            yield _check_echoes(subject, observations, robot)
    if len(views) == len(robot.coverage_topics):
        yield _check_coverage(views, robot.body, config)


def _check_sensor(
    snapshot: Snapshot,
    config: WatchdogConfig,
    views: list[SensorView],
    subject: str,
    topic: str,
    readings: Sequence[Observation | SensorFault],
) -> Generator[Finding, None, list[Observation]]:
    """Yield findings. If the watchdog accepts the sensor, add to `views` and return its data."""
    sensor = Watchdog(config).sensors[topic]
    for reading in readings:
        sensor.receive(reading)
    if not readings:
        publishers = snapshot.topic(topic).publishers
        why = f'{node_names(publishers)} is silent' if publishers else 'nothing publishes it'
        yield Finding(Level.ERROR, subject, f"no {subject} on '{topic}': {why}")
    elif isinstance(view := sensor.view_or_stop(snapshot.now), Stop):
        yield Finding(Level.ERROR, subject, view.decision.reason)
    else:
        observations = [reading for reading in readings if isinstance(reading, Observation)]
        yield _check_rate(subject, observations, config.scan_timeout)
        if not sensor.is_range:
            views.append(view)
            yield from _check_range(observations[-1], config.robot)
        return observations
    return []


def _check_rate(subject: str, observations: Sequence[Observation], timeout: float) -> Finding:
    topic = observations[0].source
    stamps = np.array([observation.stamp for observation in observations])
    arrivals = np.array([observation.arrival for observation in observations])
    if not stamps[-1] > stamps[0]:
        return Finding(Level.ERROR, subject, f"'{topic}' has sent too few {subject}s to time")
    oldest = (arrivals[1:] - stamps[:-1]).max()
    rate = (len(stamps) - 1) / (stamps[-1] - stamps[0])
    text = f"'{topic}' comes at {rate:.1f} Hz, and gets {oldest:.2f} s old before the next"
    if oldest > timeout:
        text += f', which is over scan_timeout ({timeout:g} s)'
        longer = WatchdogConfig.next_tenth_above(oldest + 0.05, 'scan_timeout')
        return Finding(Level.ERROR, subject, text, Change('scan_timeout', longer))
    return Finding(Level.OK, subject, text)


def _check_range(observation: Observation, robot: Robot) -> Iterator[Finding]:
    """Check lidars only: a camera's `range_max` is just the farthest that it has seen so far."""
    needed = robot.body.radius + warning_distance(robot, _TIME_TO_NOTICE)
    if observation.range_max < needed and not observation.cloud_data:
        text = (
            f"'{observation.source}' sees {observation.range_max:g} m, "
            'but to be at rest for an oncoming walker at max_linear_speed the robot needs '
            f'{needed:.1f} m; among people, go slower'
        )
        yield Finding(Level.WARN, 'range', text)


def _check_echoes(subject: str, observations: Sequence[Observation], robot: Robot) -> Finding:
    """A sensor that always has something at the body would never let the robot go that way."""
    last = observations[-1]
    assert isinstance(last, RangeObservation)
    gaps = [
        robot.body.clearance(as_points(it.points())).min(initial=np.inf) for it in observations
    ]
    if max(gaps) > robot.safety_margin:
        facing = direction_in_words(cmath.rect(1, last.mount.yaw))
        text = 'sees the floor' if last.is_cliff else f'looks {facing}'
        return Finding(Level.OK, subject, f"'{last.source}' {text}")
    text = 'has an echo at the body; if nothing stands there, it hears the robot or the floor'
    if last.is_cliff:
        text = (
            f'sees no floor within cliff_range ({robot.cliff_range:g} m); if there is, raise that'
        )
    return Finding(Level.ERROR, subject, f"'{last.source}' {text}")


def _check_coverage(views: Sequence[SensorView], body: Body, config: WatchdogConfig) -> Finding:
    distances = (config.robot.safety_margin, body.radius)
    refused = [
        motion
        for motion, velocity in _MOTIONS.items()
        if not (velocity.yaw and config.allow_blind_turns)
        and unseen_ahead(body, velocity, distances, views).size
    ]
    if not refused:
        return Finding(Level.OK, 'coverage', 'the robot sees enough to drive, reverse and turn')
    level = Level.WARN if refused == ['reverse'] else Level.ERROR
    text = f'the watchdog will refuse to {" or ".join(refused)}, as no sensor covers that side'
    if not any(_MOTIONS[motion].yaw for motion in refused):
        return Finding(level, 'coverage', text)
    change = Change('allow_blind_turns', True) if 'drive forward' not in refused else None
    return Finding(level, 'coverage', f'{text}; see allow_blind_turns', change)
