"""S2, S3, S5 and S6: the quirks of real drivers cause no contact and no needless stop."""

import math

import numpy as np
import pytest
from proving_ground import Drive, Hardware, World
from watchdog_rig import BACKWARD, FORWARD, RECTANGLE, STILL, Rig, first_decision, passes

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.robots import with_description
from grid_astar_planner.settings.watchdog import WatchdogConfig

INF, NAN = math.inf, math.nan
SPELLINGS = [
    (INF, {}),
    (0.0, {'zero_range_is_clear': True}),
    (-1.0, {'zero_range_is_clear': True}),
    (NAN, {'nan_range_is_clear': True}),
]
NOWHERE = np.empty(0, complex)


def drive_in(world, hardware, **settings):
    config = WatchdogConfig.pick({'scan_mounts': ['0 0 0']} | settings)
    return Drive(config, hardware, world, np.random.default_rng(0))


def wall_at(x):
    return World(np.array([x - 50j]), np.array([x + 50j]), NOWHERE, np.empty(0))


@pytest.mark.parametrize(('nothing', 'settings'), [*SPELLINGS, (0.0, {})])
def test_s6_returns_that_vanish_all_at_once_stop_the_robot_until_they_are_back(nothing, settings):
    rig = Rig(**settings)
    rig.run(1, FORWARD, background=1.5)
    decisions = rig.run(40, FORWARD, background=nothing)
    assert {decision.cause for decision in decisions[1:]} == {'blind'}
    assert rig.run(0.6, FORWARD, background=1.5)[-1].velocity == FORWARD


@pytest.mark.parametrize(('left', 'stops'), [(9, True), (11, False)])
def test_s6_a_lidar_with_under_ten_degrees_of_returns_is_blind(left, stops):
    rig = Rig()
    rig.run(1, FORWARD, background=3.0)
    assert rig.run(1, FORWARD, {range(left): 3.0}, background=INF)[-1].stop == stops


def test_s6_a_single_blank_scan_counts_as_a_lost_one():
    rig = Rig(odometry=FORWARD)
    for _ in range(3):
        assert rig.step(FORWARD, {(0, 1): 0.48}, background=3.0).velocity == FORWARD
        assert rig.step(FORWARD, background=INF).velocity == FORWARD
    rig.step(FORWARD, {(0, 1): 0.48}, background=3.0)
    assert rig.step(FORWARD, background=INF, elapsed=0.1).cause == 'slowed'


@pytest.mark.parametrize(('nothing', 'settings'), SPELLINGS)
def test_s6_a_lidar_that_has_never_had_a_return_needs_allow_empty_world(nothing, settings):
    decision = Rig(**settings).run(1, FORWARD, background=nothing)[-1]
    assert decision.reason.startswith("blind: 'scan' has almost no returns")
    assert 'allow_empty_world' in decision.reason
    assert passes(FORWARD, background=nothing, settings=settings | {'allow_empty_world': True})


@pytest.mark.parametrize('odometry_delay', [1, None])
@pytest.mark.parametrize(('speed', 'reach', 'range_max'), [(0.25, 3.5, 3.5), (1.0, 6.0, 100.0)])
def test_s6_returns_that_fade_in_a_hall_are_no_fault_with_allow_empty_world(
    speed, reach, range_max, odometry_delay
):
    hardware = Hardware(
        range_max=reach, claimed_range=range_max, scan_period=8, odometry_delay=odometry_delay
    )
    drive = drive_in(
        wall_at(2 * speed - reach), hardware, max_linear_speed=speed, allow_empty_world=True
    )
    while drive.cycle(None).stop:
        assert drive.steps < 60
    assert not any(drive.cycle(Velocity(speed)).stop for _ in range(100))
    assert drive.distance > 3 * speed


@pytest.mark.parametrize(('code', 'is_clear'), [(0.006, True), (0.019, True), (0.021, False)])
def test_s6_a_hokuyos_error_codes_are_covered_by_the_setting_for_zero(code, is_clear):
    scan = {'readings': {range(-20, 20): code}, 'range_min': 0.06}
    assert first_decision(FORWARD, **scan).reason.endswith('set zero_range_is_clear') == is_clear
    assert passes(FORWARD, settings={'zero_range_is_clear': True}, **scan) == is_clear


@pytest.mark.parametrize(
    ('nothing', 'setting'),
    [(0.0, 'zero_range_is_clear'), (-1.0, 'zero_range_is_clear'), (NAN, 'nan_range_is_clear')],
)
def test_s6_a_long_corridor_needs_the_setting_that_the_status_names(nothing, setting):
    corridor = {range(-20, 20): nothing}
    assert first_decision(FORWARD, corridor).reason.endswith(f'set {setting}')
    assert passes(FORWARD, corridor, settings={setting: True})
    assert not passes(FORWARD, corridor | {0: -INF}, settings={setting: True})


@pytest.mark.parametrize(
    ('times', 'sweep'),
    [
        ({'scan_time': 0.1}, 0.1),
        ({'scan_time': 0.2, 'time_increment': 1e-3}, 0.2),
        ({'time_increment': 3e-5}, 0.2),
        ({'scan_time': NAN}, 0.2),
        ({'scan_time': -0.1}, 0.2),
        ({'scan_time': 100.0}, 0.2),
    ],
)
@pytest.mark.parametrize('offset', [-0.001, 0.001])
def test_s5_a_scans_age_includes_its_sweep(times, sweep, offset):
    reading = 0.22 + 0.25 * (0.05 + sweep + 0.2) + 0.0625 + 0.03 + offset
    assert passes(FORWARD, {0: reading}, age=0.05, **times) == (offset > 0)


def test_s2_the_sweep_does_not_count_towards_scan_timeout():
    assert passes(FORWARD, age=0.45, scan_time=0.2)


@pytest.mark.parametrize('reversed_in_time', [False, True])
@pytest.mark.parametrize('distance', np.linspace(0.8, 0.85, 5))
def test_s5_slow_scans_stamped_after_their_sweep_keep_the_margin(distance, reversed_in_time):
    hardware = Hardware.with_lidar('lds_01', reversed_in_time=reversed_in_time, noise=0.0)
    drive = drive_in(wall_at(distance), hardware, zero_range_is_clear=True, scan_mounts=['0 0 3'])
    for _ in range(120):
        drive.cycle(FORWARD)
    assert 0.03 <= drive.gap() < 0.2


@pytest.mark.parametrize(
    ('arrival', 'stamp', 'middle'), [(10.01, 10.0, 9.9), (10.21, 10.0, 10.1), (9.95, 10.0, 9.9)]
)
def test_the_time_of_arrival_tells_which_end_is_stamped(arrival, stamp, middle):
    scan = Scan(np.ones(2), 0.0, 0.1, 0.1, 5.0, stamp, scan_time=0.2)
    observation = scan.read(Lidar(), Mount(), arrival)
    assert observation.earliest_time == pytest.approx(min(stamp, arrival) - 0.2)
    assert observation.mid_sweep_time == pytest.approx(middle)


@pytest.mark.parametrize(('beam', 'in_the_way'), [(640, False), (643, True), (700, True)])
def test_s2_a_scan_with_a_few_beams_missing_counts_each_hit_at_both_its_bearings(beam, in_the_way):
    """By angle_increment, beam 643 is 0.4 m away at -39.8 degrees, just outside the margin."""
    ranges = np.full(719, 3.0)
    ranges[beam] = 0.4 if beam < 700 else 0.3
    fields = {'ranges': ranges, 'angle_min': 0.0, 'angle_increment': math.tau / 723}
    options = {'settings': {'max_linear_speed': 0.5}, **fields}
    assert passes(Velocity(0.5), **options) == (beam < 700)
    assert passes(Velocity(0.5), angle_max=math.tau, **options) != in_the_way


@pytest.mark.parametrize(
    'glitch', [Velocity(yaw=125), Velocity(yaw=-63), Velocity(5), Velocity(NAN)]
)
def test_s3_one_odometry_glitch_is_ignored_but_two_are_not(glitch):
    rig = Rig()
    for odometry in (FORWARD, glitch, FORWARD, glitch):
        rig.odometry = odometry
        assert rig.step(FORWARD, {range(360): 1.0}, range_max=5).velocity == FORWARD
    assert rig.step(STILL, {range(360): 1.0}).stop


def between_posts(ahead, gap=0.02):
    side = 0.22 + gap + 0.03
    return World(
        NOWHERE, NOWHERE, np.array([ahead + side * 1j, -ahead - side * 1j]), np.full(2, 0.03), 3.0
    )


@pytest.mark.parametrize('request_', [FORWARD, BACKWARD, Velocity(0.05)])
@pytest.mark.parametrize('ahead', [0.0, 0.01])
@pytest.mark.parametrize('noise', [0.0, 0.002])
def test_s5_the_robot_can_leave_a_gap_that_is_narrower_than_its_margins(request_, ahead, noise):
    drive = drive_in(between_posts(ahead), Hardware(noise=noise))
    for _ in range(140):
        drive.cycle(request_)
        assert drive.gap() > 0.017
    assert drive.distance > 0.25


def test_s5_the_robot_does_not_enter_or_scrape_through_a_gap_narrower_than_its_margins():
    for world in (between_posts(0.15), between_posts(0.0, gap=0.008)):
        drive = drive_in(world, Hardware(noise=0.0))
        assert [drive.cycle(FORWARD).stop for _ in range(80)][-1]


def test_s5_a_footprint_may_slide_along_a_wall_inside_its_margin():
    wall = World(np.array([-5 + 0.22j]), np.array([5 + 0.22j]), NOWHERE, np.empty(0))
    drive = drive_in(wall, Hardware(noise=0.001), footprint=RECTANGLE)
    for _ in range(60):
        drive.cycle(FORWARD)
    assert drive.distance > 0.3


def test_s6_the_jackal_drives_a_curve_with_its_one_lidar():
    jackal = with_description({'robot': 'jackal', 'scan_mounts': ['0.12 0 0']})
    drive = drive_in(wall_at(4.0), Hardware.with_lidar('hokuyo_ust'), **jackal)
    while drive.cycle(None).stop:
        assert drive.steps < 40
    assert not any(drive.cycle(Velocity(0.25, 0, 0.3)).stop for _ in range(100))
