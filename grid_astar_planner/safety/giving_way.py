"""The rule that the robot is at rest, or moving away, before a mover can reach it (S25)."""

import cmath

import numpy as np

from grid_astar_planner.model._points import distances_to_nearest
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import Sweep, Velocity
from grid_astar_planner.people.movers import Movers

WALKING_SPEED = 1.6  # m/s, at which a mover may come at the robot from any moment on
CREEP = 0.04  # m/s; a part of the outline that is no faster allows only for a mover's own speed

_SPARE = 1.25  # times the mover's speed as measured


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


def mover_in_way(
    robot: Robot, velocity: Velocity, movers: Movers, scan_age: float
) -> complex | None:
    """Return a mover that could meet an advancing part of the outline before that is at rest."""
    body, linear = robot.body, complex(velocity.x, velocity.y)
    advances = ((linear + 1j * velocity.yaw * body.rim) * body.rim_normals.conj()).real
    leading, fast = body.rim[advances > 1e-6], body.rim[advances > CREEP]
    if not (leading.size and movers.points.size):
        return None
    # What is behind can get in front only if it is the faster.
    heading = linear.conjugate() / (abs(linear) or 1)
    counts = (movers.points * heading).real >= min((leading * heading).real.min(), 0)
    counts |= (movers.velocities * heading).real > _SPARE * velocity.speed
    points, speeds = movers.points[counts], _SPARE * np.abs(movers.velocities[counts])

    duration, delay = stopping_time(robot, velocity, scan_age), scan_age + robot.reaction_time
    for braked in (1.0, 0.5, 0.0):  # as a share of the time that braking takes
        braking = braked * (duration - delay)
        x, y, yaw = Sweep.of(velocity, delay + braking * (1 - braked / 2)).end()
        places = (points - complex(x, y)) * cmath.rect(1, -yaw)
        gaps = np.minimum(
            distances_to_nearest(places, fast) - WALKING_SPEED * (delay + braking),
            distances_to_nearest(places, leading) - speeds * (delay + braking),
        )
        if gaps.min(initial=np.inf) < robot.safety_margin:
            return complex(points[gaps.argmin()])
    return None
