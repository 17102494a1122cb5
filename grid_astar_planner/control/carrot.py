"""The point that pure pursuit aims at."""

import cmath

import numpy as np

from grid_astar_planner.control.limiter import SpeedLimiter
from grid_astar_planner.model.geometry import Floats, as_points, as_xy
from grid_astar_planner.model.route import RouteCursor
from grid_astar_planner.settings.navigation import FollowerConfig

_LOOKAHEAD_TIME = 0.7  # s
_LOOKAHEADS = np.linspace(0, 1, 11)  # fractions of the longest lookahead
_SHORTEST_LOOKAHEAD = 3  # an index into `_LOOKAHEADS`
_MIN_CUT, _MAX_CUT = 0.025, 0.1  # m by which the line to the carrot may leave the path
_CLEARANCE = 0.06  # m beyond the watchdog's margin


def find_carrot(cursor: RouteCursor, config: FollowerConfig, limiter: SpeedLimiter) -> Floats:
    """Return the farthest point ahead that can be aimed at without cutting a corner.

    A fast robot looks further, and may cut corners more where there is room.
    """
    route, (first, last), speed = cursor.route, cursor.section, limiter.last_command.speed
    lookahead = max(config.lookahead_distance, speed * _LOOKAHEAD_TIME)
    distances = cursor.along + _LOOKAHEADS * lookahead
    points = as_points(route.points_at(np.minimum(distances, last)))
    if route.is_oriented and distances[-1] > last:  # the robot ends in line with the path
        before, end = as_points(route.points_at(np.array([max(last - 0.02, first), last])))
        points += np.maximum(distances - last, 0) * cmath.rect(1, cmath.phase(end - before))
    ahead = points[1:] - points[0]
    # [carrot, point]: how far each point before a carrot lies off the line to that carrot.
    lateral = np.tril(np.abs((ahead * ahead[:, None].conj()).imag)).max(axis=1)
    cut = max(_MIN_CUT, min(_MAX_CUT, limiter.gap / 4, _MAX_CUT * speed))
    cuts_corner = np.append(lateral > cut * np.abs(ahead), True)
    return np.asarray(as_xy(points)[max(int(cuts_corner.argmax()), _SHORTEST_LOOKAHEAD)])


def centre_in_gap(
    carrot: complex, facing: complex, config: FollowerConfig, obstacles: Floats
) -> complex:
    """Move the carrot a little sideways, away from obstacles that the robot would pass closely.

    The map and the pose are inexact, so in a tight gap the lidar finds the middle better.
    `carrot` is in the robot's frame, turned so that the direction of travel, `facing`, is ahead.
    """
    robot, heading = config.robot, cmath.rect(1, cmath.phase(carrot))
    points, outline = as_points(obstacles) / facing / heading, robot.body.outline / facing
    front = outline.real.max() if robot.body.swing_radius else 0.0
    lateral = points.imag[(points.real > 0) & (points.real < abs(carrot) + front + _CLEARANCE)]
    half_widths = np.array([outline.imag.max(), -outline.imag.min()])
    left, right = half_widths + robot.safety_margin + _CLEARANCE
    leftmost = lateral[lateral >= 0].min(initial=2 * left) - left
    rightmost = lateral[lateral < 0].max(initial=-2 * right) + right
    is_tight = rightmost > leftmost
    shift = (leftmost + rightmost) / 2 if is_tight else min(max(0.0, rightmost), leftmost)
    max_shift = max(_CLEARANCE, config.pose_tolerance)
    return carrot + 1j * heading * float(min(max(shift, -max_shift), max_shift))
