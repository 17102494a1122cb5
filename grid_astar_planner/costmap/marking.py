"""Which of an observation's hits become marks in the costmap."""

import math
from typing import NamedTuple

import numpy as np

from grid_astar_planner.costmap.observation_buffer import PlacedObservation
from grid_astar_planner.costmap.static_layer import StaticLayer
from grid_astar_planner.model.geometry import Floats, as_xy
from grid_astar_planner.model.grid import OBSTACLE
from grid_astar_planner.sensing.observation import Indices
from grid_astar_planner.sensing.range import RangeObservation
from grid_astar_planner.settings.navigation import CostmapConfig

_DEPTH = 0.02  # m behind a surface at which it is marked
_MAX_DISTORTION = 0.03  # m; hits that the robot's turning displaces further are not marked


class NewMarks(NamedTuple):
    """Hits that the map does not explain."""

    points: Floats  # in the map's frame
    heights: Floats
    beam_indices: Indices


def marking_range(placed: PlacedObservation, obstacle_range: float) -> float:
    return min(obstacle_range, _MAX_DISTORTION / placed.skew if placed.skew else math.inf)


def new_marks(
    placed: PlacedObservation, config: CostmapConfig, static: StaticLayer, marked: Floats
) -> NewMarks:
    """Return the hits in range that are neither on the body nor within the pose's error of a wall.

    Range noise would thicken obstacles, so a mark goes just behind the surface. It goes twice as
    deep if that puts it in a cell that is `marked` already.
    """
    observation, robot, planner = placed.observation, placed.robot, config.planner
    reach = marking_range(placed, config.marking_range)
    if observation.cloud_data:
        hits, heights, _, indices = observation.hits(reach)
    elif isinstance(observation, RangeObservation):
        hits = observation.echo[np.abs(observation.echo - observation.origin) <= reach]
        heights, indices = np.zeros(len(hits)), observation.rays(hits).beams
    else:
        (indices,) = np.nonzero((observation.ranges > 0) & (observation.ranges <= reach))
        hits = observation.origin + observation.directions[indices] * observation.ranges[indices]
        heights = np.zeros(len(hits))
    errors = config.pose_tolerance * (1 + np.abs(hits))  # a yaw error grows with distance
    threshold = planner.occupied_threshold if planner.map_kind == 'occupancy' else OBSTACLE
    is_mapped = static.has_walls_near(robot.to_parent(as_xy(hits)), errors, threshold)
    if isinstance(observation, RangeObservation):  # a wall anywhere on the arc explains an echo
        is_mapped[:] = is_mapped.any() and not observation.is_cliff
    is_new = ~is_mapped & (config.robot.body.clearance(hits) > 0)
    hits = hits[is_new]
    inwards = _DEPTH * np.exp(1j * np.angle(hits - observation.origin))
    shallow, deep = (robot.to_parent(as_xy(hits + steps * inwards)) for steps in (1, 2))
    known = np.isin(static.cell_numbers(deep), static.cell_numbers(marked))
    return NewMarks(np.where(known[:, None], deep, shallow), heights[is_new], indices[is_new])
