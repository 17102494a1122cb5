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
        # A narrow hole passes under the body while the robot brakes, and is still there.
        is_possible = (body.clearance(points) > 0) | observation.is_cliff
        is_kept = is_possible & (np.abs(points) < self._radius) & ~observation.shows(points)
        self._earlier, points = self._earlier[is_kept], points[is_kept]
        if observation.is_cliff:
            points = _outside(body, points, math.copysign(1, math.cos(observation.mount.yaw)))
        rays = observation.rays(points)
        remembered = np.full(len(observation.depths), np.inf)
        np.minimum.at(remembered, rays.beams, rays.distances)
        return remembered


def _outside(body: Body, drops: Points, onwards: float) -> Points:
    """Move the drops under the sensor's half of the body to that end. Leave out the other half."""
    is_under = body.clearance(drops) <= 0
    ahead = drops[is_under & (drops.real * onwards > 0)]
    moved = ahead + onwards * to_outline(body, ahead, np.full(len(ahead), onwards + 0j))
    return np.append(drops[~is_under], moved)
