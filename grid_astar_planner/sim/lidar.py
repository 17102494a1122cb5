"""A lidar with a real one's noise, dropouts and motion distortion, in an occupancy grid."""

import math
from collections.abc import Sequence

import numpy as np

from grid_astar_planner.model.geometry import Bools, Floats, Pose, as_points, as_xy
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.lidar import Lidar
from grid_astar_planner.planning._lines import cast_rays
from grid_astar_planner.sensing.scan import Scan, beam_layout
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.people import ranges_to_discs

_NO_RETURN = {'inf': math.inf, 'zero': 0.0, 'nan': math.nan, 'negative': -1.0}
# Dark surfaces are chosen by square patches of the world, in a pattern that repeats.
_PATCH = 0.2  # m along a patch's side
_PATCHES = 61  # along the pattern's side
_DARK_RETURNS = 0.3  # the share of scans on which a dark patch gives a return


class SimulatedLidar:
    """In masked sectors it gives no return, as if the robot's own parts were in the way."""

    def __init__(self, lidar: Lidar, config: SimulatorConfig, rng: np.random.Generator) -> None:
        self.lidar, self.mount = lidar, config.mount_of(lidar)
        self.sweep_time = 0.0 if config.sim_stamp == 'instant' else 1 / config.sim_scan_rate
        self._config, self._rng = config, rng
        view = math.tau if config.is_full_turn else config.sim_field_of_view
        steps = config.sim_beams if config.is_full_turn else config.sim_beams - 1
        self._angle_min, self._increment = -view / 2, view / steps
        directions, self._masked = beam_layout(
            self._angle_min, self._increment, config.sim_beams, self.mount, lidar.masks
        )
        self._directions = as_xy(directions)
        self._dark = rng.random((_PATCHES, _PATCHES)) < config.sim_dark_share
        self.set_legs([], 0.0)

    def set_legs(self, centres: Sequence[complex], radius: float) -> None:
        """Take the legs of a load, in the robot's frame."""
        origin = complex(self.mount.x, self.mount.y)
        self._to_legs = ranges_to_discs(centres, origin, as_points(self._directions), radius)

    def scan(
        self, world: Grid, poses: Sequence[Pose], now: float, people: Sequence[complex] = ()
    ) -> Scan:
        """Return the sweep that ends `now`, during which the robot went through `poses`.

        Like most real lidars it turns clockwise, so the scan's last beam is the oldest.
        """
        config = self._config
        sectors = np.array_split(self._directions, len(poses))
        parts = zip(reversed(poses), sectors, strict=True)
        blacked_out = self._dark & (self._rng.random(self._dark.shape) >= _DARK_RETURNS)
        ranges = np.concatenate([self._cast(world, people, *part, blacked_out) for part in parts])
        ranges = np.minimum(ranges, self._to_legs)
        ranges += self._rng.normal(0, config.sim_range_noise, len(ranges))
        in_range = (ranges >= config.sim_range_min) & (ranges < config.sim_range_max)
        ranges[self._masked | ~in_range] = _NO_RETURN[config.sim_no_return]
        stamp = now - self.sweep_time if config.sim_stamp == 'start' else now
        layout = self._angle_min, self._increment, config.sim_range_min, config.sim_range_max
        return Scan(ranges, *layout, stamp, scan_time=self.sweep_time)

    def _cast(
        self,
        world: Grid,
        people: Sequence[complex],
        robot: Pose,
        directions: Floats,
        blacked_out: Bools,
    ) -> Floats:
        origin, rays = robot.to_parent(self.mount[:2]), Pose(yaw=robot.yaw).to_parent(directions)
        ends = world.to_grid(origin + self._config.sim_range_max * rays)
        x, y = world.to_grid(origin)
        ranges: Floats = cast_rays(world.data.view(np.uint8), x, y, ends) * world.resolution
        if people:
            to_people = ranges_to_discs(people, complex(*origin), as_points(rays))
            ranges = np.minimum(ranges, to_people)
        hit = np.flatnonzero(np.isfinite(ranges))
        cols, rows = ((origin + rays[hit] * ranges[hit, None]) // _PATCH).astype(int).T % _PATCHES
        ranges[hit[blacked_out[rows, cols]]] = math.inf
        return ranges
