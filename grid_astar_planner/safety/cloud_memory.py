"""What a camera has seen near the robot and no longer shows, such as a table top (S26)."""

import cmath
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model._points import distances_from, distances_to_nearest
from grid_astar_planner.model.geometry import Points
from grid_astar_planner.people.movers import Movers
from grid_astar_planner.safety.memory import BRIEF, LONG, ON_A_MOVER, Snapshot

_REACH = 3.0  # m; a low camera loses sight of a high top that far ahead
_SAME_PLACE = 0.03  # m, and as much again for each metre of range
_CELL = 0.02  # m; one point is kept in each
_JUST_SEEN = 1.0  # s
_LONGEST_STEP = 0.5  # s; a gap between two clouds proves no more than this

_POINT = np.dtype(
    [
        ('point', np.complex128),
        ('height', np.float64),
        ('age', np.float64),  # s
        ('doubt', np.float64),  # it is forgotten at 1
        ('may_have_left', np.bool_),
    ],
    align=True,
)


class CloudMemory:
    """Points in space, each kept until a sightline runs through its place."""

    def __init__(self, radius: float) -> None:
        self._radius = max(radius, _REACH)
        self._known = np.empty(0, _POINT)  # what is remembered, and then the latest hits
        self._last: Snapshot | None = None

    def update(self, cloud: Snapshot, movers: Movers) -> Points:
        """Take the next cloud. Return what it fails to show, in the robot's frame at that time."""
        assert cloud.beams.volume
        lost = self._carry(self._last, cloud) if self._last else self._known
        hits, heights = cloud.beams.volume.hits, cloud.beams.volume.heights
        is_near = distances_from(0j, hits) < self._radius
        seen = np.zeros(np.count_nonzero(is_near), _POINT)
        seen['point'], seen['height'] = hits[is_near], heights[is_near]
        self._known, self._last = np.concatenate((lost, seen), dtype=_POINT), cloud
        if movers.points.size:  # it takes a moment to tell that something moves
            is_on_mover = distances_to_nearest(self._known['point'], movers.points) < ON_A_MOVER
            self._known['may_have_left'] |= is_on_mover & (self._known['age'] < _JUST_SEEN)
        return np.array(lost['point'])

    def _carry(self, last: Snapshot, cloud: Snapshot) -> NDArray[Any]:
        beams, known = cloud.beams, self._known
        known['point'] = cloud.whereabouts.since(last.whereabouts).carry(known['point'])
        distances = distances_from(beams.origin, known['point'])
        slack = _SAME_PLACE * (1 + distances)
        is_in_sight, is_silent = beams.look_past(
            known['point'], known['height'], _SAME_PLACE, -slack
        )

        lifetimes = np.where(is_silent & (distances > beams.range_min), LONG, math.inf)
        lifetimes[known['may_have_left']] = BRIEF
        elapsed = min(max(cloud.time - last.time, 0.0), _LONGEST_STEP)
        known['age'] += elapsed
        known['doubt'] += elapsed / lifetimes
        is_open = is_silent | ~is_in_sight
        known = known[is_open & (known['doubt'] < 1) & (np.abs(known['point']) < self._radius)]

        # The cells lie still on the floor, or the robot's motion would thin the points out.
        x, y, yaw = cloud.whereabouts.left
        cells = np.round((known['point'] * cmath.rect(1, yaw) + complex(x, y)) / _CELL)
        return np.asarray(
            known[np.unique(cells + 0.5 * known['may_have_left'], return_index=True)[1]]
        )
