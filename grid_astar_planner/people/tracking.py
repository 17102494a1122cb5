"""Which of the things that one sensor shows are moving.

A hit is a candidate if it lies where an earlier reading saw clear space, or just behind a place
that has been vacated. Dark spots and things that are set down do that too, so candidates count as
moving only once they have been seen, scan after scan, to go some way in a straight line.
"""

import math
from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model._points import distances_from, nearest_within
from grid_astar_planner.model.geometry import Bools, Floats, Points, wrap_angle
from grid_astar_planner.people.moving_obstacles import NO_MOVING_OBSTACLES, MovingObstacles
from grid_astar_planner.sensing.observation import Indices, Observation
from grid_astar_planner.sensing.viewpoint import Viewpoint

MEMORY = 2.0  # s for which readings are compared, and a mover counts as one

_PERIOD = 0.09  # s; a faster sensor's readings are not all examined
_LOOK_BACKS = (
    0.3,
    0.8,
    MEMORY,
)  # s; the first shows a walker who leaves, the last one who dawdles
_NOISE = 0.05  # m between two scans of one surface
_SLIP, _SKID = 0.06, 0.16  # of the distance and of the turn, beyond the odometry's usual drift
_BIAS = 0.015  # rad/s by which its turning rate may be off
_STRIDE = 0.8  # m from a vacated place to what has left it
_SAME_SURFACE = 0.2  # m between two neighbouring hits on it
_WIDEST = 3.0  # m of one surface that can move
_MOSTLY = 0.6
_SAME_THING = 0.35  # m between two parts of one, such as two legs
_FASTEST = 2.5  # m/s
_SWERVE = 1.0  # m/s; nobody's velocity changes more from one scan to the next
_SIGHTINGS, _BRIEFEST = 3, 0.27  # the fewest that show a straight line, and the s that they span
_SIGHTINGS_OF_SPECKS = 5  # lone hits on the legs of chairs come and go, and may line up
_PROGRESS = 0.1  # m along that line
_WOBBLE = 0.16  # of the progress; how far many sightings may lie off the line
_UNSEEN = 0.85  # s for which a mover that is hidden is taken to go on


class _Frame(NamedTuple):
    reading: Observation
    viewpoint: Viewpoint
    time: float
    hits: Points  # in the odometry's frame, as are all places here
    heights: Floats


class _Sighting(NamedTuple):
    time: float
    centre: complex
    size: int  # in hits


@dataclass
class _Track:
    """A thing that may be moving."""

    points: Points  # at its last sighting
    sightings: list[_Sighting]
    velocity: complex = 0j
    confirmed_at: float = -math.inf  # when it last went in a straight line

    def is_moving(self, now: float) -> bool:
        return now - self.confirmed_at <= MEMORY

    def adopt(self, velocity: complex, time: float, robot: complex) -> None:
        """Take a newer estimate, unless it leaps away from the robot: it may be another's."""
        change, towards = velocity - self.velocity, robot - self.sightings[-1].centre
        is_doubtful = abs(change) > _SWERVE and (change * towards.conjugate()).real < 0
        if time > self.confirmed_at and not (is_doubtful and self.is_moving(time)):
            self.velocity, self.confirmed_at = velocity, time

    def confirm(self, robot: complex) -> None:
        """Fit a steady velocity to the latest sightings, or for a slow thing to all."""
        sightings, now = self.sightings, self.sightings[-1].time
        if len(sightings) < _SIGHTINGS or now - sightings[0].time < _BRIEFEST:
            return
        fewest = max(sum(now - it.time < _BRIEFEST for it in sightings) + 1, _SIGHTINGS)
        for count in dict.fromkeys((2 * fewest, _SIGHTINGS_OF_SPECKS, fewest, len(sightings))):
            times, centres, sizes = zip(*sightings[-count:], strict=True)
            if len(sizes) < _SIGHTINGS_OF_SPECKS and min(sizes) == 1:
                continue
            velocity, misfit = _straight_line(times, centres)
            if abs(velocity) * (now - times[0]) > max(_PROGRESS, misfit / _WOBBLE):
                self.adopt(velocity, now, robot)
                return


class ObstacleTracker:
    """Follows what moves within `radius` of the sensor, in the odometry's frame."""

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._history: deque[_Frame] = deque()
        self._tracks: list[_Track] = []
        self._moving_obstacles = NO_MOVING_OBSTACLES  # at the time of the latest frame

    def update(self, reading: Observation, viewpoint: Viewpoint) -> None:
        history, time = self._history, reading.middle
        if history and not 0 <= time - history[-1].time <= MEMORY:
            history.clear()
            self._tracks, self._moving_obstacles = [], NO_MOVING_OBSTACLES
        if history and time - history[-1].time < _PERIOD:
            return
        hits, heights, *_ = reading.nearest_hits(self._radius)
        frame = _Frame(reading, viewpoint, time, viewpoint.to_frame(hits), heights)
        if history and ((chosen := self._candidates(frame)).any() or self._tracks):
            self._follow(frame.hits[chosen], time, complex(*viewpoint.pose[:2]))
        history.append(frame)
        while time - history[0].time > MEMORY:
            history.popleft()

    def moving_obstacles(self, time: float) -> MovingObstacles:
        """Return where they should be at that time."""
        points, velocities = self._moving_obstacles
        if not (points.size and abs(time - self._history[-1].time) < MEMORY):
            return NO_MOVING_OBSTACLES
        return MovingObstacles(points + velocities * (time - self._history[-1].time), velocities)

    def _candidates(self, now: _Frame) -> Bools:
        def surfaces() -> Indices:
            return np.cumsum(np.abs(np.diff(now.hits, prepend=now.hits[:1])) > _SAME_SURFACE)

        def is_mostly(flags: Bools) -> Bools:
            """Tell of each hit whether that holds for most of its surface."""
            numbers = surfaces()
            return (np.bincount(numbers, flags) > _MOSTLY * np.bincount(numbers))[numbers]

        chosen = np.zeros(len(now.hits), np.bool_)
        # A known mover is followed even where the robot's own speed would hide its progress.
        if (known := self.moving_obstacles(now.time).points).size:
            is_expected = nearest_within(now.hits, known, 2 * _NOISE) >= 0
            # But not a surface that has lain there all along, though its visible part may slide.
            has_lain = nearest_within(now.hits, self._history[0].hits, _NOISE) >= 0
            chosen = is_expected & is_mostly(is_expected) & ~is_mostly(has_lain)
        ages = [now.time - each.time for each in self._history]
        for index in {ages.index(min(ages, key=lambda it: abs(it - age))) for age in _LOOK_BACKS}:
            then = self._history[index]
            slack, turn = _disagreement(now, then)
            chosen |= _was_clear(now, then, slack, turn)
            if (has_left := _was_clear(then, now, slack, turn)).any():
                is_new = nearest_within(now.hits, then.hits, slack) < 0
                is_behind = nearest_within(now.hits, then.hits[has_left], _STRIDE) >= 0
                # What a mover bares of a wall is new too, but the rest of that wall is not.
                chosen |= is_new & is_behind & is_mostly(is_new)
        if chosen.any():  # if much of a wall seems to move, it is the wheels that slip
            widths = distances_from(complex(*now.viewpoint.pose[:2]), now.hits) * math.radians(1)
            numbers = surfaces()
            is_wall = np.bincount(numbers, widths) > _WIDEST
            chosen &= ~(is_wall & (np.bincount(numbers, widths * chosen) > _WIDEST / 3))[numbers]
        return chosen

    def _follow(self, candidates: Points, now: float, robot: complex) -> None:
        """Group the candidates into things, each of which may go on with an earlier track."""
        then = self._history[-1].time
        seen_last = [it for it in self._tracks if it.sightings[-1].time == then]
        moving = [it for it in self._tracks if it.is_moving(now)]
        spans = _groups(candidates)
        centres = np.array([candidates[it].sum() / (it.stop - it.start) for it in spans], complex)
        befores = nearest_within(
            centres,
            np.array([it.sightings[-1].centre for it in seen_last], complex),
            _FASTEST * (now - then) + _NOISE,
        )
        # People part, join and hide each other, and are still the same people.
        owners = np.repeat(np.arange(len(moving)), [len(it.points) for it in moving])
        nearest = nearest_within(candidates, _predicted(moving, now).points, _SAME_THING)
        owners, tracks = np.append(owners, -1)[nearest].tolist(), []
        for span, centre, before in zip(spans, centres.tolist(), befores.tolist(), strict=True):
            earlier = seen_last[before].sightings if before >= 0 else []
            sightings = [it for it in earlier if it.time >= now - MEMORY]
            track = _Track(
                candidates[span], [*sightings, _Sighting(now, centre, len(owners[span]))]
            )
            for moving_obstacle in (moving[it] for it in set(owners[span]) if it >= 0):
                track.adopt(moving_obstacle.velocity, moving_obstacle.confirmed_at, robot)
            track.confirm(robot)
            tracks.append(track)
        for moving_obstacle in moving:
            if now - moving_obstacle.sightings[-1].time <= _UNSEEN:
                places = _predicted([moving_obstacle], now).points
                if (nearest_within(places, candidates, _SAME_THING) < 0).all():
                    tracks.append(moving_obstacle)
        self._tracks = tracks
        self._moving_obstacles = _predicted([it for it in tracks if it.is_moving(now)], now)


def _groups(candidates: Points) -> list[slice]:
    """Return what may be one thing. Two legs move as one, and two people do not, so try both."""
    gaps, spans = np.abs(np.diff(candidates)), dict[tuple[int, int], None]()
    for widest in (_SAME_THING, _SAME_SURFACE) if len(candidates) else ():
        ends = (np.flatnonzero(gaps > widest) + 1).tolist()
        spans |= dict.fromkeys(pairwise([0, *ends, len(candidates)]))
    return [slice(*span) for span in spans]


def _predicted(tracks: list[_Track], now: float) -> MovingObstacles:
    if not tracks:
        return NO_MOVING_OBSTACLES
    sizes = [len(it.points) for it in tracks]
    velocities = np.repeat(np.array([it.velocity for it in tracks], complex), sizes)
    ages = np.repeat([now - it.sightings[-1].time for it in tracks], sizes)
    return MovingObstacles(
        np.concatenate([it.points for it in tracks]) + velocities * ages, velocities
    )


def _straight_line(times: tuple[float, ...], places: tuple[complex, ...]) -> tuple[complex, float]:
    """Return the velocity of the least-squares line, and how far the places tend to lie off it."""
    time, place = sum(times) / len(times), sum(places) / len(places)
    offsets = [(t - time, p - place) for t, p in zip(times, places, strict=True)]
    velocity = sum(t * p for t, p in offsets) / sum(t * t for t, _ in offsets)
    return velocity, sum(abs(p - velocity * t) for t, p in offsets) / (len(times) - 2)


def _disagreement(now: _Frame, then: _Frame) -> tuple[float, float]:
    """Bound by what shift and turn two frames may place the same things differently."""
    a, b = now.viewpoint, then.viewpoint
    shift = (
        _NOISE + _SLIP * a.pose.distance_to(b.pose) + (a.distortion.shift + b.distortion.shift) / 2
    )
    turn = _SKID * abs(wrap_angle(a.pose.yaw - b.pose.yaw)) + a.distortion.turn + b.distortion.turn
    turn += _BIAS * (now.time - then.time)
    drift = a.drift.since(b.drift)
    return shift + drift.shift, turn + drift.turn


def _was_clear(one: _Frame, other: _Frame, slack: float, turn: float) -> Bools:
    """Tell which hits of `one` lie where all beams of `other` ran on, or were silent."""
    places = other.viewpoint.to_robot(one.hits)
    return other.reading.beams.run_past(places, one.heights, slack, turn)
