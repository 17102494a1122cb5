"""How fast the path ahead lets the robot go."""

import numpy as np
from numpy.typing import ArrayLike

from grid_astar_planner.model.geometry import Floats, as_points
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.route import RouteCursor

PERIOD = 0.05  # s between commands
LATENCY = 0.1  # s from a pose until the command for it acts

_BRAKING = 0.75  # the fraction of the base's deceleration that speeds are planned with
_SPACING, _BEND = 0.1, 3  # m between the path's samples, and samples to each side of a bend
_TURN_RATE = 0.85  # the fraction of the top turning rate that a bend may need
_TURN_ONSET = 0.5  # m in which the base must reach a bend's turning rate


def approach_speed(
    gap: ArrayLike, deceleration: float, robot: Robot, end_speed: ArrayLike = 0.0
) -> Floats:
    """Return the speed from which braking, with its delay, ends at `end_speed` after `gap`."""
    braking = _BRAKING * deceleration
    lag = braking * (robot.reaction_time + PERIOD)
    return np.asarray(
        np.sqrt((lag + np.asarray(end_speed)) ** 2 + 2 * braking * np.asarray(gap)) - lag
    )


def speed_for_bends(
    cursor: RouteCursor, robot: Robot, turn_rate: float, cornering: float
) -> float:
    """Return the speed from which the robot can brake for each bend ahead in its section."""
    top, (first, last) = robot.max_linear_speed, cursor.section
    reach = min(top * (top / robot.linear_deceleration + 0.5), last - cursor.along)
    ahead = np.arange(-_BEND - 1, reach / _SPACING + _BEND + 1) * _SPACING
    points = as_points(cursor.route.points_at(np.clip(cursor.along + ahead, first, last)))
    chords = points[_BEND:] - points[:-_BEND]
    bends = np.abs(np.angle(chords[_BEND:] * chords[:-_BEND].conj() + 1e-12))
    curvatures = np.maximum(bends / (_BEND * _SPACING), 1e-6)
    limits = np.minimum(
        _TURN_RATE * turn_rate / curvatures,
        np.sqrt(min(robot.angular_deceleration * _TURN_ONSET, _BRAKING * cornering) / curvatures),
    )
    gaps = np.maximum(ahead[_BEND:-_BEND], 0)
    return float(approach_speed(gaps, robot.linear_deceleration, robot, limits).min(initial=top))
