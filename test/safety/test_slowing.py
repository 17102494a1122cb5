"""S5: where a request is unsafe, the fastest safe speed on its curve passes."""

import math

import numpy as np
import pytest
from proving_ground import Drive, Hardware, World
from watchdog_rig import FORWARD, RECTANGLE, SPIN, Rig, first_decision

from grid_astar_planner.model.status import Level
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.lidars import LIDARS, no_return_settings
from grid_astar_planner.settings.watchdog import WatchdogConfig

SLOWING_TIME = 2 * 0.2 + 0.2  # s


def speed_that_stops_within(gap, delay=SLOWING_TIME):
    """Solve gap = v * delay + v^2 / (2 * 0.5) + 0.03."""
    return (math.sqrt(delay**2 + 4 * (gap - 0.03)) - delay) / 2


@pytest.mark.parametrize('gap', [0.06, 0.08, 0.1, 0.14])
def test_s5_the_fastest_safe_speed_passes_with_the_status_slowed(gap):
    decision = first_decision(FORWARD, {0: 0.22 + gap})
    assert 0.97 < decision.velocity.x / speed_that_stops_within(gap) < 1 + 1e-9
    assert (decision.level, decision.stop) == (Level.OK, False)
    assert decision.reason == (
        f"slowed: 'scan' sees something {gap:.2f} m from the body, ahead (+0 deg)"
    )


@pytest.mark.parametrize('offset', [-0.001, 0.001])
def test_s5_a_moving_robot_is_slowed_well_before_it_would_be_stopped(offset):
    stop_at = 0.22 + 0.25 * 0.2 + 0.0625 + 0.03
    causes = [
        first_decision(FORWARD, {0: reading + offset}, odometry=FORWARD).cause
        for reading in (stop_at + 0.25 * 0.4, stop_at)
    ]
    assert causes == (['clear', 'slowed'] if offset > 0 else ['slowed', 'obstacle'])


@pytest.mark.parametrize(('moving', 'slowest'), [(False, 0.04), (True, 0.02)])
@pytest.mark.parametrize('offset', [-0.0005, 0.0005])
def test_s5_the_robot_stops_rather_than_creep_and_starts_again_only_with_room(
    moving, slowest, offset
):
    rig = Rig(odometry=Velocity())
    rig.step(FORWARD if moving else None)
    decision = rig.step(FORWARD, {(0, 1): 0.25 + slowest * SLOWING_TIME + slowest**2 + offset})
    assert decision.cause == ('slowed' if offset > 0 else 'obstacle')


def test_s5_a_corners_swing_is_slowed_too():
    decision = first_decision(SPIN, {60: 0.35}, settings={'footprint': RECTANGLE})
    assert (decision.cause, decision.velocity[:2]) == ('slowed', (0, 0))
    assert 0.1 < decision.velocity.yaw < 1


def test_s5_the_robot_is_slowed_to_stop_within_the_lidars_range():
    decision = first_decision(
        Velocity(1.0), {range(170, 190): 1.0}, range_max=1.2, settings={'max_linear_speed': 1.0}
    )
    assert decision.velocity.x == pytest.approx(speed_that_stops_within(1.2 - 0.22), rel=0.06)


def test_s5_the_watchdog_never_steers_or_speeds_up_and_a_stop_is_zero():
    random, causes = np.random.default_rng(0), set()
    for _ in range(300):
        request = Velocity(*random.uniform(-1, 1, 3) * (0.17, 0.17, 1))
        readings = {int(beam): random.uniform(0.36, 0.5) for beam in random.integers(360, size=9)}
        decision = first_decision(request, readings, settings={'footprint': RECTANGLE})
        fraction = math.hypot(*decision.velocity) / math.hypot(*request)
        assert decision.velocity == pytest.approx(request.scaled(fraction))
        assert fraction <= 1
        assert (fraction == 0) == decision.stop
        causes.add(decision.cause)
    assert causes == {'clear', 'slowed', 'obstacle'}


@pytest.mark.parametrize('lidar', LIDARS)
@pytest.mark.parametrize(('speed', 'footprint'), [(0.5, ''), (1.0, RECTANGLE)])
@pytest.mark.parametrize(('odometry_delay', 'command_delay'), [(1, 2), (2, 6), (None, 4)])
@pytest.mark.slow(keep=5)
def test_s5_a_joystick_at_a_wall_gets_one_smooth_approach_that_ends_near_the_margin(
    lidar, speed, footprint, odometry_delay, command_delay
):
    settings = {'max_linear_speed': speed, 'footprint': footprint, 'scan_mounts': ['0 0 0']}
    config = WatchdogConfig().changed(**settings, **no_return_settings(lidar))
    delays = {'odometry_delay': odometry_delay, 'command_delay': command_delay}
    hardware = Hardware.with_lidar(lidar, noise=0.005, scan_delay=1, **delays)
    wall = np.array([1 + 2.5 * speed - 3j])
    world = World(wall, wall.conj(), np.empty(0, complex), np.empty(0), 3.4)
    drive = Drive(config, hardware, world, np.random.default_rng(0))
    while drive.cycle(None).stop:
        assert drive.steps < 60
    commands, speeds = [], []
    for _ in range(220):
        commands.append(drive.cycle(Velocity(speed)).velocity.x)
        speeds.append(drive.linear.real)
    peak = np.argmax(speeds)
    assert speeds[peak] == pytest.approx(speed)
    assert (speeds[peak:] - np.minimum.accumulate(speeds[peak:])).max() < 0.02
    stop = commands.index(0.0)
    assert (commands[stop - 1] < 0.05, any(commands[stop:])) == (True, False)
    assert 0.03 < drive.gap() < (0.1 if hardware.range_min > 0.4 else 0.07)
