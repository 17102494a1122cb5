"""How long the watchdog takes to read a 1,440-beam scan and decide on it."""

import math
import time

import numpy as np

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.watchdog import PERIOD, Watchdog
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.watchdog import WatchdogConfig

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
        watchdog.on_request(Velocity(0.25, 0.0, 0.1), now)
        watchdog.on_odometry(Velocity(0.24, 0.0, 0.05 * (-1) ** cycle), now)
        started = time.thread_time()
        watchdog.on_observation(scan.read(Lidar(), Mount(), now))
        verdict = watchdog.decide(now)
        times.append(time.thread_time() - started)
        if verdict.stop:
            raise RuntimeError(f'the benchmark must time the full check, but: {verdict.reason}')
    return times


def main() -> None:
    print(f'Watchdog: CPU time to read a scan of {BEAMS} beams and decide, {DECISIONS} times')
    print(f'{"robot":9}{"scene":18}{"median":>10}{"99th pct":>10}{"of a cycle":>12}{"aim":>6}')
    for robot, (config, aim) in ROBOTS.items():
        for scene, conditions in SCENES.items():
            median, slow = np.percentile(decision_times(config, *conditions), (50, 99))
            times = f'{median * 1e6:7.0f} us{slow * 1e6:7.0f} us'
            print(f'{robot:9}{scene:18}{times}{median / PERIOD:12.2%}{aim:5}%')


if __name__ == '__main__':
    main()
