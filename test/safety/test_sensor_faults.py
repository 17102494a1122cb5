"""S1, S2 and S6: a lidar that is dead, blind, or not where it seems to be."""

import math

import numpy as np
import pytest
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
    make_scan,
    passes,
)

from grid_astar_planner.model.lidar import Lidar
from grid_astar_planner.model.status import Level
from grid_astar_planner.model.velocity import Velocity

NAN, INF = math.nan, math.inf
BOX = {'footprint': RECTANGLE}
TWO_LIDARS = {'scan_topics': ['front', 'rear'], 'scan_mounts': ['0.1 0 0', '-0.1 0 3.14159']}
HALF, THREE_QUARTERS = (-90, 90), (-135, 135)


@pytest.mark.parametrize('request_', [None, STILL, FORWARD, SPIN])
def test_s1_the_robot_starts_stopped(request_):
    decision = Rig().step(request_, silent=['scan'])
    assert (decision.velocity, decision.stop, decision.level) == (STILL, True, Level.WARN)
    assert decision.reason.startswith("no scan: 'scan' has sent nothing yet")


@pytest.mark.parametrize('age', [0.1, 0.49, 0.5, 0.51, 3.0])
def test_s2_a_scan_goes_stale_by_arrival(age):
    rig = Rig()
    rig.step(FORWARD, age=-0.09)
    decision = rig.step(FORWARD, silent=['scan'], elapsed=age)
    assert decision.velocity == (FORWARD if age <= 0.5 else STILL)
    assert (f'nothing for {age:.1f} s (scan_timeout 0.5 s)' in decision.reason) == (age > 0.5)


@pytest.mark.parametrize('age', [0.1, 0.49, 0.51, 999.0])
def test_s2_a_scan_is_stale_by_its_stamp(age):
    decision = first_decision(FORWARD, age=age)
    assert decision.velocity == (FORWARD if age <= 0.5 else STILL)
    assert (f"stale scan: 'scan' is stamped {age:.1f} s ago" in decision.reason) == (age > 0.5)


@pytest.mark.parametrize('lead', [0.0, 0.099, 0.101, 1e9, NAN])
def test_s2_a_stamp_may_not_lie_in_the_future(lead):
    decision = first_decision(FORWARD, age=-lead)
    assert decision.cause == ('clear' if lead < 0.1 else 'bad stamp')
    assert (f'{lead:.2f} s ahead' in decision.reason) == decision.stop


def test_s2_one_stamp_from_the_far_future_does_not_spoil_the_later_ones():
    rig = Rig()
    rig.step(FORWARD, age=-1e6)
    assert rig.run(0.6, FORWARD)[-1].velocity == FORWARD


@pytest.mark.parametrize(('advance', 'stops'), [(-0.01, True), (0.0, True), (0.001, False)])
def test_s2_a_stamp_may_not_repeat(advance, stops):
    rig = Rig()
    rig.step(FORWARD)
    decision = rig.step(FORWARD, stamp=rig.now + advance)
    assert decision.reason.startswith("bad stamp: 'scan' repeats") == stops


@pytest.mark.parametrize(
    ('fields', 'words'),
    [
        ({'ranges': np.empty(0)}, 'it has 0 beams'),
        ({'ranges': np.ones(1)}, 'it has 1 beams'),
        ({'angle_min': NAN}, 'angle_min is nan'),
        ({'angle_increment': 0.0}, 'angle_increment is 0'),
        ({'angle_increment': 9e-5}, 'angle_increment is 9e-05'),
        ({'angle_increment': NAN}, 'angle_increment is nan'),
        ({'angle_increment': INF}, 'more than a full turn'),
        ({'angle_increment': -1.0}, 'more than a full turn'),
        ({'angle_increment': math.radians(1.06)}, 'more than a full turn'),
        ({'angle_max': math.radians(182)}, 'it has 360 beams, but its angles call for 363'),
        ({'angle_max': math.radians(176)}, 'call for 357'),
        ({'angle_max': NAN}, 'call for nan'),
        ({'range_min': -0.1}, 'range_min is -0.1'),
        ({'range_min': 10.0}, 'range_min is 10 and range_max is 10'),
        ({'range_max': NAN}, 'range_max is nan'),
        ({'ranges': np.ones(35), 'angle_increment': -0.176}, 'max_blind_angle'),
    ],
)
def test_s2_a_malformed_scan_stops_the_robot(fields, words):
    rig = Rig()
    rig.step(SPIN)
    decision = rig.step(SPIN, **fields)
    assert (decision.cause, decision.velocity) == ('bad scan', STILL)
    assert words in decision.reason


@pytest.mark.parametrize(
    'fields',
    [
        {'angle_max': math.radians(181)},
        {'angle_max': math.radians(177)},
        {'view': (-180, 180)},
        {'view': (0, 359)},
        {'view': (180, -179)},
        {'view': (0, 370)},
        {'range_min': 0.0, 'range_max': INF},
        {'ranges': np.ones(36), 'angle_increment': 0.175},
    ],
)
def test_s2_the_quirks_of_real_drivers_are_no_fault(fields):
    assert passes(FORWARD, **fields)
    assert passes(BACKWARD, **fields)


@pytest.mark.parametrize('dead', ['front', 'rear'])
def test_s2_either_of_two_lidars_going_dead_stops_the_robot(dead):
    rig = Rig(**TWO_LIDARS)
    assert rig.step(FORWARD).velocity == FORWARD
    assert rig.run(0.6, FORWARD, silent=[dead])[-1].reason.startswith(f"stale scan: '{dead}'")


def test_s2_a_lidar_that_comes_back_must_stay_for_a_while_before_any_motion():
    rig = Rig()
    rig.step(SPIN, silent=['scan'])
    assert [decision.stop for decision in rig.run(0.45, SPIN)] == [True] * 9
    assert rig.run(0.1, SPIN)[-1].velocity == SPIN


@pytest.mark.parametrize('mount', ['0 0 0', '0.2 0 0', '-0.15 0.05 0'])
@pytest.mark.parametrize('body', [{}, BOX])
def test_s6_minus_infinity_is_an_obstacle_at_the_body(mount, body):
    options = {'settings': {'scan_mounts': [mount], **body}, 'range_min': 0.6}
    decision = first_decision(Velocity(0.001), {0: -INF}, **options)
    assert "'scan' sees something 0.00 m from the body, ahead" in decision.reason
    assert decision.reason.endswith('away; if it is part of the robot, add it to scan_masks')
    assert passes(BACKWARD, {0: -INF}, **options)


@pytest.mark.parametrize('reading', [INF, 10.0, 11.0])
def test_s6_nothing_in_range_is_clear(reading):
    assert passes(FORWARD, {range(170, 190): 5.0}, background=reading)


@pytest.mark.parametrize(('reading', 'cause'), [(0.249, 'blind'), (0.25, 'obstacle')])
def test_s6_a_range_below_range_min_is_invalid(reading, cause):
    assert first_decision(FORWARD, {range(-20, 20): reading}, range_min=0.25).cause == cause


@pytest.mark.parametrize(('range_max', 'sees_enough'), [(0.43, False), (0.45, True)])
def test_s6_clear_means_clear_only_as_far_as_the_lidar_reaches(range_max, sees_enough):
    assert passes(FORWARD, {range(170, 190): 0.4}, range_max=range_max) == sees_enough


def test_s6_the_lidar_must_reach_beyond_the_stopping_distance():
    options = {'settings': {'max_linear_speed': 1.0, 'scan_mounts': ['-0.1 0 0']}}
    options['readings'] = {range(170, 190): 1.0}
    assert passes(Velocity(1.0), range_max=1.56, **options)
    assert not passes(Velocity(1.0), range_max=1.54, **options)


@pytest.mark.parametrize('nothing', [NAN, 0.0, -1.0])
@pytest.mark.parametrize('width', [1, 5, 10, 11, 20, 90])
@pytest.mark.parametrize(('request_', 'middle'), [(FORWARD, 0), (BACKWARD, 180), (LEFTWARD, 130)])
def test_s6_a_few_invalid_beams_are_normal_but_a_sector_is_not(nothing, width, request_, middle):
    sector = range(middle - width // 2, middle - width // 2 + width)
    decision = first_decision(request_, {sector: nothing}, range_min=0.0)
    assert decision.cause == ('clear' if width <= 10 else 'blind')


def test_s6_scattered_dropouts_are_normal_unless_they_are_the_majority():
    assert passes(FORWARD, {range(0, 360, 3): NAN})
    assert not passes(FORWARD, {range(0, 360, 3): INF}, background=NAN)


def test_s6_a_hit_among_dropouts_still_counts():
    assert first_decision(FORWARD, {range(-3, 4): NAN, 0: 0.25}).cause == 'obstacle'


@pytest.mark.parametrize(('first', 'in_the_way'), [(78, True), (81, False)])
def test_s6_a_blind_sector_matters_only_where_the_body_advances(first, in_the_way):
    assert passes(FORWARD, {range(first, 180): NAN}) != in_the_way
    assert passes(FORWARD, {range(-180, -first + 1): NAN}) != in_the_way


@pytest.mark.parametrize('request_', [FORWARD, SPIN, STILL])
@pytest.mark.parametrize('nothing', [NAN, 0.0])
def test_s6_a_scan_without_a_valid_beam_is_a_fault(request_, nothing):
    decision = first_decision(request_, background=nothing, range_min=0.0)
    assert decision.reason.startswith("blind: 'scan' has no usable beam")
    assert ('zero_range_is_clear' in decision.reason) == (nothing == 0)


def test_s6_a_driver_that_sends_zero_for_nothing_in_range_needs_the_setting():
    hall = {range(-40, 40): 0.0}
    assert 'set zero_range_is_clear' in first_decision(FORWARD, hall).reason
    assert passes(FORWARD, hall, settings={'zero_range_is_clear': True})
    assert not passes(FORWARD, {range(-40, 40): NAN}, settings={'zero_range_is_clear': True})


@pytest.mark.parametrize('view', [HALF, (90, -90), (-100, 100), THREE_QUARTERS])
@pytest.mark.parametrize('mount', ['0 0 0', '0.1 0 0', '0.22 0 0', '0.3 0 0 upside_down'])
def test_s6_the_robot_drives_only_into_its_field_of_view(view, mount):
    options = {'view': view, 'settings': {'scan_mounts': [mount]}}
    for request in (FORWARD, Velocity(0.001), Velocity(0.1, 0, 1), SPIN):
        assert passes(request, **options)
    for request in (BACKWARD, Velocity(-0.001, 0, 1), LEFTWARD, RIGHTWARD):
        assert not passes(request, **options)
    assert not passes(Velocity(0.001), {range(-20, 20): NAN}, **options)


def test_s6_the_status_says_where_the_robot_is_blind():
    assert first_decision(BACKWARD, view=(-130, 150)).reason == (
        "blind: 'scan' shows nothing behind (-170 deg); "
        'go another way, or check the field of view, scan_masks and max_blind_angle'
    )


def test_s6_dropouts_beside_a_front_lidar_are_a_blind_sector():
    front_lidar = {'scan_mounts': ['0.2 0 0']}
    assert not passes(FORWARD, {range(100, 130): NAN}, settings=front_lidar)
    assert passes(FORWARD, settings=front_lidar | {'scan_masks': ['1.6 4.68']})


@pytest.mark.parametrize('mount', ['0 0 0', '-0.1 0 0'])
def test_s6_only_a_lidar_ahead_of_the_centre_may_miss_the_front_corners(mount):
    assert not passes(FORWARD, view=(-50, 50), settings={'scan_mounts': [mount]})


def test_s6_a_mask_hides_the_chassis_and_counts_as_unseen():
    post, mast = {range(43, 48): 0.1}, {range(160, 201): 0.0}
    masked = {'settings': {'scan_masks': ['0.72 0.85, 2.7 3.6']}}
    assert not passes(FORWARD, post)
    assert passes(FORWARD, post | mast, **masked)
    assert not passes(FORWARD, {41: 0.3}, **masked)
    assert not passes(FORWARD, {49: 0.3}, **masked)
    assert 'scan_masks' in first_decision(BACKWARD, mast, **masked).reason


def test_s6_two_lidars_cover_for_each_other_but_not_the_strip_between_them():
    options = {'settings': TWO_LIDARS, 'view': HALF}
    assert passes(FORWARD, **options)
    assert passes(BACKWARD, **options)
    assert "'front', 'rear' shows nothing" in first_decision(LEFTWARD, **options).reason
    assert passes(LEFTWARD, settings=TWO_LIDARS, view=THREE_QUARTERS)


def test_s6_a_corner_swings_through_unseen_space_only_by_the_setting():
    front_lidar = {**BOX, 'scan_mounts': ['0.3 0 0']}
    allowed = {'settings': front_lidar | {'allow_blind_turns': True}, 'view': THREE_QUARTERS}
    assert passes(Velocity(0.25, 0, 0.1), settings=front_lidar, view=THREE_QUARTERS)
    refused = first_decision(SPIN, settings=front_lidar, view=THREE_QUARTERS)
    assert 'allow_blind_turns' in refused.reason
    assert passes(SPIN, **allowed)
    assert not passes(BACKWARD, **allowed)


def test_s6_a_turn_needs_only_the_space_ahead_of_each_corner_to_be_seen():
    beside_the_front = {range(45, 75): NAN}
    assert not passes(SPIN, beside_the_front, settings=BOX)
    assert passes(Velocity(yaw=-1), {range(55, 70): NAN}, settings=BOX)


def test_s6_a_blind_stop_does_not_flicker_or_trap():
    rig = Rig()
    assert rig.step(FORWARD, {range(-20, 20): NAN}).stop
    assert rig.step(FORWARD).stop
    assert rig.step(BACKWARD).velocity == BACKWARD


@pytest.mark.parametrize(
    ('mount', 'beam', 'reading'),
    [
        ('0 0 0', 90, 0.35),
        ('0 0.1 0', 90, 0.25),
        ('0.35 0.35 0', 180, 0.35),
        ('0 0 1.5708', 0, 0.35),
        ('0 0 3.1416', -90, 0.35),
        ('0 0 0 upside_down', -90, 0.35),
        ('0 -0.1 1 upside_down', -33, 0.45),
    ],
)
@pytest.mark.parametrize('view', [(-180, 179), (179, -180)])
def test_s2_the_mounting_puts_the_obstacle_on_the_left(mount, beam, reading, view):
    options = {'settings': {'scan_mounts': [mount]}, 'view': view}
    decision = first_decision(LEFTWARD, {beam: reading}, **options)
    assert '0.13 m from the body, to the left (+90 deg)' in decision.reason
    assert passes(RIGHTWARD, {beam: reading}, **options)


@pytest.mark.parametrize(('mount', 'blind_side'), [('0 0 0', 1), ('0 0 0 upside_down', -1)])
def test_s2_the_mounting_turns_the_blind_sectors_too(mount, blind_side):
    options = {'readings': {range(60, 120): NAN}, 'settings': {'scan_mounts': [mount]}}
    assert not passes(Velocity(y=0.1 * blind_side), **options)
    assert passes(Velocity(y=-0.1 * blind_side), **options)


def test_s2_an_unknown_mounting_stops_the_robot():
    watchdog = Rig().watchdog
    watchdog.on_observation(make_scan(5.0).read(Lidar(), 'no transform', 5.0))
    watchdog.on_request(SPIN, 5.0)
    decision = watchdog.decide(5.0)
    assert decision.velocity == STILL
    assert decision.reason == (
        "unknown mounting: 'scan' cannot be placed: no transform; set scan_mounts"
    )
