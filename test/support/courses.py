"""Seeded closed-loop trials: the BARN worlds, and trips across real maps with unmapped boxes."""

import math
import warnings
from functools import cache

import numpy as np
from real_lidars import imperfect_robot
from shared_data import shared_file

from grid_astar_planner import Grid, Planner, PlannerConfig, PlanningError, load_map
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.route import Route
from grid_astar_planner.planning.search_graph import largest_region
from grid_astar_planner.settings.robots import with_description
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.robot import SimulatedRobot
from grid_astar_planner.sim.simulation import Drop, empty_floor, simulate

MAPS = (
    'nav2/depot.yaml',
    'aws_bookstore/map.yaml',
    'aws_small_warehouse/map.yaml',
    'turtlebot3_world/map.yaml',
    'pal_hospital/map.yaml',
    'mit_building_31/building_31.yaml',
    'willow/willow-2010-02-18-0.10.yaml',
    'nav2/warehouse.yaml',
)
CYLINDER_RADIUS = 0.075
BARN_START, BARN_GOAL = (-2.25, 3.0, math.pi / 2), (-2.25, 13.0)


@cache
def barn_worlds():
    rows = np.loadtxt(shared_file('barn/cylinders.csv'), delimiter=',', skiprows=1)
    return {int(world): rows[rows[:, 0] == world, 1:] for world in np.unique(rows[:, 0])}


def cylinder_world(cylinders, cell):
    world = Grid(np.zeros((round(15 / cell), round(6.5 / cell)), np.int8), cell, (-5.5, -0.5, 0))
    disc = np.argwhere(np.hypot(*np.ogrid[-8:9, -8:9]) <= CYLINDER_RADIUS / cell) - 8
    cols, rows = (world.cells_at(cylinders)[:, None] + disc).reshape(-1, 2).T
    world.data[rows, cols] = 100
    return world


def cross_cylinders(cylinders, cell=0.01, seed=0):
    """Return the run, and the least gap between the body and a true cylinder.

    Cells of 5 cm make each cylinder a square whose faces lie on the edges of the planner's cells.
    """
    world, start, goal = cylinder_world(cylinders, cell), BARN_START, BARN_GOAL
    run = simulate(
        world,
        start,
        goal,
        planner_map=empty_floor(world),
        settings=imperfect_robot(seed),
        time_limit=300,
        seed=seed,
    )
    distances = np.linalg.norm(run.trajectory[:, None, 1:3] - cylinders, axis=2)
    return run, distances.min() - CYLINDER_RADIUS - 0.22


@cache
def roomy_map(name):
    with warnings.catch_warnings():
        warnings.simplefilter('ignore')
        grid = load_map(shared_file(f'ros/{name}'))
    planner = Planner(grid, roomy(grid))
    region = largest_region(planner.costmap.data, planner.config)
    return grid, planner, grid.centres(np.argwhere(region)[:, ::-1])


def roomy(grid):
    """A route exists if it leaves the body 0.08 m, beyond what the map's cells leave open."""
    return PlannerConfig(robot_radius=0.3 + grid.resolution, goal_tolerance=0)


def trip_with_boxes(seed):
    """Return the run, and whether a route exists among the boxes."""
    rng = np.random.default_rng(seed)
    grid, planner, places = roomy_map(MAPS[seed % len(MAPS)])
    while True:
        start, goal = places[rng.integers(len(places), size=2)]
        if 3 < math.dist(start, goal) < 15 and (plan := planner.plan(start, goal)).length < 20:
            break
    clear_of_ends = [np.linalg.norm(plan.poses[:, :2] - end, axis=1) > 1 for end in (start, goal)]
    spots = plan.poses[np.logical_and(*clear_of_ends), :2]
    drops = [
        Drop(0, *(spot + rng.uniform(-0.2, 0.2, 2)), rng.uniform(0.15, 0.6))
        for spot in spots[rng.integers(len(spots), size=rng.integers(1, 4))]
    ]
    yaws = rng.uniform(-math.pi, math.pi, 2)
    run = simulate(
        grid,
        (*start, yaws[0]),
        (*goal, yaws[1]),
        settings=imperfect_robot(seed // len(MAPS) + seed),
        drops=drops,
        seed=seed,
    )

    boxes = SimulatedRobot(grid, Pose(), SimulatorConfig())
    for drop in drops:
        boxes.drop_box(drop[1:3], drop.size)
    truth = grid.with_data(np.where(boxes.world.data == 100, 100, grid.data))
    try:
        Planner(truth, roomy(grid)).plan(start, goal)
    except PlanningError:
        return run, False
    return run, True


JACKAL = {
    'robot': 'jackal',
    'max_linear_speed': 2.0,
    'linear_deceleration': 2.0,
    'max_angular_speed': 2.0,
}


def barn_challenge(number):
    """Return the run of a Jackal at 2 m/s with no map, and the challenge's score for it."""
    world = cylinder_world(barn_worlds()[number], 0.01)
    run = simulate(
        world,
        BARN_START,
        BARN_GOAL,
        planner_map=empty_floor(world),
        settings=JACKAL,
        time_limit=100,
        seed=number,
    )
    score = barn_score(number, run.trajectory[:, 0], run.trajectory[:, 1:3])
    return run, 0.0 if run.collided else score


def barn_score(number, times, places):
    """Return the challenge's score, of at most 0.5, for a run that touched nothing."""
    lengths = dict(
        np.loadtxt(shared_file('barn/reference_lengths.csv'), delimiter=',', skiprows=1)
    )
    under_way = times[np.linalg.norm(places - BARN_START[:2], axis=1) > 0.1]
    near_goal = times[np.linalg.norm(places - BARN_GOAL, axis=1) < 1]
    if not len(near_goal):
        return 0.0
    length = lengths[number]
    return length / 2 / np.clip(near_goal[0] - under_way[0], length, 4 * length)


def least_time(distance, speed, braking):
    """Return how long it takes from rest to rest."""
    peak = min(speed, math.sqrt(distance * braking))
    return distance / peak + peak / braking if distance > 1e-6 else 0.0


def fast_trip(seed, name='pal_hospital/map.yaml', **settings):
    """Return a MiR100's run at 1.5 m/s, and the least time that its limits allow on that path.

    That is at top speed but for braking and starting, where it ends or turns on the spot.
    """
    settings = {'robot': 'mir100', 'max_linear_speed': 1.5, **settings}
    robot, rng = Robot.pick(with_description(settings)), np.random.default_rng(seed)
    grid = roomy_map(name)[0]
    turning_room = Planner(grid, PlannerConfig(robot_radius=0.8, goal_tolerance=0))
    region = largest_region(turning_room.costmap.data, turning_room.config)
    places = grid.centres(np.argwhere(region)[:, ::-1])
    start = goal = (0, 0)
    while not 10 < math.dist(start[:2], goal[:2]) < 30:
        start, goal = (
            (*it, rng.uniform(-3, 3)) for it in places[rng.integers(len(places), size=2)]
        )
    run = simulate(grid, start, goal, settings=settings, seed=seed)

    route = Route(run.paths[0][1], is_oriented=True)
    halts = [0.0, *route.stop_distances, route.length]
    driving = (
        least_time(it, robot.max_linear_speed, robot.linear_deceleration) for it in np.diff(halts)
    )
    turns = (np.ptp(route.turn_yaws_at(halt)) for halt in halts)
    turning = (least_time(it, robot.max_angular_speed, robot.angular_deceleration) for it in turns)
    return run, sum(driving) + sum(turning)
