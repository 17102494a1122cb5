"""The area that the robot sweeps before it comes to rest (S4, S5)."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grid_astar_planner.geometry import Floats
from grid_astar_planner.safety.body import Body
from grid_astar_planner.safety.sweep import Points, Sweep, as_points
from grid_astar_planner.safety.velocity import REST, Velocity
from grid_astar_planner.settings.robot import RobotConfig

_ROUNDING = 1e-9  # m; an approach smaller than this is none


class Obstacles(NamedTuple):
    """Points round the robot, nearest to the body first."""

    points: Points
    clearances: Floats


class StoppingArea:
    """Decides whether the robot can stop short of some points.

    A point is in the way if the body would come within `safety_margin` of it and closer than it
    is now. So a robot that is already inside the margin may leave, and a round one may turn.
    """

    def __init__(self, robot: RobotConfig) -> None:
        self.body = Body.of(robot)
        self._robot = robot

    def is_free(
        self, velocity: Velocity, points: ArrayLike, scan_age: float, current: Velocity = REST
    ) -> bool:
        """Tell whether a robot moving at `current` may be asked for `velocity`.

        `points` are [n, 2] in the robot's frame, as seen `scan_age` seconds ago.
        """
        sweeps = self.sweeps(velocity, current, scan_age)
        candidates = as_points(points)
        near = candidates[np.abs(candidates) < self.reach(sweeps)]
        return not near.size or self.first_in_way(self.obstacles(near), sweeps) is None

    def sweeps(self, request: Velocity, current: Velocity, scan_age: float) -> list[Sweep]:
        """Return the arcs that bound where the robot may go.

        A base may change its speed and its turning rate one before the other, so each of the
        two speeds is paired with each of the two rates. Likewise it may brake along its curve
        or brake each on its own.
        """
        robot = self._robot
        delay = scan_age + robot.reaction_time
        sweeps = []
        for linear in (complex(request.x, request.y), complex(current.x, current.y)):
            # Even braking covers as much ground as full speed does in half the time.
            driving = delay + abs(linear) / robot.linear_deceleration / 2
            for rate in (request.yaw, current.yaw):
                turning = delay + abs(rate) / robot.angular_deceleration / 2
                both = max(driving, turning)
                sweeps.append(Sweep(linear * both, rate * both))
                sweeps.append(Sweep(linear * driving, rate * turning))
        return [sweep for sweep in dict.fromkeys(sweeps) if self.body.travel(sweep) > _ROUNDING]

    def reach(self, sweeps: Iterable[Sweep]) -> float:
        """Return the distance from the robot's origin beyond which nothing is in the way."""
        longest = max((abs(sweep.shift) for sweep in sweeps), default=0.0)
        return self.body.radius + self._robot.safety_margin + longest

    def obstacles(self, points: Points) -> Obstacles:
        clearances = self.body.clearance(points)
        order = clearances.argsort()
        return Obstacles(points[order], clearances[order])

    def first_in_way(self, obstacles: Obstacles, sweeps: Iterable[Sweep]) -> complex | None:
        """Return the nearest point in the way of the first sweep that has any."""
        margin = self._robot.safety_margin
        for sweep in sweeps:
            count = obstacles.clearances.searchsorted(margin + self.body.travel(sweep))
            if count:
                points = obstacles.points[:count]
                gaps = np.minimum(obstacles.clearances[:count] - _ROUNDING, margin)
                in_way = self.body.comes_within(gaps, points, sweep)
                if in_way.any():
                    return complex(points[in_way.argmax()])
        return None

    def approaches(self, point: complex, velocity: Velocity) -> bool:
        """Tell whether `velocity` takes the body any closer to `point` before it can stop."""
        points = np.array([point])
        gaps = self.body.clearance(points) - _ROUNDING
        sweeps = self.sweeps(velocity, velocity, 0.0)
        return any(self.body.comes_within(gaps, points, sweep)[0] for sweep in sweeps)

    def outline(self, sweeps: Iterable[Sweep]) -> Floats:
        """Return [n, 2], the area's farthest point in each direction. For display only."""
        rim = self.body.rim + self._robot.safety_margin * self.body.rim_normals
        stages = [sweep.carry(rim, part) for sweep in sweeps for part in (0.25, 0.5, 0.75, 1.0)]
        points = np.concatenate([rim, *stages])
        points = points[np.argsort(-np.abs(points))]
        _, farthest = np.unique(np.angle(points) // math.radians(5), return_index=True)
        return np.column_stack((points.real, points.imag))[farthest]
