"""The costmap's layers, and the planner that searches them combined."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from grid_astar_planner.costmap.keepout import Keepout
from grid_astar_planner.costmap.obstacle_layer import Marks, ObstacleLayer
from grid_astar_planner.costmap.static_layer import StaticLayer
from grid_astar_planner.model.geometry import Bools, Pose
from grid_astar_planner.model.grid import Grid, Patch
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.mask import MaskInput
from grid_astar_planner.model.robot import Chassis
from grid_astar_planner.model.status import Blockage, Cause, Level, Status
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.settings.navigation import CostmapConfig
from grid_astar_planner.settings.planner import PlannerConfig

_BORDER = 1.0  # m of unknown space round a map that a goal lies beyond


class LayeredCostmap:
    """The `on_` methods only store their input. `update` applies it to the planner."""

    def __init__(self, config: CostmapConfig, localisation: Localisation) -> None:
        self.planner: Planner | None = None
        self.obstacles = ObstacleLayer(config, localisation)
        self.revision = 0  # counts the updates that changed a cost
        self.map_revision = 0  # the last revision caused by a map, a patch or a mask
        self.map_blockages: dict[Hashable, Blockage] = {}  # cached until the map changes

        self.config, self._localisation = config, localisation
        self._static: StaticLayer | None = None
        self._applied_static: StaticLayer | None = None  # a newer map may come during a search
        self._keepout_mask = MaskInput('keepout_mask', config.require_keepout_mask, localisation)
        self._speed_mask = MaskInput('speed_mask', config.require_speed_mask, localisation)
        self._applied_masks: list[Grid | None] = [None, None]
        self._keepout: Keepout | None = None
        self._is_whole_map_due = self._has_border = False

    @property
    def frame(self) -> str:
        """The newest map's frame, or '' before the first map."""
        return self._static.frame if self._static else ''

    @property
    def max_planning_time(self) -> float:
        return self.config.planner.max_planning_time

    @property
    def has_pending_map(self) -> bool:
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
        self._keepout_mask.receive(mask, frame)
        self._is_whole_map_due = True

    def on_speed_mask(self, mask: Grid, frame: str) -> None:
        self._speed_mask.receive(mask, frame)
        self._is_whole_map_due = True

    def tune(self, planner: PlannerConfig) -> None:
        """Take new planning settings, which count as a new map."""
        chassis = {name: getattr(self.config.robot, name) for name in Chassis.declarations()}
        self._reconfigure(replace(self.config, planner=planner.changed(**chassis)))

    def set_outline(self, **settings: Any) -> bool:
        """Take another load or footprint, or raise ValueError. Return whether that is a change."""
        config = self.config.changed(**settings)
        if is_change := config != self.config:
            self._reconfigure(config)
            self.obstacles.set_config(config)
        return is_change

    def problem(self, now: float) -> Status | None:
        """Return why the map cannot be planned on, or None if it can."""
        if self._static is None:
            return Status(Level.WARN, Cause.NO_MAP, "nothing usable has arrived on 'map'")
        if 0 < (timeout := self.config.map_timeout) < abs(now - self._static.received_at):
            detail = f'it is older than map_timeout ({timeout:g} s)'
            return Status(Level.WARN, Cause.STALE_MAP, detail)
        masks = {Cause.NO_KEEPOUT_MASK: self._keepout_mask, Cause.NO_SPEED_MASK: self._speed_mask}
        for cause, mask in masks.items():
            try:
                mask.placed_in(self.frame)
            except LookupError as error:
                return Status(Level.WARN, cause, str(error))
        return None

    def extend_towards(self, goals: Iterable[Pose]) -> None:
        """Give the map a border of unknown space while any of `goals` is beyond its edge."""
        static, may_explore = self._static, self.config.planner.allow_unknown
        wanted = may_explore and static is not None and not all(map(static.contains, goals))
        self._is_whole_map_due |= wanted != self._has_border
        self._has_border = wanted

    def proxy_goal_for(self, goal: Pose) -> Pose | None:
        """For a goal beyond the map, return the nearest place in the middle of the border."""
        if not self._has_border or self._static is None or self._static.contains(goal):
            return None
        grid, reach = self._static.grid, _BORDER / 2 / self._static.grid.resolution
        nearest = np.clip(grid.to_grid(goal[:2]), -reach, np.add(grid.data.shape[::-1], reach))
        x, y = grid.to_world(nearest).tolist()
        return Pose(x, y, goal.yaw)

    @contextmanager
    def only_marks(self, marks: Marks) -> Iterator[None]:
        """Hide all other marks from the planner while the context lasts."""
        assert self.planner
        self.planner.set_obstacle_groups({'near': marks['point'], 'far': []})
        try:
            yield
        finally:
            self.planner.set_obstacle_groups(self.obstacles.groups)

    def forget_marks(self, is_chosen: Callable[[Marks], Bools]) -> None:
        """Remove the chosen marks, and update the planner's costs at once."""
        assert self.planner
        self.obstacles.forget(is_chosen)
        self.revision += self.planner.set_obstacle_groups(self.obstacles.take_changes())

    def is_in_zone(self, place: Pose) -> bool:
        """Whether the body at `place` would reach into a keepout zone."""
        if not (self.planner and self._keepout):
            return False
        config = self.planner.config
        return self._keepout.forbids(place, config.body.radius + config.footprint_padding)

    def planner_without_zones(self) -> Planner | None:
        """Return a planner that ignores keepout zones, lanes and all costs, if there are zones."""
        if not (self.planner and self._applied_static and self._keepout):
            return None
        config = self.planner.config.changed(cost_weight=0.0, one_way_lanes=())
        planner = Planner(self._applied_static.whole(), config)
        planner.set_obstacle_groups(self.obstacles.groups)
        planner.may_reverse = self.planner.may_reverse
        return planner

    def update(self, now: float, *, is_on_trip: bool = False) -> Planner | None:
        """Bring the planner up to date, and return it once there is a map with its masks."""
        if (static := self._static) is None:
            return None
        try:
            masks = [mask.placed_in(self.frame) for mask in (self._keepout_mask, self._speed_mask)]
        except LookupError:
            return None
        before = self.planner
        if self._is_whole_map_due or masks != self._applied_masks:
            border = _BORDER if self._has_border else 0.0
            map_changed = self._apply_map(static.take_whole(border), *masks)
            self._applied_static, self._applied_masks = static, masks
        else:
            map_changed = sum(map(self._apply_patch, static.take_patches())) > 0
        assert self.planner
        self.obstacles.update(static, now)
        if not is_on_trip:
            self.obstacles.expire()
        may_reverse = self.config.planner.allow_reversing and self.obstacles.sees_behind
        may_reverse &= not self.config.robot.could_reverse_over_a_drop
        map_changed |= self.config.robot.needs_yaws and may_reverse != self.planner.may_reverse
        self.planner.may_reverse = may_reverse
        groups = self.obstacles.take_changes() if self.planner is before else self.obstacles.groups
        if (groups and self.planner.set_obstacle_groups(groups)) or map_changed:
            self.revision += 1
        if map_changed:
            self.map_revision, self.map_blockages = self.revision, {}
        return self.planner

    def _reconfigure(self, config: CostmapConfig) -> None:
        self.config, self._keepout, self._is_whole_map_due = config, None, True

    def _apply_map(self, grid: Grid, mask: Grid | None, speed_mask: Grid | None) -> bool:
        self._is_whole_map_due = False
        config = self.config.planner_on(grid.resolution)
        if mask is not None:
            if self._keepout is None or not self._keepout.is_built_for(mask, grid):
                self._keepout = Keepout(mask, grid, config.inscribed)
            grid = grid.with_data(self._keepout.over(grid.data))
        if self.planner and (self.planner.config, self.planner.speed_mask) == (config, speed_mask):
            return self.planner.update(grid)
        self.planner = Planner(grid, config, speed_mask=speed_mask)
        return True

    def _apply_patch(self, patch: Patch) -> bool:
        assert self.planner
        col, row, data = patch
        values = self._keepout.over(data, col, row) if self._keepout else data
        return self.planner.patch(col, row, values)
