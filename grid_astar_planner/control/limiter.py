"""All limits on the follower's speed: the path ahead, zones, lanes, acceleration, obstacles."""

import math

import numpy as np

from grid_astar_planner.control.acceleration import AccelerationLimiter, with_gentle_brakes
from grid_astar_planner.control.speed import PERIOD, approach_speed, speed_for_bends
from grid_astar_planner.control.speed_zones import SpeedZones
from grid_astar_planner.model.geometry import Floats, Pose, as_points
from grid_astar_planner.model.lane import Lane
from grid_astar_planner.model.route import RouteCursor
from grid_astar_planner.model.status import Blockage, Cause, Level, Status
from grid_astar_planner.model.stopping import StoppingArea, largest_fraction
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.settings.navigation import FollowerConfig

_SPEED_AT_CONTACT = 0.3  # the fraction of the top speed that is left at no gap to an obstacle
_MIN_SPEED = 0.03  # m/s of the body's fastest point
_LOOKAHEAD_TIME = 0.25  # s beyond reaction_time; above the watchdog's 0.2 s, to slow down first
_SCAN_NOISE = 0.01  # m
_LANE_OVERRUN = 0.04  # m that braking may carry the robot against a lane


class SpeedLimiter:
    """Checks obstacles by the watchdog's own rule, with a slightly larger margin."""

    def __init__(self, config: FollowerConfig) -> None:
        self._config, self._robot = config, config.robot
        self._gentle_robot = with_gentle_brakes(config)
        self.zones, self.acceleration = SpeedZones(self._gentle_robot), AccelerationLimiter(config)
        self.lanes: tuple[Lane, ...] = ()  # in the path's frame
        self.last_command = REST
        self.is_stopped_by_watchdog = False  # if so, the base has not got `last_command`
        margin = min(config.robot.safety_margin + _SCAN_NOISE, 2.0)
        self._area = StoppingArea(config.robot.changed(safety_margin=margin))
        self._watchdog_area = StoppingArea(config.robot)
        self.on_obstacles(np.empty((0, 2)), 0.0, 0.0)

    def on_obstacles(self, obstacles: Floats, age: float, scan_period: float) -> None:
        """Take the points around the robot, their age, and the lidar's scan period."""
        rate_for_lidar = self._config.max_turn_per_scan / max(scan_period, 1e-6)
        self.max_turn_rate = min(self._robot.max_angular_speed, rate_for_lidar)
        self.obstacles, self._age = obstacles, age + PERIOD
        self.gap = float(self._robot.body.clearance(as_points(obstacles)).min(initial=math.inf))

    def on_command(self, command: Velocity) -> None:
        self.last_command = command
        self.acceleration.on_command(REST if self.is_stopped_by_watchdog else command)

    def top_speed(self, cursor: RouteCursor, pose: Pose, remaining: float) -> float:
        """Return the speed allowed by the bends and zones ahead and a stop in `remaining` m."""
        robot, cornering = self._gentle_robot, self._config.max_acceleration or math.inf
        remaining = min(remaining, self._distance_to_wrong_way(pose))
        return min(
            speed_for_bends(cursor, robot, self.max_turn_rate, cornering),
            self.zones.top_speed(cursor, pose),
            float(approach_speed(remaining, robot.linear_deceleration, robot)),
        )

    def _distance_to_wrong_way(self, pose: Pose) -> float:
        """A new path can come at any time, and the robot then brakes straight on, off any path."""
        last, point = self.last_command, complex(pose.x, pose.y)
        heading = pose.yaw + math.atan2(last.y, last.x)
        distances = (
            lane.distance_until_lost(_LANE_OVERRUN, point, heading) for lane in self.lanes
        )
        return min(distances, default=math.inf)

    def limit(self, velocity: Velocity, current: Velocity | None = None) -> Velocity | None:
        """Return as much of `velocity` as is safe, on the same curve, or None if none of it is."""
        robot = self._robot
        moving_at = REST if self.is_stopped_by_watchdog else current or self.last_command
        openness = min(max(self.gap / self._config.slowdown_distance, 0), 1)
        fraction = _SPEED_AT_CONTACT + (1 - _SPEED_AT_CONTACT) * openness
        velocity = velocity.limited(fraction * robot.max_linear_speed, self.max_turn_rate)

        def is_free(part: float, time: float = robot.reaction_time + _LOOKAHEAD_TIME) -> bool:
            request, moving = velocity.scaled(part), moving_at.scaled(part)
            point = self._area.point_in_way(request, self.obstacles, self._age, moving, time)
            return point is None

        if is_free(1.0):
            return velocity
        if not is_free(least := self._crawl_fraction(velocity), time=0.0):
            return None
        return velocity.scaled(largest_fraction(is_free, least))

    def brake(self) -> Velocity:
        """Slow down along the current curve: to rest at once, or within `max_acceleration`."""
        if not (speed := self.acceleration.next_speed(0.0)):
            return REST
        last = self.last_command
        return self.limit(last.scaled(speed / max(last.speed, speed))) or REST

    def crawl(self, velocity: Velocity, turn: float = 0.0) -> Velocity | None:
        """Return `velocity` at a crawl, if that is safe once the robot has turned by `turn`.

        Turning towards an obstacle draws a corner back from it, and so wedges the robot. The way
        must therefore be free for further than the corner has swung.
        """
        slow = velocity.scaled(self._crawl_fraction(velocity))
        points = Pose(yaw=turn).from_parent(self.obstacles)
        lookahead = 2 * abs(turn) * self._robot.body.swing_radius / _MIN_SPEED
        is_free = self._area.point_in_way(slow, points, self._age, REST, lookahead) is None
        return slow if is_free else None

    def crawl_or_stop(self, velocity: Velocity) -> Velocity | Status:
        """Crawl with only the watchdog's margin as a last resort, or name what is in the way."""
        slow = velocity.scaled(self._crawl_fraction(velocity))
        if (point := self._watchdog_area.point_in_way(slow, self.obstacles, self._age)) is None:
            return slow
        detail = f'an obstacle is in the way, {self._robot.body.describe_point(point)}'
        return Status(Level.WARN, Cause.BLOCKED, detail, Blockage(point, 'follower').values)

    def _crawl_fraction(self, velocity: Velocity) -> float:
        return _MIN_SPEED / max(self._robot.body.outline_speed(velocity), _MIN_SPEED)
