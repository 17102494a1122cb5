"""Where a simulated sensor's rays end. They share one origin, or each has its own."""

import math
from collections.abc import Sequence

import numpy as np

from grid_astar_planner.model.geometry import Floats, Points, as_xy
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.planning._lines import cast_rays
from grid_astar_planner.sim.people import PERSON_RADIUS


def ranges_to_walls(
    world: Grid, origins: complex | Points, directions: Points, reach: float
) -> Floats:
    """Return each ray's range to the first obstacle within `reach`, or infinity."""
    starts = world.to_grid(as_xy(np.broadcast_to(origins, directions.shape)))
    ends = world.to_grid(as_xy(origins + reach * directions))
    return cast_rays(world.data.view(np.uint8), starts, ends) * world.resolution


def ranges_to_discs(
    centres: Sequence[complex],
    origins: complex | Points,
    directions: Points,
    radius: float = PERSON_RADIUS,
) -> Floats:
    """Return each ray's range to the first disc, ignoring any that it starts inside."""
    local = (np.array(centres, np.complex128)[:, None] - origins) * directions.conj()
    half_chords = np.sqrt(np.maximum(radius**2 - local.imag**2, 0))
    meets = (half_chords > 0) & (local.real > half_chords)
    ranges = np.where(meets, local.real - half_chords, math.inf)
    return np.asarray(ranges.min(axis=0, initial=math.inf))
