"""What the search over poses needs: the footprint, a distance field and heuristic blocks.

Lengths are in cells. The heuristic follows the largest circle that fits inside the footprint.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import Floats, Points, as_points, as_xy
from grid_astar_planner.model.grid import OBSTACLE
from grid_astar_planner.model.robot import Chassis
from grid_astar_planner.model.windows import Window
from grid_astar_planner.planning._inflation import stamp_obstacles
from grid_astar_planner.planning._poses import BLOCK, MAX_NEARNESS, PoseKernel
from grid_astar_planner.planning.search_graph import SearchGraph
from grid_astar_planner.settings.planner import PlannerConfig

_PREFERRED_CLEARANCE = 0.07  # m of clearance beyond the padding, below which a motion costs more
_ARC_MARGIN = 0.04  # cells of extra padding, as the path's straight segments cut its arcs
_ROUND_SIDES = 16  # of the polygon that approximates a round body
_BLOCK_SIZE = 0.7  # circle radii; a wall then blocks a band over two blocks wide
_FIELD_REACH = 48  # cells; a longer distance field costs more to update than it saves


class Footprint(NamedTuple):
    """A polygon, and how far it must stay from obstacles."""

    corners: Points
    radius: float
    padding: float
    max_clearance: float  # more clearance is neither measured nor rewarded

    def shrunk(self, depth: float) -> 'Footprint':
        """Return a footprint whose edges lie `depth` further in, or less if it would vanish."""
        edges = np.roll(self.corners, -1) - self.corners
        inward = 1j * edges / np.abs(edges)
        mitres = 2 / (inward + np.roll(inward, 1)).conj()
        depth = min(depth, np.abs(edges).min() / np.abs(mitres).max() / 2)
        return self._replace(corners=self.corners + depth * mitres)


class PoseSpace:
    """Adds the footprint's data to a `SearchGraph`. Call `update` after each change of that."""

    def __init__(self, graph: SearchGraph, config: PlannerConfig) -> None:
        self.graph, resolution = graph, graph.costmap.resolution
        corners = _outline(config) / resolution
        padding = config.footprint_padding / resolution + _ARC_MARGIN
        radius = float(np.abs(corners).max())
        turning_padding = config.turning_padding / resolution if config.corners else 0.0
        max_clearance = padding + max(_PREFERRED_CLEARANCE / resolution, turning_padding)
        self.body = Footprint(corners, radius, padding, max_clearance)
        centre, inscribed = _inscribed_circle(config)
        self.circle_centre, self.circle_radius = centre / resolution, inscribed / resolution

        reach = max(min(radius + self.circle_radius, _FIELD_REACH), self.circle_radius)
        self._reach = min(math.ceil(reach + self.body.max_clearance) + 1, max(graph.shape))
        self._unit = self._reach / MAX_NEARNESS
        gaps = np.maximum(np.abs(np.arange(-self._reach, self._reach + 1)) - 0.5, 0)
        units = np.minimum(np.hypot(gaps[:, None], gaps) // self._unit, MAX_NEARNESS)
        self._stamp = (MAX_NEARNESS - units).astype(np.int8)
        self._nearness = np.zeros(graph.shape, np.int8)

        self.block_size = min(max(round(_BLOCK_SIZE * self.circle_radius), 1), 255)
        self._blocks = np.zeros([-(-side // self.block_size) + 2 for side in graph.shape], BLOCK)
        self._blocks['weight'] = math.inf
        self.kernel = PoseKernel(
            graph.costmap.data,
            graph.moves,
            graph.weights,
            graph.lanes.table,
            self._nearness,
            self._unit,
            self._blocks,
            self.block_size,
            self.body,
            self.circle_centre,
            self.circle_radius,
            config.minimum_turning_radius / resolution,
            config.drive == 'omnidirectional',
            turning_padding,
        )
        self.update(Window.of(graph.shape), 0)

    def update(self, changed: Window, inflation_reach: int) -> None:
        """Follow a change of obstacles, which alters costs up to `inflation_reach` from it."""
        window = changed.grown(self._reach, self.graph.shape)
        around = window.grown(self._reach, self.graph.shape)
        obstacles = self.graph.costmap.data[around] == OBSTACLE
        inner = window.within(around)
        nearness = obstacles[inner] * np.int8(MAX_NEARNESS)
        stamp_obstacles(obstacles.view(np.uint8), self._stamp, nearness, *inner.corner[::-1])
        self._nearness[window] = nearness
        rows, cols = changed.grown(max(self._reach, inflation_reach), self.graph.shape)
        self.kernel.update_blocks(cols.start, rows.start, cols.stop, rows.stop)

    def to_body_costs(self, poses: Floats, costs: Floats) -> None:
        """Convert segment costs to the body's, in place. They are infinite inside its padding."""
        self.kernel.to_body_costs(poses, costs, self.body.padding - 0.9 * _ARC_MARGIN)

    @contextmanager
    def override_blocks(self, centre: complex, radius: float, clearance: float) -> Iterator[None]:
        """Near `centre`, let the heuristic use just the blocks that have that `clearance`."""
        blocks, size = self._blocks[1:-1, 1:-1], self.block_size
        window = Window.of((1, 1), (int(centre.real / size), int(centre.imag / size)))
        window = window.grown(math.ceil(radius / size) + 1, blocks.shape)
        blocks, (rows, cols) = blocks[window], np.ogrid[window]
        before = blocks['weight'].copy()
        is_within = np.abs((cols + 0.5 + 1j * (rows + 0.5)) * size - centre) <= radius + size
        is_open = (MAX_NEARNESS + 1 - blocks['nearness'].astype(int)) * self._unit >= clearance
        high_weight = 2 * self.graph.weights[np.isfinite(self.graph.weights)].max()
        weights = np.where(is_open, before.clip(max=high_weight), math.inf)
        blocks['weight'][is_within] = weights[is_within]
        try:
            yield
        finally:
            blocks['weight'] = before


def needed_gap(config: PlannerConfig, resolution: float) -> float:
    """Return the width of a straight gap that the body passes, wherever the cells' edges lie."""
    return float(np.ptp(_outline(config).imag)) + 2 * (config.footprint_padding + resolution)


def _outline(chassis: Chassis) -> Points:
    if chassis.corners:
        return as_points(chassis.corners)
    angles = (np.arange(_ROUND_SIDES) + 0.5) * math.tau / _ROUND_SIDES
    radius = max(chassis.robot_radius, 1e-3) / math.cos(math.pi / _ROUND_SIDES)
    return np.asarray(radius * np.exp(1j * angles))


def _inscribed_circle(chassis: Chassis) -> tuple[complex, float]:
    """Return the largest inscribed circle's centre and radius. Near ties go to the origin."""
    (left, low), (right, top) = np.percentile(as_xy(_outline(chassis)), (0, 100), axis=0)
    centres = np.append(0, np.linspace(left, right, 41) + 1j * np.linspace(low, top, 41)[:, None])
    radii = -chassis.body.clearance(centres)
    best = np.where(radii >= 0.99 * radii.max() - 1e-9, np.abs(centres), math.inf).argmin()
    return complex(centres[best]), max(float(radii[best]), 0.0)
