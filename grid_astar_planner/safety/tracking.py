"""Which of the things that one sensor shows are moving (S24).

A hit is a candidate if it lies where an earlier scan saw clear space, or just behind a place that
has been vacated. Dark spots and things that are set down do that too, so candidates count as
moving only once they have been seen, scan after scan, to go some way in a straight line.
"""

import cmath
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model._points import distances_from, distances_to_nearest
from grid_astar_planner.model.geometry import Flags, Floats, Points
from grid_astar_planner.people.movers import Movers
from grid_astar_planner.safety.memory import Snapshot
from grid_astar_planner.safety.motion import Displacement

_PERIOD = 0.09  # s; a faster sensor's scans are not all examined
_LOOK_BACKS = (0.3, 0.8, 2.0)  # s; the first shows a walker who leaves, the last one who dawdles
_NOISE = 0.05  # m between two scans of one surface
_SLIP, _SKID = 0.1, 0.2  # of the distance and of the turn that the odometry reports
_BIAS = 0.015  # rad/s by which its turning rate may be off
_FRINGE = 0.95  # of range_max, beyond which returns come and go
_STRIDE = 0.8  # m from a vacated place to what has left it
_SAME_SURFACE = 0.2  # m between two neighbouring hits on it
_WIDEST = 3.0  # m of one surface that can move
_MOSTLY = 0.6
_SAME_THING = 0.35  # m between two parts of one, such as two legs
_FASTEST = 2.5  # m/s
_SIGHTINGS, _BRIEFEST = 3, 0.27  # the fewest that show a straight line, and the s that they span
_SIGHTINGS_OF_SPECKS = 5  # lone hits on the legs of chairs come and go, and may line up
_PROGRESS = 0.1  # m along that line
_WOBBLE = 0.16  # of the progress; how far many sightings may lie off the line
_ACROSS = math.sin(math.radians(20))
_UNSEEN = 0.85  # s for which a mover that is hidden is taken to go on


class _Sighting(NamedTuple):
    scan: Snapshot
    hits: Points
    heights: Floats


@dataclass
class _Track:
    """A thing that may be moving, in the frame of the latest scan."""

    points: Points
    times: Floats  # of its sightings
    centres: Points
    sizes: Floats  # in hits
    velocity: complex = 0j
    confirmed_at: float = -math.inf  # when it last went in a straight line
    may_be_glass: bool = True  # it has only ever moved across the line of sight

    def is_moving(self, now: float) -> bool:
        return now - self.confirmed_at <= _LOOK_BACKS[-1]

    def confirm(self, sensor: complex) -> None:
        """Fit a steady velocity to the latest sightings, or for a slow thing to all."""
        ages = self.times[-1] - self.times
        if len(ages) < _SIGHTINGS or ages[0] < _BRIEFEST:
            return
        fewest = max(int(np.count_nonzero(ages < _BRIEFEST)) + 1, _SIGHTINGS)
        for count in dict.fromkeys(
            np.minimum((2 * fewest, _SIGHTINGS_OF_SPECKS, fewest, len(ages)), len(ages)).tolist()
        ):
            if count < _SIGHTINGS_OF_SPECKS and self.sizes[-count:].min() == 1:
                continue
            times, centres = self.times[-count:], self.centres[-count:]
            times, centres = times - times.sum() / count, centres - centres.sum() / count
            velocity = complex(times @ centres / (times @ times))
            progress, misses = abs(velocity) * ages[-count], centres - velocity * times
            if progress > max(_PROGRESS, np.abs(misses).sum() / (count - 2) / _WOBBLE):
                self.velocity, self.confirmed_at = velocity, self.times[-1]
                bearing = cmath.phase((self.centres[-1] - sensor) / velocity)
                self.may_be_glass &= abs(math.cos(bearing)) < _ACROSS
                return


class MoverTracker:
    """Follows what moves within `radius` of the sensor."""

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._history: deque[_Sighting] = deque()
        self._tracks: list[_Track] = []
        self._last: Snapshot | None = None

    def update(self, scan: Snapshot) -> Movers:
        """Take the next scan. Return the movers, in the robot's frame at that scan."""
        history = self._history
        if history and not 0 <= scan.time - history[-1].scan.time <= _LOOK_BACKS[-1]:
            history.clear()
            self._tracks = []
        if self._last:
            self._carry(self._last, scan)
        self._last = scan
        if not history or scan.time - history[-1].scan.time >= _PERIOD:
            now = _Sighting(scan, *scan.beams.outline(self._radius))
            if history:
                self._follow(now.hits[self._candidates(now)], scan, history[-1].scan.time)
            history.append(now)
            while scan.time - history[0].scan.time > _LOOK_BACKS[-1]:
                history.popleft()
        return _movers([track for track in self._tracks if track.is_moving(scan.time)])

    def passers_by(self) -> Movers:
        """Return the movers that are surely no glass, whose one bright spot follows the robot."""
        now = self._last.time if self._last else 0.0
        return _movers([it for it in self._tracks if it.is_moving(now) and not it.may_be_glass])

    def _carry(self, last: Snapshot, scan: Snapshot) -> None:
        """Move the tracks into the frame of `scan`, and each to where it should be by then."""
        step, elapsed = _between(last, scan), scan.time - last.time
        for track in self._tracks:
            track.points = step.carry(track.points + track.velocity * elapsed)
            track.centres = step.carry(track.centres)
            track.velocity *= cmath.rect(1, -step.turn)

    def _candidates(self, now: _Sighting) -> Flags:
        ages = np.array([now.scan.time - each.scan.time for each in self._history])
        chosen = np.zeros(len(now.hits), np.bool_)
        surfaces = np.cumsum(np.abs(np.diff(now.hits, prepend=0)) > _SAME_SURFACE)
        for index in {int(np.abs(ages - age).argmin()) for age in _LOOK_BACKS}:
            then = self._history[index]
            places, has_arrived, slack = _compare(now, then)
            has_left = _compare(then, now)[1]
            chosen |= has_arrived
            if has_left.any():
                is_new = distances_to_nearest(places, then.hits) > slack
                is_behind = distances_to_nearest(places, then.hits[has_left]) < _STRIDE
                # What a mover bares of a wall is new too, but the rest of that wall is not.
                is_all_new = np.bincount(surfaces, is_new) > _MOSTLY * np.bincount(surfaces)
                chosen |= is_new & is_behind & is_all_new[surfaces]
        if chosen.any():  # if much of a wall seems to move, it is the wheels that slip
            widths = distances_from(now.scan.beams.origin, now.hits) * math.radians(1)
            is_wall = np.bincount(surfaces, widths) > _WIDEST
            chosen &= ~(is_wall & (np.bincount(surfaces, widths * chosen) > _WIDEST / 3))[surfaces]
        return chosen

    def _follow(self, candidates: Points, scan: Snapshot, then: float) -> None:
        """Group the candidates into things, each of which may go on with an earlier track."""
        earlier, tracks, now = self._tracks, [], scan.time
        seen_last = [track for track in earlier if track.times[-1] == then]
        moving = [track for track in earlier if track.is_moving(now)]
        found: set[int] = set()
        for points in _groups(candidates):
            centre = complex(points.sum()) / len(points)
            track = _Track(
                points, np.array([now]), np.array([centre]), np.array([len(points)], np.float64)
            )
            before = min(seen_last, key=lambda it: abs(it.centres[-1] - centre), default=None)
            if before and abs(before.centres[-1] - centre) < _FASTEST * (now - then) + _NOISE:
                recent = before.times >= now - _LOOK_BACKS[-1]
                track.times = np.append(before.times[recent], now)
                track.centres = np.append(before.centres[recent], centre)
                track.sizes = np.append(before.sizes[recent], len(points))
            # People part, join and hide each other, and are still the same people.
            for mover in moving:
                if distances_to_nearest(points, mover.points).min() < _SAME_THING:
                    found.add(id(mover))
                    track.may_be_glass &= mover.may_be_glass
                    if mover.confirmed_at > track.confirmed_at:
                        track.velocity, track.confirmed_at = mover.velocity, mover.confirmed_at
            track.confirm(scan.beams.origin)
            tracks.append(track)
        lost = [it for it in moving if id(it) not in found and now - it.times[-1] <= _UNSEEN]
        self._tracks = tracks + lost


def _groups(candidates: Points) -> list[Points]:
    """Return what may be one thing. Two legs move as one, and two people do not, so try both."""
    gaps, spans = np.abs(np.diff(candidates)), dict[tuple[int, int], None]()
    for widest in (_SAME_THING, _SAME_SURFACE) if len(candidates) else ():
        ends = (np.flatnonzero(gaps > widest) + 1).tolist()
        spans |= dict.fromkeys(pairwise([0, *ends, len(candidates)]))
    return [candidates[first:end] for first, end in spans]


def _movers(tracks: Sequence[_Track]) -> Movers:
    return Movers.joined(Movers(it.points, np.full(len(it.points), it.velocity)) for it in tracks)


def _between(first: Snapshot, second: Snapshot) -> Displacement:
    """Return the robot's motion from the middle of one sweep to that of another."""
    step = second.whereabouts.since(first.whereabouts)
    return step._replace(
        shift=step.shift + (second.smear.shift * cmath.rect(1, step.turn) - first.smear.shift) / 2,
        turn=step.turn + (second.smear.turn - first.smear.turn) / 2,
    )


def _compare(one: _Sighting, other: _Sighting) -> tuple[Points, Flags, float]:
    """Return the hits of `one` in the frame of `other`, which it saw clear, and to within what."""
    step, beams = _between(one.scan, other.scan), other.scan.beams
    smears = one.scan.smear, other.scan.smear
    slack = _NOISE + _SLIP * abs(step.shift) + abs(step.most_error - step.least_error)
    slack += sum(abs(smear.shift) for smear in smears) / 2
    turn = _SKID * abs(step.turn) + step.turn_error + sum(abs(it.turn) for it in smears)
    turn += _BIAS * abs(one.scan.time - other.scan.time)
    places = step.carry(one.hits)
    distances = distances_from(beams.origin, places)
    is_clear, _ = beams.look_past(places, one.heights, slack + turn * distances, slack)
    in_range = (distances > beams.range_min + slack) & (distances < _FRINGE * beams.range_max)
    return places, is_clear & in_range, slack
