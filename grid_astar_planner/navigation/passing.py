"""Keeping to one side of what comes the other way, as on a road."""

import math
from dataclasses import replace

import numpy as np

from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.geometry import Points, Pose, as_points, as_xy
from grid_astar_planner.model.route import Route
from grid_astar_planner.navigation.route_keeping import blocked_segments
from grid_astar_planner.people.movers import Movers
from grid_astar_planner.planning.planner import Planner

_ONCOMING = math.cos(math.radians(30))
_BERTH = 0.6  # m between the body and a mover, where there is room for it
_SPARE = 0.1  # m beyond the padding that is kept from the wall; also the least shift
_SMOOTHING = np.linspace(-0.5, 0.5, 5)  # m along the route over which its direction is taken
_SLOPE = 0.4  # m aside for each metre ahead, on average, while it changes lanes


def oncoming(movers: Movers, robot: Pose) -> Points:
    """Return the points on whatever heads for the robot."""
    points, velocities = movers
    closing = velocities * (complex(robot.x, robot.y) - points).conj()
    return np.asarray(points[closing.real > _ONCOMING * np.abs(closing)])


def keep_aside(planner: Planner, route: Route, others: Points) -> Route:
    """Shift a route that begins at the robot, as far as is needed and free, until past `others`.

    It goes right, so that two robots do not mirror each other, unless they are to its right.
    """
    body, points = planner.config.body, as_points(route.poses[:, :2])
    needed = np.abs(body.rim.imag).max() + _BERTH
    nearest = nearest_within(others, points, needed)
    if not (nearest >= 0).any():
        return route
    others, nearest = others[nearest >= 0], nearest[nearest >= 0]
    leftwards = 1j * np.exp(1j * route.yaws_at(route.distances[:, None] + _SMOOTHING).mean(axis=1))
    offsets = ((others - points[nearest]) * leftwards[nearest].conj()).real
    side = 1 if offsets.max() < -body.radius else -1
    meeting, end = route.distances[nearest].max(), [*route.halts, route.length][0]
    for shift in np.arange(needed + (side * offsets).max(), _SPARE, -_SPARE / 2):
        ramp = max(shift / _SLOPE, 3 * math.sqrt(shift * planner.config.minimum_turning_radius))
        back = min(meeting + 2 * body.radius + ramp, end)
        shares = np.clip(np.minimum(route.distances, back - route.distances) / ramp, 0, 1)
        lane = side * leftwards * (1 - np.cos(np.pi * shares)) / 2
        wider = _moved(route, points + (shift + _SPARE) * lane)
        if not (blocked_segments(planner, wider) & ~blocked_segments(planner, route)).any():
            return _moved(route, points + shift * lane)
    return route


def _moved(route: Route, points: Points) -> Route:
    """Return it with other points, and each yaw turned as the route's direction there is."""
    before = np.gradient(as_points(route.poses[:, :2]))
    turns = np.angle(np.gradient(points) * before.conj() + 1e-12)
    turns[[0, -1]] = 0
    poses = np.column_stack([as_xy(points), route.poses[:, 2] + turns])
    return replace(route, poses=poses, kept=False)
