# The returns of the latest observation, and the history that they inherit from old points.


@cython.final
cdef class NewPoints:
    """A point for each of a reading's hits, in their order."""

    cdef Reading reading
    cdef list points
    cdef list by_beam  # the head of each beam's linked list of points
    cdef double same_place  # m between two returns that count as from one place

    def __init__(self, Reading reading, hits, const double[:] ranges, matches):
        cdef const Point[:] positions = hits.points
        cdef const double[:] heights = hits.heights
        cdef const Py_ssize_t[:] hit_beams = hits.beams
        cdef Beams beams = reading.beams
        cdef Py_ssize_t k, beam, start = 0, size = 0  # the current surface spans `size` beams
        cdef Point centre = 0
        cdef StoredPoint new
        self.reading, self.points, self.by_beam = reading, [], [None] * beams.count
        cdef double error = reading.shift_distortion + reading.shift_drift + reading.turn_drift
        self.same_place = max(SAME_PLACE, error)
        for k in range(positions.shape[0]):
            beam, new = hit_beams[k], StoredPoint.__new__(StoredPoint)
            if wrapped(beam - start, beams.count) >= size:  # another surface begins
                start = wrapped(beam - beams_on_surface(ranges, beam, -1), beams.count)
                size = 1 + beams_on_surface(ranges, start, 1)
                centre = beams.first_direction * rotation((start + size // 2) * beams.step)
                centre = beams.origin + centre * ranges[wrapped(start + size // 2, beams.count)]
            new.position = new.anchor = reading.to_fixed(positions[k])
            new.surface_centre = reading.to_fixed(centre)
            new.surface_width = new.usual_width = size * beams.resolution * ranges[beam]
            new.height, new.seen_for = heights[k], reading.elapsed
            new.shift_distortion = reading.shift_distortion
            new.turn_distortion, new.late_turn = reading.turn_distortion, reading.late_turn
            if reading.is_lidar:  # `CloudReader` has already dropped a cloud's outliers
                new.is_single_beam = is_single_beam(ranges, beam, beams.resolution)
            else:
                new.lidar_match = matches.positions[k]
                new.matched_for = reading.elapsed * (1 if matches.is_same_obstacle[k] else -1)
            new.next_on_beam, self.by_beam[beam] = self.by_beam[beam], new
            self.points.append(new)

    cdef void find_successors(self, StoredPoint old):
        """Offer an old point's history to the new points at its anchor.

        A stationary obstacle stays so even if a distorted scan shows it further from the anchor.
        """
        if not self.offer_history(old, self.same_place, False):
            if is_stationary(old) and old.evidence.visibility in (HIT, FREE):
                self.offer_history(old, min(self.reading.search_radius(old), WIDEST_LEG), True)

    cdef bint offer_history(self, StoredPoint old, double radius, bint only_nearest):
        """Return whether any new point lies within `radius` of the old point's anchor."""
        cdef Ray ray = self.reading.beams.ray_to(self.reading.to_robot(old.anchor), 0)
        cdef Py_ssize_t offset, side = self.reading.beams.count_within(2 * radius / ray.distance)
        cdef StoredPoint new, nearest = None
        for offset in range(-side, side + 1):
            new = self.by_beam[wrapped(ray.beam + offset, self.reading.beams.count)]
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
