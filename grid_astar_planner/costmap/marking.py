"""Which of an observation's hits become marks in the costmap."""

import math
from typing import NamedTuple

import numpy as np

from grid_astar_planner.costmap.observation_buffer import PlacedObservation
from grid_astar_planner.costmap.static_layer import StaticLayer
from grid_astar_planner.model.geometry import Floats, as_xy
from grid_astar_planner.model.grid import OBSTACLE
from grid_astar_planner.sensing.observation import Indices
from grid_astar_planner.settings.navigation import CostmapConfig

_DEPTH = 0.02  # m behind a surface at which it is marked
_SMEAR = 0.03  # m; a turning robot's hits count as far out as they are displaced by less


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
    if beams.cloud_data:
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
