"""Which of the things that one sensor shows are moving (S24).

A hit is a candidate if it lies where an earlier scan saw clear space, or just behind a place that
has been vacated. Dark spots and things that are set down do that too, so candidates count as
moving only once they have been seen, scan after scan, to go some way in a straight line.
"""

import cmath
import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model._points import distances_from, distances_to_nearest
from grid_astar_planner.model.geometry import Flags, Floats, Points
from grid_astar_planner.model.movers import NO_MOVERS, Movers
from grid_astar_planner.safety.memory import Snapshot
from grid_astar_planner.safety.motion import Displacement

_PERIOD = 0.09  # s; a faster sensor's scans are not all examined
_LOOK_BACKS = (0.3, 0.8, 2.0)  # s; the first shows a walker who leaves, the last one who dawdles
_NOISE = 0.05  # m between two scans of one surface
_SLIP = 0.1  # of the distance and of the turn that the odometry reports
_FRINGE = 0.85  # of range_max, beyond which returns come and go
_STRIDE = 0.8  # m from a vacated place to what has left it
_SAME_THING = 0.35  # m between two hits on it, such as two legs
_FASTEST = 2.5  # m/s
_SIGHTINGS = 4  # the fewest that show a straight line
_PROGRESS = 0.1  # m along that line
_WOBBLE = 0.12  # of the progress; how far the sightings may lie off the line
_UNSEEN = 0.5  # s for which a mover that is hidden is taken to go on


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
    velocity: complex = 0j
    confirmed_at: float = -math.inf  # when it last went in a straight line

    def is_moving(self, now: float) -> bool:
        return now - self.confirmed_at <= _LOOK_BACKS[-1]

    def confirm(self) -> None:
        """Fit a steady velocity to the latest sightings, or for a slow thing to all."""
        if len(self.times) < _SIGHTINGS:
            return
        for first in (-2 * _SIGHTINGS, -_SIGHTINGS, 0):
            times, centres = self.times[first:], self.centres[first:]
            times, centres = times - times.mean(), centres - centres.mean()
            velocity = complex(times @ centres / (times @ times))
            progress, misses = abs(velocity) * np.ptp(times), centres - velocity * times
            if progress > max(_PROGRESS, np.abs(misses).mean() / _WOBBLE):
                self.velocity, self.confirmed_at = velocity, self.times[-1]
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
                self._follow(now.hits[self._candidates(now)], scan.time, history[-1].scan.time)
            history.append(now)
            while scan.time - history[0].scan.time > _LOOK_BACKS[-1]:
                history.popleft()
        return self._movers(scan.time)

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
        for index in {int(np.abs(ages - age).argmin()) for age in _LOOK_BACKS}:
            then = self._history[index]
            places, has_arrived, slack = _compare(now, then)
            has_left = _compare(then, now)[1]
            chosen |= has_arrived
            if has_left.any():
                (near,) = np.nonzero(distances_to_nearest(places, then.hits[has_left]) < _STRIDE)
                chosen[near] |= distances_to_nearest(places[near], then.hits) > slack
        return chosen

    def _follow(self, candidates: Points, now: float, then: float) -> None:
        """Group the candidates into things, each of which may go on with an earlier track."""
        earlier, tracks = self._tracks, []
        seen_last = [track for track in earlier if track.times[-1] == then]
        moving = [track for track in earlier if track.is_moving(now)]
        gaps = np.flatnonzero(np.abs(np.diff(candidates)) > _SAME_THING) + 1
        found: set[int] = set()
        for points in np.split(candidates, gaps) if len(candidates) else []:
            centre = complex(points.sum()) / len(points)
            track = _Track(points, np.array([now]), np.array([centre]))
            before = min(seen_last, key=lambda it: abs(it.centres[-1] - centre), default=None)
            if before and abs(before.centres[-1] - centre) < _FASTEST * (now - then) + _NOISE:
                recent = before.times >= now - _LOOK_BACKS[-1]
                track.times = np.append(before.times[recent], now)
                track.centres = np.append(before.centres[recent], centre)
            # People part, join and hide each other, and are still the same people.
            for mover in moving:
                if distances_to_nearest(points, mover.points).min() < _SAME_THING:
                    found.add(id(mover))
                    if mover.confirmed_at > track.confirmed_at:
                        track.velocity, track.confirmed_at = mover.velocity, mover.confirmed_at
            track.confirm()
            tracks.append(track)
        lost = [it for it in moving if id(it) not in found and now - it.times[-1] <= _UNSEEN]
        self._tracks = tracks + lost

    def _movers(self, now: float) -> Movers:
        if not (moving := [track for track in self._tracks if track.is_moving(now)]):
            return NO_MOVERS
        velocities = [np.full(len(track.points), track.velocity) for track in moving]
        return Movers(
            np.concatenate([track.points for track in moving]), np.concatenate(velocities)
        )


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
    turn = _SLIP * abs(step.turn) + step.turn_error + sum(abs(it.turn) for it in smears) / 2
    places = step.carry(one.hits)
    distances = distances_from(beams.origin, places)
    is_clear = beams.clear_beyond(places, one.heights, slack + turn * distances) > slack
    in_range = (distances > beams.range_min + slack) & (distances < _FRINGE * beams.range_max)
    return places, is_clear & in_range, slack
