# A sensor's latest observation, and how far from its stored position it may show an old point.

cdef double MAX_INTERVAL = 0.5  # s; a longer gap between two observations counts as this long


@cython.final
cdef class Reading:
    """The beams of one observation, with the robot's pose and its motion since the last."""

    cdef Beams beams
    cdef bint is_scan  # from a LaserScan, and not from a cloud
    cdef bint is_omnidirectional
    cdef Point robot_position, robot_heading
    cdef double shift_distortion, turn_distortion, late_turn
    cdef double elapsed, travel, turn, shift_drift, turn_drift  # since the previous observation

    def __init__(self, beams, viewpoint, previous, double interval, is_scan, is_omnidirectional):
        self.beams, self.is_scan, self.is_omnidirectional = beams, is_scan, is_omnidirectional
        self.elapsed = min(max(interval, 1e-3), MAX_INTERVAL)
        x, y, yaw = viewpoint.pose
        self.robot_position, self.robot_heading = complex(x, y), rotation(yaw)
        self.shift_distortion, self.turn_distortion = viewpoint.distortion
        self.late_turn = max(self.turn_distortion, viewpoint.late_turn)
        self.shift_drift, self.turn_drift = viewpoint.drift.since(previous.drift)
        x, y, yaw = viewpoint.pose.relative_to(previous.pose)
        self.travel, self.turn = length(complex(x, y)), fabs(yaw)

    cdef Point to_robot(self, Point position):
        return (position - self.robot_position) * self.robot_heading.conjugate()

    cdef Point to_fixed(self, Point local):
        return local * self.robot_heading + self.robot_position

    cdef Evidence evidence_of(self, StoredPoint point):
        return self.beams.examine(self.to_robot(point.position), 0, self.search_radius(point))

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


cdef inline Point rotation(double angle):
    return cos(angle) + 1j * sin(angle)
