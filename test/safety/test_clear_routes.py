"""No needless stop: a robot that is driven sensibly past walls and through doors is left alone."""

import math

import numpy as np
import pytest
from proving_ground import Drive, Hardware, World
from watchdog_rig import RECTANGLE

from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.lidars import LIDARS, no_return_settings
from grid_astar_planner.settings.watchdog import WatchdogConfig

GAP = 0.1  # m from each side of the body: the margin, and 7 cm for noise and steering

# Settings, half the body's width, and the field of view in degrees.
ROBOTS = {
    'round': ({'scan_mounts': ['0 0 0']}, 0.22, 360),
    'round, half view on the nose': ({'scan_mounts': ['0.18 0 0']}, 0.22, 180),
    'rectangle': ({'footprint': RECTANGLE, 'scan_mounts': ['0.1 0 0.3 upside_down']}, 0.2, 360),
}


def walls(*polylines):
    starts = np.concatenate([line[:-1] for line in polylines])
    ends = np.concatenate([line[1:] for line in polylines])
    return World(starts, ends, np.empty(0, complex), np.empty(0))


def corridor(side):
    return walls([-1 + side * 1j, 3 + side * 1j], [-1 - side * 1j, 3 - side * 1j]), 0.0


def door(side):
    frame = np.array([0.7 + 2j, 0.7 + side * 1j, 0.8 + side * 1j, 0.8 + 2j])
    return walls(frame, frame.conj()), 0.0


def bend(side):
    arc = -1j * np.exp(1j * np.linspace(-0.6, 2.0, 27))
    return walls(1.5j + (1.5 - side) * arc, 1.5j + (1.53 + side) * arc), 1 / 1.5


@pytest.mark.parametrize('route', [corridor, door, bend])
@pytest.mark.parametrize('robot', ROBOTS)
@pytest.mark.parametrize('lidar', LIDARS)
@pytest.mark.parametrize('odometry_delay', [None, 2])
@pytest.mark.slow(keep=10)
def test_s5_s6_no_stop_on_a_clear_route(route, robot, lidar, odometry_delay):
    settings, half_width, view = ROBOTS[robot]
    world, curvature = route(half_width + GAP)
    random = np.random.default_rng(list(LIDARS).index(lidar))
    hardware = Hardware.with_lidar(
        lidar, scan_delay=random.integers(0, 4), odometry_delay=odometry_delay, keeps_curve=True
    )
    if 'footprint' in settings and hardware.field_of_view < math.tau:
        settings = settings | {'allow_blind_turns': True}  # as the doctor would advise
    hardware.field_of_view = min(hardware.field_of_view, math.radians(view))
    drive = Drive(
        WatchdogConfig().changed(allow_empty_world=True, **settings, **no_return_settings(lidar)),
        hardware,
        world,
        random,
    )
    while drive.cycle(None).stop:
        assert drive.steps < 40
    blind_zone = drive.config.robot.lidars[0].mount.x + hardware.range_min - half_width + 0.1
    while drive.distance < blind_zone:  # the robot may have to crawl out of its minimum range
        assert not (decision := drive.cycle(Velocity(0.25, 0, 0.25 * curvature))).stop, decision
    for _ in range(140):
        decision = drive.cycle(Velocity(0.25, 0, 0.25 * curvature))
        assert decision.cause == 'clear', decision.reason
    assert drive.distance > 1.6
