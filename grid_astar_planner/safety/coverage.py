"""What one scan shows near the robot, and the rule that it moves only into seen space (S7)."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from grid_astar_planner.model._points import counts_around, distances_from
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Flags, Floats, Points
from grid_astar_planner.model.stopping import Obstacles, StoppingArea
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.people.movers import NO_MOVERS
from grid_astar_planner.sensing.observation import Indices, Observation
from grid_astar_planner.sensing.scan import commonest_blank

SKIN = 0.001  # m; how far outside the outline a hit inside the body is taken to be

_SPARE = 1.2  # the reach grows while a scan ages, and one search should serve throughout
_SHADOW_STEP = 0.08  # m
_CAMERA_LEAD = 3.0  # times a point's distance, from which a view of 45 deg had it in sight
_NOTHING = Obstacles(np.empty(0, np.complex128), np.empty(0))
_GRAZING = math.sin(math.radians(10))  # an edge that moves at a flatter angle only slides


class ScanCoverage:
    """A sound scan, prepared for the questions that each decision asks."""

    def __init__(self, beams: Observation, area: StoppingArea, max_blind_angle: float) -> None:
        self.beams, self._area = beams, area
        self.remembered = _NOTHING.points  # obstacles that the scan itself fails to show
        self.movers = NO_MOVERS
        self._tolerated_beams = int(max_blind_angle / abs(beams.step))
        self._obstacles = _NOTHING
        self._reach = 0.0

    def obstacles(self, reach: float) -> Obstacles:
        """Return at least what must be avoided within `reach` of the robot's origin."""
        if reach > self._reach:
            self._reach = _SPARE * reach
            self._obstacles = self._find_obstacles(self._reach + abs(self.beams.origin))
        return self._obstacles

    def _find_obstacles(self, longest: float) -> Obstacles:
        """Return the hits up to that range, the edges of their shadows, and what is remembered.

        What is too close to measure, or seems to be inside the body, is placed where its beam
        leaves the body. It then forbids motion towards it, like anything else that touches.
        """
        beams, body = self.beams, self._area.body
        numbers = np.flatnonzero(beams.ranges < longest)
        remembered = self.remembered[
            distances_from(beams.origin, self.remembered) < longest + abs(beams.origin)
        ]
        if not (numbers.size or remembered.size):
            return _NOTHING
        numbers, ranges = _with_shadows(beams.ranges, numbers, longest)
        directions = beams.directions[numbers]
        if missing := beams.missing_beams:
            # Either angle_increment or angle_max is wrong, so each hit has two possible bearings.
            stretch = beams.step * missing / (len(beams.ranges) - 1)
            directions = np.concatenate((directions, directions * np.exp(1j * stretch * numbers)))
            ranges = np.tile(ranges, 2)
        points = np.concatenate((beams.origin + directions * ranges, remembered))
        obstacles = self._area.obstacles(points)
        if obstacles.clearances[0] > 0:
            return obstacles
        inside = body.clearance(points) <= 0
        directions = np.concatenate((directions, np.exp(1j * np.angle(remembered))))[inside]
        points[inside] += directions * (body.depth(points[inside], directions) + SKIN)
        return self._area.obstacles(points)

    @property
    def is_blank(self) -> bool:
        """Whether no beam at all carries information."""
        return not self.beams.return_count and bool(self.beams.unknown.all())

    @property
    def no_return_advice(self) -> str | None:
        """How to make the beams without information count as clear, if a setting would."""
        beams = self.beams
        _, setting, count = commonest_blank(beams.raw_ranges[beams.unknown & ~beams.masked])
        advice = f'if that is how its driver says "nothing in range", set {setting}'
        return advice if count else None

    def only_remembers(self, point: complex) -> bool:
        """Tell whether an obstacle is not among the scan's own hits and their shadows."""
        _, distances, ranges = self.beams.towards(np.array([point]))
        return bool(self.remembered.size) and not ranges[0] <= distances[0] + SKIN

    def sees_all_within(self, reach: float) -> bool:
        in_range = reach + abs(self.beams.origin) <= self.beams.range_max
        return in_range and not self._has_blind_sector

    def sees(self, points: Points) -> Flags:
        """Tell which points lie within range and outside the blind sectors."""
        lines = self.beams.towards(points)
        return (lines.distances <= self.beams.range_max) & ~self._blind[lines.numbers]

    def is_lit(self, points: Points) -> Flags:
        """Tell which lie outside the blind sectors, however far away."""
        return ~self._blind[self.beams.towards(points).numbers]

    def faces(self, points: Points) -> Flags:
        """Tell which points lie in the field of view and are not masked."""
        return self.beams.faced[self.beams.towards(points).numbers]

    @cached_property
    def _has_blind_sector(self) -> bool:
        return bool(self._blind.any())

    @cached_property
    def _blind(self) -> Flags:
        """For each beam of a full turn: it has no information, nor have most of its neighbours.

        An isolated run of up to `max_blind_angle` is thus tolerated, but neither a longer one
        nor many short ones close together.
        """
        unknown, side = self.beams.full_turn(self.beams.unknown, True), self._tolerated_beams
        blind, (numbers,) = np.zeros(len(unknown), np.bool_), unknown.nonzero()
        if len(numbers) > side:
            blind[numbers] = (
                counts_around(unknown, numbers, np.full(len(numbers), float(side))) > side
            )
        return blind


def _with_shadows(ranges: Floats, beams: Indices, longest: float) -> tuple[Indices, Floats]:
    """Return `beams` and their ranges, repeating a beam at steps along the edge of its shadow.

    A fast robot could otherwise swing round a corner into something that the corner hides.
    """
    hits = ranges[beams]
    beside = np.fmax(ranges[beams - 1], ranges[(beams + 1) % len(ranges)])
    ends = np.minimum(beside, longest)
    edges = np.flatnonzero(ends > hits + _SHADOW_STEP)
    behind = hits[edges, None] + np.arange(_SHADOW_STEP, longest, _SHADOW_STEP)
    shaded = behind < ends[edges, None]
    repeated = np.repeat(beams[edges], shaded.sum(axis=1))
    return np.concatenate((beams, repeated)), np.concatenate((hits, behind[shaded]))


def unseen_ahead(
    body: Body, velocity: Velocity, distances: Sequence[float], views: Sequence[ScanCoverage]
) -> complex | None:
    """Return a point that the body is heading into and no lidar sees, if there is one.

    The points examined lie at each of `distances` out from where the outline advances.
    """
    if any(view.sees_all_within(body.radius + max(distances)) for view in views):
        return None
    linear = complex(velocity.x, velocity.y)
    rate = velocity.yaw if body.swing else 0.0
    motions = linear + 1j * rate * body.rim
    advancing = (motions * body.rim_normals.conj()).real > _GRAZING * np.abs(motions).max()
    rim, normals = body.rim[advancing], body.rim_normals[advancing]
    unseen = np.concatenate([rim + distance * normals for distance in distances])
    for view in views:
        unseen = unseen[~view.sees(unseen)]
    for view in views:
        unseen = _without_shoulders(unseen, linear, view)
    return complex(unseen[np.abs(unseen - unseen.mean()).argmin()]) if unseen.size else None


def _without_shoulders(unseen: Points, linear: complex, view: ScanCoverage) -> Points:
    """Drop the points that a lidar misses only because it is mounted ahead of the centre.

    It passed them on the way here. Without this, no robot with a 180 degree lidar on its nose
    could drive forward. A camera has likewise passed what is beside its narrow view.
    """
    if not (unseen.size and linear):
        return unseen
    lead = linear * max((view.beams.origin / linear).real, 0)
    if view.beams.volume:
        ahead = linear / abs(linear) * _CAMERA_LEAD * np.abs(unseen)
        passed = ((unseen / linear).real > 0) & view.is_lit(unseen + ahead)
        return unseen[view.faces(unseen) | ~passed]
    return unseen[view.faces(unseen) | ~view.sees(unseen + lead)]
