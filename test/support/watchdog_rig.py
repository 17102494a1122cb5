"""A watchdog on the bench: the test sets what its sensors show, and the robot stays put."""

import math

import numpy as np
import pytest

from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.status import Level
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.watchdog import Watchdog
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.watchdog import WatchdogConfig

RECTANGLE = '[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]'
FORWARD, BACKWARD = Velocity(0.25), Velocity(-0.25)
LEFTWARD, RIGHTWARD = Velocity(y=0.25), Velocity(y=-0.25)
SPIN, STILL = Velocity(yaw=1.0), Velocity()
CYCLE = 0.05


def make_scan(stamp, readings=None, view=(-180, 179), background=9.0, **fields):
    """Return a scan with a beam every degree. `readings` maps degrees, or ranges of them."""
    first, last = view
    degrees = np.arange(first, last + 1) if last > first else np.arange(first, last - 1, -1)
    ranges = np.full(len(degrees), background, dtype=float)
    for where, value in (readings or {}).items():
        ranges[np.isin(degrees % 360, np.array(where) % 360)] = value
    defaults = {
        'ranges': ranges,
        'angle_min': math.radians(first),
        'angle_increment': math.radians(degrees[1] - degrees[0]),
        'range_min': 0.05,
        'range_max': 10.0,
        'stamp': stamp,
    }
    return Scan(**defaults | fields)


class Rig:
    """Each `step` is one cycle with a new scan, and with odometry if that is set."""

    def __init__(self, *, odometry=None, **settings):
        self.config = WatchdogConfig().changed(**settings)
        self.watchdog = Watchdog(self.config)
        self.odometry = odometry
        self.now = 1000.0

    def step(self, request, readings=None, *, age=0.0, elapsed=CYCLE, silent=(), **scan):
        self.now += elapsed
        for lidar in self.config.robot.lidars:
            if lidar.topic not in silent:
                message = make_scan(**{'stamp': self.now - age, 'readings': readings} | scan)
                self.watchdog.on_observation(message.read(lidar, lidar.mount or Mount(), self.now))
        if request is not None:
            self.watchdog.on_request(request, self.now)
        if self.odometry is not None:
            self.watchdog.on_odometry(self.odometry, self.now)
        return self.watchdog.decide(self.now)

    def run(self, seconds, request, readings=None, **options):
        return [self.step(request, readings, **options) for _ in range(round(seconds / CYCLE))]


def first_decision(request, readings=None, *, settings=None, odometry=None, **scan):
    return Rig(odometry=odometry, **settings or {}).step(request, readings, **scan)


def passes(request, readings=None, **options):
    """Whether all of the request passes. Otherwise it must be stopped, or slowed on its curve."""
    decision = first_decision(request, readings, **options)
    assert decision.level == (Level.WARN if decision.stop else Level.OK)
    if decision.cause == 'slowed':
        share = math.hypot(*decision.velocity) / math.hypot(*request)
        assert 0 < share < 1
        assert decision.velocity == pytest.approx(request.scaled(share))
        return False
    assert decision.velocity == (STILL if decision.stop else request)
    return not decision.stop
