"""What one observation marks, and which marks it clears."""

import math

import numpy as np

from grid_astar_planner.costmap.observation_buffer import PlacedObservation
from grid_astar_planner.costmap.static_layer import StaticLayer
from grid_astar_planner.model._points import distances_from
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Flags, Floats, Points, as_xy
from grid_astar_planner.sensing.clearing import examine
from grid_astar_planner.sensing.observation import Observation

_NOISE = 0.035  # m; a hit this near a wall of the map is that wall
_DEPTH = 0.02  # m
_POOR_HEADING = 0.1  # rad
_SMEAR = 0.03  # m; a turning robot's hits count as far out as they are displaced by less
_NEARBY = _NOISE * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1), (0, 0)])
_BAND = 1.5 * _NOISE  # m to each side of a mark
_SILENCE = 2.0  # s without a return that clear a mark; the watchdog's own memory is the safe one
_LEG = 0.15  # m; a gap in the background that is narrower is the shadow of something dark


def marking_range(placed: PlacedObservation, obstacle_range: float) -> float:
    return min(obstacle_range, _SMEAR / placed.skew if placed.skew else math.inf)


def new_marks(
    placed: PlacedObservation,
    reach: float,
    body: Body,
    static: StaticLayer,
    walls_from: int,
    marked: Floats,
) -> tuple[Floats, Floats]:
    """Return a point and a height for each hit within `reach` that is not the body or on the map.

    Noise would thicken other things too, so a mark goes just behind the surface, and twice as far
    behind where that cell is `marked` already.
    """
    beams, robot, grid = placed.beams, placed.robot, static.grid
    if beams.volume:
        offsets, heights = beams.volume.hits.points - beams.origin, beams.volume.hits.heights
        directions, ranges = offsets / np.abs(offsets), np.abs(offsets)
    else:
        directions, ranges, heights = beams.directions, beams.ranges, np.zeros(len(beams.ranges))
    (hit,) = np.nonzero((ranges > 0) & (ranges <= reach))
    hit = hit[body.clearance(beams.origin + directions[hit] * ranges[hit]) > 0]
    directions, ranges = directions[hit], ranges[hit]
    surfaces, shallow, deep = (
        robot.to_parent(as_xy(beams.origin + directions * (ranges + depth)))
        for depth in (0.0, _DEPTH, 2 * _DEPTH)
    )
    known = np.isin(static.cell_numbers(deep), static.cell_numbers(marked))

    def is_off_the_walls(places: Floats, around: Floats) -> Flags:
        near = np.floor(grid.to_grid(places)[:, None] + around / grid.resolution).astype(np.int64)
        near = np.minimum(np.maximum(near, 0), np.subtract(grid.data.shape[::-1], 1))
        return np.asarray((grid.data[near[..., 1], near[..., 0]] < walls_from).all(axis=1))

    is_new = is_off_the_walls(surfaces, _NEARBY)
    # Of the thousands of hits on a wall each second, a lone one now and then strays further.
    beside = np.concatenate([[False], is_new, [False]])
    is_lone = is_new & ~(beside[:-2] | beside[2:])
    is_new[is_lone] = is_off_the_walls(surfaces[is_lone], 2 * _NEARBY)
    return np.where(known[:, None], deep, shallow)[is_new], heights[hit][is_new]


def is_gone(
    beams: Observation, marks: Points, heights: Floats, unseen_for: Floats, reach: float
) -> Flags:
    """Tell which marks, in the robot's frame, the sensor shows to be empty.

    Beams that graze a surface must not clear the noise along it, or a narrow gap would open and
    shut in turn. Beyond `reach` nothing is marked again, so a poor heading must clear nothing.
    """
    distances = distances_from(beams.origin, marks)
    is_far = distances * (1 + _POOR_HEADING) > reach
    evidence = examine(
        beams, marks, heights, np.maximum(_BAND, is_far * _POOR_HEADING * distances)
    )
    is_shadow = (evidence.gap > 0) & (evidence.gap < _LEG)
    is_alive = bool(beams.volume) or beams.return_count > 0
    has_faded = evidence.is_silent & ~is_shadow & (unseen_for >= _SILENCE) & is_alive
    return np.asarray(evidence.is_free | has_faded)
