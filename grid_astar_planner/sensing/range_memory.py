"""What a range sensor or a cliff sensor has shown, and no longer looks at."""

import math

import numpy as np

from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Floats, Points, Pose, as_points
from grid_astar_planner.sensing.lidar_matches import MATCH_DISTANCE
from grid_astar_planner.sensing.range import RangeObservation, to_outline
from grid_astar_planner.sensing.viewpoint import Viewpoint


def is_explained(echo: Points, obstacles: Points) -> bool:
    """Whether any of `obstacles` lies on an arc, and so may be all that gave the echo."""
    return bool((nearest_within(echo, obstacles, MATCH_DISTANCE) >= 0).any())


class RangeMemory:
    """Keeps each obstacle's last arc, apart from the parts that the cone has shown since.

    Earlier arcs were wider than the obstacle, and would hold the robot after that has gone.
    """

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._latest = self._earlier = as_points([])  # in the fixed frame
        self._pose: Pose | None = None

    def update(
        self, observation: RangeObservation, viewpoint: Viewpoint, body: Body, seen: Points
    ) -> Floats:
        """Return the remembered range on each beam. `seen` is what the other sensors show."""
        echo = viewpoint.to_fixed(observation.echo)
        if not observation.is_cliff and is_explained(echo, seen):
            echo = echo[:0]  # the other sensor's memory knows better where it is
        if viewpoint.pose != self._pose and not is_explained(echo, self._latest):
            self._earlier = np.unique(np.append(self._earlier, self._latest))
        self._latest, self._pose = echo, viewpoint.pose
        points = viewpoint.to_robot(self._earlier)
        if observation.is_cliff:  # a narrow hole passes under the body while the robot brakes
            onwards = np.full(len(points), math.copysign(1, math.cos(observation.mount.yaw)) + 0j)
            is_under = (body.clearance(points) <= 0) & ((points * onwards).real > 0)
            points += is_under * onwards * to_outline(body, points, onwards)
        is_near = (body.clearance(points) > 0) & (np.abs(points) < self._radius)
        is_kept = is_near & ~observation.shows(points)
        self._earlier, rays = self._earlier[is_kept], observation.rays(points[is_kept])
        remembered = np.full(len(observation.depths), np.inf)
        np.minimum.at(remembered, rays.beams, rays.distances)
        return remembered
