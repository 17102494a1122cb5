"""One reading with its memory: the obstacles that it shows, and the space that it covers."""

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
    """Points are in the robot's frame, as it was for the reading."""

    def __init__(
        self,
        reading: Observation,
        viewpoint: Viewpoint,
        known: KnownRanges,
        body: Body,
        max_blind_angle: float,
    ) -> None:
        self.reading, self.viewpoint, self._known, self._body = reading, viewpoint, known, body
        self._tolerated_beams = int(max_blind_angle / abs(reading.step))
        self._obstacles: Obstacles | None = None
        self._reach = 0.0

    def obstacles(self, reach: float) -> Obstacles:
        """Return at least what must be avoided within `reach` of the robot's origin."""
        if self._obstacles is None or reach > self._reach:
            self._reach = 1.2 * reach  # it grows as the reading ages, and one search should do
            points = obstacle_points(self.reading, self._known.ranges, self._body, self._reach)
            self._obstacles = Obstacles.round(self._body, points)
        return self._obstacles

    def only_remembers(self, point: complex) -> bool:
        (beam,) = self.reading.rays(np.array([point])).numbers
        return bool(self._known.remembered[beam] < np.fmin(self._known.seen[beam], np.inf))

    def covers_all_within(self, reach: float) -> bool:
        in_range = reach + abs(self.reading.origin) <= self.reading.range_max
        return in_range and not self._blind.any()

    def covers(self, points: Points, within: float | None = None) -> Bools:
        """Tell which points lie outside the blind sectors, and in range or `within` it."""
        return self._covers(self.reading.rays(points), within)

    def faces(self, points: Points) -> Bools:
        """Tell which points lie in the field of view and are not masked."""
        return self.reading.in_view[self.reading.rays(points).numbers]

    def showed_free(self, points: Points, later: 'SensorView') -> Bools:
        """Tell which points of a later view this one covered, with nothing in front of them."""
        rays = self._rays_to(points, later)
        return self._covers(rays) & (self._known.seen[rays.numbers] > rays.distances)

    def was_too_near(self, points: Points, later: 'SensorView') -> Bools:
        """Tell which were inside the minimum range, on a beam with no return from beyond them."""
        reading, rays = self.reading, self._rays_to(points, later)
        has_return = reading.full_turn(~reading.unknown if reading.cloud_data else reading.hit, 0)
        return (rays.distances < reading.range_min) & ~has_return[rays.numbers]

    def _rays_to(self, points: Points, later: 'SensorView') -> Rays:
        return self.reading.rays(self.viewpoint.to_robot(later.viewpoint.to_frame(points)))

    def _covers(self, rays: Rays, within: float | None = None) -> Bools:
        return (rays.distances <= (within or self.reading.range_max)) & ~self._blind[rays.numbers]

    @cached_property
    def _blind(self) -> Bools:
        """For each beam of a full turn: it has no information, nor have most of its neighbours.

        An isolated run of up to `max_blind_angle` is thus tolerated, but neither a longer one
        nor many short ones close together.
        """
        unknown, side = self.reading.full_turn(self.reading.unknown, True), self._tolerated_beams
        blind, (numbers,) = np.zeros(len(unknown), np.bool_), unknown.nonzero()
        if len(numbers) > side:
            sides = np.full(len(numbers), float(side))
            blind[numbers] = counts_around(unknown, numbers, sides) > side
        return blind
