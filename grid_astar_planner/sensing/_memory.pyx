# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The obstacle memory of one sensor.

The parts are included, so that the compiler can inline across them. Each needs only those before
it. `_forgetting.pxi` holds the rules of the table in docs/safety.md.
"""

cimport cython
from libc.math cimport INFINITY, M_PI, NAN, cos, fabs, llrint, sin

from grid_astar_planner.sensing._beams cimport (
    FREE, OCCLUDED, HIT, NO_RETURN, UNKNOWN, Beams, Evidence, Point, Ray, length, wrapped
)

import numpy as np

from grid_astar_planner.sensing._beams import RANGE_NOISE

STANDING_TIME = 2.0  # s in one place that make an obstacle stationary; a slow foot moves sooner
DARK_TIME = 30.0  # s without a return after which a stationary obstacle is forgotten
FLICKER_TIME = 3.0  # s for any other obstacle: the longest gap between a dark surface's returns

cdef double C_STANDING_TIME = STANDING_TIME, C_DARK_TIME = DARK_TIME
cdef double C_FLICKER_TIME = FLICKER_TIME, NOISE = RANGE_NOISE
cdef double SAME_PLACE = 0.05  # m between two returns from an obstacle that stands still
cdef double SAME_SURFACE = 0.1  # m between the ranges of neighbouring beams on one surface
cdef double OVERLOOKED_TIME = 0.5  # s; a walker's edge is not missed by one lidar for as long
cdef double WIDEST_LEG = 0.3  # m; two legs together, or a post. Anything wider counts as a wall

include '_stored_point.pxi'
include '_reading.pxi'
include '_new_points.pxi'
include '_forgetting.pxi'
include '_filling_in.pxi'


@cython.final
cdef class SensorMemory:
    """The obstacles that one sensor has shown within `radius` of the robot."""

    cdef list points
    cdef object body
    cdef double radius
    cdef bint is_omnidirectional
    cdef Reading reading  # the latest
    cdef Py_ssize_t new_count  # of that reading's own points, which come first in `points`

    def __init__(self, body, radius, is_omnidirectional):
        self.points, self.body, self.radius = [], body, radius
        self.is_omnidirectional = is_omnidirectional

    def update(self, Beams beams, viewpoint, previous, double interval, hits, measured, matches):
        """Add an observation from `viewpoint`, made `interval` s after one from `previous`.

        Return for each beam the range of the nearest remembered point that fills it in, or inf.
        In `measured`, the ranges of a full turn, unconfirmed outliers are overwritten with NaN.
        `matches` are a camera's `LidarMatches`, or None for a lidar.
        """
        cdef bint is_first = self.reading is None
        cdef Reading reading = Reading(
            beams, viewpoint, previous, interval, matches is None, self.is_omnidirectional
        )
        self.reading = reading

        # Compare the old points with the observation, and pass their history to the new points.
        cdef NewPoints seen = NewPoints(reading, hits, measured, matches)
        cdef list newcomers = []
        local_positions = np.empty(len(self.points), np.complex128)
        cdef Point[::1] local = local_positions
        cdef Py_ssize_t k
        cdef StoredPoint old, new
        for k, old in enumerate(self.points):
            local[k] = reading.to_robot(old.position)
            reading.accumulate_drift(old)
            old.evidence = beams.examine(local[k], old.height, reading.search_radius(old))
            seen.find_successors(old)
        for k, new in enumerate(seen.points):
            new.is_confirmed = (
                not new.is_single_beam or is_first or seen.was_seen_before(new, self.points)
            )
            if not new.is_confirmed:
                measured[hits.beams[k]] = NAN
            elif new.predecessor is None:
                newcomers.append(new)
            seen.inherit_history(new)

        # Drop the old points that have gone. The others fill in the beams without a return.
        cdef const double[:] clearances = self.body.clearance(local_positions)
        cdef RememberedRanges remembered = RememberedRanges(reading)
        cdef list match_has_gone = [] if reading.is_scan else matches.has_gone.tolist()
        cdef dict voxels = {}
        for k, old in enumerate(self.points):
            is_near = length(local[k]) < self.radius + old.is_out_of_view * old.shift_error
            if is_near and clearances[k] > 0 and is_kept(reading, old, clearances[k], newcomers):
                merge(voxels.setdefault(voxel_of(old), old), old)
                if reading.is_scan or not match_has_gone[k]:
                    remembered.fill_in(old, clearances[k])
        self.points, self.new_count = seen.points + list(voxels.values()), len(seen.points)
        return np.asarray(remembered.ranges)

    def set_body(self, body):
        """Take a new outline. What lies on it or inside is the load that the robot has lifted."""
        cdef StoredPoint point
        local = [self.reading.to_robot(point.position) for point in self.points]
        clearances, self.body = body.clearance(np.array(local, np.complex128)), body
        self.points = [point for point, gap in zip(self.points, clearances) if gap > NOISE]
        self.new_count = 0

    def positions(self, bint only_visible=False):
        cdef StoredPoint point
        return np.array([
            point.position for point in self.points
            if not (only_visible and (point.dark_for or point.is_out_of_view))
        ], np.complex128)

    def lidar_matches(self):
        """Return each point's `lidar_match`, or NaN if the point was mostly seen without one."""
        cdef StoredPoint point
        cdef Point[::1] matches = np.full(len(self.points), NAN, np.complex128)
        cdef Py_ssize_t k
        for k, point in enumerate(self.points):
            if point.matched_for > 0:
                matches[k] = point.lidar_match
        return np.asarray(matches)

    def clear_by(self, SensorMemory other):
        """Let another lidar judge the points that this one cannot.

        It may not if it missed the point while this one had returns from it, as a lidar at another
        height does.
        """
        cdef Reading ours = self.reading, theirs = other.reading
        cdef list kept = self.points[:self.new_count]
        cdef StoredPoint point
        for point in kept:
            visibility = theirs.evidence_of(point).visibility
            is_missed = visibility in (FREE, NO_RETURN)
            point.matched_for += ours.elapsed * ((visibility == HIT) - is_missed)
        for point in self.points[self.new_count:]:
            is_unjudged = point.is_out_of_view or point.evidence.visibility == UNKNOWN
            may_be_cleared = is_unjudged and point.matched_for > -OVERLOOKED_TIME
            if not (may_be_cleared and has_gone(ours, point, theirs.evidence_of(point))):
                kept.append(point)
        self.points = kept

    def snap_to(self, const Point[:] returns):
        """Move each out-of-view point onto the nearest of another lidar's returns, within error.

        Otherwise the point would spread, as the odometry drifts, beyond an obstacle in plain view.
        """
        cdef StoredPoint point
        for point in self.points:
            if point.is_out_of_view:
                shift = point.shift_error + point.shift_distortion
                error = self.reading.displacement(point, shift, point.turn_error + point.late_turn)
                position, nearest = point.position, min(error, WIDEST_LEG)
                for k in range(returns.shape[0]):
                    if length(returns[k] - position) < nearest:
                        point.position, nearest = returns[k], length(returns[k] - position)
                        point.shift_error = point.lateral_error = point.turn_error = 0
                        point.shift_distortion = point.turn_distortion = point.late_turn = 0
