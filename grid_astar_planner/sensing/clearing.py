"""The one rule for what a reading says of a place where something was seen before."""

from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import Flags, Floats, Points
from grid_astar_planner.sensing._beams import survey_windows
from grid_astar_planner.sensing.observation import Indices, Observation, Rays

RANGE_NOISE = 0.03  # m by which two readings of one surface may differ

_THINNEST = 0.008  # m; beams without a return that are narrower than this hide nothing


class Evidence(NamedTuple):
    """For each place, at most one flag holds. With none, the reading says nothing of it."""

    rays: Rays
    is_hit: Flags  # a beam returns from it
    is_free: Flags  # all beams round it return from beyond
    is_hidden: Flags  # its beam returns from something nearer
    is_silent: Flags  # the sensor looks at it and gets nothing back: open space, or a dark thing
    gap: Floats  # m; the width of that silence, if it lies between returns from further away
    gap_beams: Indices  # the nearest beam of that gap


def examine(
    reading: Observation, places: Points, heights: Floats, aside: Floats | float
) -> Evidence:
    """Say what `reading` shows at `places`, which may truly lie up to `aside` m to either side.

    They are in the robot's frame, at `heights` above the sensor.
    """
    rays = reading.rays(places, heights)
    distances, beam_width = rays.distances, rays.distances * abs(reading.step)
    nearest, miss, silent, unseen, gap_beams, gap = survey_windows(
        reading.depths, rays.numbers, rays.rows, aside / beam_width + 0.5, distances
    )
    is_lit = ((silent + unseen) * beam_width < _THINNEST) & (nearest < np.inf)
    is_hit = (np.abs(rays.ranges - distances) <= RANGE_NOISE) | is_lit & (miss <= RANGE_NOISE)
    is_hidden = ~is_hit & (rays.ranges > 0) & (rays.ranges < distances)
    is_in_range = (distances > reading.range_min) & (distances < reading.range_max)
    is_silent = ~(is_lit | is_hit | is_hidden) & (silent > 0) & (rays.ranges > 0) & is_in_range
    is_free = is_lit & (nearest > distances + RANGE_NOISE)
    return Evidence(
        rays, is_hit, is_free, is_hidden, is_silent, gap * beam_width, gap_beams.astype(np.intp)
    )
