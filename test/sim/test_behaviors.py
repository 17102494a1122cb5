"""A client's own motions, with all three nodes: a given path, a spin and a straight move."""

import math

import numpy as np
import pytest
from stepping import DRIVES, QUICK, every_drive, floor, running, step_until, wait

from grid_astar_planner.model.geometry import FramedPose, Pose
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.nav2.behaviors import Behavior, DriveBy, FollowPath, SpinBy
from grid_astar_planner.nav2.requests import PathRequest
from grid_astar_planner.nav2.server import PathServer
from grid_astar_planner.settings.navigation import ServerConfig
from grid_astar_planner.wiring.heartbeat import HEARTBEAT
from grid_astar_planner.wiring.topics import KEEPOUT_MASK, PLAN, SPEED_MASK

START = Pose(3, 3.5, 0)
AHEAD = FollowPath(np.linspace(START, (7, 3.5, 0), 81), 'map')


def ready(world=None, **settings):
    simulation = running(world or floor(), START, **QUICK | settings)
    wait(simulation, 0.5)
    return simulation


def begin(simulation, goal, **options):
    endings = []
    behavior = Behavior(goal, on_end=endings.append, **options)
    simulation.behaviors.start(behavior, simulation.bus.now())
    return behavior, endings


def outcome(simulation, goal, **options):
    _, endings = begin(simulation, goal, **options)
    step_until(simulation, lambda: endings)
    return endings[0]


def path_server(simulation):
    planner = simulation.planner
    config = ServerConfig.pick(simulation.config.values())
    return PathServer(config, planner.localisation, planner.navigator)


@pytest.mark.parametrize('angle', [1.57, -4.0, 7.5, 0.0])
@pytest.mark.parametrize('drive', ['round', 'cart'])
@pytest.mark.slow(keep=1)
def test_a_spin_turns_by_any_angle_and_ends_at_rest(drive, angle):
    simulation, yaws, feedback = ready(**DRIVES[drive]), [0.0], []
    _, endings = begin(simulation, SpinBy(angle), on_feedback=feedback.append)
    step_until(simulation, lambda: yaws.append(simulation.robot.pose.yaw) or endings)
    assert (endings[0].cause, simulation.robot.velocity) == ('arrived', REST)
    assert np.unwrap(yaws)[-1] == pytest.approx(angle, abs=0.05)
    assert feedback[-1].travelled == pytest.approx(abs(angle), abs=0.06)
    assert simulation.robot.pose.distance_to(START) < 0.001


@pytest.mark.parametrize(('distance', 'speed'), [(-0.15, -0.025), (1.5, 0.4), (0.12, 0.01)])
@every_drive
@pytest.mark.slow(keep=1)
def test_a_straight_move_keeps_its_heading_and_its_speed(drive, distance, speed):
    simulation, feedback = ready(**DRIVES[drive]), []
    ending = outcome(simulation, DriveBy(distance, speed), on_feedback=feedback.append)
    assert ending.cause == 'arrived', ending
    assert simulation.robot.pose == pytest.approx((3 + distance, 3.5, 0), abs=0.016)
    assert max(it.speed for it in feedback) == pytest.approx(abs(speed))


@every_drive
@pytest.mark.slow(keep=1)
def test_a_computed_path_moves_nothing_until_it_is_given_to_the_follower(drive):
    simulation, goal = ready(floor((4.5, 2.5, 5, 4.5)), **DRIVES[drive]), Pose(7, 3.5, 1)
    request = PathRequest([FramedPose(goal, 'map')])
    answer = path_server(simulation).compute(request, simulation.bus.now())
    wait(simulation, 1)
    assert (simulation.robot.pose, simulation.result.paths) == (START, [])
    assert outcome(simulation, FollowPath(answer.poses, answer.frame)).cause == 'arrived'
    assert simulation.robot.pose == pytest.approx(goal, abs=0.1)


@pytest.mark.parametrize(
    ('goal', 'wall', 'waits'),
    [
        (DriveBy(3, 0.5), (4, 2, 4.2, 5), False),
        (DriveBy(-3, -0.5), (2, 2, 2.2, 5), False),
        (AHEAD, (4, 2, 4.2, 5), True),
    ],
)
@pytest.mark.slow(keep=1)
def test_an_obstacle_fails_a_move_at_once_and_a_path_after_a_wait(goal, wall, waits):
    ending = outcome(simulation := ready(floor(wall)), goal)
    assert (ending.cause, 'obstacle' in ending.detail) == ('blocked', True)
    assert (simulation.bus.steady() > simulation.config.progress_timeout) == waits


def test_a_path_that_ends_far_off_is_no_success():
    simulation = ready()
    ending = outcome(simulation, FollowPath(AHEAD.poses + np.array([0, 2, 0]), 'map'))
    assert (ending.cause, ending.detail) == ('stuck', 'the robot is too far off the path')
    assert simulation.robot.pose == START


def test_a_motion_fails_when_its_time_is_up():
    simulation = ready()
    assert outcome(simulation, DriveBy(3, 0.1), time_allowance=1).cause == 'timeout'
    wait(simulation, 0.5)
    assert (simulation.robot.velocity, simulation.robot.pose.x < 3.15) == (REST, True)


def test_a_stalled_base_fails_a_motion():
    simulation = ready(progress_timeout=1)
    simulation.robot.drive = lambda *_: setattr(simulation.robot, '_next_scan_in', 0.0)
    assert outcome(simulation, SpinBy(3)).cause == 'stuck'


@pytest.mark.parametrize(
    ('goal', 'words'),
    [
        (SpinBy(math.nan), 'finite'),
        (SpinBy(1), 'a car cannot'),
        (DriveBy(1e30, 1), 'at most'),
        (DriveBy(1, 0), 'the speed'),
        (DriveBy(1, -0.1), "distance's sign"),
        (DriveBy(1, 0.1, sideways=0.5), 'straight ahead'),
        (FollowPath(np.empty((0, 3)), 'map'), 'empty'),
        (FollowPath(np.array([(0, 0, math.inf)]), 'map'), 'not finite'),
        (FollowPath(np.array([(0, 0, 0), (1e8, 0, 0)]), 'map'), 'm long'),
        (AHEAD._replace(frame='elsewhere'), 'map'),
    ],
)
def test_a_bad_goal_is_refused_and_the_motion_under_way_goes_on(goal, words):
    simulation = ready(**DRIVES['car'])
    _, first = begin(simulation, DriveBy(1, 0.2))
    _, [refusal] = begin(simulation, goal)
    assert (words in refusal.detail, first) == (True, [])


@pytest.mark.parametrize('cause', ['cancelled', 'stopped', 'changing load'])
def test_a_cancel_a_latched_stop_and_a_new_load_each_end_it_for_good(cause):
    simulation = ready(
        load_footprints=['tray [[0.3, 0.3], [-0.3, 0.3], [-0.3, -0.3], [0.3, -0.3]]']
    )
    behavior, endings = begin(simulation, AHEAD)
    wait(simulation, 1)
    if cause == 'stopped':
        simulation.watchdog.on_emergency_stop(True, b'button', 1)
        wait(simulation, 0.2)
        assert outcome(simulation, SpinBy(1)).cause == 'stopped'
        simulation.watchdog.on_emergency_stop(False, b'button', 2)
        assert simulation.watchdog.reset(simulation.bus.now())[0]
    elif cause == 'cancelled':
        simulation.behaviors.cancel(behavior)
    else:
        simulation.carry('tray')
    wait(simulation, 2)
    assert ([it.cause for it in endings], simulation.robot.velocity) == ([cause], REST)


@pytest.mark.parametrize('delay', [0.0, 2.0])
@pytest.mark.slow(keep=1)
def test_a_trip_and_a_behavior_replace_each_other_however_soon(delay):
    simulation = ready()
    first_trip = simulation.start([(8, 3.5)])
    wait(simulation, delay)
    assert outcome(simulation, SpinBy(1)).cause == 'arrived'
    assert [it.cause for it in first_trip] == ['cancelled']
    _, spin = begin(simulation, SpinBy(100))
    wait(simulation, delay + 0.15)
    second_trip = simulation.start([(5, 2, 0)])
    step_until(simulation, lambda: second_trip)
    assert (spin[0].cause, second_trip[0].cause) == ('cancelled', 'arrived')


def test_a_path_that_a_slow_planner_withdraws_late_does_not_end_a_behavior():
    simulation = ready()
    _, spin = begin(simulation, SpinBy(4))
    plans = simulation.bus.publisher(PLAN)
    plans.publish(np.array([simulation.robot.pose, (8, 3.5, 0)]), 'map')
    wait(simulation, 1.5)
    plans.publish(np.empty((0, 3)), 'map')
    step_until(simulation, lambda: spin)
    assert spin[0].cause == 'arrived'


def test_no_motion_leads_into_a_keepout_zone_but_one_may_leave_it():
    simulation = ready()
    zones = floor((1.5, 0, 2.5, 7), (3.1, 0, 3.3, 7), (6, 0, 6.2, 7), walls=False)
    simulation.bus.publisher(KEEPOUT_MASK).publish(zones, 'map')
    for goal in (DriveBy(-1.5, -0.2), AHEAD):
        assert 'keepout zone' in outcome(simulation, goal).detail
    assert outcome(simulation, DriveBy(-0.2, -0.2)).cause == 'arrived'


@pytest.mark.parametrize(
    ('drive', 'goal', 'cause'),
    [
        ('cart', SpinBy(1.57), 'blocked'),
        ('cart', SpinBy(math.tau), 'blocked'),
        ('cart', SpinBy(-1.0), 'arrived'),
        ('round', SpinBy(1.57), 'arrived'),
        (
            'cart',
            FollowPath(np.array([START, (3, 3.5, 1.57), (3, 3.5, 0), (4, 3.5, 0)]), 'map'),
            'blocked',
        ),
        ('round', FollowPath(np.linspace((3, 4.1, 0), (5, 4.1, 0), 41), 'map'), 'blocked'),
    ],
)
def test_neither_a_turn_nor_a_path_that_begins_inside_enters_a_keepout_zone(drive, goal, cause):
    """The zone begins 0.3 m to the left. Only the cart's front corners reach further."""
    simulation = ready(**DRIVES[drive])
    simulation.bus.publisher(KEEPOUT_MASK).publish(floor((0, 3.8, 10, 7), walls=False), 'map')
    assert outcome(simulation, goal).cause == cause


def test_a_speed_zone_slows_a_straight_move():
    simulation, feedback = ready(), []
    simulation.bus.publisher(SPEED_MASK).publish(floor().with_data(np.full((140, 200), 50)), 'map')
    outcome(simulation, DriveBy(0.5, 0.6), on_feedback=feedback.append)
    assert max(it.speed for it in feedback) == pytest.approx(0.3)


def line(first, last):
    return FollowPath(np.linspace((*first, 0), (*last, 0), 40), 'map')


@pytest.mark.parametrize(
    ('zone', 'goal'),
    [
        ((3.35, 0, 3.55, 7), line((3.9, 3.5), (5, 3.5))),  # on the way to the path
        ((3.7, 0, 9, 7), line((4.2, 3.5), (7, 3.5))),  # further in, from just touching it
        ((0, 5.8, 10, 7), line((3, 3.5), (3, 5.5))),  # the nose leads, whatever the yaws say
    ],
)
def test_a_path_is_checked_for_keepout_zones_as_it_will_be_driven(zone, goal):
    nose = 0.3 if zone[0] == 3.35 else 0.8
    simulation = ready(footprint=f'[[{nose}, 0.2], [-0.2, 0.2], [-0.2, -0.2], [{nose}, -0.2]]')
    simulation.bus.publisher(KEEPOUT_MASK).publish(floor(zone, walls=False), 'map')
    assert 'keepout zone' in outcome(simulation, goal).detail
    assert simulation.robot.pose == START


@pytest.mark.parametrize(('zone', 'cause'), [((5, 0, 8, 7), 'blocked'), ((1, 0, 3, 7), 'arrived')])
def test_a_new_keepout_zone_ends_a_motion_only_if_it_lies_ahead(zone, cause):
    simulation = ready()
    _, endings = begin(simulation, AHEAD)
    step_until(simulation, lambda: simulation.robot.pose.x > 3.5)
    simulation.bus.publisher(KEEPOUT_MASK).publish(floor(zone, walls=False), 'map')
    step_until(simulation, lambda: endings)
    assert endings[0].cause == cause


def test_a_short_move_from_full_speed_is_no_success():
    simulation = ready()
    simulation.start([(8, 3.5)])
    step_until(simulation, lambda: simulation.robot.velocity.x > 0.59)
    assert 'too far' in outcome(simulation, DriveBy(0.05, 0.05)).detail


def test_the_least_speed_is_accepted_as_a_float32():
    assert begin(ready(), DriveBy(0.1, float(np.float32(0.01))))[1] == []


@pytest.mark.parametrize('delay', [0.2, 3.0])
def test_a_trip_that_has_no_path_replaces_a_motion_too(delay):
    simulation = ready(floor((4, 5, 6, 7)))
    _, endings = begin(simulation, DriveBy(6, 0.3))
    wait(simulation, delay)
    simulation.start([(5, 6)])
    step_until(simulation, lambda: endings, seconds=2.5)
    assert endings[0].cause == 'cancelled'


def test_a_motion_that_is_cancelled_at_once_has_still_replaced_the_trip():
    simulation = ready()
    trip = simulation.start([(8, 3.5)])
    wait(simulation, 1)
    simulation.behaviors.cancel(begin(simulation, SpinBy(1))[0])
    step_until(simulation, lambda: trip, seconds=1)
    assert trip[0].cause == 'cancelled'


def test_a_path_that_waited_for_a_motion_is_not_driven_once_its_planner_has_died():
    simulation = ready()
    _, spin = begin(simulation, SpinBy(4))
    path = np.linspace(START, (8, 3.5, 0), 100)
    simulation.bus.publisher(HEARTBEAT).publish(path[-1:], 'map')
    simulation.bus.publisher(PLAN).publish(path, 'map')
    wait(simulation, 12)
    assert (spin[0].cause, simulation.robot.pose[:2]) == ('arrived', pytest.approx(START[:2]))


def test_a_motion_may_leave_a_zone_though_the_mask_is_sent_again_but_not_enter_the_next():
    simulation = ready()
    masks, zones = (
        simulation.bus.publisher(KEEPOUT_MASK),
        floor((3.1, 0, 3.5, 7), (0, 0, 1.45, 7), walls=False),
    )
    masks.publish(zones, 'map')
    assert 'keepout zone' in outcome(simulation, DriveBy(-1.4, -0.3)).detail
    _, endings = begin(simulation, DriveBy(-0.6, -0.3))
    step_until(simulation, lambda: simulation.robot.pose.x < 2.8)
    masks.publish(zones, 'map')
    step_until(simulation, lambda: endings)
    assert endings[0].cause == 'arrived'


def test_a_planner_that_is_busy_for_longer_than_the_handover_does_not_end_a_motion(monkeypatch):
    simulation = ready()
    trip = simulation.start([(8, 3.5)])
    wait(simulation, 1)
    with monkeypatch.context() as patch:
        patch.setattr(simulation.planner.worker, 'run', lambda: None)
        _, spin = begin(simulation, SpinBy(6))
        wait(simulation, 2.5)
    step_until(simulation, lambda: spin)
    assert (spin[0].cause, trip[0].cause) == ('arrived', 'cancelled')


def test_a_goal_just_after_a_cancelled_motion_is_driven():
    simulation = ready()
    simulation.behaviors.cancel(begin(simulation, SpinBy(1))[0])
    trip = simulation.start([(4, 3.5)])
    step_until(simulation, lambda: trip)
    assert trip[0].cause == 'arrived'


def test_a_motion_does_not_cross_a_thin_keepout_line_that_the_robot_touches():
    simulation = ready()
    simulation.bus.publisher(KEEPOUT_MASK).publish(floor((3.15, 0, 3.2, 7), walls=False), 'map')
    assert 'keepout zone' in outcome(simulation, DriveBy(1, 0.3)).detail
