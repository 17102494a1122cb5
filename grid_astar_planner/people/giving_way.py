"""The rule that the robot is at rest, or moving away, before a walker can reach it (S9)."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model._points import distances_to_nearest
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.stopping import largest_fraction
from grid_astar_planner.model.velocity import Arc, Velocity
from grid_astar_planner.people.moving_obstacles import NO_MOVING_OBSTACLES, MovingObstacles
from grid_astar_planner.people.tracking import TRACK_TIME, ObstacleTracker
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.viewpoint import Viewpoint

_WALKING_SPEED = 1.6  # m/s at which any moving obstacle may come towards the robot
_CREEP = 0.04  # m/s; a part of the outline that is no faster allows only for measured speeds
_SPEED_FACTOR = 1.25  # the safety factor on an obstacle's measured speed
_VELOCITY_ERROR = 0.3  # m/s by which its measured velocity may be wrong
_MAX_ACCELERATION = 2.0  # m/s^2 with which a walker changes course
_WARNING_TIME = 1.5  # s for which an obstacle is tracked before it can matter
_SHARPEST_TURN = math.radians(110)  # that a walker makes while the robot stops


class GiveWayLimit(NamedTuple):
    """The fraction of a request that may pass, and the obstacle that limits it."""

    fraction: float
    source: str
    point: complex


class GivingWay:
    """Tracks moving obstacles for each sensor, and limits the speed for them."""

    def __init__(self, robot: Robot) -> None:
        radius = robot.largest_radius + warning_distance(robot, _WARNING_TIME)
        self.robot = robot
        self._trackers = {topic: ObstacleTracker(radius) for topic in robot.coverage_topics}
        self._latest: dict[str, tuple[MovingObstacles, float]] = {}  # with its time

    def update(self, observation: Observation, viewpoint: Viewpoint) -> None:
        tracker = self._trackers[observation.source]
        tracker.update(observation, viewpoint)
        obstacles = tracker.moving_obstacles(observation.mid_sweep_time).relative_to(
            viewpoint.pose
        )
        self._latest[observation.source] = obstacles, observation.earliest_time

    def moving_obstacles(self, pose: Pose, now: float) -> MovingObstacles:
        """Return the obstacles as predicted for `now`, in the frame of a robot at `pose`."""
        parts = [tracker.moving_obstacles(now) for tracker in self._trackers.values()]
        points, velocities = map(np.concatenate, zip(NO_MOVING_OBSTACLES, *parts, strict=True))
        return MovingObstacles(points, velocities).relative_to(pose)

    def limit(self, request: Velocity, now: float, least: float) -> GiveWayLimit | None:
        """Return None if all of `request` is safe, and a fraction of 0 if not even `least` is."""

        def in_way(fraction: float) -> GiveWayLimit | None:
            velocity = request.scaled(fraction)
            for source, (obstacles, time) in self._latest.items():
                if (age := now - time) < TRACK_TIME and (
                    point := moving_obstacle_in_way(self.robot, velocity, obstacles, age)
                ):
                    return GiveWayLimit(0.0, source, point)
            return None

        if not (limit := in_way(1.0)):
            return None
        if blocked := limit if least >= 1 else in_way(least):
            return blocked
        return limit._replace(fraction=largest_fraction(lambda part: not in_way(part), least))


def stopping_time(robot: Robot, velocity: Velocity, scan_age: float) -> float:
    """Return the seconds from a scan until the robot is at rest."""
    driving = velocity.speed / robot.linear_deceleration
    turning = abs(velocity.yaw) / robot.angular_deceleration if robot.corners else 0.0
    return scan_age + robot.reaction_time + max(driving, turning)


def warning_distance(robot: Robot, delay: float) -> float:
    """Return the gap that a walker and the fastest robot close, if it brakes after `delay`."""
    speed = robot.max_linear_speed
    duration = stopping_time(robot, Velocity(speed), delay)
    return _WALKING_SPEED * duration + speed * (duration - speed / robot.linear_deceleration / 2)


def moving_obstacle_in_way(
    robot: Robot, velocity: Velocity, obstacles: MovingObstacles, scan_age: float
) -> complex | None:
    """Return a point that could meet an advancing part of the outline before the robot stops."""
    if not obstacles.points.size:
        return None
    body, linear = robot.body, complex(velocity.x, velocity.y)
    outward_speeds = ((linear + 1j * velocity.yaw * body.outline) * body.normals.conj()).real
    leading, fast = body.outline[outward_speeds > 1e-6], body.outline[outward_speeds > _CREEP]
    if not leading.size:
        return None
    # An obstacle behind the robot matters only if it is fast enough to overtake.
    to_travel = linear.conjugate() / (abs(linear) or 1)  # turns the direction of travel onto +x
    matters = (obstacles.points * to_travel).real >= min((leading * to_travel).real.min(), 0)
    matters |= (obstacles.velocities * to_travel).real > _SPEED_FACTOR * velocity.speed
    points, velocities = obstacles.points[matters], obstacles.velocities[matters]

    duration, delay = stopping_time(robot, velocity, scan_age), scan_age + robot.reaction_time
    for braked in (1.0, 0.5, 0.0):  # check the end, the middle and the start of braking
        braking = braked * (duration - delay)
        time = delay + braking
        x, y, yaw = Arc.of(velocity, delay + braking * (1 - braked / 2)).end()
        local = (points - complex(x, y)) * cmath.rect(1, -yaw)  # in the robot's frame by then
        turns = np.abs(np.angle((complex(x, y) - points) * velocities.conj()))  # to face the robot
        closing = _SPEED_FACTOR * np.abs(velocities) * np.maximum(np.cos(turns), 0)
        predicted = local + velocities * cmath.rect(time, -yaw)
        swerve = (_VELOCITY_ERROR + _MAX_ACCELERATION * time / 2) * time
        # A walker's reach is limited both by top speed and by how far they can leave their course.
        out_of_reach = np.maximum(
            distances_to_nearest(local, fast) - _WALKING_SPEED * time,
            distances_to_nearest(predicted, fast) - swerve,
        )
        gaps = np.minimum(out_of_reach, distances_to_nearest(local, leading) - closing * time)
        gaps[turns > _SHARPEST_TURN] = np.inf  # they are walking away
        if gaps.min(initial=np.inf) < robot.safety_margin:
            return complex(points[gaps.argmin()])
    return None
