"""What a reading says of places where something was seen before. The rule is `Beams.examine`."""

from typing import NamedTuple

import numpy as np

from grid_astar_planner.model._points import distances_from
from grid_astar_planner.model.geometry import Bools, Floats, Points
from grid_astar_planner.sensing.observation import Indices, Observation

_POOR_HEADING = 0.1  # rad
_BAND = 0.05  # m to each side of a mark
_LEG = 0.15  # m; a gap in the background that is narrower is the shadow of something dark


class Evidence(NamedTuple):
    """For each place, at most one flag holds. With none, the reading says nothing of it."""

    is_hit: Bools  # a beam returns from it
    is_free: Bools  # all beams round it return from beyond
    is_hidden: Bools  # its beam returns from something nearer
    is_silent: Bools  # the sensor looks at it and gets nothing back: open space, or a dark thing
    gap: Floats  # m; the width of that silence, if it lies between returns from further away


def examine(
    reading: Observation, places: Points, heights: Floats, aside: Floats | float
) -> Evidence:
    """Say what `reading` shows at `places`, which may truly lie up to `aside` m to either side.

    They are in the robot's frame, at `heights` above the sensor.
    """
    return Evidence(*reading.beams.examine_each(places, heights, np.full(len(places), aside)))


def is_behind(reading: Observation, hit_beams: Indices, marks: Points, reach: float) -> Bools:
    """Tell which marks within `reach`, in the robot's frame, the hits of those beams hide."""
    rays = reading.rays(marks)
    is_hidden = (rays.ranges > 0) & (rays.ranges < rays.distances) & (rays.distances < reach)
    return np.asarray(is_hidden & np.isin(rays.numbers, hit_beams))


def is_gone(
    reading: Observation, marks: Points, heights: Floats, is_overdue: Bools, reach: float
) -> Bools:
    """Tell which marks, in the robot's frame, the sensor shows to be empty.

    Silence is enough for one that `is_overdue`. Beams that graze a surface must not clear the
    noise along it, or a narrow gap would open and shut in turn. Beyond `reach` nothing is marked
    again, so neither silence nor a poor heading may clear anything.
    """
    distances = distances_from(reading.origin, marks)
    is_far = distances * (1 + _POOR_HEADING) > reach
    evidence = examine(
        reading, marks, heights, np.maximum(_BAND, is_far * _POOR_HEADING * distances)
    )
    is_shadow = (evidence.gap > 0) & (evidence.gap < _LEG)
    is_alive = bool(reading.cloud_data) or reading.return_count > 0
    has_faded = evidence.is_silent & ~is_shadow & is_overdue & ~is_far & is_alive
    return np.asarray(evidence.is_free | has_faded)
