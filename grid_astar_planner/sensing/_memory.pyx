# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The obstacle memory of one sensor. `is_kept` holds the rules of the table in docs/safety.md."""

cimport cython
from libc.math cimport INFINITY, M_PI, NAN, cos, fabs, rint, sin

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
cdef double MAX_INTERVAL = 0.5  # s; a longer gap between two observations counts as this long
cdef double OUTLIER_SCANS = 10  # scans for which a single-beam return awaits confirmation
cdef double STRIDE = 0.5  # m from where a leg was to where it appears next
cdef double SAME_PLACE = 0.05  # m between two returns from an obstacle that stands still
cdef double SAME_SURFACE = 0.1  # m between the ranges of neighbouring beams on one surface
cdef double OVERLOOKED_TIME = 0.5  # s; a walker's edge is not missed by one lidar for as long
cdef double WIDEST_LEG = 0.3  # m; two legs together, or a post. Anything wider counts as a wall
cdef double VOXEL_WIDTH = 0.02, VOXEL_HEIGHT = 0.2  # m; one old point is kept in each voxel


@cython.final
@cython.no_gc
cdef class StoredPoint:
    """A return and the history of the obstacle that gave it. Positions are in the fixed frame."""

    cdef Point position
    cdef Point anchor  # where the obstacle was first seen; later returns must stay near it
    cdef Point surface_centre
    cdef Point lidar_match  # for a camera's point: a lidar's return from the same obstacle
    cdef double height  # m above the sensor
    cdef double surface_width  # m
    cdef double usual_width  # m; the mean of `surface_width` over `seen_for`
    cdef double seen_for  # s from the obstacle's first return to its latest
    cdef double matched_for  # s for which another lidar showed it too, minus s for which it did not
    cdef double dark_for  # s in view without a return, since the latest return
    cdef double expiring_for  # s that have counted towards the time limit
    # Bounds on the error of `position`, as errors of the robot's pose. Shifts are m, turns rad.
    cdef double shift_distortion, turn_distortion  # from the robot's motion during the scan
    cdef double late_turn  # `turn_distortion` if the scan was delayed; used only for matching
    cdef double shift_error, turn_error  # from the odometry's drift since the scan
    cdef double lateral_error  # the part of `shift_error` that may lie across the robot's heading
    cdef bint is_single_beam  # and so perhaps dust
    cdef bint is_confirmed  # wider than one beam, or backed by an earlier return
    cdef bint is_out_of_view  # in a blind sector, or inside the minimum range
    cdef bint has_walked_on  # its returns ceased, and a similar obstacle appeared within a stride
    # These hold only during one update.
    cdef Evidence evidence
    cdef StoredPoint next_on_beam
    cdef StoredPoint predecessor  # the old point whose history this new point inherits


@cython.final
cdef class SensorMemory:
    """The obstacles that one sensor has shown within `radius` of the robot."""

    cdef list points
    cdef object body
    cdef double radius
    cdef bint is_omnidirectional
    # These describe the latest observation.
    cdef Beams beams
    cdef bint is_lidar
    cdef Py_ssize_t new_count  # of its own points, which come first in `points`
    cdef Point robot_position, robot_heading
    cdef double shift_distortion, turn_distortion, late_turn
    cdef double elapsed, travel, turn, shift_drift, turn_drift  # since the previous observation
    cdef list new_by_beam  # the head of each beam's linked list of new points
    cdef double[::1] remembered

    def __init__(self, body, radius, is_omnidirectional):
        self.points, self.body, self.radius = [], body, radius
        self.is_omnidirectional = is_omnidirectional

    def update(self, Beams beams, viewpoint, previous, double interval, hits, measured, matches):
        """Add an observation from `viewpoint`, made `interval` s after one from `previous`.

        Return for each beam the range of the nearest remembered point that fills it in, or inf.
        In `measured`, the ranges of a full turn, unconfirmed outliers are overwritten with NaN.
        `matches` are a camera's `LidarMatches`, or None for a lidar.
        """
        cdef bint is_first = self.beams is None
        self.beams, self.is_lidar = beams, matches is None
        self.elapsed = min(max(interval, 1e-3), MAX_INTERVAL)
        x, y, yaw = viewpoint.pose
        self.robot_position, self.robot_heading = complex(x, y), rotation(yaw)
        self.shift_distortion, self.turn_distortion = viewpoint.distortion
        self.late_turn = max(self.turn_distortion, viewpoint.late_turn)
        self.shift_drift, self.turn_drift = viewpoint.drift.since(previous.drift)
        x, y, yaw = viewpoint.pose.relative_to(previous.pose)
        self.travel, self.turn = length(complex(x, y)), fabs(yaw)
        self.remembered = remembered = np.full(beams.count, INFINITY)

        # Compare the old points with the observation, and pass their history to the new points.
        cdef list new_points = self.points_from(hits, measured, matches), newcomers = []
        local_positions = np.empty(len(self.points), np.complex128)
        cdef Point[::1] local = local_positions
        cdef Py_ssize_t k
        cdef StoredPoint old, new
        for k, old in enumerate(self.points):
            local[k] = self.to_robot(old.position)
            self.accumulate_drift(old)
            old.evidence = beams.examine(local[k], old.height, self.search_radius(old))
            self.find_successors(old)
        for k, new in enumerate(new_points):
            new.is_confirmed = not new.is_single_beam or is_first or self.was_seen_before(new)
            if not new.is_confirmed:
                measured[hits.beams[k]] = NAN
            elif new.predecessor is None:
                newcomers.append(new)
            self.inherit_history(new)

        # Drop the old points that have gone. The others fill in the beams without a return.
        cdef const double[:] clearances = self.body.clearance(local_positions)
        cdef dict voxels = {}
        for k, old in enumerate(self.points):
            is_near = length(local[k]) < self.radius + old.is_out_of_view * old.shift_error
            if is_near and clearances[k] > 0 and self.is_kept(old, clearances[k], newcomers):
                merge(voxels.setdefault(voxel_of(old), old), old)
                if self.is_lidar or not matches.has_gone[k]:
                    self.fill_in(old, clearances[k])
        self.points, self.new_count = new_points + list(voxels.values()), len(new_points)
        return remembered

    def set_body(self, body):
        """Take a new outline. What lies on it or inside is the load that the robot has lifted."""
        cdef StoredPoint point
        local = np.array([self.to_robot(point.position) for point in self.points], np.complex128)
        clearances, self.body = body.clearance(local), body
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
        matches = [point.lidar_match if point.matched_for > 0 else NAN for point in self.points]
        return np.array(matches, complex)

    def clear_by(self, SensorMemory other):
        """Let another lidar judge the points that this one cannot.

        It may not if it missed the point while this one had returns from it, as a lidar at another
        height does.
        """
        cdef list kept = self.points[:self.new_count]
        cdef StoredPoint point
        for point in kept:
            visibility = other.evidence_of(point).visibility
            is_missed = visibility in (FREE, NO_RETURN)
            point.matched_for += self.elapsed * ((visibility == HIT) - is_missed)
        for point in self.points[self.new_count:]:
            is_unjudged = point.is_out_of_view or point.evidence.visibility == UNKNOWN
            may_be_cleared = is_unjudged and point.matched_for > -OVERLOOKED_TIME
            if not (may_be_cleared and self.has_gone(point, other.evidence_of(point))):
                kept.append(point)
        self.points = kept

    cdef Evidence evidence_of(self, StoredPoint point):
        return self.beams.examine(self.to_robot(point.position), 0, self.search_radius(point))

    cdef bint has_gone(self, StoredPoint point, Evidence evidence):
        """Apply another lidar's evidence. A gap in its background may be the point's shadow."""
        if evidence.visibility != NO_RETURN or evidence.gap_size:
            return evidence.visibility == FREE
        point.expiring_for += self.elapsed
        return point.expiring_for >= (C_DARK_TIME if is_stationary(point) else C_FLICKER_TIME)

    def snap_to(self, const Point[:] returns):
        """Move each out-of-view point onto the nearest of another lidar's returns, within error.

        Otherwise the point would spread, as the odometry drifts, beyond an obstacle in plain view.
        """
        cdef StoredPoint point
        for point in self.points:
            if point.is_out_of_view:
                shift = point.shift_error + point.shift_distortion
                error = self.displacement(point, shift, point.turn_error + point.late_turn)
                position, nearest = point.position, min(error, WIDEST_LEG)
                for k in range(returns.shape[0]):
                    if length(returns[k] - position) < nearest:
                        point.position, nearest = returns[k], length(returns[k] - position)
                        point.shift_error = point.lateral_error = point.turn_error = 0
                        point.shift_distortion = point.turn_distortion = point.late_turn = 0

    # Whether an old point is kept

    cdef bint is_kept(self, StoredPoint point, double clearance, list newcomers):
        """Apply the rows of the table in docs/safety.md, and advance the point's timers."""
        cdef Ray ray = point.evidence.ray
        cdef bint is_hit = point.evidence.visibility == HIT
        cdef bint has_no_return = point.evidence.visibility == NO_RETURN
        # If a stationary or out-of-view point may be inside the minimum range, assume that it is.
        cdef double slack = max(
            is_stationary(point) * (NOISE + min(point.shift_distortion, WIDEST_LEG / 2)),
            point.is_out_of_view * min(point.shift_error + point.shift_distortion, clearance),
        )
        point.is_out_of_view = ray.depth == 0 or ray.distance - slack < self.beams.range_min

        # A return from the point, which is stored in its stead, or returns from beyond it.
        cdef bint may_be_elsewhere = point.is_out_of_view and self.total_error(point) > SAME_PLACE
        cdef bint is_replaced = is_hit and (point.evidence.all_returned or not may_be_elsewhere)
        if is_replaced or point.evidence.visibility == FREE:
            return False
        # A wall that the odometry can no longer place is replaced by any return that may be it.
        cdef bint is_lost = self.displacement(point, point.shift_error, point.turn_error) > STRIDE
        if is_lost and point.surface_width >= WIDEST_LEG and self.has_return_nearby(point):
            return False

        # The shadow of a load's leg moves with the robot, and everyone who passes goes through it.
        if point.evidence.is_shaded and point.evidence.visibility == UNKNOWN:
            point.expiring_for += self.elapsed
            if self.is_seen_through(point, INFINITY):
                return False
            if not is_stationary(point):
                return point.expiring_for < C_FLICKER_TIME
            is_surely_hidden = ray.depth < 0 and self.total_error(point) < SAME_PLACE
            return is_surely_hidden or point.expiring_for < C_DARK_TIME

        # There is no time limit while the point is hidden, out of view or casts a shadow. But it
        # expires out of view too if it `was_moving`: it has walked on, or it never became
        # stationary and has been missing for over half as long as it was seen.
        if has_no_return:
            point.dark_for += self.elapsed
        cdef bint is_missing = has_no_return and not point.is_out_of_view
        cdef bint was_moving = (
            point.has_walked_on or point.seen_for < min(C_STANDING_TIME, 2 * point.expiring_for)
        )
        if self.casts_shadow(point) or not (is_missing or (was_moving and point.is_out_of_view)):
            return True

        # No return: the time limit depends on the obstacle's history.
        point.expiring_for += self.elapsed
        if is_missing and self.is_lidar and self.is_seen_through(point, WIDEST_LEG):
            return False
        if is_stationary(point):
            return point.expiring_for < C_DARK_TIME
        if point.has_walked_on or (point.is_confirmed and self.appears_nearby(point, newcomers)):
            point.has_walked_on = True
            return point.expiring_for <= point.seen_for / 2
        is_outlier = point.is_single_beam and point.expiring_for >= OUTLIER_SCANS * self.elapsed
        return point.expiring_for < C_FLICKER_TIME and not is_outlier

    cdef bint has_return_nearby(self, StoredPoint point):
        """Tell whether a return within the point's errors may come from the point's surface."""
        return not point.is_out_of_view and point.evidence.range_error < NOISE + point.shift_error

    cdef bint casts_shadow(self, StoredPoint point):
        """Tell whether the background has a gap that is about as wide as the point's surface."""
        cdef double spacing = point.evidence.ray.distance * self.beams.resolution
        cdef double gap = point.evidence.gap_size * spacing
        return gap > 0 and fabs(gap - point.surface_width) < point.surface_width / 3 + 2 * spacing

    cdef bint is_seen_through(self, StoredPoint point, double widest):
        """Tell whether the point was on a surface whose centre a beam now passes through.

        A post and someone who brushes past it make one surface, whose centre is not the post's.
        """
        if is_stationary(point) and point.surface_width > point.usual_width + SAME_SURFACE:
            return False
        cdef Ray ray = self.beams.ray_to(self.to_robot(point.surface_centre), 0)
        cdef double turn = max(point.turn_error + point.late_turn, self.late_turn)
        cdef double error = max(NOISE, point.shift_error + turn * ray.distance)
        cdef bint returns_from_beyond = ray.distance + SAME_PLACE < ray.depth < INFINITY
        return returns_from_beyond and 2 * error < point.surface_width < widest

    cdef bint appears_nearby(self, StoredPoint point, list newcomers):
        """Tell whether something new lies within a stride. A leg cannot have become a wall."""
        cdef double reach = STRIDE + self.total_error(point)
        cdef StoredPoint new
        for new in newcomers:
            is_similar = new.surface_width < WIDEST_LEG or point.surface_width >= WIDEST_LEG
            if is_similar and length(new.position - point.position) < reach:
                return True
        return False

    # New points, and the history that they inherit

    cdef list points_from(self, hits, const double[:] ranges, matches):
        cdef const Point[:] positions = hits.points
        cdef const double[:] heights = hits.heights
        cdef const Py_ssize_t[:] hit_beams = hits.beams
        cdef Beams beams = self.beams
        cdef Py_ssize_t k, beam, start = 0, size = 0  # the current surface spans `size` beams
        cdef Point centre = 0
        cdef list points = []
        cdef StoredPoint new
        self.new_by_beam = [None] * beams.count
        for k in range(positions.shape[0]):
            beam, new = hit_beams[k], StoredPoint.__new__(StoredPoint)
            if wrapped(beam - start, beams.count) >= size:  # another surface begins
                start = wrapped(beam - beams_on_surface(ranges, beam, -1), beams.count)
                size = 1 + beams_on_surface(ranges, start, 1)
                centre = beams.first_direction * rotation((start + size // 2) * beams.step)
                centre = beams.origin + centre * ranges[wrapped(start + size // 2, beams.count)]
            new.position = new.anchor = self.to_fixed(positions[k])
            new.surface_centre = self.to_fixed(centre)
            new.surface_width = new.usual_width = size * beams.resolution * ranges[beam]
            new.height, new.seen_for, new.late_turn = heights[k], self.elapsed, self.late_turn
            new.shift_distortion, new.turn_distortion = self.shift_distortion, self.turn_distortion
            if self.is_lidar:  # `CloudReader` has already dropped a cloud's outliers
                new.is_single_beam = is_single_beam(ranges, beam, beams.resolution)
            else:
                new.lidar_match = matches.positions[k]
                new.matched_for = self.elapsed if matches.is_same_obstacle[k] else -self.elapsed
            new.next_on_beam, self.new_by_beam[beam] = self.new_by_beam[beam], new
            points.append(new)
        return points

    cdef double same_place_radius(self):
        return max(SAME_PLACE, self.shift_distortion + self.shift_drift + self.turn_drift)

    cdef void find_successors(self, StoredPoint old):
        """Offer an old point's history to the new points at its anchor.

        A stationary obstacle stays so even if a distorted scan shows it further from the anchor.
        """
        if not self.offer_history(old, self.same_place_radius(), False):
            if is_stationary(old) and old.evidence.visibility in (HIT, FREE):
                self.offer_history(old, min(self.search_radius(old), WIDEST_LEG), True)

    cdef bint offer_history(self, StoredPoint old, double radius, bint only_nearest):
        """Return whether any new point lies within `radius` of the old point's anchor."""
        cdef Ray ray = self.beams.ray_to(self.to_robot(old.anchor), 0)
        cdef Py_ssize_t offset, side = self.beams.count_within(2 * radius / ray.distance)
        cdef StoredPoint new, nearest = None
        for offset in range(-side, side + 1):
            new = self.new_by_beam[wrapped(ray.beam + offset, self.beams.count)]
            while new is not None:
                if length(new.position - old.anchor) < radius:
                    nearest = new
                    if only_nearest:
                        radius = length(new.position - old.anchor)
                    else:
                        choose_predecessor(new, old)
                new = new.next_on_beam
        if nearest is not None:
            choose_predecessor(nearest, old)
        return nearest is not None

    cdef void inherit_history(self, StoredPoint new):
        cdef StoredPoint old = new.predecessor
        new.next_on_beam = new.predecessor = None
        if old is None:
            return
        new.seen_for += old.seen_for + old.dark_for
        new.matched_for += old.matched_for
        new.usual_width += (old.usual_width - new.usual_width) * (1 - self.elapsed / new.seen_for)
        # The anchor follows as far as the odometry may have drifted, and no further.
        cdef Point offset = new.position - old.anchor
        cdef double drift = self.displacement(old, old.shift_error, old.turn_error)
        if length(offset) > drift:
            new.anchor = old.anchor + offset * (drift / length(offset))

    cdef bint was_seen_before(self, StoredPoint new):
        """Tell a thin obstacle from dust: an old point lies at the return, or may lie there."""
        cdef StoredPoint old
        for old in self.points:
            radius = 2 * self.same_place_radius()
            if old.is_confirmed and (old.dark_for or old.evidence.visibility in (HIT, FREE)):
                radius = max(radius, self.search_radius(old))
            if length(new.position - old.position) < radius:
                return True
        return False

    # How far an obstacle may be from its stored position

    cdef void accumulate_drift(self, StoredPoint point):
        # Driving with a heading error moves the point sideways. That counts only where the robot
        # may drive: in view or inside the minimum range, but not in a blind sector.
        cdef Ray ray = point.evidence.ray
        cdef double turn = point.turn_error + point.turn_distortion * point.is_out_of_view
        cdef double sideways = self.travel * min(turn, 2)
        sideways *= ray.depth != 0 or ray.distance < self.beams.range_min + NOISE
        # Wheels slip along the heading, and a turn makes that error lateral.
        point.lateral_error += (
            sideways + (point.shift_error - point.lateral_error) * min(self.turn, 1)
        )
        point.shift_error += sideways + self.shift_drift
        point.turn_error += self.turn_drift
        if self.is_omnidirectional:
            point.lateral_error = point.shift_error

    cdef double total_error(self, StoredPoint point):
        cdef double shift = point.shift_error + point.shift_distortion
        return self.displacement(point, shift, point.turn_error + point.turn_distortion)

    cdef double search_radius(self, StoredPoint point):
        """Return how far from its stored position the latest observation may show the point."""
        cdef double shift = point.shift_error + point.shift_distortion
        shift = max(shift, NOISE + self.shift_distortion)
        return self.displacement(point, shift, point.turn_error + point.late_turn + self.late_turn)

    cdef double displacement(self, StoredPoint point, double shift, double turn):
        """Return how far an error in the robot's pose moves the point."""
        return shift + turn * length(point.position - self.robot_position)

    # Which beams a kept point fills in

    cdef void fill_in(self, StoredPoint point, double clearance):
        """Put the point on the beams without a return, wherever its errors allow it to be."""
        cdef Evidence evidence = point.evidence
        cdef bint is_shadow = self.casts_shadow(point)
        cdef bint may_be_dust = not (point.is_confirmed or point.is_out_of_view or is_shadow)
        if evidence.visibility == OCCLUDED or (evidence.visibility == NO_RETURN and may_be_dust):
            return
        cdef Point local = self.to_robot(point.position), extreme
        cdef Py_ssize_t k, beam
        self.fill_around(evidence.ray, NOISE / 2 / evidence.ray.distance)
        # A leg fills its whole shadow. A point that may belong to a visible surface beside the
        # shadow fills it only as far as the point's errors reach.
        cdef double reach = INFINITY
        if self.has_return_nearby(point):
            reach = self.search_radius(point)
        cdef Py_ssize_t side = self.beams.count_within(reach / evidence.ray.distance)
        for k in range(evidence.gap_size if is_shadow and point.surface_width < WIDEST_LEG else 0):
            beam = wrapped(evidence.gap_start + k, self.beams.count)
            if wrapped(beam - evidence.ray.beam + side, self.beams.count) <= 2 * side:
                self.remembered[beam] = min(self.remembered[beam], evidence.ray.distance)

        # Spread the point by its errors: forwards, backwards, towards the robot, and in bearing.
        cdef double shift = point.shift_error, turn = point.turn_error
        cdef double lateral = point.lateral_error
        if point.is_out_of_view:
            shift, turn = shift + point.shift_distortion, turn + point.turn_distortion
            lateral += point.shift_distortion * self.is_omnidirectional
        elif self.has_return_nearby(point):
            return
        turn = min(M_PI, turn + lateral * fabs(local.real) / length(local) ** 2)
        shift, lateral = min(shift, clearance), min(lateral, clearance)
        cdef Ray ray
        for extreme in (local + shift, local - shift, local * (1 - lateral / length(local))):
            for k in range(-2, 3):  # each ray covers a fifth of the bearings
                ray = self.beams.ray_to(extreme * rotation(turn * k * 2 / 5), point.height)
                if not point.is_out_of_view:
                    self.fill_around(ray, turn / 5)
                elif ray.depth == 0 or ray.distance < self.beams.range_min + NOISE:
                    self.fill_around(ray, turn / 5 + NOISE / 2 / ray.distance)

    cdef void fill_around(self, Ray ray, double angle):
        cdef Py_ssize_t offset, beam, side = self.beams.count_within(angle)
        for offset in range(-side, side + 1):
            beam = wrapped(ray.beam + offset, self.beams.count)
            if ray.distance < self.remembered[beam]:
                if not 0 < self.beams.depths[beam, ray.row] < INFINITY:
                    self.remembered[beam] = ray.distance

    cdef Point to_robot(self, Point position):
        return (position - self.robot_position) * self.robot_heading.conjugate()

    cdef Point to_fixed(self, Point local):
        return local * self.robot_heading + self.robot_position


cdef inline bint is_stationary(StoredPoint point):
    return point.seen_for >= C_STANDING_TIME


cdef void choose_predecessor(StoredPoint new, StoredPoint old):
    """Of the old points that offer their history, prefer a stationary one, then the nearest."""
    cdef StoredPoint chosen = new.predecessor
    if chosen is None or (is_stationary(old) and not is_stationary(chosen)):
        new.predecessor = old
    elif is_stationary(old) == is_stationary(chosen):
        if length(new.position - old.anchor) < length(new.position - chosen.anchor):
            new.predecessor = old


cdef tuple voxel_of(StoredPoint point):
    cdef double x = point.position.real, y = point.position.imag
    return rint(x / VOXEL_WIDTH), rint(y / VOXEL_WIDTH), rint(point.height / VOXEL_HEIGHT)


cdef void merge(StoredPoint kept, StoredPoint other):
    """Give a voxel's newest point the longest history and the largest errors in that voxel."""
    kept.seen_for = max(kept.seen_for, other.seen_for)
    kept.is_confirmed |= other.is_confirmed
    kept.is_single_beam &= other.is_single_beam
    kept.shift_error = max(kept.shift_error, other.shift_error)
    kept.shift_distortion = max(kept.shift_distortion, other.shift_distortion)
    kept.lateral_error = max(kept.lateral_error, other.lateral_error)
    kept.turn_error = max(kept.turn_error, other.turn_error)


cdef Py_ssize_t beams_on_surface(const double[:] ranges, Py_ssize_t beam, Py_ssize_t direction):
    """Count the beams to one side of `beam` that meet the same surface."""
    cdef Py_ssize_t count = ranges.shape[0], size, other
    for size in range(count - 1):
        other = wrapped(beam + direction, count)
        if not fabs(ranges[other] - ranges[beam]) < SAME_SURFACE:
            return size
        beam = other
    return count - 1


cdef bint is_single_beam(const double[:] ranges, Py_ssize_t beam, double resolution):
    """Tell whether a return may be dust: one thin beam, well short of both its neighbours."""
    cdef double behind = ranges[beam] + SAME_SURFACE
    cdef Py_ssize_t count = ranges.shape[0]
    return ranges[beam] * resolution < SAME_PLACE and not (
        ranges[wrapped(beam - 1, count)] < behind or ranges[wrapped(beam + 1, count)] < behind
    )


cdef inline Point rotation(double angle):
    return cos(angle) + 1j * sin(angle)
