"""What a change of the map, a scan and a large map cost."""

import math

import numpy as np
from workloads import cpu_ms, report, spread, time_each, workload

from grid_astar_planner import Grid, Planner
from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.grid import OBSTACLE
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.route import Route
from grid_astar_planner.settings.navigation import NavigatorConfig
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.robot import SimulatedRobot

_BOX, _AHEAD = 0.3, 2.0  # m
_TRIPS = 40


def box_ahead() -> None:
    grid, _, _, points = workload('warehouse')
    side = round(_BOX / grid.resolution)
    plain, prepared = Planner(grid), Planner(grid)
    prepared.prepare()
    preparing, times = [], []
    for start, goal in points[:_TRIPS]:
        preparing.append(cpu_ms(lambda goal=goal: prepared.prepare(goal)))
        place = Route(prepared.plan(start, goal).poses).points_at(_AHEAD)
        col, row = grid.cells_at(place) - side // 2

        def replan(planner: Planner, corner=(col, row), ends=(start, goal)) -> None:
            planner.patch(*corner, np.full((side, side), OBSTACLE))
            planner.plan(*ends)

        times.append(time_each(replan, [plain, prepared]))
        for planner in (plain, prepared):
            planner.patch(col, row, grid.data[row : row + side, col : col + side])
    slow, fast = np.transpose(times)
    print(f'warehouse, a box {_AHEAD:g} m ahead: median / p95 in ms')
    print(f'  patch() and plan() {spread(slow)}; after prepare(goal) {spread(fast)}')
    print(f'  prepare(goal) {spread(np.array(preparing))}')
    report('times faster after prepare(goal)', slow.sum() / fast.sum(), at_least=10)


def whole_maps() -> None:
    grid = workload('warehouse').grid
    planner, twin, boxed = Planner(grid), grid.copy(), grid.copy()
    boxed.data[900:910, 300:310] = OBSTACLE
    print('warehouse, a whole map: median / p95 in ms')
    for label, work, grids in (
        ('one comparison of the arrays', lambda new: np.array_equal(new.data, grid.data), [twin]),
        ('update(), identical', planner.update, [twin]),
        ('update(), one box', planner.update, [boxed, twin]),
        ('Planner(), from nothing', Planner, [twin]),
    ):
        print(f'  {label:<32}{spread(time_each(work, grids * 20))}')


def scans() -> None:
    grid, _, _, points = workload('warehouse')
    config = NavigatorConfig().changed(pose_source='odometry')
    localisation = Localisation(config)
    costmap = LayeredCostmap(config, localisation)
    costmap.on_map(grid, 'map', 1.0)
    route = Route(costmap.update(1.0).plan(*points[0]).poses)
    robot = SimulatedRobot(grid, Pose(), SimulatorConfig().changed(sim_stamp='instant'))
    for distance in range(2, 12, 3):
        robot.drop_box(route.points_at(distance) + 0.5, _BOX)
    times = []
    for now in np.arange(1.0, 41.0, 0.1):
        robot.pose = Pose(*route.points_at(0.25 * now))
        [(lidar, mount, scan)] = robot.scans(now)
        localisation.on_odometry(robot.pose, 'map', now, now)
        costmap.obstacles.buffer.add(scan.read(lidar, mount, now))
        times.append(cpu_ms(lambda now=now: costmap.update(now)))
    print(f'warehouse, marking a 360-beam scan among boxes: {spread(np.array(times))} ms')


def short_trip() -> None:
    rng = np.random.default_rng(0)
    tile = np.kron(rng.random((50, 50)) < 0.03, np.full((8, 8), OBSTACLE))
    angles = rng.uniform(0, math.tau, 300)
    tile[190:210, 190:210] = 0
    small, large = (Planner(Grid(np.tile(tile, (n, n)), 0.05)) for n in (1, 10))
    costs = small.cost_to_go((10, 10))
    goals = 10 + 4 * np.column_stack([np.cos(angles), np.sin(angles)])
    goals = goals[np.isfinite(costs[tuple(small.grid.cells_at(goals).T[::-1])])].tolist()
    times = np.array(
        [
            time_each(lambda on, goal=goal: on.plan((10, 10), goal), [small, large])
            for goal in goals
        ]
    )
    print(f'a 4 m trip, in ms: 400 x 400 {spread(times[:, 0])}; 4000 x 4000 {spread(times[:, 1])}')
    report(
        'time on the large map over the small', times[:, 1].sum() / times[:, 0].sum(), at_most=2
    )


def main() -> None:
    box_ahead()
    whole_maps()
    scans()
    short_trip()
