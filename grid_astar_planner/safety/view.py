"""What one scan shows near the robot, and where it shows nothing (S7)."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.geometry import Floats
from grid_astar_planner.safety.scan import Flags, Scan
from grid_astar_planner.safety.stopping import Obstacles, StoppingArea
from grid_astar_planner.safety.sweep import Points, as_points
from grid_astar_planner.settings.lidar import Lidar, Mount

SKIN = 0.001  # m; how far outside the outline a hit inside the body is taken to be

_SPARE = 1.2  # the reach grows while a scan ages, and one search should serve throughout
_SHADOW_STEP = 0.08  # m
_NOTHING = Obstacles(np.empty(0, np.complex128), np.empty(0))

Indices = NDArray[np.intp]


class View:
    """A sound scan, prepared for the questions that each decision asks."""

    def __init__(
        self, scan: Scan, mount: Mount, lidar: Lidar, area: StoppingArea, max_blind_angle: float
    ) -> None:
        self.topic = lidar.topic
        self.origin = complex(mount.x, mount.y)
        self._scan, self._area = scan, area
        self._beams = scan.beams(mount, lidar)
        self._step = -scan.angle_increment if mount.upside_down else scan.angle_increment
        self._beams_per_turn = round(math.tau / abs(self._step))
        self._tolerated_beams = int(max_blind_angle / abs(self._step))
        self._obstacles = _NOTHING
        self._reach = 0.0

    def obstacles(self, reach: float) -> Obstacles:
        """Return at least what must be avoided within `reach` of the robot's origin."""
        if reach > self._reach:
            self._reach = _SPARE * reach
            self._obstacles = self._find_obstacles(self._reach + abs(self.origin))
        return self._obstacles

    def _find_obstacles(self, longest: float) -> Obstacles:
        """Return the hits up to that range, and the edges of their shadows.

        What is too close to measure, or seems to be inside the body, is placed where its beam
        leaves the body. It then forbids motion towards it, like anything else that touches.
        """
        beams = np.flatnonzero(self._beams.ranges < longest)
        if not beams.size:
            return _NOTHING
        beams, ranges = _with_shadows(self._beams.ranges, beams, longest)
        directions = as_points(self._beams.directions)[beams]
        points = self.origin + directions * ranges
        obstacles = self._area.obstacles(points)
        if obstacles.clearances[0] > 0:
            return obstacles
        inside = self._area.body.clearance(points) <= 0
        depths = self._area.body.depth(points[inside], directions[inside])
        points[inside] += directions[inside] * (depths + SKIN)
        return self._area.obstacles(points)

    @cached_property
    def is_blank(self) -> bool:
        """Whether no beam at all carries information."""
        return bool(self._beams.unknown.all())

    @property
    def has_zeros(self) -> bool:
        """Whether readings of 0 are among the beams without information."""
        return bool((self._beams.unknown & ~self._beams.masked & (self._scan.ranges == 0)).any())

    def sees_all_within(self, reach: float) -> bool:
        return not self._has_blind_sector and reach + abs(self.origin) <= self._scan.range_max

    def sees(self, points: Points) -> Flags:
        """Tell which points lie within range and outside the blind sectors."""
        in_range = np.abs(points - self.origin) <= self._scan.range_max
        return in_range & ~self._blind[self._beam_towards(points)]

    def faces(self, points: Points) -> Flags:
        """Tell which points lie in the field of view and are not masked."""
        return ~self._full_turn(self._beams.masked)[self._beam_towards(points)]

    @cached_property
    def _has_blind_sector(self) -> bool:
        return bool(self._blind.any())

    @cached_property
    def _blind(self) -> Flags:
        """For each beam of a full turn: it has no information, nor have most of its neighbours.

        An isolated run of up to `max_blind_angle` is thus tolerated, but neither a longer one
        nor many short ones close together.
        """
        unknown, side = self._full_turn(self._beams.unknown), self._tolerated_beams
        if np.count_nonzero(unknown) <= side:
            return np.zeros_like(unknown)
        totals = np.concatenate((unknown[-side - 1 :], unknown, unknown[:side])).cumsum()
        outnumbered: Flags = totals[2 * side + 1 :] - totals[: len(unknown)] > side
        return unknown & outnumbered

    def _full_turn(self, flags: Flags) -> Flags:
        """Extend flags per beam to a full turn, with True outside the field of view."""
        extended = np.ones(self._beams_per_turn, dtype=np.bool_)
        extended[: len(flags)] = flags[: self._beams_per_turn]
        return extended

    def _beam_towards(self, points: Points) -> Indices:
        first = complex(*self._beams.directions[0])
        steps = np.angle((points - self.origin) / first) / self._step
        beams = np.rint(steps % (math.tau / abs(self._step))).astype(np.intp)
        return beams % self._beams_per_turn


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
