"""What a reading says of places where something was seen before. The rule is `Beams.examine`."""

from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import Flags, Floats, Points
from grid_astar_planner.sensing.observation import Observation


class Evidence(NamedTuple):
    """For each place, at most one flag holds. With none, the reading says nothing of it."""

    is_hit: Flags  # a beam returns from it
    is_free: Flags  # all beams round it return from beyond
    is_hidden: Flags  # its beam returns from something nearer
    is_silent: Flags  # the sensor looks at it and gets nothing back: open space, or a dark thing
    gap: Floats  # m; the width of that silence, if it lies between returns from further away


def examine(
    reading: Observation, places: Points, heights: Floats, aside: Floats | float
) -> Evidence:
    """Say what `reading` shows at `places`, which may truly lie up to `aside` m to either side.

    They are in the robot's frame, at `heights` above the sensor.
    """
    return Evidence(*reading.beams.examine_each(places, heights, np.full(len(places), aside)))
