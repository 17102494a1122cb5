"""A polygon on a costmap: where it is cramped, how much room its motions have, and their price.

Lengths are in cells, and yaws relative to the grid. A motion is a pair of poses [2, 3].
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grid_astar_planner.model.body import Corners
from grid_astar_planner.model.geometry import Floats, as_points, as_xy, wrap_angles
from grid_astar_planner.model.grid import OBSTACLE
from grid_astar_planner.model.windows import Window
from grid_astar_planner.planning._footprint import Footprint
from grid_astar_planner.planning._inflation import stamp_obstacles
from grid_astar_planner.planning._lattice import LatticeKernel
from grid_astar_planner.planning.headings import SNUG, TURNING, YAWS, lattice_motions
from grid_astar_planner.planning.search_graph import STRAIGHT_STEP, SearchGraph
from grid_astar_planner.settings.planner import PlannerConfig

_COMFORT = 0.07  # m of room beyond the padding, short of which a motion costs more
_HAIR = 1e-3  # cells; a body that comes no nearer than this does not touch
_LONGEST_STEP = 4  # cells

RoomTable = NDArray[np.uint8]  # [row, col, motion, heading]; 0 is blocked and 255 ample


class Hull(NamedTuple):
    """A polygon, and how far it must stay from obstacles."""

    corners: Corners
    padding: float
    cap: float  # up to which its clearance is measured


class Lattice:
    """Follows a `SearchGraph` for the disc inside the polygon, through `update`."""

    def __init__(self, graph: SearchGraph, config: PlannerConfig) -> None:
        self.graph, resolution = graph, graph.costmap.resolution
        self.slides = config.drive == 'omnidirectional'
        corners = tuple((x / resolution, y / resolution) for x, y in config.corners)
        padding = config.footprint_padding / resolution + _HAIR
        self.hull = Hull(corners, padding, padding + _COMFORT / resolution)
        self.radius = _footprint(self.hull).radius
        self.turn_cost = TURNING * self.radius * STRAIGHT_STEP  # per radian

        # From anywhere within half a cell of a cell that is not cramped, the room is ample.
        room = self.radius + self.hull.cap + 0.5
        self._reach = min(math.ceil(room) + 1, max(graph.shape))
        gaps = np.maximum(np.abs(np.arange(-self._reach, self._reach + 1)) - 1, 0)
        self._stamp = (np.hypot(gaps[:, None], gaps) < room).astype(np.int8)
        self.cramped = np.zeros(graph.shape, dtype=np.uint8)
        self.update(Window.of(graph.shape))
        turn_costs = (np.diff(YAWS, append=math.tau) * self.turn_cost).astype(int).tolist()
        self.kernel = LatticeKernel(
            graph.costmap.data, graph.moves, self.cramped, graph.half_steps, turn_costs
        )

    def update(self, changed: Window) -> None:
        """Take note that obstacles have come or gone in a window."""
        window = changed.grown(self._reach, self.graph.shape)
        around = window.grown(self._reach, self.graph.shape)
        obstacles = self.graph.costmap.data[around] == OBSTACLE
        inner = window.within(around)
        cramped = obstacles[inner].astype(np.int8)
        stamp_obstacles(obstacles.view(np.uint8), self._stamp, cramped, *inner.corner[::-1])
        self.cramped[window] = cramped

    def clearances(self, motions: ArrayLike, hull: Hull | None = None) -> Floats:
        """Return how near each motion takes the polygon to an obstacle, up to the hull's cap."""
        given = np.ascontiguousarray(motions, dtype=np.float64)
        return _footprint(hull or self.hull).clearances(
            self.graph.costmap.data, self.cramped, given
        )

    def along(self, poses: Floats) -> Floats:
        """Return the clearance between each two poses, turning the short way."""
        motions = np.stack([poses[:-1], poses[1:]], axis=1)
        motions[:, 1, 2] = motions[:, 0, 2] + wrap_angles(motions[:, 1, 2] - motions[:, 0, 2])
        return self.clearances(motions)

    def surcharges(self, clearances: Floats) -> Floats:
        """Return how many times its price a motion with so little room costs."""
        _, padding, cap = self.hull
        return 1 + SNUG * np.minimum((cap - clearances) / (cap - padding), 1)

    def table(self, escape: Hull | None = None) -> RoomTable:
        """Return the room that one obstacle leaves. What only `escape` can do gets the least."""
        table = _room_table(self.hull, self.slides)
        if escape is None:
            return table
        reach = len(table) // 2
        return np.maximum(
            table,
            _clearance_table(escape._replace(padding=0.0), self.slides, reach) >= escape.padding,
        )


def thinner(hull: Hull, depth: float) -> Hull:
    """Return a hull whose edges lie `depth` further in, as far as that leaves any of it."""
    corners = as_points(hull.corners)
    edges = np.roll(corners, -1) - corners
    inward = 1j * edges / np.abs(edges)
    mitres = 2 / (inward + np.roll(inward, 1)).conj()
    moved = corners + min(depth, np.abs(edges).min() / np.abs(mitres).max() / 2) * mitres
    return hull._replace(corners=tuple(map(tuple, as_xy(moved).tolist())))


@lru_cache(maxsize=8)
def _footprint(hull: Hull) -> Footprint:
    return Footprint(hull.corners, hull.cap)


@lru_cache(maxsize=3)
def _clearance_table(hull: Hull, slides: bool, reach: int) -> NDArray[np.float32]:
    """Return [row, col, motion, heading]. A quarter turn of the grid gives a quarter of those."""
    footprint, quarter = _footprint(hull), len(YAWS) // 4
    motions = lattice_motions(slides)[:, :quarter]
    side = 2 * reach + 1
    first = footprint.table(motions.reshape(-1, 2, 3), reach).astype(np.float32)
    quarters = [first.reshape(side, side, -1, quarter)]
    turned = [0, 1, 2, 3, 7, 4, 5, 6, 11, 8, 9, 10][: len(motions)]  # the slides turn too
    for _ in range(3):
        quarters.append(np.rot90(quarters[-1], -1)[:, :, turned])
    return np.concatenate(quarters, axis=-1)


@lru_cache(maxsize=2)
def _room_table(hull: Hull, slides: bool) -> RoomTable:
    reach = math.ceil(_footprint(hull).radius + hull.cap) + _LONGEST_STEP + 1
    clearances = _clearance_table(hull._replace(padding=0.0), slides, reach)
    room = 1 + 254.5 * (clearances - hull.padding) / (hull.cap - hull.padding)
    return np.ascontiguousarray(np.where(clearances >= hull.padding, room, 0), dtype=np.uint8)
