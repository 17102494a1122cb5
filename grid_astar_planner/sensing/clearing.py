"""Which costmap marks an observation clears. `Beams.examine` does the ray tracing."""

import numpy as np

from grid_astar_planner.model._points import distances_from
from grid_astar_planner.model.geometry import Bools, Floats, Points
from grid_astar_planner.sensing.observation import Indices, Observation

_HEADING_ERROR = 0.1  # rad by which the localisation may be wrong
_LATERAL_ERROR = 0.05  # m to each side of a mark that must be clear too
_LEG_WIDTH = 0.15  # m; a narrower gap in the background is the shadow of something dark


def is_occluded(
    observation: Observation, hit_beams: Indices, marks: Points, max_range: float
) -> Bools:
    """Tell which marks within `max_range`, in the robot's frame, lie behind those beams' hits."""
    rays = observation.rays(marks)
    is_hidden = (rays.depths > 0) & (rays.depths < rays.distances) & (rays.distances < max_range)
    return np.asarray(is_hidden & np.isin(rays.beams, hit_beams))


def is_gone(
    observation: Observation, marks: Points, heights: Floats, is_overdue: Bools, max_range: float
) -> Bools:
    """Tell which marks, in the robot's frame, the sensor shows to be empty.

    A beam without a return clears only a mark that `is_overdue`. Beams that graze a surface must
    not clear the noise along it, or a narrow gap would keep opening and closing. Nothing is marked
    again beyond `max_range`, so there neither a missing return nor a heading error may clear.
    """
    distances = distances_from(observation.origin, marks)
    is_far = distances * (1 + _HEADING_ERROR) > max_range
    errors = np.maximum(_LATERAL_ERROR, np.where(is_far, _HEADING_ERROR * distances, 0))
    _, is_free, _, has_no_return, gaps = observation.beams.examine_each(marks, heights, errors)
    is_shadow = (gaps > 0) & (gaps < _LEG_WIDTH)
    is_working = bool(observation.cloud_data) or observation.return_count > 0
    has_expired = has_no_return & ~is_shadow & is_overdue & ~is_far & is_working
    return np.asarray(is_free | has_expired)
