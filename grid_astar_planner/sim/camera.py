"""A coarse depth camera. Walls and people reach from the floor to above its view."""

import math
from collections.abc import Sequence

import numpy as np

from grid_astar_planner.model.camera import Camera
from grid_astar_planner.model.geometry import Pose, Transform, as_points, as_xy
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.planning._lines import cast_rays
from grid_astar_planner.sensing.cloud import Cloud
from grid_astar_planner.sim.people import ranges_to_people

DEFAULT_MOUNT = Transform.of_angles((0.0, 0.0, 0.3), 0.0, 0.0, 0.0)

_VIEW, _PIXELS = (math.radians(87), math.radians(58)), (128, 24)
_NEAREST, _FARTHEST = 0.2, 6.0  # m
_OPTICAL = np.array([(0, -1, 0), (0, 0, -1), (1, 0, 0)])  # from x forward to z forward


class SimulatedCamera:
    """It looks along its frame's x axis, or in an optical frame along z."""

    def __init__(
        self, camera: Camera, noise: float, rng: np.random.Generator, base_height: float
    ) -> None:
        self.camera, self.mount = camera, camera.mount or DEFAULT_MOUNT
        self._noise, self._rng, self._base_height = noise, rng, base_height
        spans = (
            np.linspace(-1, 1, n) * math.tan(a / 2) for a, n in zip(_VIEW, _PIXELS, strict=True)
        )
        lefts, ups = (each.ravel() for each in np.meshgrid(*spans))
        rays, turn = np.column_stack([np.ones(len(ups)), lefts, ups]), self.mount.matrix
        is_optical = abs(turn[2, 0]) < 0.1 and turn[2, 1] < -0.1  # x is level, and y points down
        self._rays = rays @ _OPTICAL.T if is_optical else rays
        self._on_robot = self._rays @ turn.T

    def cloud(self, world: Grid, robot: Pose, now: float, people: Sequence[complex]) -> Cloud:
        *place, height = self.mount.translation
        height += self._base_height
        origin, rises = robot.to_parent(place), self._on_robot[:, 2]
        level = as_points(Pose(yaw=robot.yaw).to_parent(self._on_robot[:, :2]))
        runs = np.maximum(np.abs(level), 1e-9)
        ends, (x, y) = (
            world.to_grid(origin + _FARTHEST * as_xy(level / runs)),
            world.to_grid(origin),
        )
        to_walls = cast_rays(world.data.view(np.uint8), x, y, ends) * world.resolution
        to_people = ranges_to_people(people, complex(*origin), level / runs)
        to_floor = np.where(rises < 0, height / np.maximum(-rises, 1e-9), np.inf)
        depths = np.minimum(np.minimum(to_walls, to_people) / runs, to_floor)
        depths += self._rng.normal(0, self._noise, len(depths))
        depths[(depths < _NEAREST) | (depths > _FARTHEST)] = np.nan
        return Cloud.of(self._rays * depths[:, None], 'xyz', now)
