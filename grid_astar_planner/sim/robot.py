"""A differential base and a lidar in a world of square cells."""

import math
from collections.abc import Sequence

import numpy as np

from grid_astar_planner.geometry import Pose
from grid_astar_planner.planning._lines import cast_rays
from grid_astar_planner.planning.grid import FREE, OBSTACLE, Grid
from grid_astar_planner.planning.windows import Window
from grid_astar_planner.safety.body import Body
from grid_astar_planner.safety.scan import Scan
from grid_astar_planner.safety.sweep import as_points
from grid_astar_planner.safety.velocity import REST, Velocity
from grid_astar_planner.settings.lidar import Mount
from grid_astar_planner.settings.robot import RobotConfig

BEAMS = 360
RANGE_MIN, RANGE_MAX = 0.05, 8.0  # m
NOISE = 0.01  # m, one standard deviation


class SimulatedRobot:
    """The base speeds up and brakes at the worst rates that its settings allow."""

    def __init__(
        self, world: Grid, pose: Pose, config: RobotConfig, walls_from: int = 65, seed: int = 0
    ) -> None:
        self.pose, self.velocity = pose, REST
        self.world = world.with_data(np.where(world.data >= walls_from, OBSTACLE, FREE))
        self._config, self._body = config, Body.of(config)
        self._rng = np.random.default_rng(seed)

    def drop_box(self, centre: Sequence[float], size: float) -> None:
        """Fill the cells under a square that is aligned with the grid."""
        self.world.data[self._cells_near(centre, size / 2)] = OBSTACLE

    def drive(self, command: Velocity, seconds: float) -> None:
        config, old = self._config, self.velocity
        self.velocity = new = Velocity(
            x=_approach(old.x, command.x, config.linear_deceleration * seconds),
            yaw=_approach(old.yaw, command.yaw, config.angular_deceleration * seconds),
        )
        length, turn = (old.x + new.x) / 2 * seconds, (old.yaw + new.yaw) / 2 * seconds
        step = Pose(length * math.cos(turn / 2), length * math.sin(turn / 2), turn)
        self.pose = self.pose.compose(step)

    def scan(self, mount: Mount, stamp: float) -> Scan:
        """Return a full turn of noisy ranges."""
        lidar, increment = self.pose.compose(Pose(*mount[:3])), math.tau / BEAMS
        angles = (-math.pi + increment * np.arange(BEAMS)) * (-1 if mount.upside_down else 1)
        ends = lidar.to_parent(RANGE_MAX * np.column_stack([np.cos(angles), np.sin(angles)]))
        world = self.world
        x, y = world.to_grid(lidar[:2])
        ranges = cast_rays(world.data.view(np.uint8), x, y, world.to_grid(ends)) * world.resolution
        ranges += self._rng.normal(0, NOISE, BEAMS)
        ranges[ranges < RANGE_MIN] = -math.inf
        return Scan(ranges, -math.pi, increment, RANGE_MIN, RANGE_MAX, stamp)

    def touches(self) -> bool:
        """Whether the body overlaps an obstacle's cell."""
        world = self.world
        window = self._cells_near(self.pose[:2], self._body.radius)
        solid = world.data[window] == OBSTACLE
        if not solid.any():
            return False
        cells = window.cells_where(solid)
        nearest = np.clip(world.to_grid(self.pose[:2]), cells, cells + 1)
        points = self.pose.from_parent(world.to_world(np.concatenate([nearest, cells + 0.5])))
        if (self._body.clearance(as_points(points)) < 0).any():
            return True
        rim = world.cells_at(self.pose.to_parent(self._body.rim.view(np.float64).reshape(-1, 2)))
        cols, rows = rim[world.contains(rim)].T
        return bool((world.data[rows, cols] == OBSTACLE).any())

    def _cells_near(self, point: Sequence[float], reach: float) -> Window:
        centre, cells = self.world.to_grid(point), reach / self.world.resolution - 1e-9
        left, top = np.maximum(np.floor(centre - cells), 0).astype(int).tolist()
        right, bottom = np.maximum(np.ceil(centre + cells), 0).astype(int).tolist()
        return Window(slice(top, bottom), slice(left, right))


def _approach(value: float, target: float, most: float) -> float:
    return value + max(-most, min(most, target - value))
