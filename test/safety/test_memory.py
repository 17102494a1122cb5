"""S17 and S18: what a lidar has shown is avoided until it is seen to be gone, and no longer."""

import math

import numpy as np
import pytest
from proving_ground import Drive, Hardware, World
from watchdog_rig import BACKWARD, FORWARD, RECTANGLE, SPIN, STILL, Rig

from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.watchdog import WatchdogConfig

INF, NAN = math.inf, math.nan
ROOM, HALL = 3.0, INF  # the range of a beam that passes everything
BRIEF, LONG = 2.0, 30.0  # s
SPELLINGS = {
    'inf': (INF, {}),
    'zero': (0.0, {'zero_range_is_clear': True}),
    'negative': (-1.0, {'zero_range_is_clear': True}),
    'nan': (NAN, {'nan_range_is_clear': True}),
    'zero, unset': (0.0, {}),
    'nan, unset': (NAN, {}),
}
WITH_AND_WITHOUT_ODOMETRY = pytest.mark.parametrize('odometry_delay', [1, None])


def scene(backdrop, *, wall=None, posts=(), radius=0.02):
    """A far wall stands behind the robot, so that its lidar always has a return."""
    starts = np.array([-2.5 - 2j] + ([wall - 3j] if wall else []))
    posts = np.array(posts, complex)
    return World(starts, starts.conj(), posts, np.full(len(posts), radius), backdrop)


def start(world, spelling='inf', settings=None, seed=0, **hardware):
    nothing, no_return = SPELLINGS[spelling]
    config = WatchdogConfig().changed(**{'scan_mounts': ['0 0 0']} | no_return | (settings or {}))
    usual = {'no_return': nothing, 'too_near': nothing, 'stamp': 'end', 'noise': 0.005}
    return Drive(config, Hardware(**usual | hardware), world, np.random.default_rng(seed))


def push(drive, seconds, request=FORWARD):
    """Return the last verdict. Nothing may be touched meanwhile."""
    for _ in range(round(seconds / 0.05)):
        verdict = drive.cycle(request)
        assert drive.gap() > 0.01
    return verdict


def seconds_until_it_moves(drive, walk=0j, limit=40.0):
    """The first post walks at that velocity for 4 s, and is then out of sight."""
    for cycle in range(round(limit / 0.05)):
        drive.world.posts[0] += walk * 0.05 if cycle < 80 else 100j
        verdict = drive.cycle(FORWARD)
        if verdict.velocity == FORWARD or (
            verdict.cause == 'giving way' and verdict.velocity.x > 0.1
        ):
            return cycle * 0.05
    return INF


@WITH_AND_WITHOUT_ODOMETRY
@pytest.mark.parametrize('spelling', SPELLINGS)
@pytest.mark.parametrize(('speed', 'radius'), [(0.1, 0.025), (0.1, 0.15), (0.25, 0.01)])
@pytest.mark.slow(keep=4)
def test_s17_it_stops_short_of_a_post_that_enters_the_blind_ring(
    spelling, speed, radius, odometry_delay
):
    world = scene(ROOM, posts=[0.5 + radius], radius=radius)
    nose = {'scan_mounts': ['0.15 0 0']}
    drive = start(world, spelling, nose, range_min=0.15, odometry_delay=odometry_delay)
    assert push(drive, 7, Velocity(speed)).stop
    assert drive.distance > 0.1


@WITH_AND_WITHOUT_ODOMETRY
@pytest.mark.parametrize('backdrop', [ROOM, HALL])
@pytest.mark.slow(keep=1)
def test_s17_a_wall_inside_a_wide_blind_ring_is_never_forgotten_and_never_a_trap(
    backdrop, odometry_delay
):
    drive = start(scene(backdrop, wall=1.0), range_min=0.45, odometry_delay=odometry_delay)
    verdict = push(drive, LONG + 10)
    assert verdict.reason.startswith("obstacle: 'scan' no longer sees but remembers something")
    assert drive.gap() < 0.2
    assert push(drive, 2, BACKWARD).velocity == BACKWARD


def test_s17_a_crawl_below_the_noise_of_odometry_is_reckoned_too():
    drive = start(scene(ROOM, posts=[0.34]), range_min=0.3, scan_period=8)
    assert push(drive, 16, Velocity(0.009)).cause == 'obstacle'


@WITH_AND_WITHOUT_ODOMETRY
def test_s17_it_is_still_known_after_a_full_turn(odometry_delay):
    drive = start(scene(HALL, posts=[0.8]), range_min=0.45, odometry_delay=odometry_delay)
    push(drive, 4)
    while drive.yaw < math.tau - 0.45:
        drive.cycle(SPIN)
    push(drive, 1, STILL)
    assert push(drive, 4).cause == 'obstacle'


@pytest.mark.parametrize('spelling', ['inf', 'nan', 'zero, unset'])
@pytest.mark.parametrize(
    ('backdrop', 'thing', 'seconds'),
    [
        (ROOM, 'wall', LONG + 5),
        (HALL, 'wall', LONG + 5),
        (ROOM, 'leg', LONG + 5),
        (HALL, 'leg', 28),
    ],
)
@pytest.mark.slow(keep=2)
def test_s17_what_was_stopped_for_and_then_returns_nothing_is_remembered(
    spelling, backdrop, thing, seconds
):
    world = scene(backdrop, wall=0.6) if thing == 'wall' else scene(backdrop, posts=[0.7])
    drive = start(world, spelling, scan_period=8)
    push(drive, 3)
    drive.dark = lambda _: [1]
    assert push(drive, seconds).stop


@WITH_AND_WITHOUT_ODOMETRY
@pytest.mark.parametrize('backdrop', [ROOM, HALL])
@pytest.mark.parametrize('seed', range(3))
@pytest.mark.slow(keep=2)
def test_s17_a_leg_that_returns_on_three_scans_in_ten_is_not_touched(
    seed, backdrop, odometry_delay
):
    world = scene(backdrop, posts=[1.2 + 0.05j])
    drive = start(world, seed=seed, scan_period=8, odometry_delay=odometry_delay)
    drive.dark = lambda _: [1] * (drive.random.random() > 0.3)
    assert push(drive, 15).cause == 'obstacle'


@pytest.mark.parametrize('range_min', [0.1, 0.45])
def test_s18_a_return_from_beyond_frees_it_at_once(range_min):
    drive = start(scene(ROOM, posts=[0.8]), range_min=range_min)
    push(drive, 4)
    drive.world.posts[0] = 100
    assert seconds_until_it_moves(drive) < 0.8


@WITH_AND_WITHOUT_ODOMETRY
@pytest.mark.parametrize('walk', [0.4j, -1.5j, 1.0, 0.5 + 0.5j])
@pytest.mark.parametrize('scan_period', [2, 8])
@pytest.mark.slow(keep=2)
def test_s18_someone_who_steps_away_in_an_open_hall_holds_it_only_briefly(
    walk, scan_period, odometry_delay
):
    world = scene(HALL, posts=[1.0], radius=0.2)
    drive = start(world, scan_period=scan_period, odometry_delay=odometry_delay)
    push(drive, 5)
    assert seconds_until_it_moves(drive, walk) < BRIEF + 2
    assert push(drive, 3).velocity == FORWARD


@WITH_AND_WITHOUT_ODOMETRY
def test_s18_someone_who_steps_out_of_the_blind_ring_does_not_hold_it_for_good(odometry_delay):
    world = scene(HALL, posts=[1.0], radius=0.15)
    drive = start(world, range_min=0.45, scan_period=8, odometry_delay=odometry_delay)
    push(drive, 5)
    assert seconds_until_it_moves(drive, 0.7j) < LONG + 2


def test_s18_someone_who_walks_ahead_leaves_no_lasting_trail():
    drive = start(scene(HALL, posts=[0.6], radius=0.2))
    for _ in range(160):
        drive.world.posts[0] += 0.8 * 0.05
        drive.cycle(FORWARD)
    assert drive.distance > 1.1


@WITH_AND_WITHOUT_ODOMETRY
def test_s18_what_vanishes_in_the_open_unseen_is_given_up_in_the_end(odometry_delay):
    drive = start(scene(HALL, posts=[0.8]), scan_period=8, odometry_delay=odometry_delay)
    push(drive, 4)
    drive.world.posts[0] = 100
    assert LONG - 3 < seconds_until_it_moves(drive) < LONG + 1


def in_a_hall(rig, seconds, readings=None, **scan):
    readings = {range(150, 210): 5.0} | (readings or {})
    return rig.run(seconds, FORWARD, readings, background=INF, **scan)[-1]


def test_s18_a_speck_on_one_scan_is_forgotten_soon_but_not_at_once():
    rig = Rig(odometry=STILL)
    in_a_hall(rig, 1)
    in_a_hall(rig, 0.05, {0: 0.25})
    assert in_a_hall(rig, BRIEF + 0.3).stop
    assert not in_a_hall(rig, 0.5).stop


@pytest.mark.parametrize(('beams', 'stops'), [(1, False), (2, True)])
def test_s18_a_dropout_that_is_too_narrow_to_be_a_thing_keeps_nothing(beams, stops):
    rig = Rig(odometry=STILL)
    rig.step(FORWARD, {0: 0.25})
    assert rig.run(1, FORWARD, {range(beams): NAN})[-1].stop == stops


def test_s17_a_passer_by_does_not_erase_what_was_lost_before():
    drive = start(scene(HALL, posts=[0.7, 0.9 - 2j]))
    push(drive, 3)
    drive.dark = lambda _: [1]
    push(drive, 2)
    for _ in range(100):
        drive.world.posts[1] += 0.05j
        push(drive, 0.05)
    assert 'remembers' in push(drive, 5).reason


def test_s18_what_was_seen_inside_the_body_is_not_remembered():
    rig = Rig(odometry=STILL)
    in_a_hall(rig, 1, {range(-20, 20): 0.15})
    assert not in_a_hall(rig, 0.6).stop


def test_s17_a_memory_that_drifts_into_the_body_still_lets_it_back_away():
    rig = Rig(odometry=STILL, footprint=RECTANGLE)
    in_a_hall(rig, 0.2, {0: 0.35})
    rig.odometry = FORWARD
    in_a_hall(rig, 0.4)
    rig.odometry = STILL
    assert 'remembers something 0.00 m from the body, ahead' in in_a_hall(rig, 1).reason
    assert rig.step(BACKWARD, {180: 5.0}, background=INF).velocity == BACKWARD


def test_s17_a_paused_clock_or_a_silent_lidar_erases_nothing():
    rig = Rig(odometry=STILL)
    in_a_hall(rig, 1, {0: 0.35})
    rig.step(FORWARD, elapsed=-500, silent=['scan'])
    rig.run(LONG + 1, FORWARD, silent=['scan'])
    assert 'remembers' in in_a_hall(rig, 1).reason


def test_s17_a_corner_does_not_swing_into_what_has_passed_out_of_view():
    world = scene(ROOM, posts=[0.75 + 0.27j])
    settings = {'footprint': RECTANGLE, 'scan_mounts': ['0.2 0 0'], 'allow_blind_turns': True}
    drive = start(world, settings=settings, field_of_view=math.pi)
    while drive.distance < 0.78:
        drive.cycle(FORWARD)
    push(drive, 2, STILL)
    assert 'remembers' in push(drive, 3, Velocity(yaw=-1)).reason


def held_by_a_post_in_the_ring(**hardware):
    drive = start(scene(HALL, posts=[0.9, 5 + 0.6j]), range_min=0.45, scan_period=8, **hardware)
    push(drive, 5)
    return drive


def test_s17_without_odometry_short_taps_backwards_and_a_long_wait_lose_nothing():
    drive = held_by_a_post_in_the_ring(odometry_delay=None)
    for _ in range(3):
        push(drive, 0.15, BACKWARD)
        push(drive, 1, STILL)
    push(drive, LONG + 2, STILL)
    assert push(drive, 4).cause == 'obstacle'


def test_s17_a_passer_by_does_not_erase_what_is_in_the_ring():
    drive = held_by_a_post_in_the_ring()
    for _ in range(160):
        drive.world.posts[1] -= 0.05
        push(drive, 0.05)
    assert push(drive, LONG + 5).cause == 'obstacle'


@pytest.mark.parametrize('glitch', [Velocity(yaw=11), Velocity(-2.5), Velocity(y=0.5)])
def test_s17_s20_a_glitch_of_the_odometry_does_not_move_it(glitch):
    drive = held_by_a_post_in_the_ring()
    gap = drive.gap()
    drive.hardware.odometry_delay = None
    drive.watchdog.on_odometry(glitch, drive.now)
    push(drive, 0.1)
    drive.hardware.odometry_delay = 1
    push(drive, 3)
    assert drive.gap() == pytest.approx(gap, abs=0.001)


@pytest.mark.parametrize('jump', [3.0, -3.0, 1e9])
def test_s13_s17_nor_does_a_jump_of_the_clock(jump):
    rig = Rig(odometry=FORWARD)
    decide, offset = rig.watchdog.decide, [0.0]
    rig.watchdog.decide = lambda now: decide(now, now - offset[0])
    in_a_hall(rig, 0.05, {range(-3, 4): 0.5}, range_min=0.49)
    in_a_hall(rig, 0.2, range_min=0.49)
    rig.now, offset[0] = rig.now + jump, jump
    assert in_a_hall(rig, 0.05, range_min=0.49).cause == 'clock'
    assert 'remembers something 0.04 m' in in_a_hall(rig, 0.7, range_min=0.49).reason


def test_s18_a_door_that_lifts_on_a_large_hall_does_not_hold_it_for_good():
    rig = Rig(odometry=STILL)
    rig.run(1, FORWARD, {range(-50, 50): 0.25}, background=2.0)
    opened = {'readings': {range(-50, 50): INF}, 'background': 2.0, 'elapsed': 0.4}
    stops = [rig.step(FORWARD, **opened).stop for _ in range(310)]
    assert stops.index(False) * 0.4 == pytest.approx(120, abs=1)


@pytest.mark.parametrize('scan_period', [4, 16])
def test_s17_without_odometry_a_brief_reversal_is_not_taken_for_a_retreat(scan_period):
    hardware = {'odometry_delay': None, 'command_delay': 0, 'acceleration': 4.0}
    drive = start(scene(HALL, posts=[0.9]), range_min=0.45, scan_period=scan_period, **hardware)
    while drive.gap() > 0.25:
        drive.cycle(FORWARD)
    push(drive, 0.1, BACKWARD)
    assert push(drive, 4).stop


def test_s17_without_odometry_a_dark_leg_is_avoided_wherever_the_robot_may_have_got_to():
    """It may not have moved at all, and the leg would then still be in its way."""
    rig = Rig(max_linear_speed=1.0, linear_deceleration=1.0)
    rig.run(0.5, STILL, {range(-33, -27): 0.38}, background=3.0)
    dark = {'background': INF, 'readings': {range(100, 260): 3.0}}
    rig.run(0.2, Velocity(y=0.5), **dark)
    rig.run(0.8, STILL, **dark)
    assert rig.step(Velocity(0.5), **dark).cause == 'slowed'


@pytest.mark.parametrize(('bearing', 'remembered'), [(178, True), (-178, True), (160, False)])
def test_s17_a_turning_robots_sweep_can_miss_a_post_where_it_begins_and_ends(bearing, remembered):
    rig = Rig(odometry=Velocity(yaw=0.3))
    rig.run(0.3, STILL, background=3.0, scan_time=0.1)
    rig.step(STILL, {bearing: 0.25}, background=3.0, scan_time=0.1)
    assert rig.step(BACKWARD, background=3.0, scan_time=0.1).stop == remembered
