"""What a cloud of 640 by 480 points costs each node, while the robot drives at a table."""

import time
from collections import defaultdict

import numpy as np

from grid_astar_planner import Grid
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.localisation import Odometry
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.sensing.cloud import Cloud
from grid_astar_planner.settings.navigation import FollowerConfig, NavigatorConfig
from grid_astar_planner.settings.watchdog import WatchdogConfig
from grid_astar_planner.sim.bus import SimulatedBus
from grid_astar_planner.wiring.follower import wire_follower
from grid_astar_planner.wiring.planner import PlannerWiring
from grid_astar_planner.wiring.topics import MAP, ODOM, PLAN, cloud_topic, velocity_topic
from grid_astar_planner.wiring.watchdog import WatchdogWiring

WIDTH, HEIGHT, POINT_STEP = 640, 480, 32  # bytes, as PCL lays out a coloured point
CLOUDS, PERIOD, SPEED = 100, 0.1, 0.25
PITCH, CAMERA_HEIGHT = 0.35, 0.9
SETTINGS = {
    'scan_topics': [''],
    'cloud_topics': ['cloud'],
    'cloud_mounts': [f'0 0 {CAMERA_HEIGHT} 0 {PITCH} 0'],
    'pose_source': 'odometry',
}


def cloud_at(x: float, stamp: float, random: np.random.Generator) -> Cloud:
    """Return a floor, a table top from x = 3 to 4 and a wall at x = 5. Every pixel has a depth."""
    lefts, ups = np.meshgrid(np.linspace(0.95, -0.95, WIDTH), np.linspace(0.55, -0.55, HEIGHT))
    ahead, rises = np.cos(PITCH) + ups * np.sin(PITCH), ups * np.cos(PITCH) - np.sin(PITCH)
    to_floor, to_top = ((CAMERA_HEIGHT - z) / np.maximum(-rises, 1e-9) for z in (0.0, 0.7))
    is_on_top = (np.abs(x + ahead * to_top - 3.5) < 0.5) & (np.abs(lefts * to_top) < 0.8)
    depths = np.where(is_on_top, to_top, np.minimum(to_floor, (5 - x) / ahead))
    depths += 0.003 * depths**2 * random.standard_normal(depths.shape)
    table = np.zeros((HEIGHT, WIDTH, POINT_STEP // 4), np.float32)
    table[..., 0], table[..., 1], table[..., 2] = depths, lefts * depths, ups * depths
    fields = {'x': (0, 7), 'y': (4, 7), 'z': (8, 7)}
    return Cloud(table.tobytes(), fields, WIDTH, HEIGHT, POINT_STEP, WIDTH * POINT_STEP, stamp)


def main() -> None:
    buses = {name: SimulatedBus(1.0, 0.05, {}) for name in ('watchdog', 'follower', 'planner')}
    WatchdogWiring(buses['watchdog'], WatchdogConfig.pick(SETTINGS))
    wire_follower(buses['follower'], FollowerConfig.pick(SETTINGS))
    PlannerWiring(buses['planner'], NavigatorConfig.pick(SETTINGS))
    buses['planner'].publisher(MAP).publish(
        Grid(np.zeros((400, 400), np.int8), 0.05, (-10, -10, 0)), 'map'
    )
    buses['follower'].publisher(PLAN).publish(np.linspace((0, 0, 0), (2.6, 0, 0), 50), 'map')

    random, times, robot = np.random.default_rng(0), defaultdict(list), Robot.pick(SETTINGS)
    for step in range(CLOUDS):
        x = SPEED * PERIOD * step
        cloud = cloud_at(x, buses['planner'].now(), random)
        for name, bus in buses.items():
            bus.publisher(ODOM).publish(Odometry(Pose(x), Velocity(SPEED)), 'map')
            bus.publisher(velocity_topic('cmd_vel_in', robot)).publish(Velocity(SPEED))
            started = time.thread_time()
            bus.publisher(cloud_topic(robot.cameras[0])).publish(cloud, 'camera')
            bus.spin()
            times[name].append(time.thread_time() - started)
            bus.spin()
    print(
        f'Clouds: CPU time to read one of {WIDTH} x {HEIGHT} points and act on it; the aim is 5 ms'
    )
    print(f'{"node":10}{"median":>10}{"95th pct":>10}')
    for name, each in times.items():
        median, slow = np.percentile(each, (50, 95)) * 1e3
        print(f'{name:10}{median:7.2f} ms{slow:7.2f} ms')


if __name__ == '__main__':
    main()
