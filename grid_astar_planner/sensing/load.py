"""Taking the robot's own load out of a scan."""

from dataclasses import replace

import numpy as np

from grid_astar_planner.model._points import counts_around
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sensing._beams import RANGE_NOISE
from grid_astar_planner.sensing.observation import Observation, SensorFault

_WIDEST_LEG = 0.55  # rad; the load hides too much behind anything wider
_EDGE_BEAMS = 2  # on each side of a leg, whose noise may reach beyond the outline


def without_load(scan: Observation | SensorFault, robot: Robot) -> Observation | SensorFault:
    """Invalidate the beams that end inside the loaded outline. Wide runs become blind sectors."""
    if not robot.load or isinstance(scan, SensorFault):
        return scan
    gaps, hit = np.full(len(scan.ranges), np.inf), scan.has_return
    gaps[hit] = robot.body.clearance(scan.origin + scan.directions[hit] * scan.ranges[hit])
    (beams,) = (gaps < RANGE_NOISE).nonzero()
    beams = beams[counts_around(gaps <= 0, beams, _EDGE_BEAMS) > 0]
    ranges, is_load, masked = scan.ranges.copy(), np.zeros_like(hit), scan.masked.copy()
    ranges[beams], is_load[beams] = np.nan, True
    side = int(_WIDEST_LEG / abs(scan.step))
    masked[beams] = counts_around(is_load, beams, side) > side
    return replace(scan, ranges=ranges, masked=masked, behind_legs=is_load & ~masked)
