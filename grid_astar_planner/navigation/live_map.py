"""The newest map, patches and scans, gathered on one thread for a planner on another."""

import copy
from threading import Lock

import numpy as np

from grid_astar_planner.geometry import Floats, Pose
from grid_astar_planner.navigation.cell_size import parts_per_side, planning_radius, split
from grid_astar_planner.navigation.keepout import Keepout
from grid_astar_planner.navigation.localisation import Localisation
from grid_astar_planner.navigation.obstacles import ObstacleLayer
from grid_astar_planner.navigation.scan_queue import ScanQueue
from grid_astar_planner.planning.grid import OBSTACLE, Grid, Values
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.safety.beams import Beams
from grid_astar_planner.safety.scan import Scan
from grid_astar_planner.settings.navigation import NavigatorConfig
from grid_astar_planner.settings.planner import PlannerConfig

_FINEST, _COARSEST = 0.001, 100.0  # m; beyond these a map is taken to be malformed


def _check_grid(grid: Grid, frame: str) -> None:
    if not frame:
        raise ValueError('its frame_id is empty')
    if not _FINEST <= grid.resolution <= _COARSEST:
        span = f'{_FINEST:g} to {_COARSEST:g} m'
        raise ValueError(f'its resolution must be from {span}, not {grid.resolution:g}')


class LiveMap:
    """The `on_` methods are quick and safe on any thread. `sync` does the work they leave.

    `sync`, and the use of `planner` that follows it, belong to one thread at a time.
    """

    def __init__(self, config: NavigatorConfig, localisation: Localisation) -> None:
        self.frame: str | None = None  # of the newest map
        self.planner: Planner | None = None
        self.scans = ScanQueue(localisation)
        self.map_edition = 0  # counts changes of cost that a map or a patch made
        self.edition = 0  # counts all changes of cost

        self._config, self._localisation = config, localisation
        self._lock = Lock()
        self._grid: Grid | None = None  # as it came, with its patches
        self._heard_at = self._stamp = 0.0
        self._map_is_new = self._clearing = False
        self._patches: list[tuple[int, int, Values]] = []
        self._mask: tuple[Grid, str] | None = None  # and its frame
        self._keepout: Keepout | None = None
        self._layer = ObstacleLayer(config.obstacle_range)
        self._no_go: list[tuple[float, Floats]] = []  # when, where
        self._laid: Floats | None = None

    def on_map(self, grid: Grid, frame: str, now: float, stamp: float = 0.0) -> None:
        _check_grid(grid, frame)
        with self._lock:
            self._clearing |= frame != self.frame
            self._grid, self.frame, self._heard_at = grid.copy(), frame, now
            self._stamp, self._map_is_new, self._patches = stamp, True, []

    def on_patch(
        self, col: int, row: int, data: Values, frame: str, now: float, stamp: float = 0.0
    ) -> None:
        with self._lock:
            if self._grid is None:
                raise ValueError('it came before any map')
            if frame and frame != self.frame:
                raise ValueError(f'its frame is {frame!r}, but the map is in {self.frame!r}')
            if 0 < stamp < self._stamp:
                raise ValueError('it is older than the map')
            self._grid.data[self._grid.window_for(col, row, data)] = data
            self._patches.append((col, row, data))
            self._heard_at = now

    def on_keepout(self, mask: Grid, frame: str) -> None:
        _check_grid(mask, frame)
        with self._lock:
            self._mask, self._map_is_new = (mask.copy(), frame), True

    def on_scan(self, scan: Scan, beams: Beams, now: float) -> None:
        self.scans.add(scan, beams, now)

    def on_clear(self) -> None:
        """Forget the live obstacles."""
        self._clearing = True

    def on_standoff(self, point: Floats, now: float) -> None:
        """Mark a place that the watchdog refuses. No beam clears it, but it expires."""
        with self._lock:
            self._no_go.append((now, point))

    def problem(self, now: float) -> str | None:
        """Say why the map cannot be planned on, if so."""
        if self._grid is None:
            return "no map: nothing usable has arrived on 'map'"
        if 0 < self._config.map_timeout < now - self._heard_at:
            return f'stale map: it is older than map_timeout ({self._config.map_timeout:g} s)'
        try:
            self._placed_mask()
        except LookupError as error:
            return f'no keepout mask: {error}'
        return None

    def has_marks_near(self, robot: Pose) -> bool:
        """Whether a live obstacle lay within two planning radii at the last `sync`."""
        if self._laid is None or self.planner is None:
            return False
        distances = np.linalg.norm(self._laid - robot[:2], axis=1)
        return bool((distances < 2 * self.planner.config.robot_radius).any())

    def sync(self, now: float, *, expire: bool = True) -> Planner | None:
        """Bring the planner up to date, and return it once there is a map with its mask."""
        with self._lock:
            grid, frame = self._grid, self.frame
            if grid is None or frame is None:
                return None
            try:
                mask = self._placed_mask()
            except LookupError:
                return None
            if mask and self._keepout:
                self._map_is_new |= self._keepout.has_drifted_from(mask.origin)
            parts = parts_per_side(grid)
            new_map = None
            if self._map_is_new:
                new_map = Grid(split(grid.data, parts), grid.resolution / parts, grid.origin)
            patches, self._patches, self._map_is_new = self._patches, [], False
            if self._clearing:
                self._clearing, self._no_go = False, []
                self._layer.clear()
            if expire:
                lifetime = self._config.obstacle_lifetime
                self._no_go = [mark for mark in self._no_go if abs(now - mark[0]) <= lifetime]
                self._layer.expire(now, lifetime)
            no_go = [point for _, point in self._no_go]

        planner, map_changed = (
            self._take_map(new_map, mask) if new_map else self._take_patches(patches, parts)
        )
        self._take_scans(grid, frame, now)
        points = np.vstack([self._layer.points, *no_go])
        is_laid = self._laid is not None and np.array_equal(points, self._laid)
        marks_changed = not is_laid and planner.set_obstacles(points)
        self._laid = points
        self.map_edition += map_changed
        self.edition += map_changed or marks_changed
        return planner

    def _placed_mask(self) -> Grid | None:
        """Return the mask in the map's frame, or raise LookupError."""
        if self._mask is None and self._config.require_keepout_mask:
            raise LookupError(
                "nothing usable has arrived on 'keepout_mask'; start the mask's server, "
                'or set require_keepout_mask to false'
            )
        if self._mask is None or self.frame is None:
            return None
        mask, frame = self._mask
        placed = copy.copy(mask)  # a new Grid would check every cell again
        placed.origin = self._localisation.convert(mask.origin, frame, self.frame)
        return placed

    def _take_map(self, grid: Grid, mask: Grid | None) -> tuple[Planner, bool]:
        radius = planning_radius(self._config, grid.resolution)
        config = PlannerConfig.pick(vars(self._config) | {'robot_radius': radius})
        if mask is not None:
            if self._keepout is None or not self._keepout.is_of(mask, grid):
                self._keepout = Keepout(mask, grid, config)
            grid = grid.with_data(self._keepout.over(grid.data))
        if self.planner is not None and self.planner.config == config:
            return self.planner, self.planner.update(grid)
        self.planner, self._laid = Planner(grid, config), None
        return self.planner, True

    def _take_patches(
        self, patches: list[tuple[int, int, Values]], parts: int
    ) -> tuple[Planner, bool]:
        planner, changed = self.planner, False
        assert planner is not None
        for col, row, data in patches:
            corner, values = (col * parts, row * parts), split(data, parts)
            values = self._keepout.over(values, *corner) if self._keepout else values
            changed |= planner.patch(*corner, values)
        return planner, changed

    def _take_scans(self, grid: Grid, frame: str, now: float) -> None:
        config = self._config
        walls_from = config.occupied_threshold if config.map_kind == 'occupancy' else OBSTACLE
        for scan in self.scans.take(frame, now):
            self._layer.observe(scan, grid, walls_from, now)
