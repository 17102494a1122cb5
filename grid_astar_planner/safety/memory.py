"""What a lidar has seen near the robot and no longer shows (S17, S18).

A beam that returns from a remembered place, or from beyond it, is proof: the place is seen again
or is empty. A silent beam is weak evidence, and counts only as time passes.
"""

import math
import operator
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model._points import distances_from, distances_to_nearest
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Flags, Floats, Points
from grid_astar_planner.people.movers import NO_MOVERS, Movers
from grid_astar_planner.safety.motion import STANDSTILL, Displacement, Whereabouts
from grid_astar_planner.sensing.observation import Indices, Observation

BRIEF, LONG, LONGEST = 2.0, 30.0, 120.0  # s without a return after which something is forgotten
ON_A_MOVER = 0.4  # m from a mover's points, within which a lost hit may be part of it

_LOOK_BACK = 0.5  # s; how old the scan is against which movement and a blackout are judged
_SAME_PLACE = 0.03  # m; what noise and odometry may shift a hit by from one scan to the next
_THINNEST = 0.008  # m; silent beams that together are narrower than this are mere dropouts
_MOVEMENT = 0.06  # m; a hit so far from all that was known has moved there
_STRIDE = 0.75  # m; how far from the place that it has left something may turn up
_SAME_THING = 0.15  # m; a lost hit so near a present one belongs to a thing that is still seen
_GUESS_SPACING = 0.1  # m, outside range_min; no robot fits between two
_BLURRED = 0.3  # m of smear
_JUST_LOST = 1.0  # s
_WATCHING_PERIOD = 0.11  # s; a faster lidar's scans are not all searched for movement

_LOST = np.dtype(
    [
        ('point', np.complex128),
        ('lost_for', np.float64),  # s since the thing that it belongs to was seen
        ('doubt', np.float64),  # it is forgotten at 1
        ('smear', np.float64),  # m, if it is placed by the latest time that its beam may have had
        ('is_blurred', np.bool_),  # a fast turn has left its place very uncertain
        ('has_backdrop', np.bool_),  # when it was last seen
        ('may_have_left', np.bool_),  # something moved beside it as it was lost
        ('is_guess', np.bool_),  # where unmeasured motion may have put it
    ],
    align=True,
)


class Snapshot(NamedTuple):
    """A sound scan, and where the robot was as its sweep began."""

    beams: Observation
    time: float
    whereabouts: Whereabouts
    smear: Displacement  # from there to where it may have been at the last beam


class Record(NamedTuple):
    """A scan, and what was known after it."""

    scan: Snapshot
    hits: Points  # near the robot
    known: Points  # what was remembered, and then those hits


class ObstacleMemory:
    """The lost hits of one lidar, within `radius` of the robot's origin."""

    def __init__(self, body: Body, radius: float) -> None:
        self._body, self._radius = body, radius
        self._lost = np.empty(0, _LOST)
        self._recent: deque[Record] = deque()
        self._drift = STANDSTILL  # the errors that no guess allows for yet
        self._watched_at = self._movement_at = -math.inf

    @property
    def earlier(self) -> Record | None:
        """The record from up to `_LOOK_BACK` before the latest."""
        return self._recent[0] if self._recent else None

    def update(self, scan: Snapshot, movers: Movers = NO_MOVERS) -> Points:
        """Take the next scan. Return what it fails to show, in the robot's frame at that scan."""
        hits = scan.beams.sparse_hits(self._radius + abs(scan.beams.origin))
        if self._recent and self._recent[-1].known.size:
            last = self._recent[-1]
            step = scan.whereabouts.since(last.scan.whereabouts)
            self._carry(last, step, scan, hits)
            if self._lost.size:
                self._add_guesses(step, scan.beams)
                if abs(scan.time - self._watched_at) > _WATCHING_PERIOD:
                    self._notice_movement(scan, hits)
                is_on_mover = distances_to_nearest(self._lost['point'], movers.points) < ON_A_MOVER
                self._lost['may_have_left'] |= is_on_mover & (self._lost['lost_for'] < _JUST_LOST)
                self._fade(scan.beams, max(scan.time - last.scan.time, 0.0))
        remembered: Points = self._lost['point'].copy()
        self._recent.append(Record(scan, hits, np.concatenate((remembered, hits))))
        while abs(scan.time - self._recent[0].scan.time) > _LOOK_BACK:
            self._recent.popleft()
        return remembered

    def _carry(self, last: Record, step: Displacement, scan: Snapshot, hits: Points) -> None:
        """Move all that was known into the frame of `scan`, and keep what that leaves open."""
        points = step.carry(last.known)
        distances = distances_from(0j, points)
        slack = _SAME_PLACE + _disagreement(scan, last.scan, step, distances)
        kept = ~_is_explained(points, slack, scan, hits) & (distances < self._radius)
        old = len(self._lost)
        self._lost['point'] = points[:old]
        self._lost = self._lost[kept[:old]]
        if kept[old:].any():
            new = self._newly_lost(last.hits[kept[old:]], last.scan)
            new['point'] = step.carry(new['point'])
            self._lost = np.concatenate((self._lost, new), dtype=_LOST)

    def _newly_lost(self, hits: Points, scan: Snapshot) -> NDArray[Any]:
        """Describe hits of `scan`, as measured at the start, middle and end of its sweep."""
        hits = hits[self._body.clearance(hits) > 0]
        smears = scan.smear.effect(distances_from(0j, hits))
        is_smeared = smears.max(initial=0) > _SAME_PLACE
        parts = np.array([[0.0], [0.5], [1.0]] if is_smeared else [[0.0]])
        lost = np.zeros((len(parts), len(hits)), _LOST)
        lost['point'] = hits * np.exp(1j * scan.smear.turn * parts) + scan.smear.shift * parts
        lost['smear'] = smears * (parts == 1)
        lost['is_blurred'] = smears > _BLURRED
        lost['has_backdrop'] = scan.beams.has_backdrop(scan.beams.towards(hits).numbers)
        return lost.ravel()

    def _add_guesses(self, step: Displacement, beams: Observation) -> None:
        """Without odometry, add guesses wherever else the things that give no return may be."""
        self._drift = drift = Displacement(*map(operator.add, self._drift, step))
        error = drift.error(np.array(self._body.radius)).item()
        if error < _SAME_PLACE / 2:
            return
        self._drift = STANDSTILL
        points = self._lost['point']
        too_near = _is_too_near(points, beams, _SAME_PLACE + error)
        chosen = too_near | beams.silent[beams.towards(points).numbers]
        unseen = self._lost[chosen]
        unseen['is_guess'] |= ~too_near[chosen]
        shifts = np.linspace(
            drift.least_error, drift.most_error, 2 + min(int(error / _MOVEMENT), 9)
        )
        guesses = np.tile(unseen, (3, len(shifts), 1))
        guesses['point'] -= shifts[:, None]
        guesses['point'] *= np.exp(1j * drift.turn_error * np.reshape([0, -1, 1], (3, 1, 1)))
        guesses['is_guess'][1:] = True  # only those along the way into the ring may last
        lost = np.concatenate((self._lost, guesses.ravel()), dtype=_LOST)
        certain = np.flatnonzero(~self._lost['is_guess'])
        self._lost = lost[np.union1d(certain, _one_per_cell(lost, beams))]

    def _notice_movement(self, scan: Snapshot, hits: Points) -> None:
        """Note which lost hits may have become those that move, or were specks themselves."""
        lost, self._watched_at = self._lost, scan.time
        points, too_near = lost['point'], _is_too_near(lost['point'], scan.beams)
        reach = np.maximum(lost['smear'], _SAME_THING)
        lost['lost_for'][distances_to_nearest(points, hits) < reach] = 0.0
        just_lost = (lost['lost_for'] < _JUST_LOST) & ~_is_too_near(points, scan.beams, slack=0.0)
        in_open_ring = too_near & ~lost['has_backdrop']
        if not (just_lost | in_open_ring).any():
            return
        seen = np.concatenate((hits, points[lost['lost_for'] <= _WATCHING_PERIOD]))
        if (moving := _moving(seen, hits, scan, self._recent[0])).size:
            # What comes out of the ring is the first thing to move, unlike a passer-by.
            is_first = abs(scan.time - self._movement_at) > _JUST_LOST
            in_question = just_lost | in_open_ring & is_first
            lost['may_have_left'] |= in_question & (distances_to_nearest(points, moving) < _STRIDE)
            self._movement_at = scan.time

    def _fade(self, beams: Observation, elapsed: float) -> None:
        """Let time without a return count against each lost hit, as far as it tells anything."""
        lost = self._lost
        numbers = beams.towards(lost['point']).numbers
        too_near = _is_too_near(lost['point'], beams)
        is_doubtful = lost['may_have_left'] | lost['is_guess']
        # A fast robot would otherwise draw a lasting trail behind each post in an open place.
        is_doubtful |= (lost['smear'] > 0) & (lost['lost_for'] < 2 * _WATCHING_PERIOD) & ~too_near
        # Nothing would clear these from the way that another lidar watches.
        is_doubtful |= lost['is_blurred'] & ~beams.faced[numbers]
        went_dark = lost['has_backdrop'] & beams.silent[numbers]
        lifetimes = np.full(len(lost), LONG)  # a later line overrides an earlier one
        lifetimes[went_dark] = LONGEST  # a wall, or a door that has lifted on a large hall
        lifetimes[went_dark & beams.has_backdrop(numbers)] = math.inf  # it casts a shadow
        lifetimes[too_near] = math.inf
        lifetimes[is_doubtful] = BRIEF
        lifetimes[is_doubtful & too_near] = LONG
        lost['lost_for'] += elapsed
        lost['doubt'] += min(elapsed, _LOOK_BACK) / lifetimes
        self._lost = lost[lost['doubt'] < 1]


def _disagreement(one: Snapshot, other: Snapshot, step: Displacement, distances: Floats) -> Floats:
    """Bound how far apart two scans may place the same fixed points."""
    smear = np.maximum(one.smear.effect(distances), other.smear.effect(distances))
    return smear + step.error(distances)


def _one_per_cell(lost: NDArray[Any], beams: Observation) -> Indices:
    """Choose the hit and the guess that are nearest to the robot in each cell of a grid."""
    points, is_fine = lost['point'], _is_too_near(lost['point'], beams)
    size = np.where(is_fine, _SAME_PLACE / 2, _GUESS_SPACING)
    cells = np.round(points / size) + 0.5 * lost['is_guess'] + 0.5j * is_fine
    order = distances_from(0j, points).argsort()
    return order[np.unique(cells[order], return_index=True)[1]]


def _is_too_near(points: Points, beams: Observation, slack: float = _SAME_PLACE) -> Flags:
    return distances_from(beams.origin, points) < beams.range_min + slack


def _is_explained(points: Points, slack: Floats, scan: Snapshot, hits: Points) -> Flags:
    """Tell which points, each known to within its `slack`, are seen again or seen to be gone."""
    beams = scan.beams
    numbers, distances, ranges = beams.towards(points)
    distances = np.maximum(distances, _SAME_PLACE)
    is_lit = beams.silence_around(numbers, slack / distances) * distances < _THINNEST
    # A turning robot leaves a gap between the last beam of a sweep and the first.
    seam = int(2 * abs(scan.smear.turn / beams.step))
    is_lit &= (numbers >= seam) & (numbers < len(beams.faced) - seam)
    explained: Flags = (np.abs(ranges - distances) <= _SAME_PLACE) | is_lit & beams.faced[numbers]
    hidden = ranges < distances - _SAME_PLACE
    if hidden.any():
        explained[hidden] = distances_to_nearest(points[hidden], hits) < slack[hidden]
    return explained


def _moving(points: Points, hits: Points, scan: Snapshot, earlier: Record) -> Points:
    """Return those of `points` that are where nothing was, and were not merely hidden."""
    beams, back = earlier.scan.beams, earlier.scan.whereabouts.since(scan.whereabouts)
    places = back.carry(points)
    numbers, distances, ranges = beams.towards(places)
    reach = _MOVEMENT + _disagreement(scan, earlier.scan, back, distances)
    moving = ~(np.abs(ranges - distances) <= _MOVEMENT) & beams.faced[numbers]
    moving[moving.copy()] = distances_to_nearest(places[moving], earlier.known) > reach[moving]
    if (behind := moving & (ranges < distances)).any():
        screens = beams.origin + beams.directions[numbers[behind]] * ranges[behind]
        moving[behind] = distances_to_nearest(screens, back.carry(hits)) > reach[behind]
    return points[moving]
