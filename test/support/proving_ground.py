"""A base with real brakes and a late lidar, driven through the watchdog among walls and posts.

It shares no geometry with the product, so that it can judge it. Points are complex numbers.
"""

import cmath
import math
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

import numpy as np

from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.watchdog import Watchdog
from grid_astar_planner.sensing.cloud import Cloud, CloudReader
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.lidars import LIDARS

STEP = 0.025  # s
STEPS_PER_CYCLE = 2  # the watchdog decides at 20 Hz
PLANE = 0.2  # m; the height of the lidars
NO_RETURN = {'inf': math.inf, 'zero': 0.0, 'nan': math.nan, 'negative': -1.0}


def cross(a, b):
    return (np.conj(a) * b).imag


def distances_to_segments(points, starts, ends):
    """Return [point, segment]."""
    offsets, spans = points[:, None] - starts, ends - starts
    return np.abs(offsets - spans * np.clip((offsets / spans).real, 0, 1))


def encloses(corners, points):
    turns = np.angle((np.roll(corners, -1) - points[:, None]) * np.conj(corners - points[:, None]))
    return np.abs(turns.sum(axis=1)) > math.pi


@dataclass
class World:
    starts: np.ndarray  # of the walls
    ends: np.ndarray
    posts: np.ndarray
    post_radii: np.ndarray
    backdrop: float = math.inf  # the range of every beam that meets neither
    spans: np.ndarray | None = None  # [post]: the heights of its foot and its top

    def cast(self, origins, directions):
        """Return the range along each ray, and the number of the wall or post that it meets."""
        ranges = self.cast_at_each(origins, directions)
        if self.spans is not None:
            ranges[len(self.starts) : -1][
                (self.spans[:, 0] > PLANE) | (self.spans[:, 1] < PLANE)
            ] = np.inf
        things = ranges.argmin(axis=0)
        return ranges[things, np.arange(len(things))], things

    def cast_at_each(self, origins, directions):
        """Return the range [thing, ray] to each wall, each post, and the backdrop."""
        corners = np.concatenate((self.starts, self.ends, self.posts))
        # In the frame of each ray, which runs along the real axis.
        local = (corners[:, None] - origins) * directions.conj()
        starts, ends, centres = np.split(local, [len(self.starts), 2 * len(self.starts)])
        ranges = np.full((len(starts) + len(centres) + 1, len(origins)), np.inf)
        crossed = starts.imag * ends.imag <= 0
        a, b = starts[crossed], ends[crossed]
        with np.errstate(divide='ignore', invalid='ignore'):
            ranges[: len(starts)][crossed] = cross(a, b) / (b.imag - a.imag)
        chords = self.post_radii[:, None] ** 2 - centres.imag**2
        ranges[len(starts) : -1][chords > 0] = centres.real[chords > 0] - chords[chords > 0] ** 0.5
        ranges[-1] = self.backdrop
        ranges[~(ranges > 0)] = np.inf
        return ranges

    def gap(self, config, position, heading):
        """Return the distance from the body to the nearest thing; 0 or less is contact."""
        if not config.robot.footprint:
            walls = distances_to_segments(np.array([position]), self.starts, self.ends)
            posts = np.abs(self.posts - position) - self.post_radii
            return (
                min(walls.min(initial=np.inf), posts.min(initial=np.inf))
                - config.robot.robot_radius
            )
        corners = position + np.array([complex(*c) for c in config.robot.corners]) * heading
        following = np.roll(corners, -1)
        tips = np.concatenate((self.starts, self.ends, self.posts))
        radii = np.concatenate((np.zeros(2 * len(self.starts)), self.post_radii))
        a, b = corners[:, None], following[:, None]
        spans = self.ends - self.starts
        crossed = (cross(b - a, self.starts - a) * cross(b - a, self.ends - a) < 0) & (
            cross(spans, a - self.starts) * cross(spans, b - self.starts) < 0
        )
        if crossed.any() or encloses(corners, tips).any():
            return 0.0
        return min(
            distances_to_segments(corners, self.starts, self.ends).min(initial=np.inf),
            (distances_to_segments(tips, corners, following).min(axis=1) - radii).min(),
        )


@dataclass
class Hardware:
    """How the robot really behaves, within what its settings promise. Times are in steps."""

    field_of_view: float = math.tau
    beams: int = 360
    range_min: float = 0.1
    range_max: float = 8.0
    claimed_range: float | None = None  # the range_max of its messages, if that is another
    no_return: float = math.inf
    too_near: float = -math.inf
    stamp: str = 'instant'  # or the 'start' or the 'end' of a sweep that takes scan_period
    reversed_in_time: bool = False  # whether the last beam is measured first
    clockwise: bool = False
    noise: float = 0.01  # m
    scan_period: int = 4
    scan_delay: int = 2
    command_delay: int = 6  # with a cycle of the watchdog, the default reaction_time
    odometry_delay: int | None = 1
    acceleration: float = 1.0  # as a multiple of the deceleration
    keeps_curve: bool = False  # or brakes each axis on its own
    steering_speed: float = 1.0  # a car's, as a multiple of what steering_time allows
    dropouts: float = 0.0  # chance per scan of each kind of failure
    dust: float = 0.0  # chance per beam of a false return

    @classmethod
    def with_lidar(cls, name, **others):
        """A real lidar gives the same for too near as for no return."""
        lidar = {key.removeprefix('sim_'): value for key, value in LIDARS[name].items()}
        lidar['no_return'] = lidar['too_near'] = NO_RETURN[lidar['no_return']]
        lidar['scan_period'] = max(round(1 / lidar.pop('scan_rate') / STEP), STEPS_PER_CYCLE)
        return cls(**lidar | others)


@dataclass
class Drive:
    """One run. Call `cycle` with each request."""

    config: object
    hardware: Hardware
    world: World
    random: np.random.Generator
    dark: object = None  # given a lidar, the numbers of what returns nothing in its next scan
    odometry: object = lambda velocity: velocity  # what it reports of the true one, or None
    is_stalled: bool = False
    position: complex = 0j
    yaw: float = 0.0
    linear: complex = 0j
    rate: float = 0.0
    curvature: float = 0.0  # of a car's wheels
    distance: float = 0.0
    steps: int = 0
    stopped_for: int = 0  # cycles
    _outage: int = 0
    _in_flight: deque = field(default_factory=deque)

    def __post_init__(self):
        self.watchdog = Watchdog(self.config)
        self.seen = defaultdict(Counter)  # by lidar, how many returns each thing has given
        self._readers = {
            it.topic: CloudReader(it.topic, self.config.robot) for it in self.config.robot.cameras
        }
        self._commands = deque([Velocity()] * self.hardware.command_delay)
        self._speeds = deque([Velocity()], maxlen=(self.hardware.odometry_delay or 0) + 1)
        self._poses = deque([(self.position, self.yaw)], maxlen=self.hardware.scan_period + 1)

    @property
    def now(self):
        return 100 + self.steps * STEP

    def gap(self):
        return self.world.gap(self.config, self.position, cmath.rect(1, self.yaw))

    def cycle(self, request):
        if request is not None:
            self.watchdog.on_request(request, self.now)
        if self.hardware.odometry_delay is not None and (twist := self.odometry(self._speeds[0])):
            self.watchdog.on_odometry(twist, self.now)
        decision = self.watchdog.decide(self.now)
        self.stopped_for = self.stopped_for + 1 if decision.stop else 0
        for _ in range(STEPS_PER_CYCLE):
            self._commands.append(Velocity() if self.is_stalled else decision.velocity)
            self._move(self._commands.popleft())
            self.steps += 1
            self._sense()
        return decision

    def _move(self, command):
        config, hardware = self.config, self.hardware
        wanted = complex(command.x, command.y)
        linear_time = abs(wanted - self.linear) / config.robot.linear_deceleration
        angular_time = abs(command.yaw - self.rate) / config.robot.angular_deceleration
        if abs(wanted) > abs(self.linear):
            linear_time /= hardware.acceleration
        if abs(command.yaw) > abs(self.rate):
            angular_time /= hardware.acceleration
        if hardware.keeps_curve and not config.robot.is_car:
            linear_time = angular_time = max(linear_time, angular_time)
        linear = self.linear + (wanted - self.linear) * STEP / max(linear_time, STEP)
        rate = self.rate + (command.yaw - self.rate) * STEP / max(angular_time, STEP)
        if config.robot.is_car:
            linear, rate = complex(linear.real), linear.real * self._steer(command)
        shift, turn = (self.linear + linear) / 2 * STEP, (self.rate + rate) / 2 * STEP
        self.position += shift * cmath.rect(1, self.yaw + turn / 2)
        self.yaw += turn
        self.distance += abs(shift)
        self.linear, self.rate = linear, rate
        self._speeds.append(Velocity(linear.real, linear.imag, rate))
        self._poses.append((self.position, self.yaw))

    def _steer(self, command):
        """A stop centres the wheels: at once, or with `keeps_curve` only once the car stands."""
        lock = 1 / self.config.robot.minimum_turning_radius
        step = STEP * lock / self.config.robot.steering_time * self.hardware.steering_speed
        wanted = self.curvature * (self.hardware.keeps_curve and self.linear != 0)
        wanted = np.clip(command.yaw / command.x, -lock, lock) if command.x else wanted
        self.curvature += float(np.clip(wanted - self.curvature, -step, step))
        return self.curvature

    def _sense(self):
        if self.steps % self.hardware.scan_period == 0:
            if self.random.random() < self.hardware.dropouts:
                self._outage = self.steps + self.random.integers(1, 40)
            if self.steps >= self._outage:
                for lidar in self.config.robot.lidars:
                    due = self.steps + self.hardware.scan_delay
                    self._in_flight.append((due, lidar, self._scan(lidar)))
        if self.steps % 8 == 0:
            for camera in self.config.robot.cameras:
                cloud = self._cloud(camera)
                self.watchdog.on_observation(
                    self._readers[camera.topic].read(cloud, camera.mount, self.now)
                )
        while self._in_flight and self._in_flight[0][0] <= self.steps:
            _, lidar, scan = self._in_flight.popleft()
            self.watchdog.on_observation(scan.read(lidar, lidar.mount, self.now))

    def _scan(self, lidar):
        hardware, random, mount = self.hardware, self.random, lidar.mount
        sign = -1 if hardware.clockwise else 1
        first = -sign * hardware.field_of_view / 2
        is_full = hardware.field_of_view == math.tau
        step = sign * hardware.field_of_view / (hardware.beams - (not is_full))
        angles = (first + step * np.arange(hardware.beams)) * (-1 if mount.upside_down else 1)
        positions, yaws = self._poses_of_beams()
        origins = positions + complex(mount.x, mount.y) * np.exp(1j * yaws)
        ranges, things = self.world.cast(origins, np.exp(1j * (yaws + mount.yaw + angles)))
        for thing in self.dark(lidar) if self.dark else ():
            ranges[things == thing] = np.inf
        ranges += random.normal(0, hardware.noise, hardware.beams)
        if hardware.dust:
            is_dust = random.random(hardware.beams) < hardware.dust
            ranges[is_dust] = random.uniform(0, ranges[is_dust].clip(0, 3))
        too_near, too_far = ranges < hardware.range_min, ranges > hardware.range_max
        ranges[too_near], ranges[too_far] = hardware.too_near, hardware.no_return
        if random.random() < hardware.dropouts:
            ranges[random.random(hardware.beams) < random.uniform(0, 0.3)] = np.nan
        if random.random() < hardware.dropouts:
            sector = random.integers(hardware.beams) + np.arange(random.integers(hardware.beams))
            ranges[sector % hardware.beams] = random.choice((np.nan, 0.0, hardware.no_return))
        self.seen[lidar.topic].update(
            things[(ranges > 0) & (ranges < hardware.range_max)].tolist()
        )
        sweep = 0.0 if hardware.stamp == 'instant' else hardware.scan_period * STEP
        stamp = self.now - sweep * (hardware.stamp == 'start')
        limits = hardware.range_min, hardware.claimed_range or hardware.range_max
        return Scan(ranges, first, step, *limits, stamp, scan_time=sweep)

    def _cloud(self, camera):
        """A level camera of 87 by 58 degrees that measures from 0.3 to 6 m, and sees the floor."""
        (x, y, z), world, heading = camera.mount.translation, self.world, cmath.rect(1, self.yaw)
        rays, slopes = np.exp(1j * np.radians(np.arange(-43, 44))), np.linspace(-0.55, 0.55, 32)
        origins = np.full(len(rays), self.position + complex(x, y) * heading)
        ranges = world.cast_at_each(origins, rays * heading)[:-1]
        spans = np.vstack(([(0, 2.5)] * len(world.starts), world.spans))
        (near,) = np.isfinite(ranges).any(axis=1).nonzero()
        heights = z + ranges[near, :, None] * slopes
        lows, highs = spans[near].T[..., None, None]
        ranges = np.where((lows < heights) & (heights < highs), ranges[near, :, None], np.inf)
        floor = np.tile(np.where(slopes < 0, -z / slopes, np.inf), (1, len(rays), 1))
        ranges = np.concatenate((ranges, floor))
        things, ranges = np.append(near, -1)[ranges.argmin(axis=0)], ranges.min(axis=0)
        ranges[(ranges * rays.real[:, None] < 0.3) | (ranges > 6)] = np.nan
        is_obstacle = z + ranges * slopes > 0.1
        self.seen[camera.topic].update(set(things[is_obstacle & (ranges < 2.5)].tolist()))
        ranges += self.random.normal(0, 0.003, ranges.shape) * ranges**2
        points = ranges * rays[:, None]
        table = np.stack((points.real, points.imag, ranges * slopes), axis=-1)
        return Cloud.of(table.reshape(-1, 3), 'xyz', self.now)

    def _poses_of_beams(self):
        """Return where the robot was, and its yaw, as each beam was measured."""
        hardware, last = self.hardware, len(self._poses) - 1
        times = np.linspace(last * (hardware.stamp == 'instant'), last, hardware.beams)
        times = times[::-1] if hardware.reversed_in_time else times
        return (np.interp(times, range(last + 1), part) for part in zip(*self._poses, strict=True))
