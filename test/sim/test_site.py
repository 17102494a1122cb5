"""Rounds, pauses, lanes, loads, glass and stairs, with all three nodes and each kind of base."""

import math

import numpy as np
import pytest
from stepping import DRIVES, QUICK, every_drive, floor, running, step_until, wait

from grid_astar_planner import Planner, PlannerConfig
from grid_astar_planner.model.geometry import Pose, wrap_angle
from grid_astar_planner.model.route import Route
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.navigation.passing import keep_aside
from grid_astar_planner.people.moving_obstacles import MovingObstacles
from grid_astar_planner.sim.simulation import simulate

SHELF = {'load_footprints': ['shelf [[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]]']}
CLIFFS = {
    'cliff_topics': ['left', 'middle', 'right'],
    'cliff_mounts': ['0.17 0.14', '0.21 0', '0.17 -0.14'],
    'wheelbase': 0.1,  # for the car, whose front axle must be behind the sensors
    'max_linear_speed': 0.35,
}


@every_drive
@pytest.mark.slow(keep=1)
def test_a_round_stops_at_each_waypoint_skips_one_and_loops(drive):
    stops, endings, visits = [(3, 1.5, 0), (5, 4, 0), (7, 2, 1.5), (7, 6, 3)], [], []
    settings = DRIVES[drive] | {'route_timeout': 3, 'waypoint_pause_duration': 2000}
    simulation = running(floor((4.5, 3.5, 5.5, 4.5)), (5, 1.5, 0), **settings)
    begun = simulation.start_round(stops, index=2, loops=1, on_end=endings.append)

    def note_visit():
        if simulation.result.status.startswith('arrived') and not endings:
            visits.append((begun.index, simulation.robot.pose))
        return endings

    step_until(simulation, note_visit)
    assert endings[0].cause == 'arrived'
    assert [(index, ending.cause) for index, ending in begun.missed] == [(1, 'goal_occupied')]
    assert [index for index, _ in visits[20::40]] == [2, 3, 0, 2, 3]  # 2 s at each
    for index, pose in visits:
        assert math.dist(pose[:2], stops[index][:2]) < 0.1
        assert abs(wrap_angle(pose.yaw - stops[index][2])) < 0.1


@pytest.mark.parametrize('drive', ['round', 'cart'])
@pytest.mark.parametrize('seed', range(25))
@pytest.mark.slow
def test_a_robot_with_a_noisy_pose_arrives_within_tight_tolerances(drive, seed):
    goal = np.random.default_rng(seed).uniform((4, 2.5, -3), (6, 4.5, 3))
    settings = DRIVES[drive] | {'arrival_tolerance': 0.03, 'sim_pose_noise': 0.01}
    run = simulate(floor(), (5, 3.5, 0), goal, settings=settings, seed=seed)
    assert run.reached, run.status
    assert math.dist(run.trajectory[-1, 1:3], goal[:2]) < 0.05


@pytest.mark.parametrize(
    ('lanes', 'shifts'), [([], True), (['3.5 7 3.5 0 3', '6.5 0 6.5 7 3'], False)]
)
def test_keeping_aside_for_a_walker_never_goes_against_a_lane(lanes, shifts):
    planner = Planner(floor(), PlannerConfig(one_way_lanes=lanes, lane_padding=0.75))
    route = Route(np.linspace((4.3, 3.5, 0), (5.7, 3.5, 0), 29))
    walker = MovingObstacles(np.array([5.7 + 3.75j]), np.array([-0.3 + 0j]))
    assert (keep_aside(planner, route, walker, 1.0) is not route) == shifts


@every_drive
@pytest.mark.slow(keep=1)
def test_a_robot_that_strays_downstream_does_not_steer_back_against_the_lane(drive):
    simulation = running(floor(), (1, 2, 0), one_way_lanes=['5 0 5 7 4'], **DRIVES[drive])
    robot, endings, ys = simulation.robot, simulation.start([(9, 2)]), []
    step_until(simulation, lambda: robot.pose.x > 3.5)
    robot.pose = robot.pose._replace(y=robot.pose.y + 0.35)
    step_until(simulation, lambda: ys.append(robot.pose.y) or robot.pose.x > 6.9)
    assert (np.maximum.accumulate(ys) - ys).max() < simulation.config.pose_tolerance
    step_until(simulation, lambda: endings)
    assert endings[0].cause == 'arrived'


@pytest.mark.parametrize('lanes', [[], ['3 3.5 7 3.5 2']])
def test_a_cart_moves_to_a_goal_just_outside_a_tight_tolerance(lanes):
    settings = DRIVES['cart'] | {'arrival_tolerance': 0.03, 'one_way_lanes': lanes}
    run = simulate(floor(), (5, 3.5, 0), (5, 3.54, 0), settings=settings)
    assert run.reached, run.status
    assert math.dist(run.trajectory[-1, 1:3], (5, 3.54)) < 0.03


@pytest.mark.parametrize('moment', ['following', 'arrived'])
@pytest.mark.parametrize('cause', ['cancelled', 'replaced', 'stopped'])
def test_a_round_ends_at_a_cancel_a_new_goal_or_a_latched_stop(moment, cause):
    simulation, endings = running(floor(), (1, 1, 0), waypoint_pause_duration=5000, **QUICK), []
    begun = simulation.start_round([(1.5, 1), (5, 5)], on_end=endings.append)
    step_until(simulation, lambda: simulation.result.status.startswith(moment))
    {
        'cancelled': lambda: simulation.planner.cancel(begun),
        'replaced': lambda: simulation.start([(1.5, 1)]),
        'stopped': lambda: simulation.watchdog.on_emergency_stop(True),
    }[cause]()
    wait(simulation, 8)
    assert [it.cause for it in endings] == [cause.replace('replaced', 'cancelled')]
    assert simulation.robot.pose.x < 1.6


@pytest.mark.parametrize(('stops', 'index'), [([], 0), ([(2, 2)], 1)])
def test_a_bad_round_is_refused_and_the_trip_goes_on(stops, index):
    simulation, refusals = running(floor(), (1, 1, 0), **QUICK), []
    endings = simulation.start([(2, 1)])
    simulation.start_round(stops, index=index, on_end=refusals.append)
    step_until(simulation, lambda: endings)
    assert [it.cause for it in refusals + endings] == ['bad goal', 'arrived']


@every_drive
@pytest.mark.slow(keep=1)
def test_a_pause_rests_the_robot_and_holds_the_timeouts(drive):
    simulation = running(floor(), (1, 1, 0), route_timeout=2, progress_timeout=2, **DRIVES[drive])
    endings, robot = simulation.start([(6, 1, 0)]), simulation.robot
    step_until(simulation, lambda: robot.pose.x > 2)
    simulation.planner.pause(True)
    wait(simulation, 10)
    assert (robot.velocity, robot.pose.x < 2.5, endings) == (REST, True, [])
    assert simulation.result.status.startswith('paused')
    simulation.planner.pause(False)
    step_until(simulation, lambda: endings)
    assert (endings[0].cause, robot.pose.distance_to(Pose(6, 1)) < 0.1) == ('arrived', True)


@every_drive
@pytest.mark.parametrize('yaw', [0, math.pi])
@pytest.mark.slow
def test_a_robot_in_a_lane_goes_round_the_block_to_a_goal_behind_it(drive, yaw):
    settings = DRIVES[drive] | {'one_way_lanes': ['3 1.25 7 1.25 2.5']}
    run = simulate(floor((3, 2.5, 7, 4.5)), (6, 1.25, yaw), (4, 1.25, 0), settings=settings)
    assert run.reached
    _, x, y, _ = run.trajectory.T
    is_in_lane = (np.abs(x - 5) < 2) & (y < 2.5)
    assert y.max() > 4.5
    assert np.diff(x)[is_in_lane[1:] & is_in_lane[:-1]].clip(max=0).sum() > -0.03


def test_a_trip_that_only_a_lane_prevents_says_so():
    settings = {'one_way_lanes': ['6 3.5 4 3.5 7'], 'route_timeout': 1}
    run = simulate(floor(), (1, 1), (9, 1), settings=settings)
    assert 'by a one-way lane' in run.status
    assert "'6 3.5 4 3.5 7'" in run.status


@every_drive
@pytest.mark.slow
def test_a_load_taken_on_the_way_changes_the_route_and_so_does_putting_it_down(drive):
    world = floor((5, 0, 5.1, 1.1), (5, 2.0, 5.1, 4.5))  # doors of 0.9 m and 2.5 m
    simulation = running(world, (1, 1.55, 0), **DRIVES[drive] | SHELF)
    endings, robot = simulation.start([(8, 1.55, 0)]), simulation.robot
    step_until(simulation, lambda: robot.pose.x > 2)
    simulation.carry('shelf')
    step_until(simulation, lambda: robot.velocity == REST, 1.5)
    step_until(simulation, lambda: robot.pose.x > 5)
    assert robot.pose.y > 4.5
    step_until(simulation, lambda: endings)
    assert endings[0].cause == 'arrived'
    simulation.carry('')
    simulation.start([(1, 1.55)])
    step_until(simulation, lambda: robot.pose.x < 5)
    assert robot.pose.y < 2


@every_drive
@pytest.mark.slow
def test_sonars_lead_a_robot_round_glass(drive):
    mounts = ['0.17 0.12 0.45', '0.2 0 0', '0.17 -0.12 -0.45', '0.1 0.18 1', '0.1 -0.18 -1']
    sonars = {'range_topics': list('abcde'), 'range_mounts': mounts}
    ends, glass = ((1, 3.5, 0), (8, 3.5, 0)), floor((4.5, 3, 4.55, 4), walls=False)
    assert simulate(floor(), *ends, glass=glass, settings=DRIVES[drive]).collided
    run = simulate(floor(), *ends, glass=glass, settings=DRIVES[drive] | sonars)
    assert (run.reached, run.collided) == (True, False), run.status


def test_a_sonar_does_not_close_a_door_that_the_map_or_the_lidar_shows():
    sonar = {'range_topics': ['sonar'], 'range_mounts': ['0.2 0 0']}
    world, ends = floor((5, 0, 5.1, 3.1), (5, 3.9, 5.1, 7)), ((2, 3.5, 0), (7, 3.5, 0))
    for planner_map in (world, floor()):
        run = simulate(world, *ends, planner_map=planner_map, settings=QUICK | sonar)
        assert (run.reached, run.stops, run.trajectory[-1, 0] < 12) == (True, [], True)


@every_drive
@pytest.mark.parametrize('is_whole_width', [False, True])
@pytest.mark.slow
def test_a_robot_stops_at_the_stairs_and_goes_round_if_it_can(drive, is_whole_width):
    settings = DRIVES[drive] | {'max_linear_speed': 0.35, 'route_timeout': 30}
    stairs = floor((3, 0, 4, 7) if is_whole_width else (3, 3.1, 4, 3.9), walls=False)
    ends = (1.5, 3.5, 0), (5.5, 3.5, 0)
    assert 'fell' in simulate(floor(), *ends, stairs=stairs, settings=settings).status
    run = simulate(floor(), *ends, stairs=stairs, settings=settings | CLIFFS, time_limit=150)
    assert (run.reached, run.collided) == (not is_whole_width, False), run.status


@every_drive
@pytest.mark.parametrize('view', [6.2832, 4.7])
@pytest.mark.slow
def test_a_robot_at_the_top_of_the_stairs_leaves_for_a_new_goal(drive, view):
    settings = DRIVES[drive] | CLIFFS | {'sim_field_of_view': view, 'allow_blind_turns': True}
    simulation = running(floor(), (1.5, 3.5, 0), **settings)
    simulation.robot.stairs = floor((3, 0, 4, 7), walls=False)
    simulation.start([(5.5, 3.5, 0)])
    step_until(simulation, lambda: simulation.robot.pose.x > 2.8)
    endings = simulation.start([(1.5, 5, 3)])
    step_until(simulation, lambda: endings or simulation.robot.has_fallen())
    is_trapped = drive == 'car' and view < 6  # it can neither turn on the spot nor reverse far
    assert not simulation.robot.has_fallen()
    assert is_trapped or endings[0].cause == 'arrived'


@pytest.mark.parametrize(('mount', 'reverses'), [('0.2 0', False), ('-0.15 0', True)])
def test_a_path_reverses_only_if_a_cliff_sensor_is_behind(mount, reverses):
    cliffs = {'cliff_topics': ['cliff'], 'cliff_mounts': [mount], 'max_linear_speed': 0.3}
    run = simulate(floor(), (3, 3.5, 0), (2.7, 3.5, 0), settings=DRIVES['cart'] | cliffs)
    assert run.reached
    assert (np.abs(run.trajectory[:, 3]).max() < 0.5) == reverses


def test_the_robot_stops_when_its_remote_goes_out_of_range():
    simulation = running(floor(), (1, 1, 0), emergency_stop_timeout=0.5, **QUICK)
    endings = simulation.start([(9, 1)])
    step_until(simulation, lambda: simulation.robot.pose.x > 2)
    simulation.is_remote_in_range = False
    wait(simulation, 2)
    assert (endings[0].cause, simulation.robot.velocity) == ('stopped', REST)
