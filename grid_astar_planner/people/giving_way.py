"""The rule that the robot is at rest, or moving away, before a mover can reach it."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model._points import distances_to_nearest
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.stopping import largest_share
from grid_astar_planner.model.velocity import Arc, Velocity
from grid_astar_planner.people.moving_obstacles import MovingObstacles
from grid_astar_planner.people.tracking import MEMORY, ObstacleTracker
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.viewpoint import Viewpoint

WALKING_SPEED = 1.6  # m/s, at which a mover may come at the robot
CREEP = 0.04  # m/s; a part of the outline that is no faster allows only for a mover's own speed

_SPARE = 1.25  # times the mover's speed as measured
_VELOCITY_ERROR = 0.3  # m/s
_AGILITY = 2.0  # m/s^2 with which a walker changes course
_WARNING_TIME = 1.5  # s for which a mover is followed before it can matter
_SHARPEST_TURN = math.radians(110)  # that someone makes in the robot's time to stop


class GiveWayLimit(NamedTuple):
    """The share of a request that gives way, and to whom."""

    share: float
    source: str
    point: complex


class GivingWay:
    """Finds what moves in every sensor's readings, and limits the speed for it."""

    def __init__(self, robot: Robot) -> None:
        radius = robot.body.radius + warning_distance(robot, _WARNING_TIME)
        self._robot = robot
        self._trackers = {topic: ObstacleTracker(radius) for topic in robot.sensor_topics}
        self._latest: dict[
            str, tuple[MovingObstacles, float]
        ] = {}  # and its reading's earliest time

    def update(self, reading: Observation, viewpoint: Viewpoint) -> None:
        tracker = self._trackers[reading.source]
        tracker.update(reading, viewpoint)
        moving_obstacles = tracker.moving_obstacles(reading.middle).seen_from(viewpoint.pose)
        self._latest[reading.source] = moving_obstacles, reading.earliest

    def moving_obstacles(self, pose: Pose, now: float) -> MovingObstacles:
        """Return where they are by now, in the frame of a robot at `pose`."""
        return MovingObstacles.joined(
            it.moving_obstacles(now) for it in self._trackers.values()
        ).seen_from(pose)

    def limit(self, request: Velocity, now: float, least: float) -> GiveWayLimit | None:
        """Return None if all of `request` gives way, and a share of 0 if not even `least` does."""

        def in_way(share: float) -> GiveWayLimit | None:
            for source, (moving_obstacles, time) in self._latest.items():
                velocity, age = request.scaled(share), now - time
                if age < MEMORY and (
                    point := moving_obstacle_in_way(self._robot, velocity, moving_obstacles, age)
                ):
                    return GiveWayLimit(0.0, source, point)
            return None

        if not (nearest := in_way(1.0)):
            return None
        if blocked := nearest if least >= 1 else in_way(least):
            return blocked
        return nearest._replace(share=largest_share(lambda share: not in_way(share), least))


def stopping_time(robot: Robot, velocity: Velocity, scan_age: float) -> float:
    """Return the seconds from a scan until the robot is at rest."""
    turning = abs(velocity.yaw) / robot.angular_deceleration * bool(robot.corners)
    return (
        scan_age + robot.reaction_time + max(velocity.speed / robot.linear_deceleration, turning)
    )


def warning_distance(robot: Robot, delay: float) -> float:
    """Return the gap that a walker and the fastest robot close, if it brakes after `delay`."""
    speed = robot.max_linear_speed
    duration = stopping_time(robot, Velocity(speed), delay)
    return WALKING_SPEED * duration + speed * (duration - speed / robot.linear_deceleration / 2)


def moving_obstacle_in_way(
    robot: Robot, velocity: Velocity, moving_obstacles: MovingObstacles, scan_age: float
) -> complex | None:
    """Return a mover that could meet an advancing part of the outline before that is at rest."""
    if not moving_obstacles.points.size:
        return None
    body, linear = robot.body, complex(velocity.x, velocity.y)
    advances = ((linear + 1j * velocity.yaw * body.outline) * body.normals.conj()).real
    leading, fast = body.outline[advances > 1e-6], body.outline[advances > CREEP]
    if not leading.size:
        return None
    # What is behind can get in front only if it is the faster.
    heading = linear.conjugate() / (abs(linear) or 1)
    counts = (moving_obstacles.points * heading).real >= min((leading * heading).real.min(), 0)
    counts |= (moving_obstacles.velocities * heading).real > _SPARE * velocity.speed
    points, velocities = moving_obstacles.points[counts], moving_obstacles.velocities[counts]

    duration, delay = stopping_time(robot, velocity, scan_age), scan_age + robot.reaction_time
    for braked in (1.0, 0.5, 0.0):  # as a share of the time that braking takes
        braking = braked * (duration - delay)
        x, y, yaw = Arc.of(velocity, delay + braking * (1 - braked / 2)).end()
        places = (points - complex(x, y)) * cmath.rect(1, -yaw)
        turns = np.abs(np.angle((complex(x, y) - points) * velocities.conj()))
        closing = _SPARE * np.abs(velocities) * np.maximum(np.cos(turns), 0)
        time = delay + braking
        on_course = places + velocities * cmath.rect(time, -yaw)
        out_of_reach = np.maximum(
            distances_to_nearest(places, fast) - WALKING_SPEED * time,
            distances_to_nearest(on_course, fast) - (_VELOCITY_ERROR + _AGILITY * time / 2) * time,
        )
        gaps = np.minimum(out_of_reach, distances_to_nearest(places, leading) - closing * time)
        gaps[turns > _SHARPEST_TURN] = np.inf  # they are walking away
        if gaps.min(initial=np.inf) < robot.safety_margin:
            return complex(points[gaps.argmin()])
    return None
