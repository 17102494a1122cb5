"""Keeping right of what comes the other way, so that two robots do not mirror each other."""

import cmath
import math

import numpy as np

from grid_astar_planner.costmap.obstacle_layer import ObstacleLayer
from grid_astar_planner.model._points import distances_to_nearest
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Points, Pose, as_points, as_xy
from grid_astar_planner.model.route import Route

_ONCOMING = math.cos(math.radians(30))
_BERTH = 0.15  # m between the body and a mover's way, below which they would meet
_LEAD = 0.7  # m before the body in which the robot can change lanes, at least
_WING = 1.5  # m to the left, which makes passing on that side a detour
_SPACING = 0.04  # m
_LINGERING = 3.0  # s for which a divider stays after the last oncoming mover


class Passing:
    """Draws a divider from the robot to a mover that it is about to meet, as on a road.

    The planner takes that for an obstacle, and drops it if there is no room on its right.
    """

    def __init__(self, body: Body) -> None:
        self._body = body
        self._meeting: tuple[complex, complex] | None = None  # the divider's end and direction
        self._oncoming_at = -math.inf

    def update(self, obstacles: ObstacleLayer, robot: Pose, route: Route, now: float) -> None:
        here, (points, velocities) = complex(robot.x, robot.y), obstacles.passers_by.movers
        offsets = points - here
        is_oncoming = -(velocities * offsets.conj()).real > _ONCOMING * np.abs(
            velocities * offsets
        )
        if is_oncoming.any():
            self._oncoming_at = now
        if self._meeting:
            end, direction = self._meeting
            if abs(now - self._oncoming_at) > _LINGERING or ((end - here) / direction).real < 0:
                self._meeting = None
                obstacles.set_divider()
        elif (other := self._first_on(route, robot, points[is_oncoming])) is not None:
            self._meeting = other, cmath.rect(1, cmath.phase(other - here))
            distance = abs(other - here)
            line = np.arange(self._body.radius + max(_LEAD, distance / 3), distance, _SPACING)
            wing = line[0] + 1j * np.arange(0, _WING, _SPACING)
            obstacles.set_divider(as_xy(here + np.append(line, wing) * self._meeting[1]))

    def _first_on(self, route: Route, robot: Pose, points: Points) -> complex | None:
        """Return the middle of the nearest mover on the route, if there is room to swerve."""
        if not points.size:
            return None
        radius, here = self._body.radius, complex(robot.x, robot.y)
        ahead = np.arange(route.project(robot)[0], route.length, 0.1)[:100]
        gaps = distances_to_nearest(points, as_points(route.points_at(ahead)))
        if not (on_route := points[gaps < radius + _BERTH]).size:
            return None
        nearest = on_route[np.abs(on_route - here).argmin()]
        middle = complex(points[np.abs(points - nearest) < 2 * radius + _BERTH].mean())
        return middle if abs(middle - here) > 2 * (radius + _LEAD) else None
