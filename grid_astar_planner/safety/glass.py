"""Panes of glass, inferred from the one glint that a lidar gets from each (S27).

Glass returns only the beams that meet it squarely. As the robot comes at it obliquely, that glint
keeps its bearing and slides along with the robot, which nothing solid does.
"""

import math

import numpy as np

from grid_astar_planner.model._points import distances_to_nearest
from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Flags, Floats, Points, as_points
from grid_astar_planner.safety.memory import LONG, Snapshot
from grid_astar_planner.sensing.observation import Observation

_APART = 0.2  # m between a glint and any other hit
_BESIDE = math.radians(5)  # from a glint's edge, where beams must run on
_WIDEST = math.radians(25)
_LEAST_SLIDE, _LEAST_ANGLE = 0.1, math.radians(10)  # in m, and as seen from the lidar
_SQUARE_AS_GOOD_AS = 0.4  # m of slide, in telling a pane's direction
_ROUGHLY = 0.3  # of the slide; how much may be along the line of sight, or a change of bearing
_NOISE = 0.02  # m
_LOOK_BACK = 1.0  # s for which a glint counts
_UNSEEN = 0.7  # s for which a pane may give none, as a dirty patch does
_SPACING = 0.05  # m between the points of a pane

_GLINT = np.dtype(
    [
        ('point', np.complex128),
        ('lidar', np.complex128),
        ('time', np.float64),
        ('turn', np.float64),
    ]
)


class GlassFinder:
    """Continues a pane for `reach` in the direction in which its glint slides.

    It is kept while a glint stays on it or it is inside range_min, but not for good, nor once
    it reaches into the body: the glints may have been posts after all.
    """

    def __init__(self, body: Body, reach: float) -> None:
        self._body = body
        self._reach, self._along = reach, np.arange(0, reach, _SPACING)
        self._glints, self._panes = np.empty(0, _GLINT), as_points([])
        self._found_at = self._seen_at = -math.inf
        self._last: Snapshot | None = None

    def update(self, scan: Snapshot) -> Points:
        """Take the next scan. Return points on the panes, in the robot's frame at that scan."""
        self._carry(scan)
        beams = scan.beams
        glints = _glints(beams, 2 * self._reach)
        if glints.size and (panes := self._panes_through(glints, scan)).size:
            self._panes, self._found_at = panes, scan.time
        if self._panes.size and self._may_be_there(glints, beams):
            self._seen_at = scan.time
        new = np.array(
            [(point, beams.origin, scan.time, scan.smear.turn) for point in glints.tolist()],
            _GLINT,
        )
        self._glints = np.concatenate((self._glints, new), dtype=_GLINT)
        return self._panes

    def _may_be_there(self, glints: Points, beams: Observation) -> bool:
        is_too_near = np.abs(self._panes - beams.origin).min() < beams.range_min + _SPACING
        has_glint = distances_to_nearest(self._panes, glints).min() < _LEAST_SLIDE
        is_driven_through = self._body.clearance(self._panes).min() < 0
        return bool((is_too_near or has_glint) and not is_driven_through)

    def _carry(self, scan: Snapshot) -> None:
        """Drop what is too old, and move the rest into the frame of `scan`."""
        if abs(scan.time - self._seen_at) > _UNSEEN or abs(scan.time - self._found_at) > LONG:
            self._panes = self._panes[:0]
        if self._last and (self._glints.size or self._panes.size):
            step = scan.whereabouts.since(self._last.whereabouts)
            self._panes = step.carry(self._panes)
            self._glints = self._glints[np.abs(scan.time - self._glints['time']) <= _LOOK_BACK]
            for field in ('point', 'lidar'):
                self._glints[field] = step.carry(self._glints[field])
        self._last = scan

    def _panes_through(self, glints: Points, scan: Snapshot) -> Points:
        """Pair each glint with the farthest earlier one that has left its place for there."""
        earlier, beams = self._glints, scan.beams
        blur = (np.abs(earlier['turn']) + abs(scan.smear.turn)) * np.abs(earlier['point'])
        earlier = earlier[_is_seen_through(earlier['point'], beams, _NOISE + blur)]
        sightlines = glints[:, None] - beams.origin
        slides = glints[:, None] - earlier['point']
        lengths, angles = np.abs(slides), np.abs(slides / sightlines)
        turns = np.abs(np.angle(sightlines / (earlier['point'] - earlier['lidar'])))
        lengths *= (
            (angles > _LEAST_ANGLE)
            & (turns < _ROUGHLY * angles)
            & (np.abs(np.cos(np.angle(slides / sightlines))) < _ROUGHLY)
        )
        if not (on_glass := lengths.max(axis=1, initial=0) > _LEAST_SLIDE).any():
            return glints[:0]
        longest = slides[on_glass, lengths[on_glass].argmax(axis=1)]
        # A short slide is mostly noise, so lean on the pane being square to the line of sight.
        square = 1j * np.exp(1j * np.angle(sightlines[on_glass, 0]))
        ways = longest + _SQUARE_AS_GOOD_AS * square * np.sign((longest / square).real)
        panes = glints[on_glass, None] + np.outer(ways / np.abs(ways), self._along)
        return np.asarray(panes.ravel())


def _glints(beams: Observation, radius: float) -> Points:
    """Return the middle of each narrow run of hits that stands alone."""
    hits = beams.sparse_hits(radius)
    if not hits.size:
        return hits
    ends = np.flatnonzero(np.abs(hits[1:] - hits[:-1]) > _APART)
    firsts, lasts = np.append(0, ends + 1), np.append(ends, len(hits) - 1)
    middles = (hits[firsts] + hits[lasts]) / 2
    widths, sightlines = np.abs(hits[lasts] - hits[firsts]), middles - beams.origin
    if not (is_narrow := widths < _WIDEST * np.abs(sightlines)).any():
        return hits[:0]
    aside = 1j * sightlines * (widths / 2 / np.abs(sightlines) + _BESIDE)
    for side in (aside, -aside):
        is_narrow &= _is_seen_through(middles + side, beams)
    return np.asarray(middles[is_narrow])


def _is_seen_through(points: Points, beams: Observation, aside: Floats | float = 0.0) -> Flags:
    return beams.look_past(points, np.zeros(len(points)), aside, _APART)[0]
