"""What the lidars have seen that is not on the map."""

import math

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.geometry import Flags, Floats
from grid_astar_planner.navigation.cell_size import parts_per_side
from grid_astar_planner.navigation.scan_queue import PlacedScan
from grid_astar_planner.planning.grid import Grid
from grid_astar_planner.safety._points import distances_to_nearest
from grid_astar_planner.safety.beams import Beams
from grid_astar_planner.safety.memory import BRIEF
from grid_astar_planner.safety.sweep import Points, as_points, as_xy

_NOISE = 0.035  # m; a hit this near a wall of the map is that wall
_DEPTH = 0.02  # m
_POOR_HEADING = 0.1  # rad
_SMEAR = 0.03  # m; a turning robot's hits count as far out as they are displaced by less
_NEARBY = _NOISE * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1), (0, 0)])
_BAND = _NOISE * np.linspace(-1.5, 1.5, 5)  # m to the side of a mark


class ObstacleLayer:
    """Marks, as points in the map's frame, so that they outlast any change of the grid."""

    def __init__(self, obstacle_range: float) -> None:
        self._range = obstacle_range
        self.clear()

    def clear(self) -> None:
        self.points: Floats = np.empty((0, 2))
        self._seen_at: Floats = np.empty(0)

    def expire(self, now: float, lifetime: float) -> None:
        self._keep(np.abs(now - self._seen_at) <= lifetime)  # a clock may also jump back

    def observe(self, scan: PlacedScan, grid: Grid, walls_from: int, now: float) -> None:
        """Clear what the beams pass through, and mark what they hit: one mark a planning cell.

        Hits on the map's own walls, its cells of `walls_from` and above, would only thicken them.
        Noise would thicken other things too, so a mark goes just behind the surface, and twice as
        far behind where that cell is marked already.
        """
        beams, robot, skew = scan
        reach = min(self._range, _SMEAR / skew) if skew else self._range
        marks = as_points(robot.from_parent(self.points))
        cell_size = grid.resolution / parts_per_side(grid)
        self._keep(~_is_gone(beams, marks, np.abs(now - self._seen_at), cell_size, reach))

        hit = (beams.ranges > 0) & (beams.ranges <= reach)
        directions, ranges = beams.directions[hit], beams.ranges[hit]
        surfaces, shallow, deep = (
            robot.to_parent(as_xy(beams.origin + directions * (ranges + depth)))
            for depth in (0.0, _DEPTH, 2 * _DEPTH)
        )
        known = np.isin(_cell_numbers(grid, deep), _cell_numbers(grid, self.points))
        hits = np.where(known[:, None], deep, shallow)
        near = np.floor(grid.to_grid(surfaces)[:, None] + _NEARBY / grid.resolution).astype(
            np.int64
        )
        near = np.minimum(np.maximum(near, 0), np.subtract(grid.data.shape[::-1], 1))
        hits = hits[(grid.data[near[..., 1], near[..., 0]] < walls_from).all(axis=1)]
        if len(hits):
            self.points = np.concatenate([hits, self.points])
            self._seen_at = np.concatenate([np.full(len(hits), now), self._seen_at])
            self._keep(np.unique(_cell_numbers(grid, self.points), return_index=True)[1])

    def _keep(self, chosen: Flags | NDArray[np.intp]) -> None:
        self.points, self._seen_at = self.points[chosen], self._seen_at[chosen]


def _cell_numbers(grid: Grid, points: Floats) -> NDArray[np.int64]:
    cells = np.floor(grid.to_grid(points) * parts_per_side(grid)).astype(np.int64)
    numbers: NDArray[np.int64] = cells @ (1, 1 << 32)
    return numbers


def _is_gone(
    beams: Beams, marks: Points, unseen_for: Floats, resolution: float, reach: float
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
