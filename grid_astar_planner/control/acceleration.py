"""How the speed changes from one command to the next."""

import math
from dataclasses import replace

from grid_astar_planner.control.speed import PERIOD
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.navigation import FollowerConfig

_JERK_TIME = 0.5  # s in which the acceleration may rise to max_acceleration


def with_gentle_brakes(config: FollowerConfig) -> Robot:
    """Return the robot as it brakes when it has the choice."""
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
        self._most = min(config.max_acceleration or math.inf, config.robot.linear_deceleration)
        self._speed = self._acceleration = 0.0

    def on_command(self, command: Velocity) -> None:
        """Take what was sent. Braking for an obstacle may have been harder than the limit."""
        change = (command.speed - self._speed) / PERIOD
        self._speed, self._acceleration = (
            command.speed,
            change * (abs(change) <= 1.01 * self._most),
        )

    def towards(self, wanted: Velocity) -> Velocity:
        """Return the next velocity on the way to `wanted`, on the same curve."""
        if not (self._is_gentle and wanted.speed):
            most = self._speed + self._most * PERIOD
            return wanted.scaled(most / max(wanted.speed, most))
        cornering = math.sqrt(self._most / max(abs(wanted.speed * wanted.yaw), self._most))
        return wanted.scaled(self.next_speed(wanted.speed * cornering) / wanted.speed)

    def next_speed(self, target: float) -> float:
        """Ease the acceleration in and out. Without `max_acceleration`, it is `target`."""
        if not self._is_gentle:
            return target
        step, gap = self._most / _JERK_TIME * PERIOD, target - self._speed
        # The most from which the acceleration can fade out, step by step, within the gap.
        easing = math.sqrt(step**2 + 2 * step * abs(gap) / PERIOD) - step
        wanted = math.copysign(min(max(easing, step), self._most, abs(gap) / PERIOD), gap)
        acceleration = min(max(wanted, self._acceleration - step), self._acceleration + step)
        return max(self._speed + acceleration * PERIOD, 0.0)
