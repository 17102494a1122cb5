"""Keeping to one side of what comes the other way, as on a road."""

import math
from dataclasses import replace

import numpy as np

from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.geometry import Points, Pose, as_points, as_xy
from grid_astar_planner.model.route import Route
from grid_astar_planner.navigation.route_keeping import blocked_segments
from grid_astar_planner.people.moving_obstacles import MovingObstacles
from grid_astar_planner.planning.planner import Planner

_ONCOMING = math.cos(math.radians(30))
_BERTH = 0.6  # m between the body and a mover, where there is room; with half of it, it goes on
_SPARE = 0.1  # m beyond the padding that is kept from the wall; also the least shift
_SMOOTHING = 0.5  # m to either side, over which the route's direction is taken
_SLOPE = 0.4  # m aside for each metre ahead, on average, while it changes lanes


def oncoming(moving_obstacles: MovingObstacles, robot: Pose) -> MovingObstacles:
    """Return whatever heads for the robot."""
    points, velocities = moving_obstacles
    closing = velocities * (complex(robot.x, robot.y) - points).conj()
    is_oncoming = closing.real > _ONCOMING * np.abs(closing)
    return MovingObstacles(points[is_oncoming], velocities[is_oncoming])


def keep_aside(planner: Planner, route: Route, others: MovingObstacles, speed: float) -> Route:
    """Shift a route that begins at the robot until it is past `others`, as room and time allow.

    It goes right, so that two robots do not mirror each other, unless they are to its right.
    """
    body, points = planner.config.body, as_points(route.poses[:, :2])
    half_width = np.abs(body.outline.imag).max()
    nearest = nearest_within(others.points, points, half_width + _BERTH / 2)
    if not (is_in_way := nearest >= 0).any():
        return route
    nearest, pace = nearest[is_in_way], np.abs(others.velocities[is_in_way]).max()
    ahead = route.points_at(route.distances + _SMOOTHING) - route.points_at(
        route.distances - _SMOOTHING
    )
    leftwards = 1j * np.exp(1j * np.angle(as_points(ahead)))
    offsets = ((others.points[is_in_way] - points[nearest]) * leftwards[nearest].conj()).real
    side = 1 if offsets.max() < -half_width / 2 else -1
    overlap = half_width + (side * offsets).max()
    meeting = route.distances[nearest].min() * speed / (speed + pace)
    passed, end = (
        route.distances[nearest].max() + 2 * body.radius,
        [*route.stop_distances, route.length][0],
    )
    if (widest := min(overlap + _BERTH, meeting * _SLOPE)) < overlap:
        return route  # it is too late, so the robot gives way
    for shift in np.arange(widest, _SPARE, -_SPARE / 2):
        ramp = max(shift / _SLOPE, 3 * math.sqrt(shift * planner.config.minimum_turning_radius))
        shares = np.minimum(route.distances, min(passed + ramp, end) - route.distances) / ramp
        lane = side * leftwards * (1 - np.cos(np.pi * shares.clip(0, 1))) / 2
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
