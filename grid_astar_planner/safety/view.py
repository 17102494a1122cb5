"""What one scan shows near the robot, and where it shows nothing (S7)."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.safety.scan import Flags, Scan
from grid_astar_planner.safety.stopping import Obstacles, StoppingArea
from grid_astar_planner.safety.sweep import Points, as_points
from grid_astar_planner.settings.lidar import Lidar, Mount

SKIN = 0.001  # m; how far outside the outline a hit inside the body is taken to be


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
        self._obstacles = Obstacles(np.empty(0, np.complex128), np.empty(0))
        self._reach = 0.0

    def obstacles(self, reach: float) -> Obstacles:
        """Return at least the hits within `reach` of the robot's origin.

        What is too close to measure, or seems to be inside the body, is placed where its beam
        leaves the body. It then forbids motion towards it, like anything else that touches.
        """
        if reach > self._reach:
            self._reach = 1.2 * reach  # spare, since the reach grows while the scan ages
            chosen = self._beams.ranges < self._reach + abs(self.origin)
            directions = as_points(self._beams.directions)[chosen]
            points = self.origin + directions * self._beams.ranges[chosen]
            self._obstacles = self._area.obstacles(points)
            if points.size and self._obstacles.clearances[0] <= 0:
                inside = self._area.body.clearance(points) <= 0
                depths = self._area.body.depth(points[inside], directions[inside])
                points[inside] += directions[inside] * (depths + SKIN)
                self._obstacles = self._area.obstacles(points)
        return self._obstacles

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

    def _beam_towards(self, points: Points) -> NDArray[np.intp]:
        first = complex(*self._beams.directions[0])
        steps = np.angle((points - self.origin) / first) / self._step
        beams = np.rint(steps % (math.tau / abs(self._step))).astype(np.intp)
        return beams % self._beams_per_turn
