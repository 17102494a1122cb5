"""Whole trips among people, and past another of our robots."""

import os

import crowds
import numpy as np
import pytest
from real_lidars import imperfect_robot
from scipy.ndimage import distance_transform_edt

from grid_astar_planner import Grid
from grid_astar_planner.settings.lidars import LIDARS
from grid_astar_planner.sim import lidar, rays
from grid_astar_planner.sim.people import Crowd
from grid_astar_planner.sim.simulation import Simulation, simulate
from grid_astar_planner.wiring.topics import COSTMAP

TRIPS, SEEDS = (200, len(LIDARS)) if os.getenv('FULL_TRIALS') else (12, 3)


def aisle(width, length=14.0):
    """Return one whose middle is y = 0."""
    floor = np.zeros((round(width / 0.05), round(length / 0.05)), np.int8)
    return Grid(np.pad(floor, 1, constant_values=100), 0.05, (-0.05, -0.05 - width / 2, 0))


def speeds(run):
    return np.linalg.norm(np.diff(run.trajectory[:, 1:3], axis=0), axis=1) / 0.05


def withdrawals(run):
    return [time for time, poses in run.paths[:-1] if not len(poses)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ('speed', 'brakes', 'per_100_trips'), [(0.25, 0.5, 1), (1.0, 1.0, 1), (1.0, 0.5, 5)]
)
def test_in_recorded_crowds_the_robot_rarely_drives_into_anyone(speed, brakes, per_100_trips):
    seeds = range(speed == 1, TRIPS, 2)
    trips = [crowds.cross_crowd(seed, linear_deceleration=brakes) for seed in seeds]
    closing = [speed for trip in trips for speed in trip.closing_speeds]
    slowness = np.median([trip.slowness for trip in trips])
    print(f'{len(closing)} touches at up to {max(closing):.3f} m/s; median time {slowness:.2f}')
    assert [it.run.status for it in trips if not (it.run.reached or it.ends_hemmed_in)] == []
    assert sum(it > 0.05 for it in closing) <= per_100_trips * len(trips) // 100
    assert slowness <= 2.5


def meet_crossing_walker(seed):
    """Someone sets out to cross at 1.6 m/s just where and when the robot would be."""
    rng, floor = np.random.default_rng(seed), aisle(12.0)
    heading, when = np.exp(1j * rng.uniform(1.0, 5.3)), rng.uniform(4, 6)
    ends = [when - 0.9 + heading * 1.6 * seconds for seconds in (-3, 3)]
    crowd = Crowd(
        {'walker': [(when + t, it.real, it.imag) for t, it in zip((-3, 3), ends, strict=True)]}
    )
    settings = imperfect_robot(seed) | {'max_linear_speed': 1.0, 'sim_range_max': 8.0}
    run = simulate(floor, (0.6, 0, 0), (10, 0), settings=settings, people=crowd, seed=seed)
    return run, crowds.closing_speeds(run, crowd)


@pytest.mark.slow
@pytest.mark.parametrize('seed', range(len(LIDARS)))
def test_the_robot_gives_way_to_a_brisk_walker_from_any_side(seed):
    run, closing = meet_crossing_walker(seed)
    assert run.reached
    assert max(closing, default=0) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize('seed', range(4))
def test_the_robot_gives_way_to_two_legs_that_take_turns(seed, monkeypatch):
    def ranges_to_legs(centres, origin, directions, *_):
        """Each foot stands for half a stride of 1.2 m, and then swings past the other."""
        legs = []
        for centre in centres:
            for phase, side in ((0.0, 0.1), (0.6, -0.1)):
                swing = abs((centre.imag + phase) % 1.2 - 0.6) - 0.3
                legs.append(centre + side + 1j * swing)
        return rays.ranges_to_discs(legs, origin, directions, 0.06)

    monkeypatch.setattr(lidar, 'ranges_to_discs', ranges_to_legs)
    crowd = Crowd({'walker': [(0, 4.6, -5.5), (8, 4.6, 4.1)]})
    settings = imperfect_robot(seed) | {'max_linear_speed': 1.0, 'sim_range_max': 8.0}
    run = simulate(aisle(12.0), (1, 0, 0), (9, 0), settings=settings, people=crowd, seed=seed)
    assert run.reached
    assert max(crowds.closing_speeds(run, crowd), default=0) <= 0.05


def follow_slow_walker(top, pace, seed):
    """Return the robot's least speed on the way, or 0 if the watchdog stopped it."""
    crowd = Crowd({'walker': [(0, 3, 0), (10.5 / pace, 13.5, 0)]})
    settings = imperfect_robot(seed) | {'max_linear_speed': top}
    simulation = Simulation(aisle(1.1), (0.6, 0, 0), settings, seed)
    simulation.people = crowd
    simulation.show(aisle(1.1))
    for _ in range(50):  # the nodes are running before the goal comes
        simulation.step()
    run = simulation.run([(7, 0)])
    assert run.reached
    assert (run.touches, withdrawals(run)) == ([], [])
    is_under_way = (run.trajectory[1:, 1] > 0.8) & (run.trajectory[1:, 1] < 6.8)
    return 0.0 if run.stops else speeds(run)[is_under_way].min()


@pytest.mark.slow
@pytest.mark.parametrize(('top', 'pace'), [(0.25, 0.15), (1.0, 0.3), (1.0, 0.6)])
def test_the_robot_touches_no_slow_walker_ahead_and_mostly_keeps_moving(top, pace):
    least_speeds = [follow_slow_walker(top, pace, seed) for seed in range(SEEDS)]
    print(np.round(least_speeds, 2))
    assert np.median(least_speeds) > pace / 3


@pytest.mark.slow
@pytest.mark.parametrize('seed', range(3))
def test_someone_who_passes_through_the_only_door_blocks_no_route_and_leaves_no_trail(seed):
    world = aisle(6.0, 8.0)
    world.data[:50, 80:82] = world.data[72:, 80:82] = 100
    crowd = Crowd({'walker': [(0, 7, 0), (2.5, 3.5, 0), (5, 2.5, 2.5), (5.5, 2.5, 2.7)]})
    simulation, marks = Simulation(world, (1.2, 0, 0), imperfect_robot(seed), seed), {}
    simulation.people = crowd
    simulation.show(world)

    def on_costmap(costmap, _):
        on_the_floor = (costmap.data == 100) & (distance_transform_edt(world.data == 0) > 4)
        marks[simulation.bus.steady()] = on_the_floor.sum()

    simulation.bus.subscribe(COSTMAP, on_costmap)
    run = simulation.run([(6, 0)])
    assert run.reached
    assert withdrawals(run) == []
    assert marks[max(time for time in marks if time < 10)] == 0


@pytest.mark.slow
@pytest.mark.parametrize('seed', range(3))
@pytest.mark.parametrize(('top', 'brakes'), [(0.25, 0.5), (0.8, 1.0)])
def test_a_passer_by_in_a_wide_corridor_slows_it_but_does_not_stop_it(top, brakes, seed):
    crowd = Crowd({'walker': [(0, 13.5, 1.2), (11, 0.5, 1.2)]})
    settings = imperfect_robot(seed) | {'max_linear_speed': top, 'linear_deceleration': brakes}
    run = simulate(aisle(4.0), (1, 0, 0), (7, 0), settings=settings, people=crowd, seed=seed)
    is_under_way = (run.trajectory[1:, 1] > 1.5) & (run.trajectory[1:, 1] < 6.5)
    assert (run.reached, run.stops) == (True, [])
    assert 0.05 < speeds(run)[is_under_way].min() < top


@pytest.mark.slow
@pytest.mark.parametrize('side', [-1, 1])
def test_the_robot_keeps_to_the_free_side_of_an_aisle_for_someone_who_comes_the_other_way(side):
    crowd = Crowd({'walker': [(0, 13.5, 0.4 * side), (22, 0.5, 0.4 * side)]})
    run = simulate(aisle(2.0), (1, 0, 0), (9, 0), settings={'max_linear_speed': 0.5}, people=crowd)
    assert (run.reached, run.touches) == (True, [])
    assert (-side * run.trajectory[:, 2]).max() > 0.25


@pytest.mark.slow
def test_someone_who_follows_the_robot_does_not_slow_it():
    crowd = Crowd({'walker': [(1, 0.5, 0), (21, 5.5, 0)]})
    alone, followed = (
        simulate(aisle(2.0), (1.2, 0, 0), (6, 0), people=each) for each in (None, crowd)
    )
    assert followed.trajectory[-1, 0] <= 1.02 * alone.trajectory[-1, 0]


@pytest.mark.slow
def test_a_trip_fails_in_time_if_someone_never_stops_moving_in_the_way():
    steps = [(t, 2.0, 0.45 * (-1) ** t) for t in range(200)]
    run = simulate(
        aisle(1.4),
        (1.3, 0, 0),
        (6, 0),
        people=Crowd({'dancer': steps}),
        settings={'route_timeout': 15.0},
    )
    assert not run.reached
    assert run.trajectory[-1, 0] < 40


def meet(width, offset, seed, speed):
    """Return the tracks [step, robot] of two robots, which see each other as people."""
    world, ends = aisle(width, 10.0), [(1, offset, 0), (9, offset, np.pi)]
    pair = [
        Simulation(world, end, imperfect_robot(seed + i) | {'max_linear_speed': speed}, seed + i)
        for i, end in enumerate(ends)
    ]
    first, second = pair
    for simulation in pair:
        simulation.show(world)
    endings, places = second.start([ends[0][:2]]), []

    def step_the_other(*_):
        places.append([complex(*each.robot.pose[:2]) for each in pair])
        first.robot.people, second.robot.people = ({'robot': it} for it in places[-1][::-1])
        second.step()

    run = first.run([ends[1][:2]], time_limit=150, on_step=step_the_other)
    while not endings:
        step_the_other()
    assert (run.reached, endings[0].cause) == (True, 'arrived')
    return np.array(places)


@pytest.mark.slow
@pytest.mark.parametrize(
    ('width', 'offset', 'speed'),
    [(1.6, 0, 0.25), (1.6, 0.15, 0.5), (2.0, -0.2, 1.0), (3.0, 0.3, 0.25), (3.0, 0, 1.0)],
)
@pytest.mark.parametrize('seed', range(2))
def test_two_robots_pass_in_an_aisle_keeping_right(width, offset, speed, seed):
    places = meet(width, offset, seed, speed)
    apart = places[:, 1] - places[:, 0]
    assert np.abs(apart).min() > 0.22 + 0.25
    assert apart[np.abs(apart.real).argmin()].imag > 0
    assert 0.05 * len(places) < 8 / speed + 20
