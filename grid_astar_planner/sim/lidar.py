"""A lidar with a real one's noise, dropouts and motion distortion, in an occupancy grid."""

import math
from collections.abc import Sequence

import numpy as np

from grid_astar_planner.model.geometry import Floats, Pose, as_points, as_xy
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.lidar import Lidar
from grid_astar_planner.sensing.scan import Scan, beam_layout
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.rays import ranges_to_discs, ranges_to_walls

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
        self._directions, self._masked = beam_layout(
            self._angle_min, self._increment, config.sim_beams, self.mount, lidar.masks
        )
        self._dark = rng.random((_PATCHES, _PATCHES)) < config.sim_dark_share
        self.set_legs([], 0.0)

    def set_legs(self, centres: Sequence[complex], radius: float) -> None:
        """Take the legs of a load, in the robot's frame."""
        origin = complex(self.mount.x, self.mount.y)
        self._to_legs = ranges_to_discs(centres, origin, self._directions, radius)

    def scan(
        self, world: Grid, poses: Sequence[Pose], now: float, people: Sequence[complex] = ()
    ) -> Scan:
        """Return the sweep that ends `now`, during which the robot went through `poses`.

        Like most real lidars it turns clockwise, so the scan's last beam is the oldest.
        """
        config = self._config
        ranges = np.minimum(self._cast(world, poses, people), self._to_legs)
        ranges += self._rng.normal(0, config.sim_range_noise, len(ranges))
        in_range = (ranges >= config.sim_range_min) & (ranges < config.sim_range_max)
        ranges[self._masked | ~in_range] = _NO_RETURN[config.sim_no_return]
        stamp = now - self.sweep_time if config.sim_stamp == 'start' else now
        layout = self._angle_min, self._increment, config.sim_range_min, config.sim_range_max
        return Scan(ranges, *layout, stamp, scan_time=self.sweep_time)

    def _cast(self, world: Grid, poses: Sequence[Pose], people: Sequence[complex]) -> Floats:
        """Each of the `poses` has one sector of the beams."""
        share, spare = divmod(len(self._directions), len(poses))
        sizes = share + (np.arange(len(poses)) < spare)
        places = np.array(poses[::-1])
        headings = np.exp(1j * places[:, 2])
        origins = (as_points(places[:, :2]) + complex(*self.mount[:2]) * headings).repeat(sizes)
        rays = self._directions * headings.repeat(sizes)
        ranges = ranges_to_walls(world, origins, rays, self._config.sim_range_max)
        if people:
            ranges = np.minimum(ranges, ranges_to_discs(people, origins, rays))
        blacked_out = self._dark & (self._rng.random(self._dark.shape) >= _DARK_RETURNS)
        hit = np.flatnonzero(np.isfinite(ranges))
        patches = np.floor(as_xy(origins[hit] + rays[hit] * ranges[hit]) / _PATCH).astype(int)
        cols, rows = patches.T % _PATCHES
        ranges[hit[blacked_out[rows, cols]]] = math.inf
        return ranges
