# The returns of the latest observation, and the history that they inherit from old points.


@cython.final
cdef class NewPoints:
    """A point for each of a reading's hits, which are in the order of their beams."""

    cdef Reading reading
    cdef list points
    cdef Point[::1] positions  # of `points`, packed because a camera's are searched often
    cdef Py_ssize_t[::1] before_beam  # how many of them lie on earlier beams
    cdef double same_place  # m between two returns that count as from one place

    def __init__(self, Reading reading, hits, const double[:] ranges, matches):
        cdef const Point[:] local = hits.points
        cdef const double[:] heights = hits.heights
        cdef const Py_ssize_t[:] hit_beams = hits.beams
        cdef Beams beams = reading.beams
        cdef Py_ssize_t k, beam, start = 0, size = 0  # the current surface spans `size` beams
        cdef Point centre = 0
        cdef StoredPoint new
        self.reading, self.points = reading, []
        self.positions = np.empty(local.shape[0], np.complex128)
        self.before_beam = np.zeros(beams.count + 1, np.intp)
        cdef double error = reading.shift_distortion + reading.shift_drift + reading.turn_drift
        self.same_place = max(SAME_PLACE, error)
        for k in range(local.shape[0]):
            beam, new = hit_beams[k], StoredPoint.__new__(StoredPoint)
            if wrapped(beam - start, beams.count) >= size:  # another surface begins
                start = wrapped(beam - beams_on_surface(ranges, beam, -1), beams.count)
                size = 1 + beams_on_surface(ranges, start, 1)
                centre = beams.first_direction * rotation((start + size // 2) * beams.step)
                centre = beams.origin + centre * ranges[wrapped(start + size // 2, beams.count)]
            self.positions[k] = new.position = new.anchor = reading.to_fixed(local[k])
            new.surface_centre = reading.to_fixed(centre)
            new.surface_width = new.usual_width = size * beams.resolution * ranges[beam]
            new.height, new.seen_for = heights[k], reading.elapsed
            new.shift_distortion = reading.shift_distortion
            new.turn_distortion, new.late_turn = reading.turn_distortion, reading.late_turn
            if reading.is_scan:  # `CloudReader` has already dropped a cloud's outliers
                new.is_single_beam = is_single_beam(ranges, beam, beams.resolution)
            self.points.append(new)
            self.before_beam[beam + 1] += 1
        for beam in range(beams.count):
            self.before_beam[beam + 1] += self.before_beam[beam]
        if not reading.is_scan:
            self.note_matches(matches.positions, matches.is_same_obstacle.tolist())

    cdef void note_matches(self, const Point[:] returns, list is_same_obstacle):
        cdef Py_ssize_t k
        cdef StoredPoint new
        for k, new in enumerate(self.points):
            new.lidar_match = returns[k]
            new.matched_for = self.reading.elapsed * (1 if is_same_obstacle[k] else -1)

    cdef void find_successors(self, StoredPoint old):
        """Offer an old point's history to the new points at its anchor.

        A stationary obstacle stays so even if a distorted scan shows it further from the anchor.
        """
        if not self.offer_history(old, self.same_place, False):
            if is_stationary(old) and old.evidence.visibility in (HIT, FREE):
                self.offer_history(old, min(self.reading.search_radius(old), WIDEST_LEG), True)

    cdef bint offer_history(self, StoredPoint old, double radius, bint only_nearest):
        """Return whether any new point lies within `radius` of the old point's anchor."""
        cdef Beams beams = self.reading.beams
        cdef Point gap, anchor = old.anchor
        cdef Ray ray = beams.ray_to(self.reading.to_robot(anchor), 0)
        cdef Py_ssize_t offset, side = beams.count_within(2 * radius / ray.distance)
        cdef Py_ssize_t k, beam, found = -1
        for offset in range(-side, side + 1):
            beam = wrapped(ray.beam + offset, beams.count)
            for k in range(self.before_beam[beam], self.before_beam[beam + 1]):
                gap = self.positions[k] - anchor
                if gap.real * gap.real + gap.imag * gap.imag < radius * radius:
                    found = k
                    if only_nearest:
                        radius = length(gap)
                    else:
                        choose_predecessor(self.points[k], old)
        if only_nearest and found >= 0:
            choose_predecessor(self.points[found], old)
        return found >= 0

    cdef void inherit_history(self, StoredPoint new):
        cdef StoredPoint old = new.predecessor
        new.predecessor = None
        if old is None:
            return
        new.seen_for += old.seen_for + old.dark_for
        new.matched_for += old.matched_for
        cdef double share_of_old = 1 - self.reading.elapsed / new.seen_for
        new.usual_width += (old.usual_width - new.usual_width) * share_of_old
        # The anchor follows as far as the odometry may have drifted, and no further.
        cdef Point offset = new.position - old.anchor
        cdef double drift = self.reading.displacement(old, old.shift_error, old.turn_error)
        if length(offset) > drift:
            new.anchor = old.anchor + offset * (drift / length(offset))

    cdef bint was_seen_before(self, StoredPoint new, list old_points):
        """Tell a thin obstacle from dust: an old point lies at the return, or may lie there."""
        cdef StoredPoint old
        for old in old_points:
            radius = 2 * self.same_place
            if old.is_confirmed and (old.dark_for or old.evidence.visibility in (HIT, FREE)):
                radius = max(radius, self.reading.search_radius(old))
            if length(new.position - old.position) < radius:
                return True
        return False


cdef void choose_predecessor(StoredPoint new, StoredPoint old):
    """Of the old points that offer their history, prefer a stationary one, then the nearest."""
    cdef StoredPoint chosen = new.predecessor
    if chosen is None or (is_stationary(old) and not is_stationary(chosen)):
        new.predecessor = old
    elif is_stationary(old) == is_stationary(chosen):
        if length(new.position - old.anchor) < length(new.position - chosen.anchor):
            new.predecessor = old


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
