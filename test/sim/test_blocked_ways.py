"""Waiting, detours and giving up. FULL_TRIALS=1 runs all durations, and more long trips."""

import math
import os
from functools import cache

import numpy as np
import pytest
from faulty_trips import FaultyTrip
from shared_data import shared_file
from site_trips import site_trip

from grid_astar_planner import Grid, load_map
from grid_astar_planner.model.grid import FREE
from grid_astar_planner.model.status import Blockage
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.settings.lidars import LIDARS, no_return_settings
from grid_astar_planner.sim.people import Crowd
from grid_astar_planner.sim.simulation import Drop, simulate
from grid_astar_planner.wiring.topics import BLOCKAGE, KEEPOUT_MASK

FULL = bool(os.getenv('FULL_TRIALS'))
DURATIONS = (1, 3, 6, 10, 15, 20, 30, 45, 60, 80, 100, 120)  # s
START, GOAL, DOOR = (1.0, 1.5, 0.0), (7.0, 1.5), (4.0, 1.5)


def floor(width, depth, *boxes):
    """Return a walled floor with solid boxes (x0, y0, x1, y1)."""
    y, x = (np.indices((round(depth * 20), round(width * 20))) + 0.5) / 20
    solid = (x < 0.1) | (y < 0.1) | (x > width - 0.1) | (y > depth - 0.1)
    for x0, y0, x1, y1 in boxes:
        solid |= (x > x0) & (x < x1) & (y > y0) & (y < y1)
    return Grid(100 * solid.astype(np.int8), 0.05)


def two_rooms(other_door=None, *, is_shut=False):
    """A wall at x = 4 has a door of 1 m at y = 1.5, and perhaps another."""
    world = floor(8, (other_door or 2) + 1, (3.9, 0, 4.1, math.inf))
    for y in filter(None, [not is_shut and DOOR[1], other_door]):
        world.data[round(y * 20) - 10 : round(y * 20) + 10, 78:82] = 0
    return world


def real_robot(seed):
    lidar = list(LIDARS)[seed % len(LIDARS)]
    flaws = {'sim_pose_noise': 0.02, 'max_linear_speed': 0.5}
    return LIDARS[lidar] | no_return_settings(lidar) | flaws


@cache
def free_time(other_door, is_shut):
    world = two_rooms(other_door, is_shut=is_shut)
    return simulate(world, START, GOAL, settings={'max_linear_speed': 0.5}).trajectory[-1, 0]


def standing_in_the_door(seconds):
    return Crowd(
        {'guest': [(0, *DOOR), (seconds, *DOOR), (seconds + 1, 5, 1.5), (seconds + 2, 5, 0.5)]}
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ('other_door', 'seconds'),
    [(door, it) for door in (None, 4, 9, 25) for it in DURATIONS]
    if FULL
    else [(None, 6), (None, 120), (4, 45), (9, 10), (9, 100), (25, 45)],
)
def test_a_blocked_door_costs_at_most_twice_the_best_choice_in_hindsight(other_door, seconds):
    free, seed = free_time(other_door, False), DURATIONS.index(seconds)
    waiting = max(free, seconds + free / 2)
    best = min(waiting, free_time(other_door, True)) if other_door else waiting
    people, settings = standing_in_the_door(seconds), real_robot(seed)
    run = simulate(two_rooms(other_door), START, GOAL, people=people, settings=settings, seed=seed)
    print(f'{run.trajectory[-1, 0] / best:.2f} times the best')
    assert run.reached, run.status
    assert run.trajectory[-1, 0] <= 2 * best + 10


@pytest.mark.slow
def test_someone_who_stands_in_an_aisle_for_a_while_is_waited_for_at_a_distance():
    people = Crowd({'picker': [(0, 9, 0.7), (14, 9, 0.7), (22, 17, 0.7)]})
    trip = FaultyTrip((5, 0.7, 0), floor(20, 10, (1.3, 1.3, 18.7, 8.7)), robot_radius=0.3)
    trip.simulation.people = people
    run = trip.run((12, 0.7, 0))
    assert run.reached
    assert run.trajectory[-1, 0] < 45
    assert 7.5 < run.trajectory[run.trajectory[:, 0] < 14, 1].max() < 8.1
    waiting = next(status for _, status in trip.statuses if status.cause == 'blocked')
    assert waiting.detail.endswith("'scan' has seen; waiting, as the other way is 41 m longer")


def test_a_waypoint_just_before_a_blocked_door_is_passed_once_and_waited_at():
    trip = FaultyTrip((2.5, 1.5, 0), two_rooms(), route_timeout=8)
    trip.simulation.people = standing_in_the_door(100)
    run = trip.run((3.1, 1.5), GOAL)
    assert 'waypoint 1: the way is blocked' in trip.ending.detail
    assert len(run.paths) <= 3


def test_with_no_max_wait_time_the_detour_is_taken_at_once():
    people, settings = standing_in_the_door(100), {'max_wait_time': 0}
    run = simulate(two_rooms(9), START, GOAL, people=people, settings=settings, time_limit=1)
    assert run.paths[-1][1][:, 1].max() > 8.5


@pytest.mark.slow
def test_a_door_that_has_opened_out_of_sight_is_looked_at_before_giving_up():
    trip = FaultyTrip(START, two_rooms(6), max_linear_speed=0.5, route_timeout=30)
    trip.robot.drop_box((4, 6), 1.1)
    far_door_shut = trip.robot.world.copy()
    trip.robot.drop_box(DOOR, 1.1)
    for second in range(100):
        trip.events[second] = lambda: trip.robot.pose.y > 4 and trip.at(0, world=far_door_shut)
    run = trip.run(GOAL)
    assert run.reached, run.status
    assert run.trajectory[:, 2].max() > 4
    assert run.trajectory[run.trajectory[:, 1] > 4, 2].max() < 2.5


@pytest.mark.slow
def test_a_door_that_opens_out_of_sight_late_in_the_wait_is_looked_at_too():
    trip = FaultyTrip(START, two_rooms(6), max_linear_speed=0.5, route_timeout=60, sim_range_max=3)
    at_rest, doors = [], [DOOR, (4, 6)]
    for door in doors:
        trip.robot.drop_box(door, 1.1)

    def open_the_other_door_after_a_long_wait():
        at_rest.append(trip.robot.velocity == REST)
        if len(at_rest) > 25 and all(at_rest[-25:]):
            trip.robot.drop_box(doors[trip.robot.pose.y < 4], 1.1, FREE)

    trip.events |= dict.fromkeys(range(300), open_the_other_door_after_a_long_wait)
    run = trip.run(GOAL)
    assert run.reached, run.status


@pytest.mark.slow
def test_a_pallet_on_the_goal_is_waited_at_and_named():
    world, goal = load_map(shared_file('ros/nav2/warehouse.yaml')), (4.3, -10, 1.5708)
    settings = {'robot': 'mir100', 'route_timeout': 45}
    run = simulate(
        world, (2, -16, 1.5708), goal, settings=settings, drops=[Drop(0, 4.3, -10, 1.2)]
    )
    assert run.status.startswith('goal_occupied: gave up')
    assert np.ptp(run.trajectory[run.trajectory[:, 0] > 25, 1:3], axis=0).max() == 0
    assert math.dist(run.trajectory[-1, 1:3], goal[:2]) < 2.5


@pytest.mark.slow
@pytest.mark.parametrize('gap', [0.06, 0.1, 0.14])
@pytest.mark.parametrize('field_of_view', [4.71, 3.14])
def test_a_body_that_is_blind_behind_backs_away_from_a_box_and_goes_round(field_of_view, gap):
    outline = '[[0.4, 0.25], [-0.4, 0.25], [-0.4, -0.25], [0.4, -0.25]]'
    sensor = {'sim_field_of_view': field_of_view, 'sim_mount': '0.15 0 0'}
    trip = FaultyTrip((1, 3, 0), floor(8, 7), footprint=outline, allow_blind_turns=True, **sensor)
    trip.at(6, is_stalled=True)
    trip.events[7] = lambda: trip.robot.drop_box((trip.robot.pose.x + 0.65 + gap, 3), 0.4)
    trip.at(7.5, is_stalled=False)
    run = trip.run((7, 3, 0), time_limit=60)
    assert (run.reached, run.collided) == (True, False), run.status


@pytest.mark.parametrize('x', [7.536, 7.526, 7.515, 7.5, 7.49])
def test_a_turn_before_a_wall_is_driven_if_it_is_planned(x):
    settings = {'robot': 'jackal', 'route_timeout': 1}
    run = simulate(floor(8, 7), (x, 3, 0), (6.5, 3, 3.14), settings=settings, time_limit=20)
    assert run.reached == any(len(poses) for _, poses in run.paths) == (x <= 7.5), run.status
    assert len(run.stops) <= 5


@pytest.mark.parametrize('body', [{}, {'robot': 'mir100'}])
@pytest.mark.parametrize('source', ['map', 'keepout_mask', 'scan'])
def test_a_failure_says_where_the_way_is_blocked_and_by_what(source, body):
    world, rings = two_rooms(), []
    if source == 'map':
        world.data[20:33, 78:82] = 100  # which leaves too little of the door
    trip = FaultyTrip((2.5, 1.5, 0), world, route_timeout=1, **body)
    trip.bus.subscribe(BLOCKAGE, lambda corners, _: rings.append(corners))
    if source == 'keepout_mask':
        trip.bus.publisher(KEEPOUT_MASK).publish(Grid([[100]], 1.0, (3.5, 1, 0)), 'map')
    trip.run(GOAL, drops=[Drop(0, *DOOR, 1.0)] * (source == 'scan'))
    place, named = Blockage.of(trip.ending)
    assert (trip.ending.cause, named.removeprefix('f_').removeprefix('b_')) == (
        'no_valid_path',
        source,
    )
    assert abs(place - complex(*DOOR)) < 1.1
    assert f'the way is blocked at ({place.real:.2f}, {place.imag:.2f}) by ' in trip.ending.detail
    assert rings[-1].mean(axis=0) == pytest.approx((place.real, place.imag))
    trip.simulation.start([(1.5, 1.5)])
    trip.simulation.step()
    assert not len(rings[-1])


@pytest.mark.slow
def test_pose_noise_does_not_block_a_gap_of_a_real_map():
    world = load_map(shared_file('ros/mit_building_31/building_31.yaml'))
    ends, settings = ((-13.59, 15.37, -3.09), (-20.24, 10.84, -0.65)), {'sim_pose_noise': 0.03}
    run = simulate(world, *ends, settings=settings, seed=10)
    assert run.reached
    assert run.trajectory[-1, 0] < 100


@pytest.mark.slow
def test_trips_on_real_maps_with_a_noisy_pose_are_direct_and_steady():
    trips = [site_trip(seed) for seed in range(200 if FULL else 3)]
    _, slowness, detours, halts, reversals = zip(*trips, strict=True)
    print(f'median {np.median(slowness):.2f}, worst {max(slowness):.2f}, {sum(halts)} halts')
    assert [it.run.status for it in trips if not it.run.reached] == []
    assert max(detours) < 1.15
    assert np.median(slowness) <= 1.1
    assert max(slowness) <= 1.5
    assert np.median(reversals) < 0.4


@pytest.mark.slow
def test_trips_on_real_maps_among_walkers_who_stand_about_lose_little_time():
    """The aim of 1.35 is not met. These are the rates of docs/performance.md, with room."""
    trips = [site_trip(seed, has_walkers=True) for seed in range(41 if FULL else 10)]
    slowness = [it.slowness for it in trips]
    arrived = [it.slowness for it in trips if it.run.reached]
    print(f'{len(arrived)} arrive; median {np.median(slowness):.2f}, worst {max(arrived):.2f}')
    assert not any(it.run.collided for it in trips)
    assert np.mean([it.run.reached for it in trips]) >= 0.9
    assert np.median(slowness) <= 1.55


BODIES = (
    {},
    {'robot': 'jackal', 'max_linear_speed': 0.5, 'sim_scan_rate': 10.0},
    {'robot': 'turtlebot3_waffle_pi'},
    {'drive': 'omnidirectional', 'max_linear_speed': 0.5},
    {'robot': 'limo', 'sim_field_of_view': math.tau},
)


def passes_waypoints_among_people(seed):
    """Return whether the robot arrives. Only a remembered obstacle may keep it from that."""
    rng = np.random.default_rng(seed)
    settings = BODIES[seed % len(BODIES)] | {'sim_pose_noise': 0.01}
    trip = FaultyTrip(START, two_rooms(rng.choice([3.5, 7.0])), seed=seed, **settings)
    waypoints = [rng.uniform((1.5, 1), (3, 3)), rng.uniform((5, 1), (7, 3)), (*GOAL, 0.0)]
    walks = {}
    for name, place in zip('abc', (DOOR, waypoints[1], rng.uniform((2, 1), (6, 3))), strict=True):
        way_out, leaves_at = (math.copysign(3.5, place[0] - 3.99) + 4, 4.0), rng.uniform(2, 40)
        walks[name] = [(0, *place), (leaves_at, *place), (leaves_at + 4, *way_out)]
    trip.simulation.people = Crowd(walks)
    run = trip.run(*map(tuple, waypoints), time_limit=200)
    assert not run.collided, seed
    if not run.reached:
        assert 'no longer sees but remembers' in run.status, (seed, run.status)
        return False
    assert math.dist(run.trajectory[-1, 1:3], GOAL) < 0.25 + run.goal_offset, seed
    for waypoint in waypoints[:2]:
        assert np.linalg.norm(run.trajectory[:, 1:3] - waypoint, axis=1).min() < 0.55, seed
    return True


@pytest.mark.slow
def test_any_robot_gets_through_its_waypoints_once_those_in_its_way_have_left():
    """All but 2 in 100 do, as docs/performance.md says."""
    seeds = range(100 if FULL else len(BODIES))
    held = [seed for seed in seeds if not passes_waypoints_among_people(seed)]
    assert len(held) <= 2 * len(seeds) // 100, held
