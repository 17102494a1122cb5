"""S6: the body advances only into space that a sensor shows, or has just shown."""

import math

import numpy as np
import pytest
from depth_camera import box, gap, spinning_cloud
from scenes import HALL, ROOM, push, scene, start
from watchdog_rig import BACKWARD, FORWARD, RECTANGLE, SPIN, STILL, Rig, first_decision

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.velocity import Arc, Velocity
from grid_astar_planner.safety.watchdog import Watchdog
from grid_astar_planner.sensing.cloud import CloudReader
from grid_astar_planner.settings.watchdog import WatchdogConfig

CRAWL = pytest.approx(0.05, rel=0.04)


@pytest.mark.parametrize('field_of_view', [(-180, 179), (179, -180), (-90, 90)])
def test_s6_a_blind_sector_ends_halfway_to_the_next_beam(field_of_view):
    rig = Rig()
    rig.step(STILL, {range(30, 61): math.nan}, view=field_of_view)
    points = np.exp(1j * np.radians([29.4, 29.6, 60.4, 60.6]))
    assert rig.watchdog.sensors['scan'].view.covers(points).tolist() == [True, False, False, True]


@pytest.mark.parametrize(('wait', 'may_reverse'), [(1, True), (15, True), (20, False)])
def test_s6_a_robot_with_a_forward_lidar_may_crawl_back_the_way_it_just_came(wait, may_reverse):
    drive = start(scene(ROOM), field_of_view=math.pi)
    push(drive, 2)
    push(drive, wait, STILL)
    decision = push(drive, 0.3, BACKWARD)
    assert decision.cause == ('slowed' if may_reverse else 'blind')
    assert -decision.velocity.x == (CRAWL if may_reverse else 0)
    assert push(drive, 30, BACKWARD).cause == 'blind'
    assert drive.position.real >= 0


def test_s6_the_robot_may_not_crawl_into_space_that_was_occluded():
    def after_turning_round(readings):
        rig = Rig()
        rig.step(STILL, readings, view=(-90, 90))
        for rate in np.linspace(3.14, 3.15, 20):
            rig.odometry = Velocity(yaw=rate)
            rig.step(STILL, silent=['scan'])
        rig.odometry = STILL
        return rig.run(0.7, BACKWARD, view=(-90, 90))[-1].cause

    assert after_turning_round({}) == 'slowed'
    assert after_turning_round({range(-5, 5): 0.4}) == 'blind'


@pytest.mark.parametrize('background', [ROOM, HALL])
def test_s6_the_robot_crawls_out_of_its_minimum_range_unless_beams_return_across_it(background):
    drive = start(scene(background), range_min=0.45)
    decision = push(drive, 1)
    assert decision.velocity.x == (0.25 if background == ROOM else CRAWL)
    assert decision.reason.startswith('slowed: no sensor has yet shown') == (background == HALL)
    assert push(drive, 8).velocity == FORWARD


def test_s6_a_second_sensor_may_cover_the_minimum_range_at_start_up():
    rig = Rig(scan_topics=['near', 'far'], allow_empty_world=True)
    for _ in range(3):
        rig.step(FORWARD, silent=['near'], background=math.inf, range_min=0.45)
        decision = rig.step(FORWARD, silent=['far'], background=math.inf, elapsed=0.3)
    assert decision.velocity == FORWARD


def drive_a_velodyne(obstacles, seconds):
    """Return each decision with the gap at that time. The lidar sees nothing within 0.9 m."""
    config = WatchdogConfig().changed(
        scan_topics=[''], cloud_topics=['points'], cloud_mounts=['0 0 0.5 0 0 0']
    )
    watchdog, reader, pose = Watchdog(config), CloudReader('points', config.robot), Pose()
    decisions, velocity = [], STILL
    for now in np.arange(1, 1 + seconds, 0.1):
        pose = pose.compose(Arc.of(velocity, 0.1).end())
        cloud = spinning_cloud(obstacles, pose, now)
        watchdog.on_observation(reader.read(cloud, config.robot.cameras[0].mount, now))
        watchdog.on_odometry(velocity, now)
        watchdog.on_request(FORWARD, now)
        decisions.append((decision := watchdog.decide(now), gap(obstacles, pose[:2])))
        velocity = decision.velocity
    return decisions


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize('side', [0.06, 0.1, 0.3])
def test_s6_a_post_inside_a_velodynes_minimum_range_at_the_start_is_not_hit(side):
    decisions = drive_a_velodyne([box(0.8, 0, side, side)], 14)
    assert all(decision.velocity.x <= 0.05 for decision, _ in decisions)
    assert all(decision.cause in ('slowed', 'blind') for decision, _ in decisions)
    assert (decisions[-1][0].cause, decisions[-1][1] > 0.03) == ('blind', True)


@pytest.mark.slow
def test_s6_s7_after_a_clear_start_the_robot_stops_for_a_post_that_enters_the_minimum_range():
    decisions = drive_a_velodyne([box(1.5, 0, 0.03, 0.03)], 8)
    assert decisions[0][0].velocity == FORWARD
    assert (decisions[-1][0].cause, decisions[-1][1] > 0.03) == ('obstacle', True)


@pytest.mark.parametrize('seconds', [0.5, 10, 60])
@pytest.mark.slow(keep=2)
def test_s6_a_lidar_that_loses_its_returns_is_blind_however_slowly(seconds):
    rig = Rig()
    for left in np.geomspace(360, 1, round(seconds / 0.05)).astype(int):
        decision = rig.step(FORWARD, {range(left): 3.0}, background=math.inf)
        assert left > 3 or decision.stop
        assert left < 10 or decision.velocity == FORWARD
    assert rig.step(FORWARD, background=math.inf).reason == (
        "blind: 'scan' has almost no returns; "
        'uncover the lidar, or set allow_empty_world if nothing is in range'
    )


@pytest.mark.parametrize('allow_empty_world', [False, True])
def test_s6_losing_the_only_obstacle_in_range_needs_allow_empty_world(allow_empty_world):
    rig = Rig(allow_empty_world=allow_empty_world)
    rig.run(1, STILL, {range(150, 211): 1.1}, background=math.inf)
    decision = rig.run(1, FORWARD, background=math.inf)[-1]
    assert decision.velocity == (FORWARD if allow_empty_world else STILL)
    assert ('set allow_empty_world' in decision.detail) != allow_empty_world


def test_s6_a_round_robot_that_has_turned_away_from_the_only_wall_can_turn_back():
    rig, away = Rig(), {'view': (-45, 45), 'background': math.inf}
    rig.run(1, STILL, view=(-45, 45))
    assert rig.run(1, STILL, **away)[-1].cause == 'blind'
    assert rig.run(1, BACKWARD, **away)[-1].reason.startswith("blind: 'scan' shows nothing behind")
    assert rig.run(1, SPIN, **away)[-1].velocity == SPIN


@pytest.mark.parametrize(('age', 'may_reverse'), [(4.6, True), (5.4, False)])
def test_s6_space_that_was_seen_free_counts_for_five_seconds(age, may_reverse):
    rig = Rig()
    rig.run(0.4, STILL)
    rig.run(age - 0.1, STILL, view=(-90, 90))
    assert rig.step(Velocity(-0.05), view=(-90, 90)).cause == ('clear' if may_reverse else 'blind')


def test_s6_only_a_crawl_may_enter_the_minimum_range_at_start_up():
    start_up = {'readings': {range(150, 210): 5.0}, 'background': math.inf, 'range_min': 0.45}
    assert first_decision(Velocity(0.05), **start_up).cause == 'clear'
    assert first_decision(Velocity(0.051), **start_up).cause == 'slowed'


@pytest.mark.parametrize(('away', 'is_slowed'), [(0.8, True), (1.0, False)])
def test_s6_a_robot_that_has_left_its_start_may_come_back_at_speed(away, is_slowed):
    rig = Rig(max_linear_speed=1.0, linear_deceleration=20.0, reaction_time=0.05)
    start_up = {'readings': {range(150, 210): 5.0}, 'background': math.inf, 'range_min': 0.45}
    rig.step(STILL, **start_up)
    for direction in (1, -1):
        for cycle in range(round(away / 0.01)):
            rig.odometry = Velocity(direction * (0.2 + 1e-9 * cycle))
            rig.step(STILL, **start_up)
    assert (rig.step(FORWARD, **start_up).cause == 'slowed') == is_slowed


def test_s6_a_sensors_range_must_cover_the_fastest_speed_that_the_robot_may_have():
    rig, short = Rig(max_linear_speed=1.0), {'readings': {range(170, 190): 0.7}, 'range_max': 0.8}
    rig.run(0.3, Velocity(1.0))
    assert rig.step(Velocity(0.1), **short).cause == 'blind'


def test_s6_the_status_says_what_to_check_when_all_beams_are_too_near():
    decision = first_decision(FORWARD, background=0.04)
    assert decision.detail.endswith('has no usable beam; uncover it, and check scan_masks')


@pytest.mark.parametrize(('rate', 'cause'), [(-0.8, 'slowed'), (0.8, 'blind')])
def test_s6_the_robot_may_crawl_back_along_its_own_curve_and_no_other(rate, cause):
    drive = start(scene(ROOM), field_of_view=math.pi)
    push(drive, 3, Velocity(0.25, 0, 0.8))
    push(drive, 6, STILL)
    assert push(drive, 8, Velocity(-0.25, 0, rate)).cause == cause


@pytest.mark.parametrize(
    ('settings', 'there', 'view'),
    [
        ({'drive': 'omnidirectional'}, Velocity(y=0.25), (0, 179)),
        ({'footprint': RECTANGLE}, Velocity(yaw=0.5), (-30, 30)),
    ],
)
def test_s6_the_robot_may_crawl_back_from_a_sidestep_or_a_turn(settings, there, view):
    rig = Rig(**settings)
    rig.run(2, there)
    rig.run(6, STILL, view=view)
    assert rig.step(there.scaled(-1), view=view).cause == 'slowed'
