"""Detecting and tracking the moving obstacles that one sensor shows.

A hit is a candidate if it lies where an earlier scan saw free space, or near a place that has been
vacated. Dark spots and boxes that are set down give candidates too, so a cluster of candidates
counts as moving only once several scans have shown it travel in a straight line.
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
from grid_astar_planner.sensing.viewpoint import PoseError, Viewpoint

TRACK_TIME = 2.0  # s for which scans are compared, and for which a confirmed track stays moving

_MIN_PERIOD = 0.09  # s; some scans of a faster sensor are skipped
_COMPARED_AGES = (0.3, 0.8, TRACK_TIME)  # s; the first shows a fast walker, the last a slow one
_NOISE = 0.05  # m between two scans of one surface
_LINEAR_SLIP, _ANGULAR_SLIP = 0.06, 0.16  # odometry error per m and rad, beyond its usual drift
_YAW_RATE_BIAS = 0.015  # rad/s of further odometry error
_STRIDE = 0.8  # m from a vacated place to the obstacle that has left it
_SAME_SURFACE = 0.2  # m between neighbouring hits on one surface
_SAME_OBSTACLE = 0.35  # m between two parts of one obstacle, such as two legs
_MAX_WIDTH = 3.0  # m; a wider surface is a wall
_MAJORITY = 0.6  # the fraction of a surface's hits that speaks for the whole surface
_MAX_SPEED = 2.5  # m/s
_MAX_SPEED_CHANGE = 1.0  # m/s from one scan to the next
_MIN_DETECTIONS, _MIN_DURATION = 3, 0.27  # needed to confirm a track; the duration is in s
_MIN_SINGLE_HIT_DETECTIONS = 5  # single hits on chair legs come and go, and may line up
_MIN_TRAVEL = 0.1  # m along the fitted line
_MAX_RESIDUAL = 0.16  # m off the fitted line, per m of travel
_COAST_TIME = 0.85  # s for which a hidden obstacle is assumed to carry on


class _Scan(NamedTuple):
    observation: Observation
    viewpoint: Viewpoint
    time: float
    hits: Points  # in the fixed frame, as are all positions in this module
    heights: Floats


class _Detection(NamedTuple):
    time: float
    centre: complex
    hit_count: int


@dataclass
class _Track:
    """An obstacle that may be moving."""

    points: Points  # at the latest detection
    detections: list[_Detection]
    velocity: complex = 0j
    confirmed_at: float = -math.inf  # when the detections last fitted a straight line

    def is_moving(self, now: float) -> bool:
        return now - self.confirmed_at <= TRACK_TIME

    def set_velocity(self, velocity: complex, time: float, robot: complex) -> None:
        """Take a newer estimate, unless it jumps away from the robot: that may be a mismatch."""
        change, to_robot = velocity - self.velocity, robot - self.detections[-1].centre
        jumps_away = abs(change) > _MAX_SPEED_CHANGE and (change * to_robot.conjugate()).real < 0
        if time > self.confirmed_at and not (jumps_away and self.is_moving(time)):
            self.velocity, self.confirmed_at = velocity, time

    def confirm(self, robot: complex) -> None:
        """Fit a constant velocity to the latest detections, or for a slow obstacle to all."""
        detections, now = self.detections, self.detections[-1].time
        if len(detections) < _MIN_DETECTIONS or now - detections[0].time < _MIN_DURATION:
            return
        recent = sum(now - detection.time < _MIN_DURATION for detection in detections)
        few = max(recent + 1, _MIN_DETECTIONS)
        for count in dict.fromkeys((2 * few, _MIN_SINGLE_HIT_DETECTIONS, few, len(detections))):
            times, centres, hit_counts = zip(*detections[-count:], strict=True)
            if len(times) < _MIN_SINGLE_HIT_DETECTIONS and min(hit_counts) == 1:
                continue
            velocity, residual = _fit_line(times, centres)
            if abs(velocity) * (now - times[0]) > max(_MIN_TRAVEL, residual / _MAX_RESIDUAL):
                self.set_velocity(velocity, now, robot)
                return


class ObstacleTracker:
    """Tracks the obstacles that move within `radius` of one sensor."""

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._history: deque[_Scan] = deque()
        self._tracks: list[_Track] = []
        self._moving_obstacles = NO_MOVING_OBSTACLES  # at the time of the latest scan

    def update(self, observation: Observation, viewpoint: Viewpoint) -> None:
        history, time = self._history, observation.mid_sweep_time
        if history and not 0 <= time - history[-1].time <= TRACK_TIME:
            history.clear()
            self._tracks, self._moving_obstacles = [], NO_MOVING_OBSTACLES
        if history and time - history[-1].time < _MIN_PERIOD:
            return
        hits = observation.nearest_hits(self._radius)
        scan = _Scan(observation, viewpoint, time, viewpoint.to_fixed(hits.points), hits.heights)
        if history and ((is_candidate := self._find_candidates(scan)).any() or self._tracks):
            self._update_tracks(scan.hits[is_candidate], time, complex(*viewpoint.pose[:2]))
        history.append(scan)
        while time - history[0].time > TRACK_TIME:
            history.popleft()

    def moving_obstacles(self, time: float) -> MovingObstacles:
        """Return the moving obstacles as predicted for `time`."""
        points, velocities = self._moving_obstacles
        if not (points.size and abs(time - self._history[-1].time) < TRACK_TIME):
            return NO_MOVING_OBSTACLES
        return MovingObstacles(points + velocities * (time - self._history[-1].time), velocities)

    def _find_candidates(self, scan: _Scan) -> Bools:
        """Tell which hits of a scan may be on a moving obstacle."""
        hits = scan.hits
        is_candidate = np.zeros(len(hits), np.bool_)
        # Keep following a known obstacle, even where the robot's own speed would hide its motion.
        if (predicted := self.moving_obstacles(scan.time).points).size:
            is_expected = nearest_within(hits, predicted, 2 * _NOISE) >= 0
            # But not a surface that has been there all along, though its visible part may slide.
            is_old = nearest_within(hits, self._history[0].hits, _NOISE) >= 0
            is_candidate = is_expected & _by_majority(hits, is_expected)
            is_candidate &= ~_by_majority(hits, is_old)
        ages = [scan.time - earlier.time for earlier in self._history]
        for age in {min(ages, key=lambda age: abs(age - wanted)) for wanted in _COMPARED_AGES}:
            earlier = self._history[ages.index(age)]
            error = _alignment_error(scan, earlier)
            is_candidate |= _is_free_in(earlier, scan, error)
            if (is_vacated := _is_free_in(scan, earlier, error)).any():
                is_new = nearest_within(hits, earlier.hits, error.shift) < 0
                is_near_vacated = nearest_within(hits, earlier.hits[is_vacated], _STRIDE) >= 0
                # A piece of wall that a walker uncovers is new too, but most of that wall is not.
                is_candidate |= is_new & is_near_vacated & _by_majority(hits, is_new)
        if is_candidate.any():  # if much of a wall seems to move, the wheels are slipping
            widths = distances_from(complex(*scan.viewpoint.pose[:2]), hits) * math.radians(1)
            surfaces = _surfaces(hits)
            is_wall = np.bincount(surfaces, widths) > _MAX_WIDTH
            seems_to_move = np.bincount(surfaces, widths * is_candidate) > _MAX_WIDTH / 3
            is_candidate &= ~(is_wall & seems_to_move)[surfaces]
        return is_candidate

    def _update_tracks(self, candidates: Points, now: float, robot: complex) -> None:
        """Cluster the candidates. Each cluster continues the nearest track or starts a new one."""
        then = self._history[-1].time
        visible = [track for track in self._tracks if track.detections[-1].time == then]
        moving = [track for track in self._tracks if track.is_moving(now)]
        clusters = _clusters(candidates)
        centres = [complex(candidates[part].sum() / (part.stop - part.start)) for part in clusters]
        last_centres = np.array([track.detections[-1].centre for track in visible], complex)
        reach = _MAX_SPEED * (now - then) + _NOISE
        matches = nearest_within(np.array(centres, complex), last_centres, reach).tolist()
        # People split up, join and hide each other. So a cluster also inherits the velocity of
        # each moving track that was predicted to be at one of its points.
        track_of_point = np.repeat(np.arange(len(moving)), [len(track.points) for track in moving])
        nearest = nearest_within(candidates, _predicted(moving, now).points, _SAME_OBSTACLE)
        parents = np.append(track_of_point, -1)[nearest].tolist()  # by candidate; -1 is none
        self._tracks = []
        for cluster, centre, match in zip(clusters, centres, matches, strict=True):
            earlier = visible[match].detections if match >= 0 else []
            kept = [detection for detection in earlier if detection.time >= now - TRACK_TIME]
            points = candidates[cluster]
            track = _Track(points, [*kept, _Detection(now, centre, len(points))])
            for parent in (moving[index] for index in set(parents[cluster]) if index >= 0):
                track.set_velocity(parent.velocity, parent.confirmed_at, robot)
            track.confirm(robot)
            self._tracks.append(track)
        seen = _predicted(self._tracks, now)
        for track in moving:  # one that is not seen may be hidden, even by someone who passes it
            if now - track.detections[-1].time <= _COAST_TIME:
                alike = seen.points[np.abs(seen.velocities - track.velocity) <= _MAX_SPEED_CHANGE]
                points = _predicted([track], now).points
                if (nearest_within(points, alike, _SAME_OBSTACLE) < 0).all():
                    self._tracks.append(track)
        moving = [track for track in self._tracks if track.is_moving(now)]
        self._moving_obstacles = _predicted(moving, now)


def _surfaces(hits: Points) -> Indices:
    """Number the surfaces, and return each hit's number."""
    return np.cumsum(np.abs(np.diff(hits, prepend=hits[:1])) > _SAME_SURFACE)


def _by_majority(hits: Points, flags: Bools) -> Bools:
    """Tell for each hit whether `flags` holds for most of the hits on its surface."""
    surfaces = _surfaces(hits)
    return (np.bincount(surfaces, flags) > _MAJORITY * np.bincount(surfaces))[surfaces]


def _clusters(candidates: Points) -> list[slice]:
    """Split at wide gaps, and again at narrow ones: two legs move as one, two people do not."""
    gaps, spans = np.abs(np.diff(candidates)), list[tuple[int, int]]()
    for widest in (_SAME_OBSTACLE, _SAME_SURFACE):
        spans += pairwise([0, *(np.flatnonzero(gaps > widest) + 1).tolist(), len(candidates)])
    return [slice(start, stop) for start, stop in dict.fromkeys(spans) if start < stop]


def _predicted(tracks: list[_Track], now: float) -> MovingObstacles:
    if not tracks:
        return NO_MOVING_OBSTACLES
    sizes = [len(track.points) for track in tracks]
    points = np.concatenate([track.points for track in tracks])
    velocities = np.repeat(np.array([track.velocity for track in tracks], complex), sizes)
    ages = np.repeat([now - track.detections[-1].time for track in tracks], sizes)
    return MovingObstacles(points + velocities * ages, velocities)


def _fit_line(times: tuple[float, ...], points: tuple[complex, ...]) -> tuple[complex, float]:
    """Return the velocity of the least-squares line, and the points' mean distance from it."""
    mean_time, mean_point = sum(times) / len(times), sum(points) / len(points)
    offsets = [(t - mean_time, p - mean_point) for t, p in zip(times, points, strict=True)]
    velocity = sum(t * p for t, p in offsets) / sum(t * t for t, _ in offsets)
    return velocity, sum(abs(p - velocity * t) for t, p in offsets) / (len(times) - 2)


def _alignment_error(scan: _Scan, earlier: _Scan) -> PoseError:
    """Bound the shift and turn by which two scans may place one static obstacle differently."""
    a, b = scan.viewpoint, earlier.viewpoint
    travel, rotation = a.pose.distance_to(b.pose), abs(wrap_angle(a.pose.yaw - b.pose.yaw))
    shift = _NOISE + _LINEAR_SLIP * travel + (a.distortion.shift + b.distortion.shift) / 2
    turn = _ANGULAR_SLIP * rotation + a.distortion.turn + b.distortion.turn
    turn += _YAW_RATE_BIAS * (scan.time - earlier.time)
    return PoseError(shift, turn).plus(a.drift.since(b.drift))


def _is_free_in(reference: _Scan, scan: _Scan, error: PoseError) -> Bools:
    """Tell which hits of `scan` lie in space that `reference` shows to be free."""
    points = reference.viewpoint.to_robot(scan.hits)
    return reference.observation.beams.are_clear(points, scan.heights, *error)
