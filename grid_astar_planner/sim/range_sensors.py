"""Sonars, which also hear glass, and cliff sensors."""

import math
from collections.abc import Sequence

import numpy as np

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.grid import OBSTACLE, Grid
from grid_astar_planner.sensing.range import Range
from grid_astar_planner.sim.rays import ranges_to_discs, ranges_to_walls

_FIELD_OF_VIEW, _MIN_RANGE, _MAX_RANGE = 0.5, 0.02, 2.0  # rad and m
_RAYS = np.exp(1j * np.linspace(-0.5, 0.5, 31) * _FIELD_OF_VIEW)


def sonar_reading(
    sensor: Pose, worlds: Sequence[Grid], people: Sequence[complex], noise: float, now: float
) -> Range:
    """Return the nearest echo in the cone of a sensor at that pose in the world."""
    origin, rays = complex(sensor.x, sensor.y), _RAYS * np.exp(1j * sensor.yaw)
    nearest = ranges_to_discs(people, origin, rays).min()
    for world in worlds:
        nearest = min(nearest, ranges_to_walls(world, origin, rays, _MAX_RANGE).min())
    distance = float(nearest + noise)
    distance = -math.inf if distance < _MIN_RANGE else distance
    return Range(distance, _MIN_RANGE, _MAX_RANGE, _FIELD_OF_VIEW, now)


def cliff_reading(sensor: Pose, stairs: Grid | None, cliff_range: float, now: float) -> Range:
    distance = math.inf if is_over(stairs, sensor) else cliff_range / 2
    return Range(distance, 0.0, 2 * cliff_range, 0.1, now)


def is_over(stairs: Grid | None, place: Pose) -> bool:
    if stairs is None or not stairs.contains(cell := stairs.cells_at(place[:2])):
        return False
    return bool(stairs.data[cell[1], cell[0]] == OBSTACLE)
