"""The map, the live obstacles, and the costs, graph and fields that are derived from them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.lane import Lane
from grid_astar_planner.model.windows import (
    Cell,
    Mask,
    Values,
    Window,
    covering_windows,
    differing_windows,
)
from grid_astar_planner.planning.costs import Inflation
from grid_astar_planner.planning.fields import CostToGoFields
from grid_astar_planner.planning.lanes import LaneLayer
from grid_astar_planner.planning.masks import SpeedCosts
from grid_astar_planner.planning.moves import MOVES
from grid_astar_planner.planning.pose_space import PoseSpace
from grid_astar_planner.planning.search_graph import SearchGraph
from grid_astar_planner.settings.planner import PlannerConfig


class InflatedCostmap:
    """Updates the costs at each change, and drops the cached results that the change voids.

    Each method that changes something returns whether any cost changed.
    """

    def __init__(self, grid: Grid, config: PlannerConfig, speed_mask: Grid | None = None) -> None:
        self.grid = grid.copy()
        self._config = config.inscribed
        self._inflation = Inflation(self.grid, self._config)
        self._speed = SpeedCosts(speed_mask, grid, config) if speed_mask else None
        self._graph_config = (self._speed.config if self._speed else config).inscribed
        self.graph = self.graph_of(self.grid, with_lanes=True)
        self.pose_space = PoseSpace(self.graph, config) if config.needs_yaws else None

        self.fields: dict[str, CostToGoFields] = {}
        # The region that the last failed search filled. No step leads out of it.
        self.reachable_region: Mask | None = None

        self._live = np.zeros(grid.data.shape, dtype=np.uint8)  # how many groups hold each cell
        self._groups: dict[str, NDArray[np.int64]] = {}  # the cell numbers of each group

    def graph_of(self, grid: Grid, *, with_lanes: bool) -> SearchGraph:
        """Return a new graph for `grid`, a copy of the map, without the live obstacles."""
        costs = self._costs(Inflation(grid, self._config), Window.of(grid.data.shape))
        config = self._graph_config if with_lanes else self._graph_config.changed(one_way_lanes=())
        return SearchGraph(grid.with_data(costs), config)

    @contextmanager
    def lanes_replaced_by(self, lanes: Sequence[Lane]) -> Iterator[None]:
        """Search with no lanes, or with reversed ones, while the context lasts."""
        own, region, self.reachable_region = self.graph.lanes, self.reachable_region, None
        self.graph.set_lanes(LaneLayer(lanes, self._config.lane_padding, self.grid))
        try:
            yield
        finally:
            self.graph.set_lanes(own)
            self.reachable_region = region

    def write(self, window: Window, data: Values) -> bool:
        """Replace a window of the map."""
        changed = False
        for part in differing_windows(self.grid.data[window], data):
            self.grid.data[window][part] = data[part]
            corner = part.cols.start + window.cols.start, part.rows.start + window.rows.start
            changed |= self._inflate(Window.of(data[part].shape, corner))
        return changed

    def set_live_obstacles(self, groups: Mapping[str, Floats]) -> bool:
        """Replace the named groups of obstacle points."""
        cols, counts = self.grid.data.shape[1], self._live.reshape(-1)
        before = {name: self._groups.get(name, np.empty(0, np.int64)) for name in groups}
        for name, points in groups.items():
            cells = self.grid.cells_at(points)
            self._groups[name] = np.unique(cells[self.grid.contains(cells)] @ (1, cols))
        touched = np.concatenate(
            [np.empty(0, np.int64), *before.values(), *(self._groups[name] for name in groups)]
        )
        was_live = counts[touched] > 0
        for name, numbers in before.items():
            counts[numbers] -= 1
            counts[self._groups[name]] += 1
        flipped = touched[was_live != (counts[touched] > 0)]
        windows = covering_windows(np.column_stack([flipped % cols, flipped // cols]))
        return sum(map(self._inflate, windows)) > 0

    def has_fields(self, purpose: str, sources: list[Cell], costs: Values) -> bool:
        fields = self.fields.get(purpose)
        return bool(fields and fields.sources == sources and np.array_equal(fields.costs, costs))

    def _costs(
        self, inflation: Inflation, window: Window, live: NDArray[np.uint8] | None = None
    ) -> Values:
        costs = inflation.costs(window, live)
        return self._speed.added_to(costs, window) if self._speed else costs

    def _inflate(self, changed: Window) -> bool:
        graph = self.graph
        window = changed.grown(self._inflation.reach, graph.shape)
        old, new = graph.costmap.data[window], self._costs(self._inflation, window, self._live)
        if np.array_equal(old, new):
            return False
        if self.reachable_region is not None:
            self._check_reachable_region(self.reachable_region, window, new)
        graph.write(window, new)
        if self.pose_space:
            self.pose_space.update(changed, self._inflation.reach)
        self.fields = {
            purpose: fields
            for purpose, fields in self.fields.items()
            if not graph.is_cheaper_than(fields.costs, window)
        }
        return True

    def _check_reachable_region(self, reachable_region: Mask, window: Window, new: Values) -> None:
        """Forget the region if a cell just outside it becomes passable."""
        graph = self.graph
        opened = graph.passable(new) & ~graph.passable(graph.costmap.data[window])
        cells = window.cells_where(opened & ~reachable_region[window])
        beside = (cells[:, None] + MOVES).reshape(-1, 2)
        cols, rows = beside[self.grid.contains(beside)].T
        if reachable_region[rows, cols].any():
            self.reachable_region = None
