"""Following the footprint that Nav2's global costmap publishes, in the map's frame and padded."""

import contextlib
import math
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from grid_astar_planner.model.geometry import Floats, Points, as_points, as_xy
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.settings.navigation import ServerConfig

_TOLERANCE = 0.02  # m by which a corner may seem to move, as it is placed by the robot's pose
_MAX_RADIUS = 50.0  # m


class PublishedFootprint:
    """The latest footprint, in the robot's frame."""

    def __init__(self, localisation: Localisation) -> None:
        self._localisation = localisation
        self._message: tuple[Floats, str, float] | None = None
        self._corners: Points = as_points([])

    def receive(self, corners: Floats, frame: str, stamp: float) -> None:
        if len(corners) < 3 or not np.ptp(corners, axis=0).max() < _MAX_RADIUS:
            raise ValueError(f"Nav2's footprint needs three corners within {_MAX_RADIUS:g} m")
        self._message = corners, frame, stamp

    def update(self) -> bool:
        """Place the latest message once its pose is known. Return whether the shape changed."""
        with contextlib.suppress(LookupError):
            if self._message:
                placed, frame, stamp = self._message
                corners = as_points(self._localisation.at(frame, stamp).from_parent(placed))
                old, self._message = self._corners, None
                is_same = len(old) == len(corners) and np.abs(old - corners).max() < _TOLERANCE
                if not is_same and np.abs(corners).max() < _MAX_RADIUS:
                    self._corners = corners
                    return True
        return False

    def outline_settings(self, config: ServerConfig) -> dict[str, Any]:
        """Return the settings for an outline that holds both this and the watchdog's."""
        robot, padding = config.robot, math.sqrt(2) * config.planning_padding + _TOLERANCE
        if robot.body.clearance(self._corners).max(initial=0) <= padding:
            return {
                name: getattr(robot, name) for name in ('footprint', 'load', 'load_footprints')
            }
        own = as_points(robot.corners) if robot.corners else robot.body.outline[::10]
        points = as_xy(np.append(own, self._corners)).round(3)
        hull = points[ConvexHull(points, qhull_options='QJ').vertices]
        return {'footprint': str(hull.tolist()), 'load': '', 'load_footprints': ()}
