"""S8: a bounded crawl up to contact, which only a request for the dock gets."""

import math

import numpy as np
import pytest
from proving_ground import Drive, Hardware, World
from watchdog_rig import BACKWARD, FORWARD, RECTANGLE, STILL, Rig

from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.watchdog import WatchdogConfig

SPEED = 0.05  # m/s
APPROACH = Velocity(0.15)
ODOMETRY = pytest.mark.parametrize('odometry_delay', [1, None])


def facing_a_wall(odometry_delay=1, funnel=None, **settings):
    """The wall is 0.3 m from the body, and so soft that the robot could drive into it."""
    config = WatchdogConfig().changed(scan_mounts=['0 0 0'], **settings)
    x = 0.3 + (0.3 if config.robot.footprint else 0.22)
    posts = np.array([x - 0.3 + funnel * 1j, x - 0.3 - funnel * 1j] if funnel else [], complex)
    world = World(np.array([x - 1j]), np.array([x + 1j]), posts, np.full(len(posts), 0.02), 3.0)
    hardware = Hardware.with_lidar('rplidar_a1', noise=0.002, odometry_delay=odometry_delay)
    return Drive(config, hardware, world, np.random.default_rng(0))


def ask(drive, seconds, request, for_dock=True):
    """Return the decisions, each with how far the robot had then come."""
    decisions = []
    for _ in range(round(seconds / 0.05)):
        drive.watchdog.on_request(request, drive.now, for_dock=for_dock)
        decisions.append((drive.cycle(None), drive.position.real))
    return decisions


def usual_stop(**options):
    return ask(facing_a_wall(**options), 8, APPROACH, for_dock=False)[-1][1]


@pytest.mark.parametrize(('distance', 'for_dock'), [(0.0, True), (0.15, False)])
def test_s8_docking_needs_both_the_setting_and_the_topic(distance, for_dock):
    decision, x = ask(facing_a_wall(docking_distance=distance), 8, APPROACH, for_dock)[-1]
    assert decision.cause == 'obstacle'
    assert 0.24 < x < 0.27


@ODOMETRY
@pytest.mark.parametrize('footprint', ['', RECTANGLE])
@pytest.mark.parametrize('distance', [0.05, 0.1])
@pytest.mark.slow(keep=2)
def test_s8_the_robot_crawls_at_most_docking_distance_past_the_usual_stop(
    distance, footprint, odometry_delay
):
    options = {'footprint': footprint, 'odometry_delay': odometry_delay}
    usual = usual_stop(**options)
    decisions = ask(facing_a_wall(docking_distance=distance, **options), 15, APPROACH)
    last, x = decisions[-1]
    assert last.cause == 'obstacle'
    assert distance - 0.03 < x - usual <= distance
    assert all(decision.velocity.x <= SPEED for decision, x in decisions if x > usual - 0.01)
    assert x > 0.3 or distance < 0.1


def test_s8_a_base_that_the_dock_holds_back_does_not_push_for_ever():
    rig = Rig(odometry=STILL, docking_distance=0.1)
    pushing = [dock(rig, APPROACH, {0: 0.22}).cause == 'docking' for _ in range(100)]
    assert pushing == [True] * 36 + [False] * 64  # 0.0875 m at 0.05 m/s


def dock(rig, request, readings, **scan):
    rig.watchdog.on_request(request, rig.now, for_dock=True)
    return rig.step(None, readings, **scan)


@ODOMETRY
@pytest.mark.parametrize(('retreat', 'again'), [(0.1, False), (0.35, True)])
def test_s8_the_robot_cannot_dock_again_until_it_has_left(retreat, again, odometry_delay):
    drive = facing_a_wall(odometry_delay, docking_distance=0.1)
    docked = ask(drive, 8, APPROACH)[-1][1]
    ask(drive, 2, STILL)
    while drive.position.real > docked - retreat:
        assert not ask(drive, 0.05, Velocity(-0.1), for_dock=False)[0][0].stop
    assert (ask(drive, 10, APPROACH)[-1][1] > 0.3) == again


@pytest.mark.parametrize('for_dock', [False, True])
def test_s8_the_robot_can_back_out_between_guides_that_touch_it(for_dock):
    drive = facing_a_wall(funnel=0.241, docking_distance=0.3)
    while drive.position.real < 0.3:
        ask(drive, 0.05, APPROACH)
        assert drive.steps < 1000
    ask(drive, 1, STILL)
    assert ask(drive, 8, BACKWARD, for_dock)[-1][1] < -0.2


def test_s8_the_robot_does_not_back_out_into_someone_behind():
    rig = Rig(odometry=STILL, docking_distance=0.1)
    for _ in range(5):
        dock(rig, APPROACH, {0: 0.22})
    assert dock(rig, BACKWARD, {0: 0.22, 95: 0.222}).cause == 'docking'
    assert dock(rig, BACKWARD, {0: 0.22, (170, 171): 0.24}).cause == 'obstacle'


def test_s8_a_fast_robot_is_stopped_not_slowed_to_a_crawl():
    rig = Rig(odometry=FORWARD, docking_distance=0.1)
    assert dock(rig, APPROACH, {0: 0.3}).cause == 'obstacle'


def test_s8_no_part_of_the_outline_moves_faster_than_the_crawl():
    rig = Rig(odometry=STILL, docking_distance=0.1, footprint=RECTANGLE)
    x, _, yaw = dock(rig, Velocity(0.1, 0, 0.5), {0: 0.31}).velocity
    assert (x + yaw * math.hypot(0.3, 0.2), yaw / x) == pytest.approx((SPEED, 5))


@pytest.mark.parametrize(
    ('fault', 'cause'),
    [
        ({'age': 1.0}, 'bad stamp'),
        ({'range_min': -1.0}, 'bad scan'),
        ({'ranges': np.where(np.arange(360) < 170, 5.0, math.nan)}, 'blind'),
        ({}, 'emergency stop'),
    ],
)
def test_s8_faults_blindness_and_emergency_stops_hold(fault, cause):
    rig = Rig(odometry=STILL, docking_distance=0.1)
    assert dock(rig, APPROACH, {0: 0.23}).velocity == (SPEED, 0, 0)
    rig.watchdog.on_emergency_stop(not fault)
    decision = dock(rig, APPROACH, {0: 0.23}, **fault)
    assert (decision.cause, decision.velocity) == (cause, STILL)


@pytest.mark.parametrize(
    ('footprint', 'request_', 'readings'),
    [
        (RECTANGLE, Velocity(-0.01, 0, 0.5), {range(-33, 34): 0.3}),
        ('', BACKWARD, {(128, 129): 0.245}),
    ],
)
def test_s8_backing_out_neither_swings_into_the_dock_nor_runs_over_a_foot(
    footprint, request_, readings
):
    rig = Rig(odometry=STILL, docking_distance=0.1, footprint=footprint)
    for _ in range(5):
        dock(rig, APPROACH, {0: 0.22})
    assert dock(rig, request_, readings | {0: 0.22}).cause in ('obstacle', 'slowed')


def test_s8_a_request_that_is_safe_above_a_crawl_is_only_slowed():
    assert dock(Rig(docking_distance=0.1), APPROACH, {0: 0.3}).cause == 'slowed'
    assert dock(Rig(docking_distance=0.1), APPROACH, {0: 0.277}).cause == 'docking'


def test_s8_the_robot_does_not_back_out_blind():
    rig, forward = Rig(odometry=STILL, docking_distance=0.1), {'view': (-100, 100)}
    for _ in range(5):
        dock(rig, APPROACH, {0: 0.22}, **forward)
    assert dock(rig, BACKWARD, {0: 0.22}, **forward).stop


@pytest.mark.parametrize(('retreat', 'again'), [(0.2, False), (0.23, True)])
def test_s8_the_allowance_renews_at_the_distance_plus_ten_centimetres_and_the_drift(
    retreat, again
):
    rig = Rig(docking_distance=0.1)
    phases = (0.1, 100, False), (0.03, 37, True), (-0.1, round(retreat / 0.005), False)
    for speed, cycles, is_docking in phases:
        for cycle in range(cycles):
            rig.odometry = Velocity(speed + 1e-9 * cycle)  # never constant, or it counts as frozen
            dock(rig, APPROACH if is_docking else STILL, {0: 0.22} if is_docking else {})
    rig.odometry = Velocity(0.02)
    assert (dock(rig, APPROACH, {(0, 1): 0.22}).cause == 'docking') == again


def test_s8_a_robot_that_may_still_be_fast_gets_no_crawl():
    rig = Rig(docking_distance=0.1)
    rig.step(FORWARD)
    assert dock(rig, APPROACH, {(0, 1): 0.23}).cause == 'obstacle'


def test_s8_the_way_out_is_opposite_to_the_first_crawl_even_after_a_turn():
    rig = Rig(odometry=STILL, docking_distance=0.1, footprint=RECTANGLE)
    guide = {(0, 1): 0.31, (90, 91): 0.201}
    for request in (APPROACH, Velocity(yaw=0.1)):
        assert [dock(rig, request, guide).cause for _ in range(3)] == ['docking'] * 3
    assert rig.step(BACKWARD, guide).detail == 'backing out'


def test_s8_a_robot_that_rolls_out_fast_stops_for_what_is_further_behind_than_the_guides():
    rig = Rig(odometry=STILL, docking_distance=0.1)
    for _ in range(5):
        dock(rig, APPROACH, {0: 0.22})
    rig.odometry = Velocity(-0.7)
    assert rig.run(0.15, BACKWARD, {(179, 180): 0.5})[-1].cause == 'obstacle'
