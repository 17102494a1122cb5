"""How fast the robot may go: what the path ahead allows, and what the watchdog would pass."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from grid_astar_planner.model.geometry import Floats, Pose, as_points
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.route import RouteCursor
from grid_astar_planner.model.stopping import StoppingArea, largest_share
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.navigation import FollowerConfig

PERIOD = 0.05  # s between commands
LATENCY = 0.1  # s from a pose until the command for it acts
JERK_TIME = 0.5  # s in which the acceleration may rise to max_acceleration

_BRAKING = 0.75  # of the base's, with which speed is planned
_SAMPLE, _BEND = 0.1, 3  # m between the path's samples, and samples to each side of a bend
_TURN_RATE = 0.85  # of the top rate, in a bend
_TURN_ONSET = 0.5  # m in which the base must reach a bend's rate
_CREEP = 0.3  # of the top speed, right beside an obstacle
_SLOWEST = 0.03  # m/s of the outline
_FORESIGHT = 0.25  # s beyond reaction_time; the watchdog slows the robot at 0.2
_SCAN_NOISE = 0.01  # m


def closing_speed(
    gap: ArrayLike, deceleration: float, robot: Robot, end_speed: ArrayLike = 0.0
) -> Floats:
    """Return the speed from which braking, with its delay, ends at `end_speed` after `gap`."""
    braking = _BRAKING * deceleration
    lag = braking * (robot.reaction_time + PERIOD)
    return np.asarray(
        np.sqrt((lag + np.asarray(end_speed)) ** 2 + 2 * braking * np.asarray(gap)) - lag
    )


def gentle(config: FollowerConfig) -> Robot:
    """Return the robot as it brakes when it has the choice."""
    robot = config.robot
    if not config.max_acceleration:
        return robot
    return replace(
        robot,
        linear_deceleration=max(min(config.max_acceleration, robot.linear_deceleration), 0.05),
        reaction_time=min(robot.reaction_time + JERK_TIME, 5.0),
    )


def speed_for_bends(
    cursor: RouteCursor, robot: Robot, turn_rate: float, cornering: float
) -> float:
    """Return the speed from which the robot can brake for each bend ahead on its stretch."""
    top, (first, last) = robot.max_linear_speed, cursor.stretch
    reach = min(top * (top / robot.linear_deceleration + 0.5), last - cursor.along)
    ahead = np.arange(-_BEND - 1, reach / _SAMPLE + _BEND + 1) * _SAMPLE
    points = as_points(cursor.route.points_at(np.clip(cursor.along + ahead, first, last)))
    chords = points[_BEND:] - points[:-_BEND]
    bends = np.abs(np.angle(chords[_BEND:] * chords[:-_BEND].conj() + 1e-12))
    curvatures = np.maximum(bends / (_BEND * _SAMPLE), 1e-6)
    limits = np.minimum(
        _TURN_RATE * turn_rate / curvatures,
        np.sqrt(min(robot.angular_deceleration * _TURN_ONSET, _BRAKING * cornering) / curvatures),
    )
    gaps = np.maximum(ahead[_BEND:-_BEND], 0)
    return float(closing_speed(gaps, robot.linear_deceleration, robot, limits).min(initial=top))


class Governor:
    """Holds a velocity to what the watchdog's own rule allows, with a little to spare."""

    def __init__(self, config: FollowerConfig) -> None:
        self._robot, self._slowdown_distance = config.robot, config.slowdown_distance
        wary = config.robot.changed(
            safety_margin=min(config.robot.safety_margin + _SCAN_NOISE, 2.0)
        )
        self._area, self._bare_area = StoppingArea(wary), StoppingArea(config.robot)
        self._turn_per_scan = config.max_turn_per_scan
        self.see(np.empty((0, 2)), 0.0, 0.0)

    def see(self, obstacles: Floats, age: float, scan_period: float) -> None:
        """Take the points round the robot, how old they are, and how often the lidar scans."""
        bearable = self._turn_per_scan / max(scan_period, 1e-6)
        self.turn_rate = min(self._robot.max_angular_speed, bearable)
        self.obstacles, self._age = obstacles, age + PERIOD
        self.gap = float(self._robot.body.clearance(as_points(obstacles)).min(initial=math.inf))

    def limit(self, velocity: Velocity, current: Velocity) -> Velocity | None:
        """Return as much of `velocity` as is safe, on the same curve, or None if none of it is."""
        robot = self._robot
        share = _CREEP + (1 - _CREEP) * min(max(self.gap / self._slowdown_distance, 0), 1)
        velocity = velocity.limited(share * robot.max_linear_speed, self.turn_rate)

        def is_free(part: float, foresight: float = robot.reaction_time + _FORESIGHT) -> bool:
            request, now = velocity.scaled(part), current.scaled(part)
            point = self._area.point_in_way(request, self.obstacles, self._age, now, foresight)
            return point is None

        if is_free(1.0):
            return velocity
        least = _SLOWEST / max(robot.body.pace(velocity), _SLOWEST)
        if not is_free(least, foresight=0.0):
            return None
        return velocity.scaled(largest_share(is_free, least))

    def point_in_way(self, velocity: Velocity) -> complex | None:
        """Return what forbids even a crawl, within the watchdog's own margin."""
        return self._bare_area.point_in_way(self.slowest(velocity), self.obstacles, self._age)

    def slowest(self, velocity: Velocity) -> Velocity:
        return velocity.scaled(_SLOWEST / max(self._robot.body.pace(velocity), _SLOWEST))

    def crawl(self, velocity: Velocity, turn: float = 0.0) -> Velocity | None:
        """Return `velocity` at the least speed, if that is safe once the robot has made `turn`."""
        slow, points = self.slowest(velocity), Pose(yaw=turn).from_parent(self.obstacles)
        return slow if self._area.point_in_way(slow, points, self._age) is None else None
