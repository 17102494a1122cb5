"""How the speed changes from one command to the next."""

import math
from dataclasses import replace

from grid_astar_planner.control.speed import PERIOD
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.navigation import FollowerConfig

_JERK_TIME = 0.5  # s in which the acceleration may rise to max_acceleration


def with_gentle_brakes(config: FollowerConfig) -> Robot:
    """Return the robot with the softer braking that `max_acceleration` asks for, if it is set."""
    robot = config.robot
    if not config.max_acceleration:
        return robot
    return replace(
        robot,
        linear_deceleration=max(min(config.max_acceleration, robot.linear_deceleration), 0.05),
        reaction_time=min(robot.reaction_time + _JERK_TIME, 5.0),
    )


class AccelerationLimiter:
    """Speeds up no faster than the base can brake, and keeps to any `max_acceleration`."""

    def __init__(self, config: FollowerConfig) -> None:
        self._is_gentle = bool(config.max_acceleration)
        self._limit = min(config.max_acceleration or math.inf, config.robot.linear_deceleration)
        self._speed = self._acceleration = 0.0

    def on_command(self, command: Velocity) -> None:
        """Take what was sent. Braking beyond the limit, as for an obstacle, is not continued."""
        acceleration = (command.speed - self._speed) / PERIOD
        self._acceleration = acceleration if abs(acceleration) <= 1.01 * self._limit else 0.0
        self._speed = command.speed

    def towards(self, wanted: Velocity) -> Velocity:
        """Return the next velocity on the way to `wanted`, on the same curve."""
        if not (self._is_gentle and wanted.speed):
            reachable = self._speed + self._limit * PERIOD
            return wanted.scaled(reachable / max(wanted.speed, reachable))
        cornering = math.sqrt(self._limit / max(abs(wanted.speed * wanted.yaw), self._limit))
        return wanted.scaled(self.next_speed(wanted.speed * cornering) / wanted.speed)

    def next_speed(self, target: float) -> float:
        """Return the next speed towards `target`, with the jerk limited by `max_acceleration`."""
        if not self._is_gentle:
            return target
        step, gap = self._limit / _JERK_TIME * PERIOD, target - self._speed
        # The largest acceleration that can still fade to zero, step by step, within the gap.
        easing = math.sqrt(step**2 + 2 * step * abs(gap) / PERIOD) - step
        wanted = math.copysign(min(max(easing, step), self._limit, abs(gap) / PERIOD), gap)
        acceleration = min(max(wanted, self._acceleration - step), self._acceleration + step)
        return max(self._speed + acceleration * PERIOD, 0.0)
