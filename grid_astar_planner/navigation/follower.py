"""A pure-pursuit local planner for a differential robot."""

import dataclasses
import math

import numpy as np

from grid_astar_planner.geometry import Floats, Pose, wrap_angle
from grid_astar_planner.navigation.route import Route
from grid_astar_planner.safety.scan import Beams
from grid_astar_planner.safety.stopping import StoppingArea
from grid_astar_planner.safety.sweep import as_points
from grid_astar_planner.safety.velocity import REST, Velocity
from grid_astar_planner.settings.navigation import FollowerConfig

PERIOD = 0.05  # s between commands

_LOST = 1.0  # m off the path
_CORNER_CUT = 0.025  # m; the most that the line to the carrot may leave the path
_LOOKAHEADS = np.linspace(0, 1, 11)[1:]  # as parts of lookahead_distance
_SHORTEST_LOOKAHEAD = 2  # index into those
_START_TURNING, _STOP_TURNING = 0.7, 0.15  # rad off the carrot
_CREEP = 0.3  # of the top speed, right beside an obstacle
_SLOWER = (1.0, 0.6, 0.3)
_SCAN_NOISE = 0.01  # m
_SCAN_LIFETIME = 1.0  # s; the watchdog has long stopped the robot by then


class Follower:
    """Turns a path and the robot's pose into velocities that the watchdog will pass."""

    def __init__(self, config: FollowerConfig) -> None:
        self._config = config
        wary = min(config.safety_margin + _SCAN_NOISE, 2.0)
        self._area = StoppingArea(dataclasses.replace(config, safety_margin=wary))
        self._scans: dict[str, tuple[float, Floats]] = {}
        self._last = REST
        self.on_path(np.empty((0, 3)))

    def on_path(self, poses: Floats) -> None:
        """Follow these poses [n, 3]. None, or any that is not finite, stops the robot."""
        usable = len(poses) and np.isfinite(poses).all()
        self._route = Route(poses) if usable else None
        self._progress: float | None = None
        self._turning = self._at_end = self.arrived = False

    @property
    def has_work(self) -> bool:
        return self._route is not None and not self.arrived

    def on_scan(self, topic: str, beams: Beams, stamp: float) -> None:
        self._scans[topic] = stamp, beams.points()

    def command(self, robot: Pose | None, now: float) -> Velocity:
        """Return the velocity for a robot at `robot`, in the path's frame; None if unknown."""
        if robot is None or self._route is None or self.arrived:
            self._last = REST
        else:
            self._last = self._pursue(self._route, robot, now)
        return self._last

    def _pursue(self, route: Route, robot: Pose, now: float) -> Velocity:
        config = self._config
        # Looking only just ahead keeps a path that passes itself from being cut short.
        stretch = () if self._progress is None else (self._progress, self._progress + _LOST)
        along, offset = route.project(robot, *stretch)
        if offset > _LOST:
            self._progress = None
            return REST
        self._progress = along
        remaining = math.hypot(route.length - along, offset)
        self._at_end |= remaining <= config.xy_goal_tolerance
        if self._at_end:
            error = wrap_angle(route.poses[-1, 2] - robot.yaw)
            self.arrived = abs(error) <= config.yaw_goal_tolerance
            return REST if self.arrived else self._turn_by(error)

        x, y = robot.from_parent(self._carrot(route, along)).tolist()
        bearing = math.atan2(y, x)
        self._turning = abs(bearing) > (_STOP_TURNING if self._turning else _START_TURNING)
        if self._turning:
            return self._turn_by(bearing)

        speed = self._closing_speed(remaining, config.linear_deceleration)
        speed = min(speed, config.max_linear_speed) * math.cos(bearing) ** 2
        arc = Velocity(speed, 0.0, speed * 2 * y / max(x * x + y * y, 1e-6))
        return self._heed_obstacles(
            arc.limited(config.max_linear_speed, config.max_angular_speed), now
        )

    def _carrot(self, route: Route, along: float) -> Floats:
        """Return the farthest point ahead that can be aimed at without cutting a corner."""
        points = route.points_at(
            along + np.append(0, _LOOKAHEADS * self._config.lookahead_distance)
        )
        ahead = as_points(points[1:] - points[0])
        # [carrot, point]: how far each point before a carrot lies off the line to that carrot.
        aside = np.tril(np.abs((ahead * ahead[:, None].conj()).imag)).max(axis=1)
        cuts = np.append(aside > _CORNER_CUT * np.abs(ahead), True)
        carrot: Floats = points[max(int(cuts.argmax()), _SHORTEST_LOOKAHEAD + 1)]
        return carrot

    def _turn_by(self, angle: float) -> Velocity:
        config = self._config
        rate = self._closing_speed(abs(angle), config.angular_deceleration)
        return Velocity(yaw=math.copysign(min(rate, config.max_angular_speed), angle))

    def _closing_speed(self, gap: float, deceleration: float) -> float:
        """Return the speed from which half the braking ends just at `gap`, after the delay."""
        braking, delay = deceleration / 2, self._config.reaction_time + PERIOD
        return math.sqrt((braking * delay) ** 2 + 2 * braking * gap) - braking * delay

    def _heed_obstacles(self, velocity: Velocity, now: float) -> Velocity:
        """Slow down near obstacles, and further until the robot could stop short of them.

        If even that fails, the slowest request goes out. The watchdog then holds the robot and
        says so, which is how the planner learns to look for another way.
        """
        config = self._config
        fresh = [scan for scan in self._scans.values() if abs(now - scan[0]) < _SCAN_LIFETIME]
        points = np.concatenate([np.empty((0, 2)), *(points for _, points in fresh)])
        if not len(points):
            return velocity
        gap = float(self._area.body.clearance(as_points(points)).min())
        share = _CREEP + (1 - _CREEP) * min(max(gap / config.slowdown_distance, 0), 1)
        velocity = velocity.limited(share * config.max_linear_speed, config.max_angular_speed)
        age = max(now - min(stamp for stamp, _ in fresh), 0) + PERIOD
        for factor in _SLOWER:
            if self._area.is_free(velocity.scaled(factor), points, age, self._last.scaled(factor)):
                break
        return velocity.scaled(factor)
