"""A robot on the proving ground, before a wall or some posts."""

import math

import numpy as np
from proving_ground import Drive, Hardware, World
from watchdog_rig import FORWARD

from grid_astar_planner.settings.watchdog import WatchdogConfig

INF, NAN = math.inf, math.nan
ROOM, HALL = 3.0, INF  # the range of a beam that passes everything
SPELLINGS = {
    'inf': (INF, {}),
    'zero': (0.0, {'zero_range_is_clear': True}),
    'negative': (-1.0, {'zero_range_is_clear': True}),
    'nan': (NAN, {'nan_range_is_clear': True}),
    'zero, unset': (0.0, {}),
    'nan, unset': (NAN, {}),
}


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
        decision = drive.cycle(request)
        assert drive.gap() > 0.01
    return decision
