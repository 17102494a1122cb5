"""How long the watchdog takes to read a 1,440-beam scan and decide on it, and in a crowd."""

import math
import time

import numpy as np

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.watchdog import PERIOD, Watchdog
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.robots import with_description
from grid_astar_planner.settings.watchdog import WatchdogConfig
from grid_astar_planner.sim.rays import ranges_to_discs

BEAMS = 1440
DECISIONS = 2000
RECTANGLE = '[[0.3, 0.22], [-0.3, 0.22], [-0.3, -0.22], [0.3, -0.22]]'
ROBOTS = {
    'round': (WatchdogConfig(), 1),
    'polygon': (WatchdogConfig().changed(footprint=RECTANGLE), 3),
}

# Half the width of a corridor in metres, the share of beams without information, and whether
# the sweep takes time and two patches of the walls return on only 30% of the scans.
SCENES = {
    'open floor': (3.0, 0.0, False),
    'tight corridor': (0.33, 0.0, False),
    'same, 5% NaN': (0.33, 0.05, False),
    'same, dark spots': (0.33, 0.05, True),
}
DARK_SPOTS = (slice(120, 150), slice(880, 910))


def decision_times(
    config: WatchdogConfig, half_width: float, dropouts: float, is_real: bool
) -> list[float]:
    """Time decisions that pass, since only those run every check.

    The request and the odometry differ, which gives the largest number of arcs to sweep.
    """
    random = np.random.default_rng(0)
    step = math.tau / BEAMS
    walls = half_width / np.maximum(np.abs(np.sin(step * np.arange(BEAMS))), 1e-6)
    watchdog = Watchdog(config)
    times = []
    for cycle in range(DECISIONS):
        now = cycle * PERIOD
        ranges = walls + random.normal(0, 0.005, BEAMS)
        ranges[random.random(BEAMS) < dropouts] = np.nan
        for spot in DARK_SPOTS:
            if is_real and random.random() > 0.3:
                ranges[spot] = np.inf
        scan = Scan(ranges, 0.0, step, 0.05, 12.0, now - 0.05, scan_time=PERIOD * is_real)
        watchdog.on_request(Velocity(0.25, 0.0, 0.02), now)
        watchdog.on_odometry(Velocity(0.24, 0.0, 0.012 * (-1) ** cycle), now)
        started = time.thread_time()
        watchdog.on_observation(scan.read(Lidar(), Mount(), now))
        decision = watchdog.decide(now)
        times.append(time.thread_time() - started)
        if decision.stop:
            raise RuntimeError(f'the benchmark must time the full check, but: {decision.reason}')
    return times


def crowd_load(has_odometry: bool, dropouts: float) -> float:
    """Return the share of a core for two lidars of 541 beams at 12.5 Hz, among 40 walkers."""
    config = WatchdogConfig.pick(with_description({'robot': 'mir100'}))
    watchdog, random = Watchdog(config), np.random.default_rng(0)
    starts = random.uniform(-8, 8, 40) + 1j * random.choice([-1, 1], 40) * random.uniform(1, 6, 40)
    paces, angles = random.uniform(-1.4, 1.4, 40), np.linspace(-2.356, 2.356, 541)
    x, velocity, spent, cycle, seconds = 0.0, Velocity(), 0.0, 0.01, 20
    for step in range(round(seconds / cycle)):
        now, x, scans = step * cycle, x + velocity.x * cycle, []
        people = (starts.real + paces * now - x + 8) % 16 - 8 + 1j * starts.imag
        for lidar in config.robot.lidars if step % 8 == 0 else ():
            origin, rays = complex(*lidar.mount[:2]), np.exp(1j * (angles + lidar.mount.yaw))
            ranges = np.minimum(ranges_to_discs(list(people), origin, rays), 7 / abs(rays.imag))
            ranges[random.random(len(ranges)) < dropouts] = np.inf
            ranges += random.normal(0, 0.005, len(ranges))
            scan = Scan(ranges, angles[0], angles[1] - angles[0], 0.05, 29.0, now, scan_time=0.08)
            scans.append((scan, lidar))
        started = time.thread_time()
        if has_odometry:
            watchdog.on_odometry(velocity.scaled(1 + 1e-6 * (step % 2)), now)
        for scan, lidar in scans:
            watchdog.on_observation(scan.read(lidar, lidar.mount, now))
            watchdog.decide(now)
            watchdog.moving_obstacles(now)
        if step % 5 in (0, 2):  # a request, and the timer
            watchdog.on_request(Velocity(1.0), now)
            velocity = watchdog.decide(now).velocity
        spent += time.thread_time() - started
    return spent / seconds


def main() -> None:
    print(f'Watchdog: CPU time to read a scan of {BEAMS} beams and decide, {DECISIONS} times')
    print(f'{"robot":9}{"scene":18}{"median":>10}{"99th pct":>10}{"of a cycle":>12}{"aim":>6}')
    for robot, (config, aim) in ROBOTS.items():
        for scene, conditions in SCENES.items():
            median, slow = np.percentile(decision_times(config, *conditions), (50, 99))
            times = f'{median * 1e6:7.0f} us{slow * 1e6:7.0f} us'
            print(f'{robot:9}{scene:18}{times}{median / PERIOD:12.2%}{aim:5}%')
    print(f'Two lidars among 40 walkers: {crowd_load(True, 0.0):.1%} of a core')
    print(f'The same with 5% dropouts and no odometry: {crowd_load(False, 0.05):.1%}')


if __name__ == '__main__':
    main()
