"""What the lidars have seen that is not on the map."""

import math

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.costmap.observation_buffer import ObservationBuffer, PlacedObservation
from grid_astar_planner.costmap.static_layer import StaticLayer, parts_per_side
from grid_astar_planner.model._points import distances_to_nearest
from grid_astar_planner.model.geometry import Flags, Floats, Points, as_points, as_xy
from grid_astar_planner.model.grid import OBSTACLE, Grid
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.observation import Observation
from grid_astar_planner.safety.memory import BRIEF
from grid_astar_planner.settings.navigation import CostmapConfig

_NOISE = 0.035  # m; a hit this near a wall of the map is that wall
_DEPTH = 0.02  # m
_POOR_HEADING = 0.1  # rad
_SMEAR = 0.03  # m; a turning robot's hits count as far out as they are displaced by less
_NEARBY = _NOISE * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1), (0, 0)])
_BAND = _NOISE * np.linspace(-1.5, 1.5, 5)  # m to the side of a mark


class ObstacleLayer:
    """Marks, as points in the map's frame, so that they outlast any change of the grid."""

    def __init__(self, config: CostmapConfig, localisation: Localisation) -> None:
        self.pending = ObservationBuffer(localisation)
        self._config, planner = config, config.planner
        self._walls_from = (
            planner.occupied_threshold if planner.map_kind == 'occupancy' else OBSTACLE
        )
        self.points: Floats = np.empty((0, 2))  # as of the last update
        self.clear()

    def clear(self) -> None:
        self._marks: Floats = np.empty((0, 2))
        self._seen_at: Floats = np.empty(0)
        self._standoffs: list[tuple[float, Floats]] = []  # when, where

    def add_standoff(self, point: Floats, now: float) -> None:
        """Mark a place that the robot cannot pass. No beam clears it, but it expires."""
        self._standoffs.append((now, point))

    def update(self, static: StaticLayer, now: float, moved_at: float) -> bool:
        """Take in the observations that can be placed, and return whether `points` changed.

        Nothing expires while the robot is under way. It would otherwise turn back, halfway round
        a long detour, to the obstacle that it avoids.
        """
        lifetime = self._config.obstacle_lifetime
        if not 0 <= now - moved_at < lifetime:
            self._keep(np.abs(now - self._seen_at) <= lifetime)  # a clock may also jump back
            self._standoffs = [it for it in self._standoffs if abs(now - it[0]) <= lifetime]
        for placed in self.pending.take(static.frame, now):
            self._observe(placed, static.grid, now)
        before, self.points = (
            self.points,
            np.vstack([self._marks, *(p for _, p in self._standoffs)]),
        )
        return not np.array_equal(before, self.points)

    def _observe(self, placed: PlacedObservation, grid: Grid, now: float) -> None:
        """Clear what the beams pass through, and mark what they hit: one mark a planning cell.

        Hits on the map's own walls would only thicken them.
        Noise would thicken other things too, so a mark goes just behind the surface, and twice as
        far behind where that cell is marked already.
        """
        beams, robot, skew = placed
        reach = min(self._config.obstacle_range, _SMEAR / skew if skew else math.inf)
        marks = as_points(robot.from_parent(self._marks))
        cell_size = grid.resolution / parts_per_side(grid)
        self._keep(~_is_gone(beams, marks, np.abs(now - self._seen_at), cell_size, reach))

        hit = (beams.ranges > 0) & (beams.ranges <= reach)
        directions, ranges = beams.directions[hit], beams.ranges[hit]
        surfaces, shallow, deep = (
            robot.to_parent(as_xy(beams.origin + directions * (ranges + depth)))
            for depth in (0.0, _DEPTH, 2 * _DEPTH)
        )
        known = np.isin(_cell_numbers(grid, deep), _cell_numbers(grid, self._marks))
        hits = np.where(known[:, None], deep, shallow)
        near = np.floor(grid.to_grid(surfaces)[:, None] + _NEARBY / grid.resolution).astype(
            np.int64
        )
        near = np.minimum(np.maximum(near, 0), np.subtract(grid.data.shape[::-1], 1))
        hits = hits[(grid.data[near[..., 1], near[..., 0]] < self._walls_from).all(axis=1)]
        if len(hits):
            self._marks = np.concatenate([hits, self._marks])
            self._seen_at = np.concatenate([np.full(len(hits), now), self._seen_at])
            self._keep(np.unique(_cell_numbers(grid, self._marks), return_index=True)[1])

    def _keep(self, chosen: Flags | NDArray[np.intp]) -> None:
        self._marks, self._seen_at = self._marks[chosen], self._seen_at[chosen]


def _cell_numbers(grid: Grid, points: Floats) -> NDArray[np.int64]:
    cells = np.floor(grid.to_grid(points) * parts_per_side(grid)).astype(np.int64)
    numbers: NDArray[np.int64] = cells @ (1, 1 << 32)
    return numbers


def _is_gone(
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
