"""What one observation marks, and which marks it clears."""

import math

import numpy as np

from grid_astar_planner.costmap.observation_buffer import PlacedObservation
from grid_astar_planner.costmap.static_layer import StaticLayer
from grid_astar_planner.model._points import distances_to_nearest
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Flags, Floats, Points, as_xy
from grid_astar_planner.safety.memory import BRIEF
from grid_astar_planner.sensing.observation import Observation

_NOISE = 0.035  # m; a hit this near a wall of the map is that wall
_DEPTH = 0.02  # m
_POOR_HEADING = 0.1  # rad
_SMEAR = 0.03  # m; a turning robot's hits count as far out as they are displaced by less
_NEARBY = _NOISE * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1), (0, 0)])
_BAND = _NOISE * np.linspace(-1.5, 1.5, 5)  # m to the side of a mark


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
        offsets, heights = beams.volume.hits - beams.origin, beams.volume.heights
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


def is_gone_in_space(
    beams: Observation, marks: Points, heights: Floats, unseen_for: Floats
) -> Flags:
    """Tell which of a camera's marks it sees through, at the height at which it made them."""
    is_clear, is_silent = beams.look_past(marks, heights, 2 * _NOISE, 2 * _NOISE)
    may_be_silent = (unseen_for >= BRIEF) & (np.abs(marks - beams.origin) > beams.range_min)
    return is_clear & (~is_silent | may_be_silent)


def is_gone(
    beams: Observation, marks: Points, unseen_for: Floats, resolution: float, reach: float
) -> Flags:
    """Tell which marks, in the robot's frame, the beams through and beside them run well past.

    Beams that graze a surface must not clear the noise along it, or a narrow gap would open and
    shut in turn. One beam must cross the mark's cell, or a thin post could stand between two.
    """
    per_turn = math.tau / abs(beams.step)
    offsets = marks - beams.origin
    position = np.angle(offsets / beams.directions[0]) / beams.step % per_turn  # in beams
    distance = np.maximum(np.abs(offsets), _NOISE)
    beam_gap = abs(beams.step) * distance
    beside = ((position + np.outer(_BAND, 1 / beam_gap)) % per_turn).astype(np.intp)

    ranges = np.take(beams.full_turn(beams.ranges, np.nan), (beside, beside + 1), mode='wrap')
    free_up_to = np.minimum(ranges, beams.range_max).min(axis=(0, 1))
    aside = np.abs(position - np.rint(position)) * beam_gap
    passed: Flags = (free_up_to > distance + _NOISE) & (aside <= resolution / 2)

    # Beyond `reach` nothing is marked again, so an error of the pose must not clear what is there.
    is_far = distance * (1 + _POOR_HEADING) > reach
    if (doubtful := passed & is_far).any():
        numbers, far, _ = beams.towards(marks[doubtful])
        is_lit = beams.silence_around(numbers, np.full(len(far), _POOR_HEADING)) == 0
        to_hits = distances_to_nearest(marks[doubtful], beams.sparse_hits())
        passed[doubtful] = is_lit & (to_hits > _POOR_HEADING * far)

    # As for the watchdog, a beam without a return is weak evidence. It tells nothing of what was
    # just seen, is too near or casts a shadow, nor if no beam at all returns.
    unproved = passed & ~np.isfinite(ranges).all(axis=(0, 1))
    passed[unproved] = (
        (unseen_for[unproved] >= BRIEF)
        & (distance[unproved] > beams.range_min + _NOISE)
        & ~beams.has_backdrop(beams.towards(marks[unproved]).numbers)
        & (beams.return_count > 0)
    )
    return passed
