"""Keeping to one side of oncoming obstacles, as on a road."""

import math
from dataclasses import replace

import numpy as np

from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.geometry import Points, Pose, as_points, as_xy
from grid_astar_planner.model.route import Route
from grid_astar_planner.navigation.route_keeping import blocked_segments
from grid_astar_planner.people.moving_obstacles import MovingObstacles
from grid_astar_planner.planning.planner import Planner

_ONCOMING_COSINE = math.cos(math.radians(30))
_CLEARANCE = 0.6  # m of clearance sought; the route stays as it is if it has half of that
_WALL_MARGIN = 0.1  # m kept from walls beyond the padding; also the smallest shift
_SMOOTHING = 0.5  # m to either side, over which the route's direction is taken
_SLOPE = 0.4  # mean sideways travel per metre ahead during a lane change


def oncoming(moving_obstacles: MovingObstacles, robot: Pose) -> MovingObstacles:
    """Return the obstacles that move towards the robot."""
    points, velocities = moving_obstacles
    closing = velocities * (complex(robot.x, robot.y) - points).conj()
    is_oncoming = closing.real > _ONCOMING_COSINE * np.abs(closing)
    return MovingObstacles(points[is_oncoming], velocities[is_oncoming])


def keep_aside(planner: Planner, route: Route, others: MovingObstacles, speed: float) -> Route:
    """Shift `route`, which begins at the robot, sideways until it has passed `others`.

    The robot keeps right, so that two robots do not mirror each other, unless `others` are there.
    """
    body, points = planner.config.body, as_points(route.poses[:, :2])
    half_width = np.abs(body.outline.imag).max()
    nearest = nearest_within(others.points, points, half_width + _CLEARANCE / 2)
    if not (is_in_way := nearest >= 0).any():
        return route
    nearest, their_speed = nearest[is_in_way], np.abs(others.velocities[is_in_way]).max()
    along = route.distances
    ahead = route.points_at(along + _SMOOTHING) - route.points_at(along - _SMOOTHING)
    leftwards = 1j * np.exp(1j * np.angle(as_points(ahead)))
    offsets = ((others.points[is_in_way] - points[nearest]) * leftwards[nearest].conj()).real
    side = 1 if offsets.max() < -half_width / 2 else -1
    overlap = half_width + (side * offsets).max()
    meeting = along[nearest].min() * speed / (speed + their_speed)
    passed = along[nearest].max() + 2 * body.radius
    end = [*route.stop_distances, route.length][0]
    if (widest := min(overlap + _CLEARANCE, meeting * _SLOPE)) < overlap:
        return route  # too late to change lanes, so the watchdog will give way
    for shift in np.arange(widest, _WALL_MARGIN, -_WALL_MARGIN / 2):
        ramp = max(shift / _SLOPE, 3 * math.sqrt(shift * planner.config.minimum_turning_radius))
        shares = np.minimum(along, min(passed + ramp, end) - along) / ramp
        lane = side * leftwards * (1 - np.cos(np.pi * shares.clip(0, 1))) / 2
        wider = _moved(route, points + (shift + _WALL_MARGIN) * lane)
        if not _is_worse(planner, wider, route):
            return _moved(route, points + shift * lane)
    return route


def _is_worse(planner: Planner, shifted: Route, route: Route) -> bool:
    """A shift may not use the slack that one-way lanes leave for crossing them."""
    if (blocked_segments(planner, shifted) & ~blocked_segments(planner, route)).any():
        return True
    return planner.length_against_lanes(shifted.poses) > planner.length_against_lanes(route.poses)


def _moved(route: Route, points: Points) -> Route:
    """Return `route` with new points, and with its yaws turned to follow them."""
    before = np.gradient(as_points(route.poses[:, :2]))
    turns = np.angle(np.gradient(points) * before.conj() + 1e-12)
    turns[[0, -1]] = 0
    poses = np.column_stack([as_xy(points), route.poses[:, 2] + turns])
    return replace(route, poses=poses, kept=False)
