"""What one observation marks, and which marks it clears."""

import math
from typing import NamedTuple

import numpy as np

from grid_astar_planner.costmap.observation_buffer import PlacedObservation
from grid_astar_planner.costmap.static_layer import StaticLayer
from grid_astar_planner.model._points import distances_from
from grid_astar_planner.model.geometry import Flags, Floats, Points, as_xy
from grid_astar_planner.model.grid import OBSTACLE
from grid_astar_planner.sensing.clearing import examine
from grid_astar_planner.sensing.observation import Indices, Observation
from grid_astar_planner.settings.navigation import CostmapConfig

_DEPTH = 0.02  # m behind a surface at which it is marked
_POOR_HEADING = 0.1  # rad
_SMEAR = 0.03  # m; a turning robot's hits count as far out as they are displaced by less
_BAND = 0.05  # m to each side of a mark
_LEG = 0.15  # m; a gap in the background that is narrower is the shadow of something dark


class NewMarks(NamedTuple):
    """Hits that the map does not explain."""

    points: Floats  # in the map's frame
    heights: Floats
    beams: Indices


def marking_range(placed: PlacedObservation, obstacle_range: float) -> float:
    return min(obstacle_range, _SMEAR / placed.skew if placed.skew else math.inf)


def new_marks(
    placed: PlacedObservation, config: CostmapConfig, static: StaticLayer, marked: Floats
) -> NewMarks:
    """Return the hits in range that are not on the body, nor within the pose's error of a wall.

    Noise would thicken things, so a mark goes just behind the surface, and twice as far behind
    where that cell is `marked` already.
    """
    beams, robot, planner = placed.beams, placed.robot, config.planner
    reach = marking_range(placed, config.marking_range)
    if beams.volume:
        hits, heights, _, numbers = beams.hits(reach)
    else:
        (numbers,) = np.nonzero((beams.ranges > 0) & (beams.ranges <= reach))
        hits = beams.origin + beams.directions[numbers] * beams.ranges[numbers]
        heights = np.zeros(len(hits))
    errors = config.pose_tolerance * (1 + np.abs(hits))  # a wrong heading counts with distance
    walls_from = planner.occupied_threshold if planner.map_kind == 'occupancy' else OBSTACLE
    is_mapped = static.has_walls_near(robot.to_parent(as_xy(hits)), errors, walls_from)
    is_new = ~is_mapped & (config.robot.body.clearance(hits) > 0)
    hits = hits[is_new]
    inwards = _DEPTH * np.exp(1j * np.angle(hits - beams.origin))
    shallow, deep = (robot.to_parent(as_xy(hits + steps * inwards)) for steps in (1, 2))
    known = np.isin(static.cell_numbers(deep), static.cell_numbers(marked))
    return NewMarks(np.where(known[:, None], deep, shallow), heights[is_new], numbers[is_new])


def is_behind(beams: Observation, hit_beams: Indices, marks: Points, reach: float) -> Flags:
    """Tell which marks within `reach`, in the robot's frame, the hits of those beams hide."""
    rays = beams.rays(marks)
    is_hidden = (rays.ranges > 0) & (rays.ranges < rays.distances) & (rays.distances < reach)
    return np.asarray(is_hidden & np.isin(rays.numbers, hit_beams))


def is_gone(
    beams: Observation, marks: Points, heights: Floats, is_overdue: Flags, reach: float
) -> Flags:
    """Tell which marks, in the robot's frame, the sensor shows to be empty.

    Silence is enough for one that `is_overdue`. Beams that graze a surface must not clear the
    noise along it, or a narrow gap would open and shut in turn. Beyond `reach` nothing is marked
    again, so a poor heading must clear nothing.
    """
    distances = distances_from(beams.origin, marks)
    is_far = distances * (1 + _POOR_HEADING) > reach
    evidence = examine(
        beams, marks, heights, np.maximum(_BAND, is_far * _POOR_HEADING * distances)
    )
    is_shadow = (evidence.gap > 0) & (evidence.gap < _LEG)
    is_alive = bool(beams.volume) or beams.return_count > 0
    has_faded = evidence.is_silent & ~is_shadow & is_overdue & is_alive
    return np.asarray(evidence.is_free | has_faded)
