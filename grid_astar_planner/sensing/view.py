"""One observation plus the memory: the obstacles that it shows, and the space that it covers."""

from functools import cached_property

import numpy as np

from grid_astar_planner.model._points import counts_around
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Bools, Points
from grid_astar_planner.model.stopping import Obstacles
from grid_astar_planner.sensing.memory import KnownRanges
from grid_astar_planner.sensing.observation import Observation, Rays
from grid_astar_planner.sensing.obstacles import obstacle_points
from grid_astar_planner.sensing.viewpoint import Viewpoint


class SensorView:
    """Points are in the robot's frame at the time of the observation."""

    def __init__(
        self,
        observation: Observation,
        viewpoint: Viewpoint,
        known: KnownRanges,
        body: Body,
        max_blind_angle: float,
    ) -> None:
        self.observation, self.viewpoint = observation, viewpoint
        self._known = known
        self._tolerated_beams = int(max_blind_angle / abs(observation.step))
        self.set_body(body)

    def set_body(self, body: Body) -> None:
        self._body, self._reach = body, 0.0
        self._obstacles: Obstacles | None = None

    def obstacles(self, reach: float) -> Obstacles:
        """Return the obstacles within `reach` of the robot's origin, and perhaps some beyond."""
        if self._obstacles is None or reach > self._reach:
            self._reach = 1.2 * reach  # `reach` grows as the scan ages; this saves a second search
            points = obstacle_points(self.observation, self._known.ranges, self._body, self._reach)
            self._obstacles = Obstacles.of(self._body, points)
        return self._obstacles

    def is_only_remembered(self, point: complex) -> bool:
        (beam,) = self.observation.rays(np.array([point])).beams
        return bool(self._known.remembered[beam] < np.fmin(self._known.measured[beam], np.inf))

    def covers_all_within(self, reach: float) -> bool:
        in_range = reach + abs(self.observation.origin) <= self.observation.range_max
        return in_range and not self._blind.any()

    def covers(self, points: Points, within: float | None = None) -> Bools:
        """Tell which points have valid beams, and lie within range_max or else `within` m."""
        return self._covers(self.observation.rays(points), within)

    def faces(self, points: Points) -> Bools:
        """Tell which points have unmasked beams, whether these are valid or not."""
        return self.observation.in_view[self.observation.rays(points).beams]

    def showed_free(self, points: Points, later: 'SensorView') -> Bools:
        """Tell which points, given in a later view's frame, this view showed to be free."""
        rays = self._rays_to(points, later)
        return self._covers(rays) & (self._known.measured[rays.beams] > rays.distances)

    def was_too_near(self, points: Points, later: 'SensorView') -> Bools:
        """Tell which points, in a later view's frame, were too near, with no return beyond."""
        observation, rays = self.observation, self._rays_to(points, later)
        has_return = ~observation.unknown if observation.cloud_data else observation.has_return
        is_too_near = rays.distances < observation.range_min
        return is_too_near & ~observation.full_turn(has_return, False)[rays.beams]

    def _rays_to(self, points: Points, later: 'SensorView') -> Rays:
        return self.observation.rays(self.viewpoint.to_robot(later.viewpoint.to_fixed(points)))

    def _covers(self, rays: Rays, within: float | None = None) -> Bools:
        is_in_range = rays.distances <= (within or self.observation.range_max)
        return is_in_range & ~self._blind[rays.beams]

    @cached_property
    def _blind(self) -> Bools:
        """Which beams of a full turn are invalid, along with most of their neighbours.

        An isolated run of up to `max_blind_angle` is thus tolerated, but neither a longer one
        nor many short ones close together.
        """
        is_invalid = self.observation.full_turn(self.observation.unknown, True)
        if (behind_legs := self.observation.behind_legs) is not None:
            is_invalid = is_invalid & ~self.observation.full_turn(behind_legs, False)
        blind, (beams,) = np.zeros(len(is_invalid), np.bool_), is_invalid.nonzero()
        if len(beams) > (side := self._tolerated_beams):
            blind[beams] = counts_around(is_invalid, beams, side) > side
        return blind
