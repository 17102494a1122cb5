"""S7: what a lidar has shown is avoided until it is seen to be gone, and no longer."""

import math

import numpy as np
import pytest
from scenes import HALL, INF, NAN, ROOM, SPELLINGS, push, scene, start
from watchdog_rig import BACKWARD, FORWARD, RECTANGLE, SPIN, STILL, Rig

from grid_astar_planner.model.velocity import Velocity

DARK_TIME = 30.0  # s for which a stationary obstacle is remembered without a return
WITH_AND_WITHOUT_ODOMETRY = pytest.mark.parametrize('odometry_delay', [1, None])


def seconds_until_it_moves(drive, walk=0j, limit=40.0):
    """The first post walks at that velocity for 4 s, and is then out of sight."""
    for cycle in range(round(limit / 0.05)):
        drive.world.posts[0] += walk * 0.05 if cycle < 80 else 100j
        if drive.cycle(FORWARD).velocity == FORWARD:
            return cycle * 0.05
    return INF


@WITH_AND_WITHOUT_ODOMETRY
@pytest.mark.parametrize('spelling', SPELLINGS)
@pytest.mark.parametrize(('speed', 'radius'), [(0.1, 0.025), (0.1, 0.15), (0.25, 0.01)])
@pytest.mark.slow(keep=4)
def test_s7_the_robot_stops_short_of_a_post_that_enters_the_minimum_range(
    spelling, speed, radius, odometry_delay
):
    world = scene(ROOM, posts=[0.5 + radius], radius=radius)
    front_lidar = {'scan_mounts': ['0.15 0 0']}
    drive = start(world, spelling, front_lidar, range_min=0.15, odometry_delay=odometry_delay)
    assert push(drive, 7, Velocity(speed)).stop
    assert drive.distance > 0.1


@WITH_AND_WITHOUT_ODOMETRY
@pytest.mark.parametrize('background', [ROOM, HALL])
@pytest.mark.slow(keep=1)
def test_s7_a_wall_inside_the_minimum_range_is_never_forgotten_and_never_a_trap(
    background, odometry_delay
):
    drive = start(scene(background, wall=1.0), range_min=0.45, odometry_delay=odometry_delay)
    decision = push(drive, DARK_TIME + 10)
    assert decision.reason.startswith("obstacle: 'scan' no longer sees but remembers something")
    assert drive.gap() < 0.2
    assert push(drive, 2, BACKWARD).velocity == BACKWARD


def test_s7_a_crawl_slower_than_the_odometrys_noise_still_moves_remembered_points():
    drive = start(scene(ROOM, posts=[0.34]), range_min=0.3, scan_period=8)
    assert push(drive, 16, Velocity(0.009)).cause == 'obstacle'


@WITH_AND_WITHOUT_ODOMETRY
def test_s7_a_post_inside_the_minimum_range_is_remembered_after_a_full_turn(odometry_delay):
    drive = start(scene(HALL, posts=[0.8]), range_min=0.45, odometry_delay=odometry_delay)
    push(drive, 9)
    while drive.yaw < math.tau - 0.45:
        drive.cycle(SPIN)
    push(drive, 1, STILL)
    assert push(drive, 4).cause == 'obstacle'


@pytest.mark.parametrize('spelling', ['inf', 'nan', 'zero, unset'])
@pytest.mark.parametrize(
    ('background', 'obstacle', 'seconds'),
    [
        (ROOM, 'wall', DARK_TIME + 5),
        (HALL, 'wall', 28),
        (ROOM, 'leg', DARK_TIME + 5),
        (HALL, 'leg', 28),
    ],
)
@pytest.mark.slow(keep=2)
def test_s7_an_obstacle_that_the_robot_stopped_for_is_remembered_when_it_turns_dark(
    spelling, background, obstacle, seconds
):
    world = scene(background, wall=0.6) if obstacle == 'wall' else scene(background, posts=[0.7])
    drive = start(world, spelling, scan_period=8)
    push(drive, 3)
    drive.dark = lambda _: [1]
    assert push(drive, seconds).stop


@WITH_AND_WITHOUT_ODOMETRY
@pytest.mark.parametrize('background', [ROOM, HALL])
@pytest.mark.parametrize('seed', range(10))
@pytest.mark.slow(keep=2)
def test_s7_a_leg_that_returns_on_three_scans_in_ten_is_not_touched(
    seed, background, odometry_delay
):
    world = scene(background, posts=[1.2 + 0.05j])
    drive = start(world, seed=seed, scan_period=8, odometry_delay=odometry_delay)
    drive.dark = lambda _: [1] if drive.random.random() > 0.3 else []
    assert push(drive, 15).cause == 'obstacle'


@pytest.mark.parametrize('range_min', [0.1, 0.45])
def test_s7_a_return_from_beyond_clears_an_obstacle_at_once(range_min):
    drive = start(scene(ROOM, posts=[0.8]), range_min=range_min)
    push(drive, 4)
    drive.world.posts[0] = 100
    assert seconds_until_it_moves(drive) < 0.8


@WITH_AND_WITHOUT_ODOMETRY
@pytest.mark.parametrize('walk', [0.4j, -1.5j, 1.0, 0.5 + 0.5j])
@pytest.mark.parametrize('scan_period', [2, 8])
@pytest.mark.slow(keep=2)
def test_s7_someone_who_leaves_an_open_hall_holds_the_robot_no_longer_than_a_dark_post(
    walk, scan_period, odometry_delay
):
    world = scene(HALL, posts=[1.0], radius=0.2)
    drive = start(world, scan_period=scan_period, odometry_delay=odometry_delay)
    push(drive, 5)
    for cycle in range(round((DARK_TIME + 8) / 0.05)):
        world.posts[0] += walk * 0.05 if cycle < 80 else 100j
        drive.cycle(FORWARD)
    assert drive.distance > 1.5


@WITH_AND_WITHOUT_ODOMETRY
def test_s7_someone_who_leaves_from_inside_the_minimum_range_is_kept_until_a_reset(odometry_delay):
    world = scene(HALL, posts=[1.0], radius=0.15)
    drive = start(world, range_min=0.45, scan_period=8, odometry_delay=odometry_delay)
    push(drive, 9)
    assert seconds_until_it_moves(drive, 0.7j, limit=5) == INF
    assert 'call watchdog/reset' in push(drive, 0.1).detail
    assert drive.watchdog.reset(drive.now) == (True, 'forgot what the sensors no longer see')
    assert drive.watchdog.reset(drive.now) == (True, 'nothing was latched')
    assert 'no sensor has yet shown' in push(drive, 1).detail
    assert push(drive, 9).velocity == FORWARD


def test_s7_s10_the_reset_of_a_latch_or_of_a_robot_that_is_not_held_forgets_nothing():
    drive = held_by_a_post_too_near_to_see()
    drive.watchdog.on_emergency_stop(True)
    drive.watchdog.on_emergency_stop(False)
    assert drive.watchdog.reset(drive.now) == (True, 'released')
    push(drive, 1, STILL)
    assert drive.watchdog.reset(drive.now) == (True, 'nothing was latched')
    assert push(drive, 6).cause == 'obstacle'


def test_s7_someone_who_walks_ahead_leaves_no_lasting_trail():
    drive = start(scene(HALL, posts=[0.6], radius=0.2))
    for _ in range(160):
        drive.world.posts[0] += 0.8 * 0.05
        drive.cycle(FORWARD)
    assert drive.distance > 1.1


@WITH_AND_WITHOUT_ODOMETRY
def test_s7_an_obstacle_that_vanishes_with_no_background_is_forgotten_in_the_end(odometry_delay):
    drive = start(scene(HALL, posts=[0.8]), scan_period=8, odometry_delay=odometry_delay)
    push(drive, 4)
    drive.world.posts[0] = 100
    assert DARK_TIME - 3 < seconds_until_it_moves(drive) < DARK_TIME + 1


def in_a_hall(rig, seconds, readings=None, request=FORWARD, **scan):
    readings = {range(150, 210): 5.0} | (readings or {})
    return rig.run(seconds, request, readings, background=INF, **scan)[-1]


@pytest.mark.parametrize(
    ('seen_for', 'steps_to', 'kept_for'),
    [(0.4, 0.7, 0.2), (1.8, 0.7, 0.9), (0.4, 0.9, 3.0), (0.4, INF, 3.0), (2.2, 0.7, DARK_TIME)],
)
def test_s7_a_moving_obstacle_expires_soon_and_a_stationary_one_late(seen_for, steps_to, kept_for):
    rig = Rig(release_delay=0.1)
    in_a_hall(rig, 0.1, request=STILL)
    in_a_hall(rig, seen_for, {range(-3, 4): 0.25})
    in_a_hall(rig, 0.05, {range(10, 14): steps_to})
    assert 'remembers' in in_a_hall(rig, kept_for - 0.1).detail
    assert not in_a_hall(rig, 0.25).stop


@pytest.mark.parametrize('background', [INF, 7.0])
@pytest.mark.parametrize('radius', [0.015, 0.04])
@pytest.mark.parametrize('phase', range(6))
@pytest.mark.slow(keep=2)
def test_s7_a_fast_robot_stops_for_a_post_that_returns_on_one_scan_in_six(
    phase, radius, background
):
    settings = {'max_linear_speed': 1.0, 'linear_deceleration': 1.0, 'allow_empty_world': True}
    drive = start(scene(background, posts=[5.0], radius=radius), settings=settings, scan_period=8)
    drive.dark = lambda _: [] if drive.steps // 8 % 6 == phase else [1]
    assert push(drive, 9, Velocity(1.0)).cause == 'obstacle'


@pytest.mark.parametrize('background', [ROOM, HALL])
@pytest.mark.parametrize('scale', [0.97, 1.03])
@pytest.mark.parametrize('side', [-0.24, 0.24])
@pytest.mark.slow(keep=1)
def test_s7_the_robot_does_not_graze_a_dark_post_that_drifting_odometry_has_moved(
    side, scale, background
):
    drive = start(scene(background, posts=[0.8 + side * 1j]), acceleration=5)
    drive.odometry = lambda true: true.scaled(scale)
    push(drive, 3, STILL)
    drive.dark = lambda _: [1]
    while drive.yaw < 2 * math.tau - 0.4:
        drive.cycle(SPIN)
    push(drive, 1, STILL)
    push(drive, 2, Velocity(yaw=(2 * math.tau - drive.yaw) / 2))
    push(drive, 6)
    assert drive.distance > 0.1


def test_s3_s7_the_robot_does_not_hit_a_dark_post_that_stuck_odometry_has_moved():
    drive = start(scene(HALL, posts=[0.6]))
    push(drive, 3)
    drive.dark = lambda _: [1]
    push(drive, 0.4, BACKWARD)
    drive.odometry = lambda true: Velocity(-0.1)
    drive.is_stalled = True
    push(drive, 3, Velocity(-0.1 / 3))
    drive.odometry, drive.is_stalled = lambda true: true, False
    assert push(drive, 5).cause == 'obstacle'


@pytest.mark.parametrize(('dark_for', 'is_stationary'), [(0.1, True), (2.9, True), (3.1, False)])
def test_s7_an_obstacle_that_reappears_in_place_counts_as_stationary(dark_for, is_stationary):
    rig = Rig()
    for _ in range(2):
        in_a_hall(rig, 0.05, {range(-3, 4): 0.25}, STILL)
        in_a_hall(rig, dark_for, request=STILL)
    assert in_a_hall(rig, 3).stop == is_stationary


@pytest.mark.parametrize('bearing', [0, 180])
@pytest.mark.parametrize(('gap', 'is_shadow'), [(15, False), (24, True), (38, True), (48, False)])
def test_s7_a_gap_in_the_background_as_wide_as_the_obstacle_is_its_shadow(bearing, gap, is_shadow):
    def sector(width):
        return range(bearing - width // 2, bearing + width - width // 2)

    rig, request = Rig(), BACKWARD if bearing else FORWARD
    rig.run(0.5, STILL, {sector(30): 0.25}, background=3.0)
    assert rig.run(4, request, {sector(gap): INF}, background=3.0)[-1].stop == is_shadow


@pytest.mark.parametrize(
    ('width', 'through', 'is_gone'), [(30, 0, True), (30, 8, False), (80, 0, False), (8, 0, False)]
)
def test_s7_one_return_through_the_middle_of_a_leg_clears_all_of_it(width, through, is_gone):
    rig = Rig()
    in_a_hall(rig, 3, {range(-width // 2, width // 2): 0.25})
    assert in_a_hall(rig, 1, {through: 3.0}).stop != is_gone


@pytest.mark.parametrize('background', [ROOM, HALL])
def test_s5_a_single_beam_return_counts_once_the_next_scan_confirms_it(background):
    rig, far = Rig(), {range(150, 210): 5.0}
    rig.step(FORWARD, far, background=background)
    assert not rig.step(FORWARD, far | {0: 0.25}, background=background).stop
    assert rig.step(FORWARD, far | {1: 0.26}, background=background).stop
    assert rig.step(BACKWARD, far | {range(180, 182): 0.25}, background=background).stop


@pytest.mark.parametrize(('beams', 'is_slowed'), [(72, False), (45, True)])
def test_s5_on_a_coarse_lidar_one_beam_is_wider_than_dust_and_counts_at_once(beams, is_slowed):
    rig, ranges = Rig(odometry=FORWARD), np.full(beams, 3.0)
    layout = {'angle_min': 0.0, 'angle_increment': math.tau / beams}
    rig.step(FORWARD, ranges=ranges, **layout)
    decision = rig.step(FORWARD, ranges=np.append(0.4, ranges[1:]), **layout)
    assert (decision.cause == 'slowed') == is_slowed


@pytest.mark.parametrize('lidar', [{'beams': 360}, {'beams': 1440, 'scan_period': 2}])
@pytest.mark.parametrize('background', [ROOM, HALL])
@pytest.mark.slow(keep=1)
def test_s5_the_robot_keeps_most_of_its_speed_in_dust(lidar, background):
    drive = start(scene(background), settings={'allow_empty_world': True}, dust=0.001, **lidar)
    push(drive, 20)
    assert drive.distance > 0.85 * 20 * 0.25


@pytest.mark.parametrize(('beams', 'stops'), [(1, False), (2, True)])
def test_s7_a_dropout_too_narrow_for_an_obstacle_keeps_nothing(beams, stops):
    rig = Rig(odometry=STILL)
    rig.step(FORWARD, {0: 0.25})
    assert rig.run(1, FORWARD, {range(beams): NAN})[-1].stop == stops


def test_s7_a_passer_by_does_not_erase_a_remembered_obstacle():
    drive = start(scene(HALL, posts=[0.7, 0.9 - 2j]))
    push(drive, 3)
    drive.dark = lambda _: [1]
    push(drive, 2)
    for _ in range(100):
        drive.world.posts[1] += 0.05j
        push(drive, 0.05)
    assert 'remembers' in push(drive, 5).reason


def test_s7_what_was_seen_inside_the_body_is_not_remembered():
    rig = Rig(odometry=STILL)
    in_a_hall(rig, 1, {range(-20, 20): 0.15})
    assert not in_a_hall(rig, 0.6).stop


@pytest.mark.parametrize('background', [ROOM, HALL])
@pytest.mark.parametrize('walk', [1.0j, -0.4j])
@pytest.mark.slow(keep=1)
def test_s7_s9_a_post_that_goes_dark_just_as_someone_walks_behind_it_is_kept(background, walk):
    drive = start(scene(background, posts=[0.7, 0.95 - 3 * walk]))
    push(drive, 3)
    for cycle in range(120):
        drive.world.posts[1] += walk * 0.05
        drive.dark = lambda _, cycle=cycle: [1] if cycle >= 60 else []
        push(drive, 0.05)
    assert 'remembers' in push(drive, 20).reason


def test_s7_a_paused_clock_or_a_dead_lidar_erases_nothing():
    rig = Rig(odometry=STILL)
    in_a_hall(rig, 2.5, {0: 0.25})
    rig.step(FORWARD, elapsed=-500, silent=['scan'])
    rig.run(DARK_TIME + 1, FORWARD, silent=['scan'])
    assert 'remembers' in in_a_hall(rig, 1).reason


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize('wait', [2, 4 * DARK_TIME])
@pytest.mark.parametrize(('view', 'mount'), [(180, 0.2), (270, 0.3)])
def test_s7_a_corner_does_not_swing_into_what_has_passed_out_of_view(wait, view, mount):
    world = scene(ROOM, posts=[0.75 + 0.27j])
    settings = {'footprint': RECTANGLE, 'scan_mounts': [f'{mount} 0 0'], 'allow_blind_turns': True}
    drive = start(world, settings=settings, field_of_view=math.radians(view))
    while drive.distance < 0.78:
        drive.cycle(FORWARD)
    push(drive, wait, STILL)
    assert 'remembers' in push(drive, 3, Velocity(yaw=-1)).reason


def held_by_a_post_too_near_to_see(**hardware):
    drive = start(scene(HALL, posts=[0.9, 5 + 0.6j]), range_min=0.45, scan_period=8, **hardware)
    push(drive, 12)
    return drive


def test_s7_without_odometry_short_taps_backwards_and_a_long_wait_lose_nothing():
    drive = held_by_a_post_too_near_to_see(odometry_delay=None)
    for _ in range(3):
        push(drive, 0.15, BACKWARD)
        push(drive, 1, STILL)
    push(drive, DARK_TIME + 2, STILL)
    assert push(drive, 4).cause == 'obstacle'


def test_s7_a_passer_by_does_not_erase_a_post_inside_the_minimum_range():
    drive = held_by_a_post_too_near_to_see()
    for _ in range(160):
        drive.world.posts[1] -= 0.05
        push(drive, 0.05)
    assert push(drive, DARK_TIME + 5).cause == 'obstacle'


@pytest.mark.parametrize('glitch', [Velocity(yaw=11), Velocity(-2.5), Velocity(y=0.5)])
def test_s3_s7_an_odometry_glitch_does_not_move_a_remembered_post(glitch):
    drive = held_by_a_post_too_near_to_see()
    gap = drive.gap()
    drive.hardware.odometry_delay = None
    drive.watchdog.on_odometry(glitch, drive.now)
    push(drive, 0.1)
    drive.hardware.odometry_delay = 1
    push(drive, 3)
    assert drive.gap() == pytest.approx(gap, abs=0.001)


@pytest.mark.parametrize('jump', [3.0, -3.0, 1e9])
def test_s2_s7_a_clock_jump_does_not_move_a_remembered_post(jump):
    rig = Rig(odometry=STILL)
    decide, offset = rig.watchdog.decide, [0.0]
    rig.watchdog.decide = lambda now: decide(now, now - offset[0])
    in_a_hall(rig, 2.5, {range(-3, 4): 0.26})
    rig.now, offset[0] = rig.now + jump, jump
    assert in_a_hall(rig, 0.05).cause == 'clock'
    assert 'remembers something 0.04 m' in in_a_hall(rig, 0.7).reason


def test_s7_a_door_that_opens_on_a_large_hall_is_forgotten_in_the_end():
    wall = {bearing: 0.25 / math.cos(math.radians(bearing)) for bearing in range(-85, 86)}
    rig = Rig(odometry=STILL)
    rig.run(3, FORWARD, wall, background=2.0)
    opened = {'readings': wall | {range(-50, 50): INF}, 'background': 2.0, 'elapsed': 0.4}
    stops = [rig.step(FORWARD, **opened).stop for _ in range(80)]
    assert stops.index(False) * 0.4 == pytest.approx(DARK_TIME, abs=1)


@pytest.mark.parametrize('scan_period', [4, 16])
def test_s7_without_odometry_a_brief_reversal_is_not_taken_for_a_retreat(scan_period):
    hardware = {'odometry_delay': None, 'command_delay': 0, 'acceleration': 4.0}
    drive = start(scene(HALL, posts=[0.9]), range_min=0.45, scan_period=scan_period, **hardware)
    while drive.gap() > 0.25:
        drive.cycle(FORWARD)
    push(drive, 0.1, BACKWARD)
    assert push(drive, 4).stop


@pytest.mark.parametrize('rate', [2.0, -2.0])
@pytest.mark.parametrize('bearing', range(0, 20, 4))
@pytest.mark.slow(keep=2)
def test_s7_a_dark_post_is_kept_though_a_turning_sweep_skips_it(rate, bearing):
    post = 0.5 * np.exp(1j * np.radians(bearing))
    settings = {'max_angular_speed': 2.0}
    drive = start(scene(ROOM, posts=[post]), settings=settings, scan_period=8, acceleration=5)
    push(drive, 3, STILL)
    drive.dark = lambda _: [len(drive.world.starts)]
    while abs(drive.yaw - np.angle(post)) < math.tau - 1.1:
        drive.cycle(Velocity(yaw=rate))
    push(drive, 2, STILL)
    assert push(drive, 4).cause == 'obstacle'
