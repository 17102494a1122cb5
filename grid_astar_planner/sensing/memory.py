"""What the sensors have shown near the robot, kept for as long as they cannot show it again."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model._points import distances_from, nearest_within
from grid_astar_planner.model.geometry import Flags, Floats, Points, wrap_angles
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sensing._beams import fill_windows, find_surfaces
from grid_astar_planner.sensing.clearing import RANGE_NOISE, examine
from grid_astar_planner.sensing.observation import Indices, Observation, Rays
from grid_astar_planner.sensing.partners import find_partners, has_gone
from grid_astar_planner.sensing.viewpoint import Viewpoint

STOOD = 2.0  # s in one place, which is longer than the foot of someone who dawdles
PATIENCE = 30.0  # s of silence that a thing outlasts once it has stood; before, half its time

_FLICKER = 3.0  # s between two returns from a dark thing
_STRIDE = 0.5  # m; someone who steps on a place was that near it a moment before
_LONGEST_STEP = 0.5  # s; a longer wait between two readings proves no more
_CAMERA_RADIUS = 3.0  # m; a low camera loses sight of a table top that far ahead
_SAME_PLACE = 0.05  # m between two returns from a thing that stands still
_SAME_SURFACE = 0.1  # m between the ranges of two neighbouring beams
_WIDEST_LEG = 0.3  # m; two legs together, or a post
_CELL, _LAYER = 0.02, 0.2  # m across and up; one lost point is kept in each

_TURNS = np.array([-1.0, -0.5, 0.0, 0.5, 1.0])  # as shares of the error

_POINT = np.dtype(
    [
        ('place', np.complex128),  # in the viewpoints' frame, as are the next three
        ('first_place', np.complex128),  # where `seen_for` began
        ('middle', np.complex128),  # of the surface that it was on
        ('partner', np.complex128),  # the lidar's return beside a camera's point
        ('height', np.float64),  # m above the sensor
        ('width', np.float64),  # m, of that surface
        ('seen_for', np.float64),  # s from its first return to its last
        ('shared_for', np.float64),  # s seen with that partner, less those without
        ('dark_for', np.float64),  # s in view without a return, since its last
        ('silent_for', np.float64),  # s of those without a shadow either
        ('shift_error', np.float64),  # m by which the robot may misjudge where it is
        ('turn_error', np.float64),  # rad
        ('is_confirmed', np.bool_),  # it is more than a lone return
        ('is_adrift', np.bool_),  # it is held for good, so its errors grow
    ],
    align=True,
)
_NO_POINTS = np.empty(0, _POINT)

_Table = NDArray[Any]  # of _POINT


class _Review(NamedTuple):
    """What a reading has made of each earlier point."""

    places: Points  # in the robot's frame
    rays: Rays  # towards it, or its shadow
    is_gone: Flags
    is_obstacle: Flags
    is_out_of_sight: Flags  # in a blind sector, or inside the minimum range
    is_skipped: Flags  # its beam returns from beyond, but the sweep may have missed it


class Recollection(NamedTuple):
    """For each beam of a full turn, the range of the nearest obstacle, or inf."""

    seen: Floats  # NaN is no information, as is a lone return that nothing earlier bears out
    remembered: Floats

    @property
    def ranges(self) -> Floats:
        return np.where(self.remembered < np.inf, np.fmin(*self), self.seen)


class ObstacleMemory:
    """Fills in the beams that have no return from what was seen earlier.

    A point goes when its own sensor shows its place again, full or empty; when that sensor has
    looked at it in silence for too long; and when it is under the body or beyond `radius`.
    """

    def __init__(self, robot: Robot, radius: float) -> None:
        self._body, self._lidars = robot.body, [lidar.topic for lidar in robot.lidars]
        self._radius = max(radius, _CAMERA_RADIUS * bool(robot.cameras))
        self._slides = robot.drive == 'omnidirectional'
        self.clear()

    def clear(self) -> None:
        self._points: dict[str, _Table] = {}  # by sensor
        self._last: dict[str, tuple[Observation, Viewpoint]] = {}

    def has_heard(self, source: str) -> bool:
        return source in self._last

    def update(self, reading: Observation, viewpoint: Viewpoint) -> Recollection:
        """Take a sensor's next reading, and return the obstacles round that sensor."""
        source = reading.source
        before, earlier = self._last.get(source, (reading, viewpoint))
        elapsed = min(max(reading.stamp - before.stamp, 1e-3), _LONGEST_STEP)
        shift, turn = viewpoint.drift.since(earlier.drift)
        old = self._points.get(source, _NO_POINTS)
        # With a wrong heading it also moves the points the wrong way. That matters within the
        # minimum range, the one unseen space into which it may drive.
        lens = complex(viewpoint.to_frame(np.array([reading.origin]))[0])
        is_too_near = distances_from(lens, old['place']) < reading.range_min + RANGE_NOISE
        astray = viewpoint.pose.distance_to(earlier.pose) * np.minimum(old['turn_error'], 2)
        old['shift_error'] += (shift + astray * is_too_near) * old['is_adrift']
        old['turn_error'] += turn * old['is_adrift']
        if not reading.volume:
            self._pin_to_other_lidars(source, old, viewpoint)

        # How far apart two returns from one place may be, about a metre from the robot.
        slack = max(_SAME_PLACE, viewpoint.blur.shift + shift + turn)
        new, beams = self._new_points(reading, viewpoint, old, elapsed, slack)
        new['is_confirmed'] |= not self.has_heard(source)
        review = _review(reading, viewpoint, old, elapsed)
        (kept,) = (~review.is_gone & self._is_within_reach(review.places, old)).nonzero()
        kept = kept[_one_per_cell(old['place'][kept], old['height'][kept])]
        remembered = self._fill_in(reading, old, review, kept[review.is_obstacle[kept]])
        self._points[source] = np.concatenate((new, old[kept]), dtype=_POINT)
        self._last[source] = reading, viewpoint

        seen = np.array(reading.full_turn(reading.ranges, np.nan))
        seen[beams[~new['is_confirmed']]] = np.nan
        return Recollection(seen, remembered)

    def _pin_to_other_lidars(self, source: str, points: _Table, viewpoint: Viewpoint) -> None:
        """Move each point that is out of sight onto another lidar's return within its error.

        It is not dropped, as that lidar may be at another height and see something else.
        """
        (adrift,) = points['is_adrift'].nonzero()
        for other in (self._points.get(it, _NO_POINTS) for it in self._lidars if it != source):
            hits = other['place'][(other['dark_for'] == 0) & ~other['is_adrift']]
            places = points['place'][adrift]
            nearest = np.append(hits, np.nan)[nearest_within(places, hits, _WIDEST_LEG / 2)]
            radii = np.abs(viewpoint.to_robot(places))
            errors = points['shift_error'][adrift] + points['turn_error'][adrift] * radii
            is_near = np.abs(nearest - places) < errors
            points['place'][pinned := adrift[is_near]] = nearest[is_near]
            points['shift_error'][pinned] = points['turn_error'][pinned] = 0

    def _new_points(
        self, reading: Observation, viewpoint: Viewpoint, old: _Table, elapsed: float, slack: float
    ) -> tuple[_Table, Indices]:
        """Return the reading's hits, which go on from `old` ones in their places, and beams."""
        hits, heights, spans, beams = reading.hits(self._radius)
        ranges = reading.full_turn(reading.ranges, np.inf)
        sizes, middles = find_surfaces(ranges, _SAME_SURFACE)[:, beams]
        new = np.zeros(len(hits), _POINT)
        new['place'] = new['first_place'] = places = viewpoint.to_frame(hits)
        new['middle'] = viewpoint.to_frame(
            reading.origin + reading.directions[middles] * ranges[middles]
        )
        new['height'], new['width'] = heights, sizes * abs(reading.step) * ranges[beams]
        new['shift_error'], new['turn_error'] = viewpoint.blur
        new['seen_for'], new['is_confirmed'] = elapsed, True

        matches = nearest_within(places, old['first_place'], slack)
        earlier = matches[is_known := matches >= 0]
        new['first_place'][is_known] = old['first_place'][earlier]
        new['seen_for'][is_known] += (old['seen_for'] + old['dark_for'])[earlier]
        if reading.volume:
            scans = [self._last[topic] for topic in self._lidars if topic in self._last]
            is_upright = spans > _LAYER
            new['partner'], is_shared = find_partners(
                places, is_upright, self._lidar_places(), scans
            )
            new['shared_for'] = np.where(is_shared, elapsed, -elapsed)
            new['shared_for'][is_known] += old['shared_for'][earlier]
        else:  # a cloud's reader has dropped the outliers
            beside = np.fmin(ranges[beams - 1], ranges[(beams + 1) % len(ranges)])
            is_thin = ranges[beams] * abs(reading.step) < _SAME_PLACE
            _confirm(new, old, is_thin & ~(beside < ranges[beams] + _SAME_SURFACE), slack)
        return new, beams

    def _is_within_reach(self, places: Points, points: _Table) -> Flags:
        """Tell which may lie within the radius, and are not under the body."""
        is_near = distances_from(0j, places) - points['shift_error'] < self._radius
        return np.asarray(is_near & (self._body.clearance(places) > 0))

    def _fill_in(
        self, reading: Observation, old: _Table, review: _Review, chosen: Indices
    ) -> Floats:
        """Return for each beam without a return the range of the nearest chosen point, or inf."""
        if reading.volume:
            was_shared = old['shared_for'][chosen] > 0
            chosen = chosen[~(was_shared & has_gone(old['partner'][chosen], self._lidar_places()))]
        rays = review.rays
        beams, rows, distances = rays.numbers[chosen], rays.rows[chosen], rays.distances[chosen]
        angles = np.zeros(len(chosen))  # rad to either side
        if (unsure := chosen[review.is_out_of_sight[chosen]]).size:
            places = self._spread(review.places[unsure], old[unsure])
            rays = reading.rays(places.ravel(), np.repeat(old['height'][unsure], places.shape[1]))
            may_be = (rays.ranges == 0) | (rays.distances < reading.range_min + RANGE_NOISE)
            beams = np.append(beams, rays.numbers[may_be])
            rows = np.append(rows, rays.rows[may_be])
            distances = np.append(distances, rays.distances[may_be])
            # Each place stands for the bearings up to half way to the next.
            spacings = np.minimum(old['turn_error'][unsure], math.pi) * (_TURNS[1] - _TURNS[0])
            angles = np.append(angles, spacings.repeat(places.shape[1])[may_be] / 2)
        sides = (RANGE_NOISE / 2 / distances + angles) / abs(reading.step) + 0.5
        ranges = fill_windows(reading.depths, beams, rows, sides, distances)
        skipped = chosen[review.is_skipped[chosen]]
        np.minimum.at(ranges, review.rays.numbers[skipped], review.rays.distances[skipped])
        return ranges

    def _spread(self, places: Points, points: _Table) -> Points:
        """Return [point, n]: where else each may be, if the robot has misjudged its own motion."""
        shifts = np.minimum(points['shift_error'], self._body.clearance(places))
        turns = np.exp(1j * np.minimum(points['turn_error'], math.pi)[:, None] * _TURNS)
        # Wheels slip the way that they drive. For a base that slides, that may be straight at it.
        ways = np.outer(places / np.abs(places), (1, -1, 1j, -1j)) if self._slides else (1, -1)
        shifted = places[:, None] + shifts[:, None] * ways
        return np.reshape(shifted[:, :, None] * turns[:, None], (len(places), -1))

    def _lidar_places(self) -> Points:
        known = (self._points.get(topic, _NO_POINTS)['place'] for topic in self._lidars)
        return np.concatenate([_NO_POINTS['place'], *known])


def _confirm(new: _Table, old: _Table, is_lone: Flags, slack: float) -> None:
    """Bear a lidar's hits out by earlier ones, which tells dust from a thin or a dark thing."""
    (lone,) = is_lone.nonzero()
    new['is_confirmed'][lone] = nearest_within(new['place'][lone], old['place'], 2 * slack) >= 0
    # What comes back to its place with nothing near it meanwhile has stood there in the dark.
    dark = old['place'][old['is_confirmed'] & (old['silent_for'] > 0)]
    (returned,) = (nearest_within(new['place'], dark, slack) >= 0).nonzero()
    around = nearest_within(new['place'][returned], old['place'][old['silent_for'] == 0], _STRIDE)
    new['seen_for'][returned[around < 0]] += STOOD


def _review(reading: Observation, viewpoint: Viewpoint, old: _Table, elapsed: float) -> _Review:
    """Hold earlier points against a reading, and count its silence against them."""
    places, blur = viewpoint.to_robot(old['place']), viewpoint.blur
    radii = distances_from(0j, places)
    own_error = old['shift_error'] + old['turn_error'] * radii
    aside = np.maximum(own_error, RANGE_NOISE + blur.shift + blur.turn * radii)
    evidence = examine(reading, places, old['height'], aside)
    rays, has_stood = evidence.rays, old['seen_for'] >= STOOD

    # A thing that stood gets the benefit of the doubt at the edge of the minimum range.
    doubt = has_stood * (RANGE_NOISE + np.minimum(old['shift_error'], _WIDEST_LEG / 2))
    is_out_of_sight = (rays.ranges == 0) | (rays.distances - doubt < reading.range_min)
    tolerance = old['width'] / 3 + 2 * rays.distances * abs(reading.step)
    is_shadow = (evidence.gap > 0) & (np.abs(evidence.gap - old['width']) < tolerance)
    old['is_adrift'] = is_out_of_sight | is_shadow
    is_fading = evidence.is_silent & ~old['is_adrift']
    old['dark_for'] += elapsed * evidence.is_silent
    old['silent_for'] += elapsed * is_fading

    # Past its patience a point is no obstacle, but a thing that flickers may yet go on from it.
    patience = np.where(has_stood, PATIENCE, old['seen_for'] / 2)
    lifetime = np.maximum(patience, np.where(old['is_confirmed'], _FLICKER, _LONGEST_STEP))
    # A sweep that turns with the robot can miss what lies between its last beam and its first.
    from_seam = np.abs(wrap_angles(rays.numbers.astype(np.float64) * reading.step))
    is_skipped = evidence.is_free & (from_seam < blur.turn * bool(reading.sweep_time))
    is_gone = evidence.is_hit | (evidence.is_free & ~is_skipped) | (old['silent_for'] >= lifetime)
    if not reading.volume and is_fading.any():
        is_gone[is_fading] |= _is_seen_through(reading, viewpoint, old[is_fading])
    is_obstacle = (old['silent_for'] <= patience) & (old['is_confirmed'] | ~is_fading)
    # A small error takes a narrow thing's place out of its shadow, which shows where it really is.
    is_displaced = is_shadow & (old['width'] < _WIDEST_LEG)
    rays = rays._replace(numbers=np.where(is_displaced, evidence.gap_beams, rays.numbers))
    is_obstacle &= ~evidence.is_hidden
    return _Review(places, rays, is_gone, is_obstacle, is_out_of_sight, is_skipped)


def _is_seen_through(reading: Observation, viewpoint: Viewpoint, points: _Table) -> Flags:
    """Tell which were on a leg or a post through whose very middle a lidar's beam now returns."""
    middles = reading.rays(viewpoint.to_robot(points['middle']))
    turn = np.maximum(points['turn_error'], viewpoint.blur.turn)
    is_narrow = points['width'] < _WIDEST_LEG
    is_surely_met = points['width'] / 2 > np.maximum(RANGE_NOISE, turn * middles.distances)
    is_passed = np.isfinite(middles.ranges) & (middles.ranges > middles.distances + _SAME_PLACE)
    return np.asarray(is_narrow & is_surely_met & is_passed)


def _one_per_cell(places: Points, heights: Floats) -> Indices:
    """Choose the first point in each cell, and keep their order."""
    cells = np.round(places / _CELL) + np.round(heights / _LAYER) * 1e-3
    return np.sort(np.unique(cells, return_index=True)[1])
