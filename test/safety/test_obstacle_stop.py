"""S5. The limits are restated here, so that loosening one takes two edits."""

import math

import numpy as np
import pytest
from scenes import ROOM, push, scene, start
from watchdog_rig import (
    BACKWARD,
    FORWARD,
    LEFTWARD,
    RECTANGLE,
    RIGHTWARD,
    SPIN,
    STILL,
    Rig,
    first_decision,
    passes,
)

from grid_astar_planner.model.status import Level
from grid_astar_planner.model.velocity import Velocity

RADIUS, MARGIN, REACTION, BRAKING = 0.22, 0.03, 0.2, 0.5
BOX = {'footprint': RECTANGLE}
EITHER_SIDE = (-0.05, -0.01, -0.001, 0.001, 0.01, 0.05)


def stopping_distance(speed, age=0.0):
    return speed * (age + REACTION) + speed**2 / (2 * BRAKING) + MARGIN


@pytest.mark.parametrize('speed', [0.02, 0.1, 0.25])
@pytest.mark.parametrize('age', [0.0, 0.1, 0.45])
@pytest.mark.parametrize(
    ('settings', 'bearing', 'extent'),
    [({}, 0, RADIUS), ({}, 180, RADIUS), ({}, 60, RADIUS), (BOX, 0, 0.3), (BOX, -90, 0.2)],
)
def test_s5_one_beam_limits_the_speed_exactly_at_the_stopping_distance(
    speed, age, settings, bearing, extent
):
    angle = math.radians(bearing)
    request = Velocity(speed * math.cos(angle), speed * math.sin(angle))
    for offset in EITHER_SIDE:
        reading = {bearing: extent + stopping_distance(speed, age) + offset}
        assert passes(request, reading, settings=settings, age=age) == (offset > 0), offset


@pytest.mark.parametrize('offset', EITHER_SIDE)
def test_s5_the_stopping_distance_follows_the_settings(offset):
    settings = {
        'robot_radius': 0.4,
        'max_linear_speed': 1.5,
        'linear_deceleration': 0.75,
        'reaction_time': 0.4,
        'safety_margin': 0.1,
    }
    reading = {0: 0.4 + 0.6 + 1.5 + 0.1 + offset}
    assert passes(Velocity(1.5), reading, settings=settings) == (offset > 0)


@pytest.mark.parametrize('offset', [-0.01, -0.001, 0.001, 0.01])
@pytest.mark.parametrize(('settings', 'bearing', 'half_width'), [({}, 70, RADIUS), (BOX, 31, 0.2)])
def test_s5_the_margin_holds_at_the_sides(offset, settings, bearing, half_width):
    reading = (half_width + MARGIN + offset) / math.sin(math.radians(bearing))
    for side in (1, -1):
        assert passes(FORWARD, {side * bearing: reading}, settings=settings) == (offset > 0)


def test_s5_a_curve_is_checked_on_its_own_side():
    left, right = Velocity(0.25, 0, 1), Velocity(0.25, 0, -1)
    assert [passes(v, {60: 0.3}) for v in (left, FORWARD, right)] == [False, True, True]
    assert [passes(v, {-60: 0.3}) for v in (left, FORWARD, right)] == [True, True, False]


def test_s5_a_corner_that_swings_into_something_stops_the_turn():
    ahead_of_the_corner = {60: 0.35}
    assert not passes(SPIN, ahead_of_the_corner, settings=BOX)
    assert passes(Velocity(yaw=0.2), ahead_of_the_corner, settings=BOX)
    assert passes(Velocity(yaw=-1), ahead_of_the_corner, settings=BOX)


@pytest.mark.parametrize('offset', [-0.001, 0.001])
def test_s5_a_turn_on_the_spot_needs_the_circumscribed_circle_and_the_margin(offset):
    wall = {range(55, 125): math.hypot(0.3, 0.2) + MARGIN + offset}
    assert passes(SPIN, wall, settings=BOX) == (offset > 0)


@pytest.mark.parametrize('offset', EITHER_SIDE)
@pytest.mark.parametrize('request_', [Velocity(0.02), BACKWARD, STILL])
def test_s5_the_measured_motion_counts_whatever_is_requested(offset, request_):
    reading = {0: RADIUS + stopping_distance(0.6) + offset}
    assert passes(request_, reading, odometry=Velocity(0.6)) == (offset > 0)


def test_s5_a_measured_turn_counts():
    assert not passes(STILL, {60: 0.35}, settings=BOX, odometry=SPIN)


@pytest.mark.parametrize(('age', 'stops'), [(0.49, True), (0.51, False)])
def test_s5_odometry_counts_until_it_is_too_old(age, stops):
    rig = Rig(odometry=Velocity(0.6))
    rig.step(STILL)
    rig.odometry = None
    assert rig.step(STILL, {(0, 1): 0.6}, elapsed=age).stop == stops


@pytest.mark.parametrize('speed', [math.nan, math.inf, -1e308, 100.0])
@pytest.mark.parametrize('axis', Velocity._fields)
def test_s5_impossible_odometry_stops_the_robot_while_it_lasts(speed, axis):
    rig = Rig(odometry=Velocity(**{axis: speed}))
    assert {decision[:2] for decision in rig.run(1, FORWARD)} == {(Level.WARN, 'bad odometry')}
    assert "'odom'" in rig.step(FORWARD).detail
    rig.odometry = STILL
    assert rig.run(0.7, FORWARD, {0: 0.5})[-1].velocity == FORWARD
    assert rig.step(FORWARD, {(0, 1): 0.4}).cause == 'slowed'


def test_s5_without_odometry_the_robot_is_taken_to_coast():
    rig = Rig()
    rig.run(1, FORWARD)
    decisions = rig.run(1, BACKWARD, {(0, 1): 0.24})
    assert all(decision.stop for decision in decisions[:13])  # 0.2 s, then 0.5 s of braking
    assert [decision.velocity for decision in decisions[15:]] == [BACKWARD] * 5


def test_s5_without_odometry_a_swerve_to_the_side_may_be_slow_to_take_effect():
    rig = Rig(max_linear_speed=1.5, linear_deceleration=1.0)
    rig.run(2, Velocity(0.7))
    assert rig.run(0.3, Velocity(0.7, 0.7))[-1].cause == 'clear'
    assert rig.step(Velocity(0.7, 0.7), {(0, 1): 0.6}).stop


def test_s5_an_old_scan_is_judged_from_where_the_robot_has_got_to():
    def decision_after_turning(rate):
        rig = Rig(odometry=Velocity(yaw=rate), max_angular_speed=3.0)
        rig.step(STILL, {80: 0.255})
        rig.run(0.4, STILL, silent=['scan'])
        rig.odometry = STILL
        rig.watchdog.on_odometry(STILL, rig.now)
        return rig.step(FORWARD, silent=['scan'])

    assert decision_after_turning(3.0).cause == 'obstacle'
    assert decision_after_turning(-3.0).velocity == FORWARD


@pytest.mark.parametrize('side', [1, -1])
def test_s5_the_robot_does_not_swing_round_a_corner_into_what_the_corner_hides(side):
    fast = {'max_linear_speed': 1.0, 'max_angular_speed': 2.0, 'linear_deceleration': 0.4}
    curve = Velocity(1.0, 0, 2.0 * side)
    options = {'settings': fast | {'angular_deceleration': 0.8}, 'odometry': curve}
    # The robot circles a pillar. Invalid beams beside the pillar's far edge cast no shadow.
    pillar = {range(70 * side, 91 * side, side): 0.5, 91 * side: math.nan}
    assert not passes(curve, pillar, **options)
    assert passes(curve, pillar | {69 * side: 0.55, 68 * side: math.nan}, **options)


def test_s5_each_lidar_can_stop_the_robot():
    rig = Rig(scan_topics=['front', 'rear'], scan_mounts=['0.2 0 0', '-0.2 0 3.14159'])
    rig.step(STILL)
    decision = rig.step(BACKWARD, {0: 0.05, 1: 0.051}, silent=['front'])
    assert decision.reason == (
        "obstacle: 'rear' sees something 0.03 m from the body, behind (+180 deg); "
        'clear it or drive away'
    )


@pytest.mark.parametrize(
    ('request_', 'bearing', 'words'),
    [
        (FORWARD, 10, 'ahead (+10 deg)'),
        (LEFTWARD, 80, 'to the left (+80 deg)'),
        (BACKWARD, -170, 'behind (-170 deg)'),
        (RIGHTWARD, -100, 'to the right (-100 deg)'),
    ],
)
def test_s12_the_status_says_where_the_nearest_obstacle_is(request_, bearing, words):
    decision = first_decision(request_, {bearing: 0.24, bearing - 5: 0.245, bearing + 5: 0.25})
    assert decision.level == Level.WARN
    assert f'0.02 m from the body, {words}' in decision.reason


@pytest.mark.parametrize('settings', [{}, BOX])
@pytest.mark.parametrize('gap', [-0.1, 0.0, 0.01, 0.029, 0.1])
def test_s5_the_robot_may_back_away_but_not_come_closer(settings, gap):
    ahead = {0: (0.3 if settings else RADIUS) + gap}
    assert passes(BACKWARD, ahead, settings=settings)
    assert not passes(FORWARD, ahead, settings=settings)
    assert passes(Velocity(0.0001), ahead, settings=settings) == (gap > MARGIN)


def test_s5_something_behind_does_not_stop_forward_travel():
    assert passes(FORWARD, {range(100, 261): 0.225})


@pytest.mark.parametrize('ahead', [0.1, 0.24])
def test_s5_the_robot_may_back_away_only_as_far_as_there_is_room(ahead):
    assert passes(BACKWARD, {0: ahead, 180: 0.37})
    assert not passes(BACKWARD, {0: ahead, 180: 0.36})


@pytest.mark.parametrize('reading', [0.1, 0.22, 0.23, -math.inf])
def test_s5_a_round_robot_can_always_turn_on_the_spot(reading):
    assert passes(SPIN, background=reading)


@pytest.mark.parametrize(('noise', 'trapped'), [(0.01, False), (0.011, True)])
def test_s5_odometry_noise_does_not_trap_the_robot(noise, trapped):
    assert passes(BACKWARD, {0: 0.23}, odometry=Velocity(noise)) != trapped


@pytest.mark.parametrize('escape', [BACKWARD, SPIN])
def test_s5_moving_away_needs_no_wait(escape):
    rig = Rig()
    assert rig.step(FORWARD, {0: 0.25}).stop
    assert rig.step(escape, {0: 0.25}).velocity == escape


@pytest.mark.parametrize('delay', [0.1, 0.5, 2.0])
@pytest.mark.parametrize('offset', [-0.01, 0.01])
def test_s5_the_stop_lifts_after_a_clear_interval(delay, offset):
    rig = Rig(release_delay=delay) if delay != 0.5 else Rig()
    stopped = rig.step(FORWARD, {0: 0.25})
    later = rig.step(FORWARD, elapsed=delay + offset)
    assert later == stopped if offset < 0 else later.velocity == FORWARD


@pytest.mark.parametrize('clear_cycles', [1, 4, 9])
def test_s5_alternating_scans_stop_the_robot_at_once_and_without_flicker(clear_cycles):
    rig = Rig()
    rig.run(1, FORWARD)
    for _ in range(5):
        assert rig.step(FORWARD, {(0, 1): 0.25}).stop
        assert all(rig.step(FORWARD).stop for _ in range(clear_cycles))


def test_s1_a_flood_of_requests_during_a_stop_yields_only_zeros():
    rig = Rig()
    rig.step(FORWARD, {0: 0.25})
    for _ in range(1000):
        assert rig.step(FORWARD, {0: 0.25}, elapsed=0.001).velocity == STILL


def test_the_area_for_display_is_the_one_that_is_checked():
    rig = Rig()
    rig.step(FORWARD, age=0.1)
    outline = rig.watchdog.checked_area()
    front = RADIUS + stopping_distance(0.25, age=0.1)
    assert outline.max(axis=0) == pytest.approx((front, RADIUS + MARGIN), abs=0.002)
    assert outline.min(axis=0) == pytest.approx((-0.25, -0.25), abs=0.002)
    assert (np.diff(np.arctan2(outline[:, 1], outline[:, 0])) > 0).all()
    assert len(outline) >= 72

    rig.step(FORWARD, silent=['scan'], elapsed=1.0)
    assert np.hypot(*rig.watchdog.checked_area().T) == pytest.approx(RADIUS + MARGIN)


def test_the_area_for_display_follows_a_footprint_round_a_curve():
    rig = Rig(footprint='[[0.5, 0.2], [-0.1, 0.2], [-0.1, -0.2], [0.5, -0.2]]')
    rig.step(Velocity(0.25, 0, 1.0))
    outline = rig.watchdog.checked_area()
    # It ends 0.45 rad round a circle of 0.25 m, with the front left corner furthest left.
    corner = 0.25 * (1 - math.cos(0.45)) + 0.5 * math.sin(0.45) + 0.2 * math.cos(0.45)
    assert outline[:, 1].max() == pytest.approx(corner + MARGIN, abs=0.015)
    assert len(outline) <= 73


def test_s5_a_faster_request_on_the_same_scan_looks_further():
    rig = Rig(max_linear_speed=1.0)
    assert rig.step(Velocity(0.01), {0: 1.2}).cause == 'clear'
    assert rig.step(Velocity(1.0), silent=['scan']).cause == 'slowed'


def test_s7_the_memory_reaches_a_metre_beyond_the_largest_stopping_area():
    """That area ends 0.49 m from the centre. Each post then turns dark, and is driven up to."""
    causes = []
    for distance in (1.47, 1.51):
        rig, far = Rig(), {range(150, 210): 5.0}
        rig.run(2.5, STILL, far | {range(-2, 3): distance}, background=math.inf)
        causes.append(rig.run(9, FORWARD, far, background=math.inf)[-1].cause)
    assert causes == ['obstacle', 'clear']


@pytest.mark.parametrize('bearing', range(-90, 1, 15))
@pytest.mark.parametrize('distance', [0.33, 0.4, 0.5])
@pytest.mark.slow(keep=2)
def test_s5_a_base_that_sets_off_while_it_still_spins_hits_no_post(bearing, distance):
    fast = {'max_linear_speed': 1.0, 'max_angular_speed': 2.0, 'linear_deceleration': 1.0}
    drive = start(scene(ROOM, posts=[distance]), settings=fast, acceleration=5)
    while drive.yaw > -math.tau - math.radians(bearing):
        drive.cycle(Velocity(yaw=-2))
    push(drive, 1.5, Velocity(1.0))
    assert drive.gap() > MARGIN / 2


def test_s5_a_stop_for_an_obstacle_gives_its_place_and_a_stop_for_blindness_none():
    assert first_decision(FORWARD, {0: 0.25}).obstacle == pytest.approx(0.25, abs=0.01)
    assert first_decision(BACKWARD, view=(-90, 90)).obstacle is None
