"""Whatever is asked of the robot, it touches nothing. EPISODES=10000 runs the long form."""

import cmath
import math
import os
from collections import defaultdict

import numpy as np
import pytest
from proving_ground import STEP, Drive, Hardware, World, distances_to_segments
from real_lidars import LIDARS, no_return_settings

from grid_astar_planner.model.status import Level
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.verdict import Verdict
from grid_astar_planner.settings.watchdog import WatchdogConfig

EPISODES = int(os.getenv('EPISODES', '200'))
WARM_UP, CYCLES = 30, 200  # 1.5 s at rest, and 10 s

RECTANGLE = '[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]'
FORKLIFT = '[[0.5, 0.2], [-0.2, 0.2], [-0.2, -0.2], [0.5, -0.2], [0.2, 0]]'
FAST = {'max_linear_speed': 1.0, 'max_angular_speed': 2.0, 'linear_deceleration': 1.0}
CORNER_LIDARS = {
    'scan_topics': ['front', 'rear'],
    'scan_mounts': ['0.29 0.19 0.785', '-0.29 -0.19 -2.356 upside_down'],
}

# Settings, and each lidar's field of view in degrees.
ROBOTS = {
    'round': ({'scan_mounts': ['0 0 0']}, 360),
    'round, lidar off centre': ({'scan_mounts': ['0.1 -0.05 2 upside_down']}, 360),
    'round, half view': ({'scan_mounts': ['0 0 0']}, 180),
    'round, fast': ({'scan_mounts': ['0 0 0'], **FAST}, 360),
    'rectangle': ({'footprint': RECTANGLE, 'scan_mounts': ['0.1 0 3.14']}, 360),
    'rectangle, blind behind': ({'footprint': RECTANGLE, 'scan_mounts': ['0 0 0']}, 270),
    'rectangle, two lidars': ({'footprint': RECTANGLE, **CORNER_LIDARS}, 270),
    'rectangle, fast': ({'footprint': RECTANGLE, 'scan_mounts': ['0 0 0'], **FAST}, 360),
    'concave': ({'footprint': FORKLIFT, 'scan_mounts': ['0 0 0']}, 360),
    'round, weak brakes': ({'scan_mounts': ['0 0 0'], 'linear_deceleration': 0.15}, 360),
}


def random_drive(robot, seed):
    settings, view = ROBOTS[robot]
    random = np.random.default_rng([list(ROBOTS).index(robot), seed])
    lidar = list(LIDARS)[seed % len(LIDARS)]
    config = WatchdogConfig().changed(**settings, **no_return_settings(lidar))
    hardware = Hardware.with_lidar(
        lidar,
        reversed_in_time=random.random() < 0.5,
        clockwise=random.random() < 0.5,
        noise=random.uniform(0, 0.01),
        scan_delay=random.integers(0, 7),
        command_delay=random.integers(0, 7),
        odometry_delay=random.choice([None, 0, 1, 2]),
        acceleration=random.uniform(1, 5),
        keeps_curve=random.random() < 0.5,
        dropouts=random.choice([0, 0.01, 0.04]),
    )
    hardware.field_of_view = min(hardware.field_of_view, math.radians(view))
    size = max(config.robot.body.radius, hardware.range_min) + 0.4 + config.robot.max_linear_speed
    origins = np.array([complex(*lidar.mount[:2]) for lidar in config.robot.lidars])

    def places(count):
        return size * random.uniform(0.3, 1.2, count) * np.exp(1j * random.uniform(0, 7, count))

    while True:
        # Walls are 3 cm thick: one without thickness cannot be seen end on.
        middles, along = places(4), np.exp(1j * random.uniform(0, 7, 4))
        half, side = along * random.uniform(0.1, 1.0, 4), 0.015j * along
        corners = middles + np.array([half + side, side - half, -half - side, half - side])
        starts, ends = corners.ravel(), np.roll(corners, 1, axis=0).ravel()
        posts, radii = places(6), random.uniform(0.015, 0.04, 6)
        world = World(starts, ends, posts, radii, backdrop=random.choice([3.0, math.inf]))
        drive = Drive(config, hardware, world, random)
        drive.dark = flicker(drive, len(starts))
        # No lidar can show what stands inside its range_min from the start.
        nearest = min(
            distances_to_segments(origins, starts, ends).min(),
            (np.abs(posts - origins[:, None]) - radii).min(),
        )
        if drive.gap() > 0.02 and nearest > hardware.range_min + 0.02:
            return drive


def flicker(drive, first_post):
    """Two posts are dark: each returns on 30% of the scans, and at least once a second.

    That begins once the lidar has had three returns from it. Nothing can avoid what gives none.
    """
    random, hardware = drive.random, drive.hardware
    by_lidar = defaultdict(lambda: np.ones(2))

    def dark(lidar):
        dark_for = by_lidar[lidar.topic]
        dark_for += hardware.scan_period * STEP
        dark_for[(random.random(2) < 0.3) | (dark_for > 1)] = 0
        posts = first_post + np.flatnonzero(dark_for)
        return [post for post in posts if drive.seen[lidar.topic][post] >= 3]

    return dark


def hostile_requests(drive):
    """Yield spells of ramming, spinning, reversing, sliding, jumping, nonsense and silence."""
    random, config = drive.random, drive.config
    top = np.array(
        [
            config.robot.max_linear_speed,
            config.robot.max_linear_speed,
            config.robot.max_angular_speed,
        ]
    )

    def ram():
        bearing = cmath.phase((target - drive.position) / cmath.rect(1, drive.yaw))
        return Velocity(pace * top[0], 0, pace * bearing)

    def jump():
        return Velocity(*(top * random.choice([-1, 0, 1], 3) * (1, random.random() < 0.3, 1)))

    while True:
        target = random.choice(np.concatenate((drive.world.posts, drive.world.starts)))
        pace, held = random.choice([0.3, 1, 1, 100]), jump()
        spells = [  # what to ask for, and for how many cycles at most
            *[(ram, 80), (Velocity(9), 60), (held, 40), (held.scaled(pace), 40)] * 3,
            *[(jump, 20), (Velocity(yaw=9), 20), (Velocity(yaw=-9), 20), (Velocity(-9), 40)] * 2,
            *[(Velocity(math.nan), 3), (Velocity(yaw=math.inf), 3), (None, 20)],
        ]
        spell, longest = spells[random.integers(len(spells))]
        for _ in range(random.integers(1, longest)):
            yield spell() if callable(spell) else spell
            if drive.stopped_for > 3 and random.random() < 0.2:
                break


def smallest_gap(drive):
    requests, smallest, checked_at = hostile_requests(drive), math.inf, None
    for _ in range(WARM_UP):
        drive.cycle(None)
    for _ in range(CYCLES):
        drive.cycle(next(requests))
        if (drive.position, drive.yaw) != checked_at:
            smallest, checked_at = min(smallest, drive.gap()), (drive.position, drive.yaw)
    return smallest


@pytest.mark.parametrize('robot', ROBOTS)
@pytest.mark.slow
def test_s4_no_contact_under_hostile_commands(robot):
    drives = [random_drive(robot, seed) for seed in range(EPISODES // len(ROBOTS))]
    gaps = np.array([smallest_gap(drive) for drive in drives])
    distance = sum(drive.distance for drive in drives)
    print(f'{robot}: {distance:.0f} m driven, closest {gaps.min():.3f} m')
    assert not np.flatnonzero(gaps <= 0).tolist()
    assert distance > 0.1 * len(drives), 'a robot that never moves proves nothing'


@pytest.mark.parametrize('robot', ['round', 'rectangle'])
def test_the_same_commands_crash_a_robot_that_has_only_a_speed_limit(robot):
    class SpeedLimit:
        def on_request(self, velocity, now):
            self.velocity = velocity.limited(0.25, 1.0) if velocity.is_finite() else Velocity()

        def decide(self, now):
            return Verdict(Level.OK, '', '', self.velocity)

        velocity = Velocity()
        on_observation = on_odometry = lambda *_: None

    drives = [random_drive(robot, seed) for seed in range(6)]
    for drive in drives:
        drive.watchdog = SpeedLimit()
    assert sum(smallest_gap(drive) <= 0 for drive in drives) >= 3
