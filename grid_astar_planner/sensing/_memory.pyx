# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The rules of the obstacle memory, point by point. docs/safety.md has them as a table."""

cimport cython
from libc.math cimport INFINITY, M_PI, NAN, cos, fabs, rint, sin

from grid_astar_planner.sensing._beams cimport (
    FREE, OCCLUDED, HIT, NO_RETURN, Beams, Evidence, Point, Ray, length, wrapped
)

import numpy as np

from grid_astar_planner.sensing._beams import RANGE_NOISE

FLICKER_TIME = 3.0  # s between two returns from a dark thing
STANDING_TIME = 2.0  # s in one place, which is longer than the foot of someone who dawdles
DARK_TIME = 30.0  # s of silence that a thing outlasts once it has stood

cdef double NOISE = RANGE_NOISE, FLICKER = FLICKER_TIME, STOOD = STANDING_TIME, PATIENCE = DARK_TIME
cdef double LONGEST_STEP = 0.5  # s; a longer wait between two readings proves no more
cdef double LONE_READINGS = 10  # in which a second return may bear out one that could be dust
cdef double STRIDE = 0.5  # m from the place that a leg has left to where it shows up next
cdef double SAME_PLACE = 0.05  # m between two returns from a thing that stands still
cdef double SAME_SURFACE = 0.1  # m between the ranges of two neighbouring beams
cdef double WIDEST_LEG = 0.3  # m; two legs together, or a post
cdef double CELL = 0.02, LAYER = 0.2  # m across and up; one lost point is kept in each


@cython.final
@cython.no_gc
cdef class StoredPoint:
    """A return, and what is known of the thing that gave it, in the odometry's frame."""

    cdef readonly Point place
    cdef Point anchor  # where `seen_for` began
    cdef Point middle  # of the surface that it was on
    cdef Point lidar_match  # the lidar's return beside a camera's point
    cdef readonly double height  # m above the sensor
    cdef readonly double width  # m, of that surface
    cdef readonly double seen_for  # s from its first return to its last
    cdef double shared_for  # s seen with that partner, less those without
    cdef readonly double dark_for  # s in view without a return, since its last
    cdef readonly double silent_for  # s of those without a shadow either
    # m and rad by which the robot's motion may have distorted its reading
    cdef readonly double shift_distortion, turn_distortion
    cdef readonly double shift_error, turn_error  # and by which the odometry may have since
    cdef double late_turn  # `turn_distortion` if that came late, for finding the point again
    cdef double side_error  # how much of `shift_error` may lie across the way that the wheels roll
    cdef bint is_isolated  # it was one thin beam, as dust is
    cdef bint is_confirmed  # it was more than that, or an earlier return bore it out
    cdef readonly bint is_out_of_sight  # in a blind sector, or inside the minimum range
    cdef readonly bint has_moved  # since it fell silent, its like has shown up within a stride
    # These hold only during one update.
    cdef Evidence found
    cdef StoredPoint next  # on the same beam
    cdef StoredPoint predecessor  # the earlier point whose history it takes over


@cython.final
cdef class SensorMemory:
    """What one sensor has shown within `radius` of a robot, whose base perhaps `slides`."""

    cdef readonly list stored_points
    cdef list by_beam
    cdef object body
    cdef double radius
    cdef bint slides
    # Of the latest reading:
    cdef Beams beams
    cdef bint is_lidar
    cdef Point position, heading  # of the robot
    cdef double shift_distortion, turn_distortion, late_turn
    cdef double elapsed, travel, turn, shift_drift, turn_drift  # since the one before
    cdef double[::1] remembered

    def __init__(self, body, radius, slides):
        self.stored_points, self.body, self.radius, self.slides = [], body, radius, slides

    def places(self, bint only_returning=False):
        cdef StoredPoint it
        chosen = [
            it.place for it in self.stored_points
            if not (only_returning and (it.dark_for or it.is_out_of_sight))
        ]
        return np.array(chosen, np.complex128)

    def lidar_matches(self):
        """Return each point's partner, or NaN if it was mostly seen without one."""
        cdef StoredPoint it
        matches = [it.lidar_match if it.shared_for > 0 else NAN for it in self.stored_points]
        return np.array(matches, complex)

    def pin_to(self, const Point[:] returns):
        """Move each point that is out of sight onto another lidar's return within its error.

        It is not dropped, as that lidar may be at another height and see something else.
        """
        cdef StoredPoint it
        for it in self.stored_points:
            if it.is_out_of_sight:
                shift = it.shift_error + it.shift_distortion
                error = self.at(it, shift, it.turn_error + it.late_turn)
                place, least = it.place, min(error, WIDEST_LEG)
                for k in range(returns.shape[0]):
                    if length(returns[k] - place) < least:
                        it.place, least = returns[k], length(returns[k] - place)
                        it.shift_error = it.side_error = it.turn_error = 0
                        it.shift_distortion = it.turn_distortion = it.late_turn = 0

    def update(self, Beams beams, viewpoint, earlier, double waited, hits, seen, lidar_matches):
        """Take a reading from `viewpoint`, `waited` s after one from `earlier`.

        `seen` has its ranges for a full turn, and loses those that may be dust. Only a camera has
        `lidar_matches`. Return for each beam the range of the nearest point that stands in for it.
        """
        cdef bint is_first = self.beams is None
        self.beams, self.is_lidar = beams, lidar_matches is None
        self.elapsed = min(max(waited, 1e-3), LONGEST_STEP)
        x, y, yaw = viewpoint.pose
        self.position, self.heading = complex(x, y), rotation(yaw)
        self.shift_distortion, self.turn_distortion = viewpoint.distortion
        self.late_turn = max(self.turn_distortion, viewpoint.late_turn)
        self.shift_drift, self.turn_drift = viewpoint.drift.since(earlier.drift)
        x, y, yaw = viewpoint.pose.relative_to(earlier.pose)
        self.travel, self.turn = length(complex(x, y)), fabs(yaw)
        self.remembered = remembered = np.full(beams.count, INFINITY)

        cdef list fresh = self.new_stored_points(hits, seen, lidar_matches), arrivals = []
        points = np.empty(len(self.stored_points), np.complex128)
        cdef Point[::1] point = points
        cdef Py_ssize_t k
        cdef StoredPoint it
        for k, it in enumerate(self.stored_points):
            point[k] = self.to_robot(it.place)
            self.add_errors(it)
            it.found = beams.examine(point[k], it.height, self.aside(it))
            self.hand_on(it)
        for k, it in enumerate(fresh):
            it.is_confirmed = not it.is_isolated or is_first or self.is_corroborated(it)
            if not it.is_confirmed:
                seen[hits.beams[k]] = NAN
            elif it.predecessor is None:
                arrivals.append(it)
            self.take_over(it)

        cdef const double[:] clearances = self.body.clearance(points)
        cdef dict cells = {}
        for k, it in enumerate(self.stored_points):
            is_near = length(point[k]) < self.radius + it.is_out_of_sight * it.shift_error
            if is_near and clearances[k] > 0 and self.stays(it, clearances[k], arrivals):
                merge(cells.setdefault(cell_of(it), it), it)
                if self.is_lidar or not lidar_matches.has_gone[k]:
                    self.fill_in(it, clearances[k])
        self.stored_points = fresh + list(cells.values())
        return remembered

    cdef list new_stored_points(self, hits, const double[:] ranges, lidar_matches):
        cdef const Point[:] points = hits.points
        cdef const double[:] heights = hits.heights
        cdef const Py_ssize_t[:] numbers = hits.beams
        cdef Beams beams = self.beams
        cdef Py_ssize_t k, beam, start = 0, size = 0
        cdef Point middle = 0
        cdef list fresh = []
        cdef StoredPoint it
        self.by_beam = [None] * beams.count
        for k in range(points.shape[0]):
            beam, it = numbers[k], StoredPoint.__new__(StoredPoint)
            if wrapped(beam - start, beams.count) >= size:  # it is on another surface
                start = wrapped(beam - run_length(ranges, beam, -1), beams.count)
                size = 1 + run_length(ranges, start, 1)
                middle = beams.first * rotation((start + size // 2) * beams.step)
                middle = beams.origin + middle * ranges[wrapped(start + size // 2, beams.count)]
            it.place = it.anchor = self.to_frame(points[k])
            it.middle, it.width = self.to_frame(middle), size * beams.pitch * ranges[beam]
            it.height, it.seen_for = heights[k], self.elapsed
            it.shift_distortion, it.turn_distortion = self.shift_distortion, self.turn_distortion
            it.late_turn = self.late_turn
            # A cloud's reader has dropped the outliers.
            it.is_isolated = self.is_lidar and is_isolated(ranges, beam, beams.pitch)
            if not self.is_lidar:
                it.lidar_match = lidar_matches.places[k]
                it.shared_for = self.elapsed if lidar_matches.is_shared[k] else -self.elapsed
            it.next, self.by_beam[beam] = self.by_beam[beam], it
            fresh.append(it)
        return fresh

    # How far a point may be from where it is taken to be

    cdef void add_errors(self, StoredPoint it):
        # Driving on a wrong heading moves the point sideways. That matters wherever the robot may
        # drive: not in a blind sector, but inside the minimum range.
        cdef Ray ray = it.found.ray
        cdef double turn = it.turn_error + it.turn_distortion * it.is_out_of_sight
        cdef double astray = self.travel * min(turn, 2)
        astray *= ray.depth != 0 or ray.distance < self.beams.range_min + NOISE
        # And what the wheels have slipped along their way lies across it after a turn.
        it.side_error += astray + (it.shift_error - it.side_error) * min(self.turn, 1)
        it.shift_error += astray + self.shift_drift
        it.turn_error += self.turn_drift
        if self.slides:
            it.side_error = it.shift_error

    cdef double error(self, StoredPoint it):
        cdef double shift = it.shift_error + it.shift_distortion
        return self.at(it, shift, it.turn_error + it.turn_distortion)

    cdef double aside(self, StoredPoint it):
        """Return how far from its place the latest reading may show it."""
        cdef double shift = it.shift_error + it.shift_distortion
        shift = max(shift, NOISE + self.shift_distortion)
        return self.at(it, shift, it.turn_error + it.late_turn + self.late_turn)

    cdef double at(self, StoredPoint it, double shift, double turn):
        """Return how far a wrong pose of the robot moves a point."""
        return shift + turn * length(it.place - self.position)

    # What a return takes over from the points before it

    cdef double same_place(self):
        return max(SAME_PLACE, self.shift_distortion + self.shift_drift + self.turn_drift)

    cdef void hand_on(self, StoredPoint old):
        """Offer its history to the returns at its anchor.

        A thing that has stood does not lose that to a blurred reading that replaces it.
        """
        if not self.offer(old, self.same_place(), False):
            if old.seen_for >= STOOD and old.found.visibility in (HIT, FREE):
                self.offer(old, min(self.aside(old), WIDEST_LEG), True)

    cdef bint offer(self, StoredPoint old, double slack, bint only_nearest):
        cdef Ray ray = self.beams.ray_to(self.to_robot(old.anchor), 0)
        cdef Py_ssize_t offset, side = self.beams.within(2 * slack / ray.distance)
        cdef StoredPoint new, nearest = None
        for offset in range(-side, side + 1):
            new = self.by_beam[wrapped(ray.beam + offset, self.beams.count)]
            while new is not None:
                if length(new.place - old.anchor) < slack:
                    nearest = new
                    if only_nearest:
                        slack = length(new.place - old.anchor)
                    else:
                        choose_predecessor(new, old)
                new = new.next
        if nearest is not None:
            choose_predecessor(nearest, old)
        return nearest is not None

    cdef void take_over(self, StoredPoint new):
        cdef StoredPoint old = new.predecessor
        new.next = new.predecessor = None
        if old is None:
            return
        new.seen_for += old.seen_for + old.dark_for
        new.shared_for += old.shared_for
        # The anchor follows as far as the odometry may have drifted, and no further.
        cdef Point offset = new.place - old.anchor
        cdef double drift = self.at(old, old.shift_error, old.turn_error)
        if length(offset) > drift:
            new.anchor = old.anchor + offset * (drift / length(offset))

    cdef bint is_corroborated(self, StoredPoint lone):
        """Tell a thin thing from dust: an earlier return lay near it, or it may be a dark one."""
        cdef StoredPoint old
        for old in self.stored_points:
            slack = 2 * self.same_place()
            if old.is_confirmed and (old.dark_for or old.found.visibility in (HIT, FREE)):
                slack = max(slack, self.aside(old))
            if length(lone.place - old.place) < slack:
                return True
        return False

    # When a point goes

    cdef bint stays(self, StoredPoint it, double clearance, list arrivals):
        cdef Evidence found = it.found
        # At the edge of the minimum range, what stood or was inside gets the benefit of the doubt.
        cdef double doubt = max(
            (it.seen_for >= STOOD) * (NOISE + min(it.shift_distortion, WIDEST_LEG / 2)),
            it.is_out_of_sight * min(it.shift_error + it.shift_distortion, clearance),
        )
        it.is_out_of_sight = (
            found.ray.depth == 0 or found.ray.distance - doubt < self.beams.range_min
        )
        cdef bint may_be_elsewhere = it.is_out_of_sight and self.error(it) > SAME_PLACE
        cdef bint is_replaced = found.visibility == HIT and (found.is_lit or not may_be_elsewhere)
        if is_replaced or found.visibility == FREE:
            return False
        cdef bint is_lost = self.at(it, it.shift_error, it.turn_error) > STRIDE
        if is_lost and it.width >= WIDEST_LEG and self.may_be_returning(it):
            return False
        it.dark_for += self.elapsed * (found.visibility == NO_RETURN)
        cdef bint is_fading = found.visibility == NO_RETURN and not it.is_out_of_sight
        # What has moved on, or been missed for half the time it was seen, fades out of sight too.
        cdef bint is_overdue = it.has_moved or it.seen_for < min(STOOD, 2 * it.silent_for)
        if self.casts_shadow(it) or not (is_fading or (is_overdue and it.is_out_of_sight)):
            return True
        it.silent_for += self.elapsed
        if is_fading and self.is_lidar and self.is_seen_through(it):
            return False
        if it.seen_for >= STOOD:
            return it.silent_for < PATIENCE
        it.has_moved = it.has_moved or (it.is_confirmed and self.shows_up_elsewhere(it, arrivals))
        if it.has_moved:
            return it.silent_for <= it.seen_for / 2
        is_dust = it.is_isolated and it.silent_for >= LONE_READINGS * self.elapsed
        return it.silent_for < FLICKER and not is_dust

    cdef bint may_be_returning(self, StoredPoint it):
        """Tell whether a return within its errors may show where its surface really is."""
        return not it.is_out_of_sight and it.found.miss < NOISE + it.shift_error

    cdef bint casts_shadow(self, StoredPoint it):
        cdef double spacing = it.found.ray.distance * self.beams.pitch
        cdef double gap = it.found.gap_size * spacing
        return gap > 0 and fabs(gap - it.width) < it.width / 3 + 2 * spacing

    cdef bint is_seen_through(self, StoredPoint it):
        """Tell whether it was on a leg or a post through whose very middle a beam now returns."""
        cdef Ray ray = self.beams.ray_to(self.to_robot(it.middle), 0)
        cdef double turn = max(it.turn_error + it.late_turn, self.late_turn)
        cdef double aside = max(NOISE, it.shift_error + turn * ray.distance)
        cdef bint runs_on = ray.distance + SAME_PLACE < ray.depth < INFINITY
        return runs_on and 2 * aside < it.width < WIDEST_LEG

    cdef bint shows_up_elsewhere(self, StoredPoint it, list arrivals):
        cdef double reach = STRIDE + self.error(it)
        cdef StoredPoint other
        for other in arrivals:
            is_alike = other.width < WIDEST_LEG or it.width >= WIDEST_LEG
            if is_alike and length(other.place - it.place) < reach:
                return True
        return False

    # Where a point that stays counts as an obstacle

    cdef void fill_in(self, StoredPoint it, double clearance):
        """Let it stand in for the beams without a return, wherever it may be."""
        cdef Evidence found = it.found
        cdef bint is_shadow = self.casts_shadow(it)
        cdef bint may_be_dust = not (it.is_confirmed or it.is_out_of_sight or is_shadow)
        if found.visibility == OCCLUDED or (found.visibility == NO_RETURN and may_be_dust):
            return
        cdef Point point = self.to_robot(it.place), place
        cdef Py_ssize_t k, beam
        self.fill(found.ray, NOISE / 2 / found.ray.distance)
        # A narrow thing fills its shadow. A piece of a wall beside a dark spot reaches less far.
        cdef double reach = self.aside(it) if self.may_be_returning(it) else INFINITY
        cdef Py_ssize_t most = self.beams.within(reach / found.ray.distance)
        for k in range(found.gap_size if is_shadow and it.width < WIDEST_LEG else 0):
            beam = wrapped(found.gap_start + k, self.beams.count)
            if wrapped(beam - found.ray.beam + most, self.beams.count) <= 2 * most:
                self.remembered[beam] = min(self.remembered[beam], found.ray.distance)

        cdef double shift = it.shift_error, side = it.side_error, turn = it.turn_error
        if it.is_out_of_sight:
            shift, turn = shift + it.shift_distortion, turn + it.turn_distortion
            side += it.shift_distortion * self.slides
        elif self.may_be_returning(it):
            return
        turn = min(M_PI, turn + side * fabs(point.real) / length(point) ** 2)
        shift, side = min(shift, clearance), min(side, clearance)
        cdef Ray ray
        for place in (point + shift, point - shift, point * (1 - side / length(point))):
            for k in range(-2, 3):  # each stands for a fifth of the bearings
                ray = self.beams.ray_to(place * rotation(turn * k * 2 / 5), it.height)
                if not it.is_out_of_sight:
                    self.fill(ray, turn / 5)
                elif ray.depth == 0 or ray.distance < self.beams.range_min + NOISE:
                    self.fill(ray, turn / 5 + NOISE / 2 / ray.distance)

    cdef void fill(self, Ray ray, double angle):
        cdef Py_ssize_t offset, beam, side = self.beams.within(angle)
        for offset in range(-side, side + 1):
            beam = wrapped(ray.beam + offset, self.beams.count)
            if not 0 < self.beams.depths[beam, ray.row] < INFINITY:
                self.remembered[beam] = min(self.remembered[beam], ray.distance)

    cdef Point to_robot(self, Point place):
        return (place - self.position) * self.heading.conjugate()

    cdef Point to_frame(self, Point point):
        return point * self.heading + self.position


cdef void choose_predecessor(StoredPoint new, StoredPoint old):
    """Prefer one that has stood, and then the nearest."""
    cdef StoredPoint rival = new.predecessor
    if rival is None or (old.seen_for >= STOOD > rival.seen_for):
        new.predecessor = old
    elif not (rival.seen_for >= STOOD > old.seen_for):
        if length(new.place - old.anchor) < length(new.place - rival.anchor):
            new.predecessor = old


cdef tuple cell_of(StoredPoint it):
    return rint(it.place.real / CELL), rint(it.place.imag / CELL), rint(it.height / LAYER)


cdef void merge(StoredPoint kept, StoredPoint other):
    """Let the newest point in a cell stand for the others."""
    kept.seen_for = max(kept.seen_for, other.seen_for)
    kept.is_confirmed |= other.is_confirmed
    kept.is_isolated &= other.is_isolated
    kept.shift_error = max(kept.shift_error, other.shift_error)
    kept.shift_distortion = max(kept.shift_distortion, other.shift_distortion)
    kept.side_error = max(kept.side_error, other.side_error)
    kept.turn_error = max(kept.turn_error, other.turn_error)


cdef Py_ssize_t run_length(const double[:] ranges, Py_ssize_t beam, Py_ssize_t way):
    """Count the beams to one side of this one that meet the same surface."""
    cdef Py_ssize_t count = ranges.shape[0], size, other
    for size in range(count - 1):
        other = wrapped(beam + way, count)
        if not fabs(ranges[other] - ranges[beam]) < SAME_SURFACE:
            return size
        beam = other
    return count - 1


cdef bint is_isolated(const double[:] ranges, Py_ssize_t beam, double pitch):
    """Tell whether a return may be dust: one thin beam, well short of both its neighbours."""
    cdef double behind = ranges[beam] + SAME_SURFACE
    cdef Py_ssize_t count = ranges.shape[0]
    return ranges[beam] * pitch < SAME_PLACE and not (
        ranges[wrapped(beam - 1, count)] < behind or ranges[wrapped(beam + 1, count)] < behind
    )


cdef inline Point rotation(double angle):
    return cos(angle) + 1j * sin(angle)
