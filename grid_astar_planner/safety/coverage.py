"""What one reading shows, and the rule that the body advances only into shown space (S6)."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from grid_astar_planner.model._points import counts_around
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Flags, Points
from grid_astar_planner.model.stopping import Obstacles
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.sensing.memory import Recollection
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.obstacles import obstacle_points
from grid_astar_planner.sensing.viewpoint import Viewpoint
from grid_astar_planner.settings.watchdog import WatchdogConfig

RECENT = 5.0  # s for which space that has left the view may be entered, at a crawl

_CAMERA_LEAD = 3.0  # times a point's distance, from which a view of 45 deg had it in sight
_GRAZING = math.sin(math.radians(10))  # an edge that moves at a flatter angle only slides


class View:
    """A sound reading with its memory, prepared for the questions that each decision asks."""

    def __init__(
        self,
        reading: Observation,
        viewpoint: Viewpoint,
        known: Recollection,
        config: WatchdogConfig,
    ) -> None:
        self.reading, self.viewpoint, self._known = reading, viewpoint, known
        self._body = config.robot.body
        self._tolerated_beams = int(config.max_blind_angle / abs(reading.step))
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

    def sees_all_within(self, reach: float) -> bool:
        in_range = reach + abs(self.reading.origin) <= self.reading.range_max
        return in_range and not self._blind.any()

    def sees(self, points: Points, within: float | None = None) -> Flags:
        """Tell which points lie outside the blind sectors, and in range or `within` it."""
        rays = self.reading.rays(points)
        return (rays.distances <= (within or self.reading.range_max)) & ~self._blind[rays.numbers]

    def faces(self, points: Points) -> Flags:
        """Tell which points lie in the field of view and are not masked."""
        return self.reading.faced[self.reading.rays(points).numbers]

    def saw(self, points: Points, later: 'View') -> Flags:
        """Tell which points of a later view this one showed, with nothing in front of them."""
        points = self.viewpoint.to_robot(later.viewpoint.to_frame(points))
        rays = self.reading.rays(points)
        return self.sees(points) & (self._known.seen[rays.numbers] > rays.distances)

    def may_miss(self, points: Points, later: 'View') -> Flags:
        """Tell which were too near to measure, on a beam with no return from beyond them."""
        reading = self.reading
        rays = reading.rays(self.viewpoint.to_robot(later.viewpoint.to_frame(points)))
        has_return = ~reading.unknown if reading.volume else reading.hit
        return (rays.distances < reading.range_min) & ~reading.full_turn(has_return, False)[
            rays.numbers
        ]

    @cached_property
    def _blind(self) -> Flags:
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


def points_ahead(body: Body, velocity: Velocity, distances: Sequence[float]) -> Points:
    """Return points at each of `distances` out from where the outline advances."""
    motions = complex(velocity.x, velocity.y) + 1j * velocity.yaw * bool(body.swing) * body.rim
    advancing = (motions * body.rim_normals.conj()).real > _GRAZING * np.abs(motions).max()
    rim, normals = body.rim[advancing], body.rim_normals[advancing]
    return np.concatenate([rim + distance * normals for distance in distances])


def unseen_ahead(
    body: Body, velocity: Velocity, distances: Sequence[float], views: Sequence[View]
) -> Points:
    """Return those of `points_ahead` that no sensor sees."""
    if any(view.sees_all_within(body.radius + max(distances)) for view in views):
        return np.empty(0, np.complex128)
    unseen = points_ahead(body, velocity, distances)
    for view in views:
        unseen = unseen[~view.sees(unseen)]
    for view in views:
        unseen = _without_front_corners(unseen, complex(velocity.x, velocity.y), view)
    return unseen


def _without_front_corners(unseen: Points, linear: complex, view: View) -> Points:
    """Drop the points that a lidar misses only because it is mounted ahead of the centre.

    It passed them on the way here. Without this, no robot with a 180 degree lidar on its nose
    could drive forward. A camera has likewise passed what is beside its narrow view.
    """
    if not (unseen.size and linear):
        return unseen
    if view.reading.volume:
        ahead = linear / abs(linear) * _CAMERA_LEAD * np.abs(unseen)
        passed = ((unseen / linear).real > 0) & view.sees(unseen + ahead, within=math.inf)
    else:
        passed = view.sees(unseen + linear * max((view.reading.origin / linear).real, 0))
    return unseen[view.faces(unseen) | ~passed]
