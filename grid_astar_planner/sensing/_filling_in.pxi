# Which beams a kept point fills in.


@cython.final
cdef class RememberedRanges:
    """For each beam of a reading, the range of the nearest point that fills it in, or inf."""

    cdef Reading reading
    cdef double[::1] ranges

    def __init__(self, Reading reading):
        self.reading, self.ranges = reading, np.full(reading.beams.count, INFINITY)

    cdef void fill_in(self, StoredPoint point, double clearance):
        """Put the point on the beams without a return, wherever its errors allow it to be."""
        cdef Reading reading = self.reading
        cdef Evidence evidence = point.evidence
        cdef bint is_shadow = casts_shadow(reading, point)
        cdef bint may_be_dust = not (point.is_confirmed or point.is_out_of_view or is_shadow)
        if evidence.visibility == OCCLUDED or (evidence.visibility == NO_RETURN and may_be_dust):
            return
        cdef Point local = reading.to_robot(point.position), extreme
        cdef Py_ssize_t k, beam
        self.fill_around(evidence.ray, NOISE / 2 / evidence.ray.distance)
        # A leg fills its whole shadow. A point that may belong to a visible surface beside the
        # shadow fills it only as far as the point's errors reach.
        cdef double reach = INFINITY
        if has_return_nearby(point):
            reach = reading.search_radius(point)
        cdef Py_ssize_t side = reading.beams.count_within(reach / evidence.ray.distance)
        for k in range(evidence.gap_size if is_shadow and point.surface_width < WIDEST_LEG else 0):
            beam = wrapped(evidence.gap_start + k, reading.beams.count)
            if wrapped(beam - evidence.ray.beam + side, reading.beams.count) <= 2 * side:
                self.ranges[beam] = min(self.ranges[beam], evidence.ray.distance)

        # Spread the point by its errors: forwards, backwards, towards the robot, and in bearing.
        cdef double shift = point.shift_error, turn = point.turn_error
        cdef double lateral = point.lateral_error
        if point.is_out_of_view:
            shift, turn = shift + point.shift_distortion, turn + point.turn_distortion
            lateral += point.shift_distortion * reading.is_omnidirectional
        elif has_return_nearby(point):
            return
        turn = min(M_PI, turn + lateral * fabs(local.real) / length(local) ** 2)
        shift, lateral = min(shift, clearance), min(lateral, clearance)
        cdef Ray ray
        for extreme in (local + shift, local - shift, local * (1 - lateral / length(local))):
            for k in range(-2, 3):  # each ray covers a fifth of the bearings
                ray = reading.beams.ray_to(extreme * rotation(turn * k * 2 / 5), point.height)
                if not point.is_out_of_view:
                    self.fill_around(ray, turn / 5)
                elif ray.depth == 0 or ray.distance < reading.beams.range_min + NOISE:
                    self.fill_around(ray, turn / 5 + NOISE / 2 / ray.distance)

    cdef void fill_around(self, Ray ray, double angle):
        cdef Beams beams = self.reading.beams
        cdef Py_ssize_t offset, beam, side = beams.count_within(angle)
        for offset in range(-side, side + 1):
            beam = wrapped(ray.beam + offset, beams.count)
            if ray.distance < self.ranges[beam]:
                if not 0 < beams.depths[beam, ray.row] < INFINITY:
                    self.ranges[beam] = ray.distance
