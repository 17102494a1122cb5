"""The one owner of the layers, and of the planner that searches their sum."""

import copy
import math
from collections.abc import Iterable, Sequence

import numpy as np

from grid_astar_planner.costmap.keepout import Keepout
from grid_astar_planner.costmap.obstacle_layer import ObstacleLayer
from grid_astar_planner.costmap.static_layer import StaticLayer, check_grid
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.grid import Grid, Patch
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.settings.navigation import CostmapConfig

_BORDER = 1.0  # m of unknown space round a map that a goal lies beyond


class LayeredCostmap:
    """The `on_` methods only take note. `update` does the work that they leave."""

    def __init__(self, config: CostmapConfig, localisation: Localisation) -> None:
        self.planner: Planner | None = None
        self.obstacles = ObstacleLayer(config, localisation)
        self.revision = 0  # counts the updates that changed a cost
        self.map_revision = 0  # the latest in which a map, a patch or a mask did

        self._config, self._localisation = config, localisation
        self._static: StaticLayer | None = None
        self._mask: tuple[Grid, str] | None = None  # and its frame
        self._keepout: Keepout | None = None
        self._is_whole_map_due = self._has_border = False

    @property
    def frame(self) -> str:
        """That of the newest map, or '' before the first."""
        return self._static.frame if self._static else ''

    @property
    def has_map_news(self) -> bool:
        """Whether a map, a patch or a mask waits for `update`."""
        return self._is_whole_map_due or bool(self._static and self._static.has_patches)

    def on_map(self, grid: Grid, frame: str, now: float, stamp: float = 0.0) -> None:
        layer = StaticLayer(grid, frame, now, stamp)
        if self._static and frame != self.frame:
            self.obstacles.clear()
        self._static, self._is_whole_map_due = layer, True

    def on_patch(self, patch: Patch, frame: str, now: float, stamp: float = 0.0) -> None:
        if self._static is None:
            raise ValueError('it came before any map')
        self._static.patch(patch, frame, now, stamp)

    def on_keepout(self, mask: Grid, frame: str) -> None:
        check_grid(mask, frame)
        self._mask, self._is_whole_map_due = (mask.copy(), frame), True

    def problem(self, now: float) -> Status | None:
        """Say why the map cannot be planned on, if so."""
        if self._static is None:
            return Status(Level.WARN, Cause.NO_MAP, "nothing usable has arrived on 'map'")
        if 0 < (timeout := self._config.map_timeout) < now - self._static.received_at:
            detail = f'it is older than map_timeout ({timeout:g} s)'
            return Status(Level.WARN, Cause.STALE_MAP, detail)
        try:
            self._placed_mask()
        except LookupError as error:
            return Status(Level.WARN, Cause.NO_KEEPOUT_MASK, str(error))
        return None

    def has_marks_near(self, place: Pose) -> bool:
        """Whether a live obstacle lies within two planning radii."""
        return bool(
            self.planner
            and self.obstacles.has_marks_near(place, 2 * self.planner.config.body.radius)
        )

    def explore_towards(self, goals: Iterable[Pose]) -> None:
        """Give the map a border of unknown space while any of `goals` is beyond its edge."""
        static, may_explore = self._static, self._config.planner.allow_unknown
        wanted = may_explore and static is not None and not all(map(static.contains, goals))
        self._is_whole_map_due |= wanted != self._has_border
        self._has_border = wanted

    def stand_in_for(self, goal: Pose) -> Pose | None:
        """Return the nearest place in the middle of that border, for a goal beyond the edge."""
        if not self._has_border or self._static is None or self._static.contains(goal):
            return None
        grid, reach = self._static.grid, _BORDER / 2 / self._static.grid.resolution
        nearest = np.clip(grid.to_grid(goal[:2]), -reach, np.add(grid.data.shape[::-1], reach))
        x, y = grid.to_world(nearest).tolist()
        return Pose(x, y, goal.yaw)

    def planner_without_zones(self, robot: Pose) -> Planner | None:
        """Return a planner that ignores the keepout zones and all costs, for a robot in a zone."""
        if not (self.planner and self._static and self._keepout):
            return None
        config = self.planner.config.changed(cost_weight=0.0)
        if not self._keepout.forbids(robot, config.body.radius + config.footprint_padding):
            return None
        planner = Planner(self._static.whole(), config)
        planner.set_obstacle_groups(self.obstacles.groups)
        planner.may_reverse = self.planner.may_reverse
        return planner

    def update(
        self, now: float, moved_at: float = -math.inf, paced_at: Sequence[Pose] = ()
    ) -> Planner | None:
        """Bring the planner up to date, and return it once there is a map with its mask.

        `moved_at` is when the robot last got anywhere on its trip, and `paced_at` where it has
        gone back and forth.
        """
        try:
            static, mask = self._static, self._placed_mask()
        except LookupError:
            return None
        if static is None:
            return None
        before = self.planner
        has_drifted = mask and self._keepout and self._keepout.has_drifted_from(mask.origin)
        if self._is_whole_map_due or has_drifted:
            map_changed = self._apply_map(static.take_whole(_BORDER * self._has_border), mask)
        else:
            map_changed = sum(map(self._apply_patch, static.take_patches())) > 0
        assert self.planner
        self.obstacles.update(static, now, moved_at, paced_at)
        may_reverse = self._config.planner.allow_reversing and self.obstacles.sees_behind
        map_changed |= bool(self._config.robot.corners) and may_reverse != self.planner.may_reverse
        self.planner.may_reverse = may_reverse
        groups = self.obstacles.take_changes() if self.planner is before else self.obstacles.groups
        if (groups and self.planner.set_obstacle_groups(groups)) or map_changed:
            self.revision += 1
            self.map_revision = self.revision if map_changed else self.map_revision
        return self.planner

    def _placed_mask(self) -> Grid | None:
        """Return the mask in the map's frame, or raise LookupError."""
        if self._mask is None and self._config.require_keepout_mask:
            raise LookupError(
                "nothing usable has arrived on 'keepout_mask'; start the mask's server, "
                'or set require_keepout_mask to false'
            )
        if self._mask is None or self._static is None:
            return None
        mask, frame = self._mask
        placed = copy.copy(mask)  # a new Grid would check every cell again
        placed.origin = self._localisation.convert(mask.origin, frame, self.frame)
        return placed

    def _apply_map(self, grid: Grid, mask: Grid | None) -> bool:
        self._is_whole_map_due = False
        config = self._config.planner_on(grid.resolution)
        if mask is not None:
            if self._keepout is None or not self._keepout.is_of(mask, grid):
                self._keepout = Keepout(mask, grid, config.inscribed)
            grid = grid.with_data(self._keepout.over(grid.data))
        if self.planner is not None and self.planner.config == config:
            return self.planner.update(grid)
        self.planner = Planner(grid, config)
        return True

    def _apply_patch(self, patch: Patch) -> bool:
        assert self.planner
        col, row, data = patch
        values = self._keepout.over(data, col, row) if self._keepout else data
        return self.planner.patch(col, row, values)
