"""Seeded trips on real SLAM maps, with real lidars, a noisy pose and walkers who stand about."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from courses import least_time, roomy_map

from grid_astar_planner import Planner
from grid_astar_planner.costmap.static_layer import StaticLayer
from grid_astar_planner.model.geometry import step_lengths, wrap_angles
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.route import Route
from grid_astar_planner.settings.lidars import LIDARS, no_return_settings
from grid_astar_planner.settings.navigation import CostmapConfig
from grid_astar_planner.sim.people import Crowd
from grid_astar_planner.sim.simulation import simulate

SLAM_MAPS = (
    'mit_building_31/building_31.yaml',
    'willow/willow-2010-02-18-0.10.yaml',
    'pal_hospital/map.yaml',
)
AMONG_WALKERS = {'max_linear_speed': 0.8, 'linear_deceleration': 1.0}


class Outcome(NamedTuple):
    run: object
    slowness: float  # the time, as a multiple of the least that the base's limits allow
    detour: float  # the distance driven, as a multiple of the planned length
    halts: int  # between setting off and the last 0.3 m
    reversals: float  # of the steering, per metre


@cache
def _ideal_planner(name):
    """It plans as the nodes do, on the bare map."""
    cells = StaticLayer(roomy_map(name)[0], 'map', 0.0, 0.0).whole()
    return Planner(cells, CostmapConfig().planner_on(cells.resolution))


def site_trip(seed, *, has_walkers=False):
    """Drive 15 to 30 m, on each map and with each lidar in turn."""
    rng, name = np.random.default_rng(seed), SLAM_MAPS[seed % len(SLAM_MAPS)]
    (grid, _, places), planner = roomy_map(name), _ideal_planner(name)
    while True:
        start, goal = places[rng.integers(len(places), size=2)]
        if 5 < math.dist(start, goal) < 25 and 15 < planner.plan(start, goal).length < 30:
            break
    route, yaws = Route(planner.plan(start, goal).poses), rng.uniform(-math.pi, math.pi, 2)
    lidar = list(LIDARS)[seed % len(LIDARS)]
    settings = LIDARS[lidar] | no_return_settings(lidar) | {'sim_pose_noise': 0.03}
    settings |= AMONG_WALKERS if has_walkers else {}
    walks = {str(it): _walk(planner, places, route, rng) for it in range(3 * has_walkers)}
    run = simulate(
        grid,
        (*start, yaws[0]),
        (*goal, yaws[1]),
        settings=settings,
        people=Crowd(walks) if walks else None,
        time_limit=400,
        seed=seed,
    )
    robot, ends = Robot.pick(settings), route.poses[[1, -2], 2]
    ideal = least_time(route.length, robot.max_linear_speed, robot.linear_deceleration)
    for turn in np.abs(wrap_angles(yaws - ends)):
        ideal += least_time(turn, robot.max_angular_speed, robot.angular_deceleration)
    steps = step_lengths(run.trajectory[:, 1:])
    detour = steps.sum() / route.length
    return Outcome(run, run.trajectory[-1, 0] / ideal, detour, *_unsteadiness(run, steps))


def _walk(planner, places, route, rng):
    """Go from place to place near the robot's route, and stand at half of them for up to 15 s."""
    near = places[np.linalg.norm(places[:, None] - route.poses[::40, :2], axis=2).min(axis=1) < 3]
    ahead = near[np.linalg.norm(near - route.poses[0, :2], axis=1) > 3]
    rows, pace = [(0.0, *rng.choice(ahead))], rng.uniform(0.8, 1.4)
    while rows[-1][0] < 400:
        time, *here = rows[-1]
        walk = Route(planner.plan(here, rng.choice(near)).poses)
        times = time + walk.distances / pace
        rows += np.column_stack([times, walk.poses[:, :2]])[1:].tolist()
        if rng.random() < 0.5:
            rows.append((times[-1] + rng.uniform(2, 15), *walk.poses[-1, :2]))
    return rows


def _unsteadiness(run, steps):
    driven = steps.cumsum()
    is_under_way = (driven > 0.3) & (driven < driven[-1] - 0.3)
    halts = np.count_nonzero(np.diff((steps[is_under_way] < 1e-4).astype(int)) > 0)
    rates = np.diff(np.unwrap(run.trajectory[:, 3]))[is_under_way] / 0.05
    turning = np.sign(rates[np.abs(rates) > 0.05])
    return halts, np.count_nonzero(np.diff(turning)) / max(driven[-1], 1)
