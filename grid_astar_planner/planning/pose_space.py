"""A body on a costmap: its hull, the distance field and the guide's blocks, all in cells."""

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
from grid_astar_planner.planning._poses import BLOCK, PoseKernel
from grid_astar_planner.planning.search_graph import SearchGraph
from grid_astar_planner.settings.planner import PlannerConfig

_COMFORT = 0.07  # m of room beyond the padding, short of which a motion costs more
_HAIR = 0.04  # cells beyond the padding, for the lines between poses that stand for an arc
_ROUND_SIDES = 16  # of the polygon that stands for a round body
_BLOCK = 0.7  # radii of the hub. The band that a wall shuts is then over two blocks wide.
_FIELD_REACH = 48  # cells; a longer distance would cost more to keep than it saves
_NEAREST = 127  # in the distance field


class Hull(NamedTuple):
    """A polygon, and how far it must stay from obstacles."""

    corners: Points
    radius: float
    padding: float
    ample: float  # the room up to which it is measured

    def thinner(self, depth: float) -> 'Hull':
        """Return a hull whose edges lie `depth` further in, as far as that leaves any of it."""
        edges = np.roll(self.corners, -1) - self.corners
        inward = 1j * edges / np.abs(edges)
        mitres = 2 / (inward + np.roll(inward, 1)).conj()
        depth = min(depth, np.abs(edges).min() / np.abs(mitres).max() / 2)
        return self._replace(corners=self.corners + depth * mitres)


class PoseSpace:
    """Follows a `SearchGraph` for the disc about the turning point, through `update`."""

    def __init__(self, graph: SearchGraph, config: PlannerConfig) -> None:
        self.graph, resolution = graph, graph.costmap.resolution
        corners = _outline(config) / resolution
        padding = config.footprint_padding / resolution + _HAIR
        radius = float(np.abs(corners).max())
        turning_padding = config.turning_padding / resolution * bool(config.corners)
        ample = padding + max(_COMFORT / resolution, turning_padding)
        self.hull = Hull(corners, radius, padding, ample)
        hub, hub_radius = _widest_disc(config)
        self.hub, self.hub_radius = hub / resolution, hub_radius / resolution

        reach = max(min(radius + self.hub_radius, _FIELD_REACH), self.hub_radius)
        self._reach = min(math.ceil(reach + self.hull.ample) + 1, max(graph.shape))
        self._unit = self._reach / _NEAREST
        gaps = np.maximum(np.abs(np.arange(-self._reach, self._reach + 1)) - 0.5, 0)
        units = np.minimum(np.hypot(gaps[:, None], gaps) // self._unit, _NEAREST)
        self._stamp = (_NEAREST - units).astype(np.int8)
        self._nearness = np.zeros(graph.shape, np.int8)

        self.block_size = min(max(round(_BLOCK * self.hub_radius), 1), 255)
        self._blocks = np.zeros([-(-side // self.block_size) + 2 for side in graph.shape], BLOCK)
        self._blocks['weight'] = math.inf
        self.kernel = PoseKernel(
            graph.costmap.data,
            graph.moves,
            graph.weights,
            self._nearness,
            self._unit,
            self._blocks,
            self.block_size,
            self.hull,
            self.hub,
            self.hub_radius,
            config.minimum_turning_radius / resolution,
            config.drive == 'omnidirectional',
            turning_padding,
        )
        self.update(Window.of(graph.shape), Window.of(graph.shape))

    def update(self, obstacles_changed: Window, costs_changed: Window) -> None:
        window = obstacles_changed.grown(self._reach, self.graph.shape)
        around = window.grown(self._reach, self.graph.shape)
        obstacles = self.graph.costmap.data[around] == OBSTACLE
        inner = window.within(around)
        nearness = obstacles[inner] * np.int8(_NEAREST)
        stamp_obstacles(obstacles.view(np.uint8), self._stamp, nearness, *inner.corner[::-1])
        self._nearness[window] = nearness
        for rows, cols in (window, costs_changed):
            self.kernel.pool(cols.start, rows.start, cols.stop, rows.stop)

    def reprice(self, poses: Floats, costs: Floats) -> None:
        """Turn the disc's cost of each segment into the body's: infinite without its padding."""
        self.kernel.reprice(poses, costs, self.hull.padding - 0.9 * _HAIR)

    @contextmanager
    def guide_changed(self, centre: complex, radius: float, least_room: float) -> Iterator[None]:
        """Within a circle, let the guide lead just where there is so much room round the hub."""
        blocks, size = self._blocks[1:-1, 1:-1], self.block_size
        window = Window.of((1, 1), (int(centre.real / size), int(centre.imag / size)))
        window = window.grown(math.ceil(radius / size) + 1, blocks.shape)
        blocks, (rows, cols) = blocks[window], np.ogrid[window]
        before = blocks['weight'].copy()
        is_within = np.abs((cols + 0.5 + 1j * (rows + 0.5)) * size - centre) <= radius + size
        has_room = (_NEAREST + 1 - blocks['nearness'].astype(int)) * self._unit >= least_room
        dearest = 2 * self.graph.weights[np.isfinite(self.graph.weights)].max()
        blocks['weight'][is_within] = np.where(has_room, before.clip(max=dearest), math.inf)[
            is_within
        ]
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


def _widest_disc(chassis: Chassis) -> tuple[complex, float]:
    """Return the centre and the radius of a disc that fills the body, near the turning point."""
    (left, low), (right, top) = np.percentile(as_xy(_outline(chassis)), (0, 100), axis=0)
    centres = np.append(0, np.linspace(left, right, 41) + 1j * np.linspace(low, top, 41)[:, None])
    radii = -chassis.body.clearance(centres)
    best = np.where(radii >= 0.99 * radii.max() - 1e-9, np.abs(centres), math.inf).argmin()
    return complex(centres[best]), max(float(radii[best]), 0.0)
