"""Every trip ends, in a true success or a true failure. FULL_TRIALS=1 runs 1,000 random ones."""

import math
import os

import numpy as np
import pytest
from body_oracle import CART
from faulty_trips import BOUND, FAR_DOOR, NEAR_DOOR, FaultyTrip, random_trip

from grid_astar_planner import Grid, Planner, load_map
from grid_astar_planner.model.geometry import Pose, wrap_angle
from grid_astar_planner.model.status import Level
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.settings.navigation import NavigatorConfig
from grid_astar_planner.sim.bus import SimulatedBus
from grid_astar_planner.sim.simulation import Drop
from grid_astar_planner.wiring.planner import PlannerWiring
from grid_astar_planner.wiring.topics import GOAL_POSE, KEEPOUT_MASK, MAP, PLANNER_STATUS

START, GOAL = (3.0, 2.0, 0.0), (9.0, 2.0, 0.0)
MAY_END_WITH = {
    'frozen': {'stuck'},
    'stalled': {'stuck'},
    'follower': {'stuck'},
    'car': {'stuck', 'arrived'},
    'glass': {'stuck', 'no_valid_path', 'arrived'},
    'doors': {'stuck', 'no_valid_path', 'arrived'},  # the near one may have stayed open
}


def floor(width=8.0, depth=5.0):
    data = np.zeros((round(depth * 20), round(width * 20)), np.int8)
    data[[0, -1]] = data[:, [0, -1]] = 100
    return Grid(data, 0.05)


def assert_failed(trip, words, by):
    assert (trip.ending.level, trip.result.reached, trip.result.collided) == (
        Level.ERROR,
        False,
        False,
    )
    assert words in trip.ending.message
    assert trip.ended_at <= by
    assert not len(trip.result.paths[-1][1])


@pytest.mark.parametrize('seed', range(1000 if os.getenv('FULL_TRIALS') else 20))
def test_a_trip_with_a_random_fault_ends_truly_and_without_contact(seed):
    trip, goal, fault = random_trip(seed)
    pose, run = trip.robot.pose, trip.result
    if run.collided:
        assert fault == 'glass'  # which no lidar shows reliably; docs/safety.md states that limit
        return
    assert trip.ended_at < BOUND
    assert trip.ending.cause in MAY_END_WITH.get(fault, {'arrived'}), (fault, run.status)
    assert trip.ending.level == (Level.OK if run.reached else Level.ERROR)
    assert trip.robot.velocity == REST
    if run.reached:
        assert run.trajectory[-1, 0] - trip.ended_at < 0.06  # so it was at rest already
        assert math.dist(pose[:2], goal[:2]) < run.goal_offset + 0.2
        assert abs(wrap_angle(pose.yaw - goal[2])) < 0.25


@pytest.mark.parametrize('yaw', [0.0, 3.0])
def test_a_frozen_pose_is_named_before_the_robot_has_gone_far(yaw):
    trip = FaultyTrip((3.0, 2.0, yaw))
    trip.events[1.0] = trip.freeze_pose
    trip.run((5.0, 2.0, 0.0))
    assert_failed(trip, 'the pose is frozen', by=3)
    assert trip.robot.pose.x < 3.8


@pytest.mark.parametrize('attribute', ['is_stalled', 'is_car'])
@pytest.mark.slow
def test_a_base_that_does_not_move_is_named_tried_another_way_and_given_up(attribute):
    trip = FaultyTrip((3.0, 2.0, 2.0))
    trip.at(0, **{attribute: True})
    trip.run(GOAL)
    x, y, _ = trip.robot.pose
    assert_failed(
        trip,
        f'(9.00, 2.00) with the robot at ({x:.2f}, {y:.2f}): the base does not',
        by=35 if trip.robot.is_car else 17,
    )
    assert next(time for time, status in trip.statuses if status.cause == 'stuck') < 5
    assert any('trying another way' in status.detail for _, status in trip.statuses)


@pytest.mark.slow
def test_a_wheel_that_sticks_on_what_no_lidar_sees_leads_to_another_way():
    trip = FaultyTrip(START)
    drive = trip.robot.drive

    def drive_but_not_over_the_cable(command, seconds):
        x, y, yaw = trip.robot.pose
        is_at_cable = 4.0 < x < 4.1 and abs(y - 2) < 0.15 and abs(yaw) < 0.7
        drive(command._replace(x=0.0) if is_at_cable else command, seconds)

    trip.robot.drive = drive_but_not_over_the_cable
    assert trip.run(GOAL).reached
    assert trip.causes()[-3:] == ['stuck', 'following', 'arrived']


def test_a_dead_follower_is_named():
    trip = FaultyTrip(START)
    trip.events[2.0] = trip.kill_follower
    trip.run(GOAL)
    assert_failed(trip, 'no motion is requested; check that the follower', by=12)


def test_a_blind_watchdog_is_named_within_seconds_and_in_the_failure():
    trip = FaultyTrip((3.0, 2.0, 0.0), world=floor(30, 5), sim_no_return='nan', sim_range_max=1.0)
    trip.run(GOAL)
    assert_failed(trip, 'the watchdog stops the robot (blind: ', by=18)
    assert next(time for time, status in trip.statuses if 'blind' in status.detail) < 2


def test_arrival_is_announced_at_rest_on_the_goals_heading():
    trip, goal = FaultyTrip(START), (4.5, 2.0, 3.0)
    run = trip.run(goal)
    assert (run.status, run.goal_offset) == ('arrived: at the goal', 0)
    last_moments = run.trajectory[run.trajectory[:, 0] > trip.ended_at - 0.25, 1:]
    assert np.ptp(last_moments, axis=0).max() < 1e-3
    assert last_moments[0] == pytest.approx(goal, abs=0.06)


@pytest.mark.parametrize(('opens_at', 'arrives'), [(40, True), (70, False)])
@pytest.mark.slow
def test_a_blocked_door_is_waited_for_but_a_failure_is_final(opens_at, arrives):
    trip, shut = FaultyTrip(START, route_timeout=60), load_map('rooms')
    shut.data[:, 118:121] = 100
    trip.simulation.show(shut)
    trip.events[opens_at] = lambda: trip.simulation.show(load_map('rooms'))
    assert trip.run(GOAL).reached == arrives
    if not arrives:
        assert_failed(trip, 'no_valid_path: gave up on the goal (9.00, 2.00)', by=60.2)
        trip.simulation.show(load_map('rooms'))
        for _ in range(200):
            trip.simulation.step()
        assert (trip.robot.pose, trip.statuses[-1][1]) == (START, trip.ending)


@pytest.mark.slow
def test_a_moved_goal_is_reported_on_the_way_and_at_the_end():
    trip = FaultyTrip(START)
    run = trip.run((5.8, 1.0))
    assert 0.1 < run.goal_offset < 0.25
    assert (
        run.status
        == f'arrived: {run.goal_offset:.2f} m from the goal, as the goal itself is blocked'
    )
    assert any('the goal was moved by' in status.detail for _, status in trip.statuses)


@pytest.mark.slow
def test_a_pose_that_was_wrong_for_two_seconds_leaves_no_ghosts():
    trip = FaultyTrip((5.0, 2.0, 0.0))
    trip.at(0.5, pose_offset=(0.3, 0.6, 0.0), is_stalled=True)
    trip.at(2.5, pose_offset=(0.0, 0.0, 0.0), is_stalled=False)
    run = trip.run(GOAL)
    when, poses = [path for path in run.paths if path[0] < 3.2][-1]
    assert (when > 2.5, poses[:, 1].max() < 3, run.reached) == (True, True, True)


@pytest.mark.slow
def test_a_door_that_opens_out_of_sight_is_tried_again_despite_a_noisy_pose():
    world = load_map('rooms')
    world.data[112:136, 118:121] = 100  # only the near door is left
    trip = FaultyTrip((4.5, 2.0, 0.0), world, sim_pose_noise=0.05)
    open_world = trip.robot.world.copy()
    trip.robot.drop_box(NEAR_DOOR, 1.3)
    trip.at(3.0, pose=Pose(3.0, 5.5, 0.0))  # it is pushed out of sight
    trip.at(4.0, world=open_world)
    assert trip.run(GOAL).reached


@pytest.mark.slow
def test_two_doors_that_are_blocked_out_of_sight_of_each_other_end_the_trip():
    trip = FaultyTrip(START, obstacle_range=1.5, route_timeout=60)
    assert trip.shut(NEAR_DOOR) & trip.shut(FAR_DOOR)
    trip.run(GOAL)
    assert_failed(trip, 'gave up', by=300)


@pytest.mark.slow
def test_things_set_down_beside_it_do_not_make_it_pace():
    trip, drops = FaultyTrip(START), [Drop(0, 3.1, 2.0 + side * 0.41, 0.3) for side in (-1, 1)]
    run = trip.run(GOAL, drops=drops)
    assert (run.reached, run.collided) == (True, False), run.status
    assert len(run.paths) < 40


@pytest.mark.slow
def test_a_goal_beyond_the_edge_is_driven_towards_as_the_map_grows():
    world = floor(14, 4)
    world.data[:55, 140:143] = 100
    trip, goal = FaultyTrip((1.0, 1.0, 0.0), world, allow_unknown=True), (12.5, 1.0, 0.0)

    def grow():
        trip.simulation.show(world.with_data(world.data[:, : round((trip.robot.pose.x + 2) * 20)]))

    trip.events = dict.fromkeys(range(200), grow)
    run = trip.run(goal)
    assert (run.reached, run.goal_offset) == (True, 0)
    assert any('beyond the edge' in status.detail for _, status in trip.statuses)
    assert 'goal_outside_map' not in trip.causes()


@pytest.mark.parametrize(('allow_unknown', 'farthest'), [(False, 1.0), (True, 3.6)])
@pytest.mark.slow
def test_a_map_that_does_not_grow_is_not_left_behind(allow_unknown, farthest):
    world = floor(14, 4)
    trip = FaultyTrip((1.0, 2.0, 0.0), world, allow_unknown=allow_unknown, route_timeout=5)
    trip.simulation.show(world.with_data(world.data[:, :60]))
    trip.run((12.5, 2.0, 0.0))
    assert_failed(trip, 'goal_outside_map: gave up', by=20)
    assert trip.robot.pose.x == pytest.approx(farthest, abs=0.15)


@pytest.mark.slow
def test_waypoints_are_passed_in_turn_also_there_and_back():
    trip, waypoints = FaultyTrip(START), [(5.0, 2.0), (3.5, 2.0), (4.5, 3.0), (4.5, 1.0, 1.0)]
    run, since = trip.run(*waypoints), 0
    for waypoint in waypoints:
        near = np.linalg.norm(run.trajectory[since:, 1:3] - waypoint[:2], axis=1) < 0.12
        assert near.any(), waypoint
        since += near.argmax()
    assert run.reached


def test_a_failure_names_its_waypoint():
    trip = FaultyTrip(START, route_timeout=1)
    trip.run((4.0, 2.0), (6.0, 4.0), GOAL)
    assert_failed(trip, 'waypoint 1: the goal (6.00, 4.00)', by=2)


@pytest.mark.slow
def test_a_robot_inside_a_keepout_zone_leaves_by_the_shortest_way_and_says_so():
    trip = FaultyTrip((3.0, 2.6, 0.0), floor())
    trip.bus.publisher(KEEPOUT_MASK).publish(Grid(np.full((20, 30), 100), 0.1, (2, 1, 0)), 'map')
    run = trip.run((7.0, 2.0, 0.0))
    assert run.reached
    x, y = run.trajectory[:, 1:3].T
    assert np.ptp(x[(y < 3) & (x < 5)]) < 0.15  # 0.4 m to the side, not 2 m ahead
    assert 'following: leaving a keepout zone' in [status.message for _, status in trip.statuses]


def test_a_map_timeout_shorter_than_the_trip_does_not_end_a_simulation():
    assert FaultyTrip(START, map_timeout=2).run((5.0, 2.0)).reached


@pytest.mark.parametrize('grows_at', [3, 20])  # on the way to the edge, and waiting there
@pytest.mark.slow
def test_a_map_that_grows_all_at_once_gives_no_arrival_at_its_old_edge(grows_at):
    world = floor(10, 4)
    trip = FaultyTrip((1.0, 2.0, 0.0), world, allow_unknown=True)
    trip.simulation.show(world.with_data(world.data[:, :60]))
    trip.events[grows_at] = lambda: trip.simulation.show(world)
    trip.run((8.0, 2.0, 0.0))
    assert trip.ending.message == 'arrived: at the goal'
    assert trip.robot.pose.x == pytest.approx(8, abs=0.12)


@pytest.mark.slow
def test_a_robot_that_has_explored_beyond_the_edge_comes_home():
    world = floor(10, 4)
    trip = FaultyTrip((3.45, 2.0, 0.0), world, allow_unknown=True)
    trip.simulation.show(world.with_data(world.data[:, :60]))
    assert trip.run((1.0, 2.0, 0.0)).reached


@pytest.mark.slow
def test_close_waypoints_do_not_send_a_fast_robot_back():
    trip = FaultyTrip((1.0, 2.0, 0.0), floor(), max_linear_speed=1.0)
    run = trip.run(*[(x, 2.0, 0.0) for x in np.arange(1.05, 5, 0.05).tolist()])
    assert run.reached
    assert np.diff(run.trajectory[:, 1]).min() >= 0


@pytest.mark.slow
def test_a_goal_that_is_sent_again_and_again_is_one_trip():
    trip = FaultyTrip(START, route_timeout=3)
    publisher = trip.bus.publisher(GOAL_POSE)
    for step in range(300):
        if step % 2 == 0:
            publisher.publish(Pose(5, 2), 'map')
        trip.simulation.step()
    assert min(time for time, status in trip.statuses if status.cause == 'arrived') < 13
    assert set(trip.causes()) <= {'no map', 'idle', 'replanning', 'following', 'arrived'}


@pytest.mark.parametrize('distance', [0.3, 0.45])
@pytest.mark.slow
def test_a_base_that_pauses_just_before_the_goal_does_not_block_it(distance):
    trip = FaultyTrip(START)
    trip.at(0, is_stalled=True)
    trip.at(8.5, is_stalled=False)
    trip.run((3.0 + distance, 2.0, 0.0))
    assert trip.ending.message == 'arrived: at the goal'


@pytest.mark.slow
def test_a_moved_waypoint_is_reported_on_the_way_and_at_the_end():
    world = floor()
    world.data[38:42, 78:82] = 100
    trip = FaultyTrip((2.0, 2.0, 0.0), world)
    trip.run((3.85, 2.0), (3.0, 3.0))
    assert any(
        it.message.startswith('following: waypoint 0: the goal was moved')
        for _, it in trip.statuses
    )
    assert trip.ending.message.startswith('arrived: at the goal; waypoint 0: the goal was moved')


def test_a_cart_with_200_waypoints_sets_off_at_once_and_searches_only_the_next_legs(monkeypatch):
    goals, plan = [], Planner.plan
    monkeypatch.setattr(Planner, 'plan', lambda *a, **k: goals.append(a[2]) or plan(*a, **k))
    trip = FaultyTrip((1.0, 2.0, 0.0), floor(104, 4), footprint=CART)
    waypoints = [(2 + index / 2, 2 + index % 2 / 10, 0.0) for index in range(200)]
    run = trip.run(*waypoints, time_limit=1.5, drops=[Drop(0.5, 2.0, 3.3)])
    assert run.trajectory[5, 1] > 1.0
    assert len(goals) > 200, 'the box brought no second search'
    assert max(goal[0] for goal in goals[200:]) < 4


def test_a_missing_localiser_is_reported_before_the_first_goal():
    bus, statuses = SimulatedBus(1.0, 0.05, {}), []
    bus.subscribe(PLANNER_STATUS, lambda status, _: statuses.append(status))
    PlannerWiring(bus, NavigatorConfig())
    bus.publisher(MAP).publish(load_map('rooms'), 'map')
    for _ in range(4):
        bus.spin()
    assert (statuses[-1].level, statuses[-1].cause) == (Level.WARN, 'idle')
    assert 'check that a localiser, such as AMCL, runs' in statuses[-1].detail
