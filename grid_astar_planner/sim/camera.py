"""A coarse depth camera. Walls and people reach from the floor to above its view."""

import math
from collections.abc import Sequence

import numpy as np

from grid_astar_planner.model.camera import Camera
from grid_astar_planner.model.geometry import Pose, Transform, as_points
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.sensing.cloud import Cloud
from grid_astar_planner.sim.rays import ranges_to_discs, ranges_to_walls

DEFAULT_MOUNT = Transform.of_angles((0.0, 0.0, 0.3), 0.0, 0.0, 0.0)

_FIELD_OF_VIEW = math.radians(87), math.radians(58)  # horizontal, vertical
_PIXELS = 128, 24
_MIN_DEPTH, _MAX_DEPTH = 0.2, 6.0  # m
_OPTICAL = np.array([(0, -1, 0), (0, 0, -1), (1, 0, 0)])  # from x forward to z forward


class SimulatedCamera:
    """A camera that looks along its frame's x axis, or in an optical frame along z."""

    def __init__(
        self, camera: Camera, noise: float, rng: np.random.Generator, base_height: float
    ) -> None:
        self.camera, self.mount = camera, camera.mount or DEFAULT_MOUNT
        self._noise, self._rng, self._base_height = noise, rng, base_height
        spans = (
            np.linspace(-1, 1, pixels) * math.tan(angle / 2)
            for angle, pixels in zip(_FIELD_OF_VIEW, _PIXELS, strict=True)
        )
        lefts, ups = (span.ravel() for span in np.meshgrid(*spans))
        rays = np.column_stack([np.ones(len(ups)), lefts, ups])  # each has a depth of 1
        rotation = self.mount.matrix
        is_optical = abs(rotation[2, 0]) < 0.1 and rotation[2, 1] < -0.1  # x level, and y down
        self._rays = rays @ _OPTICAL.T if is_optical else rays
        self._rays_in_base = self._rays @ rotation.T

    def cloud(self, world: Grid, robot: Pose, now: float, people: Sequence[complex]) -> Cloud:
        *place, height = self.mount.translation
        height += self._base_height
        origin = complex(*robot.to_parent(place))
        horizontal = as_points(Pose(yaw=robot.yaw).to_parent(self._rays_in_base[:, :2]))
        # For each metre of depth, a ray goes `runs` along the floor and `rises` upwards.
        runs, rises = np.maximum(np.abs(horizontal), 1e-9), self._rays_in_base[:, 2]
        to_walls = ranges_to_walls(world, origin, horizontal / runs, _MAX_DEPTH)
        to_people = ranges_to_discs(people, origin, horizontal / runs)
        to_floor = np.where(rises < 0, height / np.maximum(-rises, 1e-9), np.inf)
        depths = np.minimum(np.minimum(to_walls, to_people) / runs, to_floor)
        depths += self._rng.normal(0, self._noise, len(depths))
        depths[(depths < _MIN_DEPTH) | (depths > _MAX_DEPTH)] = np.nan
        return Cloud.of(self._rays * depths[:, None], 'xyz', now)
