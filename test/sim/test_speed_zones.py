"""Speed masks and limits, judged by the robot's true speed and the time that they lose."""

import numpy as np
import pytest
from real_lidars import imperfect_robot

from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.velocity import SpeedLimit
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.settings.planner import PlannerConfig
from grid_astar_planner.sim.simulation import Simulation, simulate
from grid_astar_planner.wiring.topics import SPEED_LIMIT

FLOOR = Grid(np.pad(np.zeros((118, 198), np.int8), 1, constant_values=100), 0.05)


def zone(value, low=-1.0, high=7.0):
    """Return a mask of other cells than the map's, with a zone from x = 4 to 6."""
    mask = Grid(np.zeros((80, 40), np.int8), 0.1, (3, -1, 0))
    mask.data[round(10 * low + 10) : round(10 * high + 10), 10:30] = value
    return mask


def speeds_by_x(run):
    steps = np.linalg.norm(np.diff(run.trajectory[:, 1:3], axis=0), axis=1)
    return run.trajectory[1:, 1], steps / 0.05


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize(('value', 'robot'), [(50, ''), (80, ''), (70, 'mir100')])
def test_the_robot_is_slow_before_its_body_enters_and_until_it_has_left(value, robot):
    settings = {'robot': robot} if robot else imperfect_robot(1) | {'max_linear_speed': 1.0}
    run = simulate(FLOOR, (1, 3, 0), (9, 3), settings=settings, speed_mask=zone(value))
    xs, speeds = speeds_by_x(run)
    inside = speeds[(xs > 4 - 0.2) & (xs < 6 + 0.15)]
    assert run.reached
    assert 0.9 < inside.min() / (1 - value / 100) <= inside.max() / (1 - value / 100) < 1.001
    assert min(speeds[xs < 4].max(), speeds[xs > 6].max()) > 0.8


@pytest.mark.parametrize(
    ('value', 'goes_round'), [(10, False), (60, True), (95, True), (100, False), (-1, False)]
)
def test_the_planner_goes_round_a_zone_if_that_saves_time(value, goes_round):
    plan = Planner(FLOOR, speed_mask=zone(value, 1.5, 4.5)).plan((1, 3), (9, 3))
    assert (np.ptp(plan.poses[:, 1]) > 1.5) == goes_round


@pytest.mark.parametrize('value', [20, 50, 90])
@pytest.mark.parametrize('cost_weight', [0.0, 2.0])
def test_the_cost_is_the_time_at_top_speed(value, cost_weight):
    planner = Planner(FLOOR, PlannerConfig(cost_weight=cost_weight), speed_mask=zone(value))
    slow = 2 + 2 * 0.35  # m, with the body's radius and a berth on both sides
    expected = 8 - slow + slow / (1 - value / 100)
    assert planner.plan((1, 3), (9, 3)).cost == pytest.approx(expected, rel=0.01)
    planner.prepare((9, 3))
    planner.set_obstacles([(2, 0.5)])
    planner.update(Grid(FLOOR.data[:-1], 0.05))
    assert planner.plan((1, 3), (9, 3)).cost == pytest.approx(expected, rel=0.01)


def test_the_robot_still_keeps_its_distance_from_walls_inside_a_slow_zone():
    world = FLOOR.copy()
    world.data[:70, 98:102] = 100
    gaps = [
        np.linalg.norm(
            Planner(world, speed_mask=mask).plan((4.2, 1), (5.8, 1)).poses[:, :2] - (5, 3.5),
            axis=1,
        ).min()
        for mask in (None, zone(50))
    ]
    assert gaps[1] > 0.8 * gaps[0] > 0.4


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize(
    ('limit', 'expected'),
    [
        (SpeedLimit(40, True), 0.2),
        (SpeedLimit(0.3), 0.3),
        (SpeedLimit(300, True), 0.5),
        (SpeedLimit(), 0.5),
    ],
)
def test_a_speed_limit_lowers_the_speed_while_running_and_never_raises_it(limit, expected):
    simulation = Simulation(FLOOR, (1, 3, 0), {'max_linear_speed': 0.5})
    simulation.show(FLOOR)
    publisher = simulation.bus.publisher(SPEED_LIMIT)

    def on_step(_, pose):
        publisher.publish(limit if 2 < pose.x < 4 else SpeedLimit())

    xs, speeds = speeds_by_x(simulation.run([(6, 3)], on_step=on_step))
    assert speeds[(xs > 2.6) & (xs < 4)] == pytest.approx(expected, rel=0.01)
    assert speeds[xs > 4].max() == pytest.approx(0.5)


def test_nothing_moves_until_a_required_mask_has_come():
    settings = {'require_speed_mask': True, 'route_timeout': 1.0}
    run = simulate(FLOOR, (1, 3, 0), (2, 3), settings=settings)
    assert run.status.startswith('no speed mask: ')
    assert np.ptp(run.trajectory[:, 1]) == 0


def test_the_slowest_zone_is_crossed_at_a_crawl_and_is_no_stall():
    run = simulate(FLOOR, (4.5, 3, 0), (5.2, 3), speed_mask=zone(99))
    assert run.reached, run.status
    assert speeds_by_x(run)[1].max() == pytest.approx(0.03)
