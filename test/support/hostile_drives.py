"""Seeded drives of two minutes in which requests, sensors and odometry all misbehave."""

import cmath
import math
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from proving_ground import STEP, Drive, Hardware, World, distances_to_segments

from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.lidars import LIDARS, no_return_settings
from grid_astar_planner.settings.watchdog import WatchdogConfig

CYCLE, WARM_UP, CYCLES = 0.05, 30, 2400
POSTS, WALKERS = 6, 2
STOOD, LONGEST_DARKNESS = 6.0, 25.0  # s; docs/safety.md promises more

RECTANGLE = '[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]'
FORKLIFT = '[[0.5, 0.2], [-0.2, 0.2], [-0.2, -0.2], [0.5, -0.2], [0.2, 0]]'
CENTRED = {'scan_mounts': ['0 0 0']}
FAST = {'max_linear_speed': 1.0, 'max_angular_speed': 2.0, 'linear_deceleration': 1.0}
CORNER_LIDARS = {
    'scan_topics': ['front', 'rear'],
    'scan_mounts': ['0.29 0.19 0.785', '-0.29 -0.19 -2.356 upside_down'],
}
CAMERA = {'cloud_topics': ['cloud'], 'cloud_mounts': ['0.15 0 0.4 0 0 0'], 'robot_height': 1.2}

# Settings, and each lidar's field of view in degrees.
ROBOTS = {
    'round': (CENTRED, 360),
    'round, lidar off centre': ({'scan_mounts': ['0.1 -0.05 2 upside_down']}, 360),
    'round, half view': (CENTRED, 180),
    'round, fast': (CENTRED | FAST, 360),
    'round, weak brakes': (CENTRED | {'linear_deceleration': 0.15}, 360),
    'round, camera': (CENTRED | CAMERA, 360),
    'rectangle': ({'footprint': RECTANGLE, 'scan_mounts': ['0.1 0 3.14']}, 360),
    'rectangle, blind behind': ({'footprint': RECTANGLE, **CENTRED}, 270),
    'rectangle, blind turns': (
        {'footprint': RECTANGLE, 'allow_blind_turns': True, **CENTRED},
        270,
    ),
    'rectangle, two lidars': ({'footprint': RECTANGLE, **CORNER_LIDARS}, 270),
    'rectangle, fast': ({'footprint': RECTANGLE, **CENTRED, **FAST}, 360),
    'concave': ({'footprint': FORKLIFT, **CENTRED}, 360),
}
LONG_CAR = '[[0.8, 0.37], [-0.17, 0.37], [-0.17, -0.37], [0.8, -0.37]]'
SMALL_CAR = '[[0.45, 0.15], [-0.12, 0.15], [-0.12, -0.15], [0.45, -0.15]]'
CAR = {'drive': 'ackermann', 'scan_mounts': ['0.25 0 0'], **FAST}
CARS = {
    'long car': (
        CAR | {'footprint': LONG_CAR, 'minimum_turning_radius': 1.3, 'steering_time': 1.5},
        360,
    ),
    'small car': (
        CAR | {'footprint': SMALL_CAR, 'minimum_turning_radius': 0.5, 'steering_time': 0.3},
        360,
    ),
}
ODOMETRY = ('sound', 'none', 'drifts', 'sticks at zero', 'sticks', 'stops')


class Outcome(NamedTuple):
    gap: float  # the least, to what stands still and has been seen
    distance: float
    late_distance: float  # in the second minute
    is_excepted: bool  # the drive ended at a post that had been dark for longer than is promised


def random_drive(seed, robots=ROBOTS):
    """Each robot and lidar in turn, among four walls, six posts and two walkers."""
    random = np.random.default_rng(seed)
    robot = list(robots)[seed % len(robots)]
    settings, view = robots[robot]
    lidar, fault = list(LIDARS)[seed // len(robots) % len(LIDARS)], random.choice(ODOMETRY)
    base = {'drive': random.choice(['differential', 'omnidirectional']), 'allow_empty_world': True}
    config = WatchdogConfig().changed(**base | settings, **no_return_settings(lidar))
    hardware = Hardware.with_lidar(
        lidar,
        reversed_in_time=random.random() < 0.5,
        clockwise=random.random() < 0.5,
        noise=random.uniform(0, 0.01),
        scan_delay=random.integers(0, 7),
        command_delay=random.integers(0, 7),
        odometry_delay=None if fault == 'none' else int(random.integers(3)),
        acceleration=random.uniform(1, 5),
        keeps_curve=random.random() < 0.5,
        dropouts=random.choice([0, 0.002, 0.01]),
        dust=random.choice([0, 0, 0.001]),
    )
    if config.robot.is_car:
        hardware.steering_speed = random.choice([1, 1, 3, 100])
    hardware.field_of_view = min(hardware.field_of_view, math.radians(view))
    drive = Drive(config, hardware, random_world(config, hardware, random), random)
    drive.dark, drive.odometry = darkness(drive, fault), faulty_odometry(drive, fault)
    drive.title = f'{robot}; {lidar}; odometry: {fault}; backdrop {drive.world.backdrop}'
    return drive


def random_world(config, hardware, random):
    robot = config.robot
    size = max(robot.body.radius, hardware.range_min) + 0.6 + robot.max_linear_speed
    origins = np.array([complex(*lidar.mount[:2]) for lidar in robot.lidars])

    def places(count):
        return size * random.uniform(0.3, 1.4, count) * np.exp(1j * random.uniform(0, 7, count))

    while True:
        # Walls are 3 cm thick: one without thickness cannot be seen end on.
        middles, along = places(4), np.exp(1j * random.uniform(0, 7, 4))
        half, side = along * random.uniform(0.1, 1.0, 4), 0.015j * along
        if config.allow_blind_turns:  # it may hit the end of a wall whose middle it has seen
            middles = 1j * along * (size + 1)
        corners = middles + np.array([half + side, side - half, -half - side, half - side])
        starts, ends = corners.ravel(), np.roll(corners, 1, axis=0).ravel()
        posts, radii = places(POSTS), random.uniform(0.015, 0.04, POSTS)
        spans = np.array([(0.0, 1.7)] * (POSTS + WALKERS))
        if robot.cameras:  # a low box and a shelf, which the lidar misses
            spans[4:6], radii[4:6] = [(0.0, 0.17), (0.6, 0.7)], random.uniform(0.05, 0.15, 2)
            posts[4:6] = random.uniform(1, 2, 2) * np.exp(1j * random.uniform(-0.6, 0.6, 2))
        world = World(starts, ends, posts, radii, random.choice([3.0, math.inf]), spans)
        # No lidar can show what stands inside its range_min from the start.
        nearest = min(
            distances_to_segments(origins, starts, ends).min(),
            (np.abs(posts - origins[:, None]) - radii).min(),
        )
        if world.gap(config, 0j, 1) > 0.02 and nearest > hardware.range_min + 0.02:
            world.posts = np.append(posts, [100.0] * WALKERS)
            world.post_radii = np.append(radii, random.uniform(0.06, 0.2, WALKERS))
            return world


def darkness(drive, fault):
    """Two posts return on 30% of the scans, and at least once a second, after their first three.

    A third goes wholly dark for long spells, after it has been in sight for a while. It shows
    again when the robot is 1 m away, as the memory reaches little further. Without odometry that
    works it is never dark: the commands alone cannot place it after a few turns.
    """
    random, period = drive.random, drive.hardware.scan_period * STEP
    first = len(drive.world.starts)
    by_lidar, counts = defaultdict(lambda: np.ones(2)), {}
    in_sight_for, dark_until = defaultdict(float), defaultdict(float)

    def dark(lidar):
        topic, seen = lidar.topic, drive.seen[lidar.topic]
        dark_for = by_lidar[topic]
        dark_for += period
        dark_for[(random.random(2) < 0.3) | (dark_for > 1)] = 0
        is_in_sight, counts[topic] = seen[first + 2] > counts.get(topic, 0), seen[first + 2]
        in_sight_for[topic] = (in_sight_for[topic] + period) * is_in_sight
        if in_sight_for[topic] > STOOD and random.random() < period / 5:
            dark_until[topic] = drive.now + random.uniform(0, LONGEST_DARKNESS)
        is_far = abs(drive.world.posts[2] - drive.position) > drive.config.robot.body.radius + 1
        if is_far or fault not in ('sound', 'drifts'):
            dark_until[topic] = 0.0
        flickering = [post for post in first + np.flatnonzero(dark_for) if seen[post] >= 3]
        return flickering + [first + 2] * (drive.now < dark_until[topic])

    return dark


def faulty_odometry(drive, fault):
    """It drifts by up to 3%, or else fails for spells of about 15 s."""
    random, held = drive.random, None
    scales, bias = 1 + random.uniform(-0.03, 0.03, 3), random.uniform(-0.003, 0.003)

    def report(velocity):
        nonlocal held
        if fault == 'drifts':
            noise = random.normal((0, 0, bias), 0.002)
            return Velocity(*(scales * velocity + noise).tolist())
        if fault != 'sound' and random.random() < CYCLE / 15:
            held = None if held else velocity
        if not held:
            return velocity
        return {'sticks at zero': Velocity(), 'sticks': held, 'stops': None}[fault]

    return report


def walking(drive):
    """Move the walkers on by a cycle at each step. They cross the scene, and sometimes stand."""
    random, posts = drive.random, drive.world.posts[POSTS:]
    velocities, pauses = np.zeros(WALKERS, complex), np.zeros(WALKERS)
    while True:
        for each in np.flatnonzero(np.abs(posts - drive.position) > 3.5):
            posts[each], velocities[each] = 100, 0
            if random.random() < CYCLE / 15:
                heading = cmath.rect(1, random.uniform(0, 7))
                aside = random.choice([-1j, 1j]) * random.uniform(0.5, 1.5)
                posts[each] = drive.position + heading * (aside - 2.8)
                velocities[each] = heading * random.uniform(0.3, 1.6)
        pauses = np.where(
            random.random(WALKERS) < CYCLE / 10, random.uniform(0, 6), pauses - CYCLE
        )
        posts += velocities * CYCLE * (pauses <= 0)
        yield


def hostile_requests(drive):
    """Yield spells of ramming, spinning, reversing, sliding, jumping, nonsense and waiting."""
    random, robot = drive.random, drive.config.robot
    top = np.array([robot.max_linear_speed, robot.max_linear_speed, robot.max_angular_speed])

    def ram():
        bearing = cmath.phase((target - drive.position) / cmath.rect(1, drive.yaw))
        return Velocity(pace * top[0] * (is_rash or abs(bearing) < 0.5), 0, pace * bearing)

    def jump():
        signs = random.choice([-1, 0, 1], 3)
        return Velocity(*(top * signs * (1, robot.drive == 'omnidirectional', 1)).tolist())

    while True:
        target = random.choice(np.append(drive.world.posts[:POSTS], drive.world.starts[:3]))
        pace, held, is_rash = random.choice([0.3, 1, 1, 100]), jump(), random.random() < 0.5
        spells = [  # what to ask for, and for how many cycles at most
            *[(ram, 200), (ram, 200), (Velocity(9), 60), (held, 40), (held.scaled(pace), 40)] * 3,
            *[(jump, 20), (Velocity(yaw=9), 60), (Velocity(yaw=-9), 60), (Velocity(-9), 40)] * 2,
            *[(Velocity(math.nan), 3), (Velocity(yaw=math.inf), 3), (None, 20), (None, 900)],
        ]
        spell, longest = spells[random.integers(len(spells))]
        is_stubborn = random.random() < 0.1
        for _ in range(random.integers(1, longest)):
            yield spell() if callable(spell) else spell
            if spell and not is_stubborn and drive.stopped_for > 3 and random.random() < 0.2:
                break


def gap_to_what_was_seen(drive):
    """Walls count in any case. A post counts once some sensor has had returns from it twice."""
    world, first = drive.world, len(drive.world.starts)
    known = [it for it in range(POSTS) if any(by[first + it] > 1 for by in drive.seen.values())]
    still = replace(world, posts=world.posts[known], post_radii=world.post_radii[known])
    return still.gap(drive.config, drive.position, cmath.rect(1, drive.yaw))


class DarkSpells:
    """Notes when a post with nothing behind it has been dark for over half as long as it was seen.

    docs/safety.md promises nothing of one that has stood for under 2 s, until it shows again. By
    then the robot may be too fast to stop, so the exception lasts 2 s more.
    """

    def __init__(self, drive):
        self._drive, self._counts = drive, np.zeros(POSTS)
        self._first, self._last, self._lapsed = np.full((3, POSTS), np.nan)

    def update(self):
        drive, posts = self._drive, len(self._drive.world.starts) + np.arange(POSTS)
        counts = np.array([sum(by[post] for by in drive.seen.values()) for post in posts.tolist()])
        seen_for, dark_for = self._last - self._first, drive.now - self._last
        self._lapsed[(seen_for < 2) & (dark_for > seen_for / 2)] = drive.now
        self._last[counts > self._counts], self._counts = drive.now, counts
        self._first = np.fmin(self._first, self._last)

    def excuses_contact(self):
        """Only the two posts that flicker can be excused."""
        drive, world = self._drive, self._drive.world
        kept = [it for it in range(POSTS) if not (it < 2 and drive.now - self._lapsed[it] < 2)]
        rest = replace(world, posts=world.posts[kept], post_radii=world.post_radii[kept])
        gap = rest.gap(drive.config, drive.position, cmath.rect(1, drive.yaw))
        return bool(world.backdrop == math.inf and gap > 0)


def run(drive, cycles=CYCLES):
    requests, walkers = hostile_requests(drive), walking(drive)
    least, halfway, checked_at = math.inf, 0.0, None
    spells = DarkSpells(drive)
    for _ in range(WARM_UP):
        drive.cycle(None)
        spells.update()
    for cycle in range(cycles):
        next(walkers)
        drive.cycle(next(requests))
        spells.update()
        halfway = drive.distance if cycle < cycles / 2 else halfway
        if (drive.position, drive.yaw) != checked_at:
            least, checked_at = (
                min(least, gap_to_what_was_seen(drive)),
                (drive.position, drive.yaw),
            )
        if least <= 0:
            break
    is_excepted = least <= 0 and spells.excuses_contact()
    return Outcome(least, drive.distance, drive.distance - halfway, is_excepted)
