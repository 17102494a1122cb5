# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""Ray tracing: what an observation shows at a point, and the other loops over its beams."""

cimport cython
from libc.math cimport INFINITY, M_PI, atan2, fabs, fmin, rint

import numpy as np

RANGE_NOISE = 0.03  # m by which two measurements of one surface may differ
TOUCHING = 1e-6  # m; the distance given to an obstacle that is too close to measure

cdef double NOISE = RANGE_NOISE, MIN_DISTANCE = TOUCHING
cdef double MIN_WIDTH = 0.008  # m; a narrower run of beams without a return hides no obstacle
cdef double RELIABLE_RANGE = 0.95  # of range_max; beyond it, returns come and go


@cython.final
cdef class Beams:
    """An observation's rays. Points are in the robot's frame, and heights are above the sensor.

    `depths` is [beam, elevation] for a full turn from the direction `first`, in steps of `step`
    rad: 0 is out of view, inf is no return, NaN is invalid, and -1 is behind a load's leg.
    """

    def __init__(self, depths, origin, first, step, near, far):
        self.depths, self.count, self.origin = depths, len(depths), origin
        self.first_direction, self.step, self.resolution = first, step, abs(step)
        self.range_min, self.range_max = near, far

    cdef Py_ssize_t count_within(self, double angle):
        """Count the beams up to `angle` to one side of a beam."""
        return <Py_ssize_t>min((self.count - 1) // 2, angle / self.resolution + 0.5)

    cdef inline double depth(self, Py_ssize_t beam, Py_ssize_t row):
        return self.depths[wrapped(beam, self.count), row]

    cdef Ray ray_to(self, Point point, double height):
        cdef Point offset = (point - self.origin) * self.first_direction.conjugate()
        cdef double steps = atan2(offset.imag, offset.real) / self.step
        cdef double distance = max(MIN_DISTANCE, length(offset))
        cdef double level = (height / (distance + fabs(height)) + 1) / 2
        steps += 2 * M_PI / self.resolution if steps < 0 else 0
        # The conditions keep a NaN from becoming an index.
        cdef Py_ssize_t beam = <Py_ssize_t>rint(steps) % self.count if steps >= 0 else 0
        cdef Py_ssize_t row = <Py_ssize_t>(level * self.depths.shape[1]) if 0 < level < 1 else 0
        return Ray(beam, row, distance, self.depths[beam, row])

    cdef Evidence examine(self, Point point, double height, double lateral_error):
        """Classify a point that may truly lie up to `lateral_error` m to either side."""
        cdef Ray ray = self.ray_to(point, height)
        cdef Evidence evidence = Evidence(ray, UNKNOWN, False, False, INFINITY, 0, 0)
        cdef double depth, nearest = INFINITY, range_error = INFINITY
        cdef double spacing = ray.distance * self.resolution
        cdef Py_ssize_t side = self.count_within(lateral_error / ray.distance)
        cdef Py_ssize_t offset, no_returns = 0, without_range = 0
        for offset in range(-side, side + 1):
            depth = self.depths[wrapped(ray.beam + offset, self.count), ray.row]
            if 0 < depth < INFINITY:
                nearest = fmin(nearest, depth)
                range_error = fmin(range_error, fabs(depth - ray.distance))
            else:
                without_range += 1
                evidence.is_shaded |= depth < 0
                no_returns += depth == INFINITY
        if no_returns:
            self.find_gap(&evidence)

        evidence.range_error = range_error
        evidence.all_returned = without_range * spacing < MIN_WIDTH and nearest < INFINITY
        is_hit_nearby = evidence.all_returned and evidence.range_error <= NOISE
        if fabs(ray.depth - ray.distance) <= NOISE or is_hit_nearby:
            evidence.visibility = HIT
        elif 0 < ray.depth < ray.distance:
            evidence.visibility = OCCLUDED
        elif evidence.all_returned:
            evidence.visibility = FREE if nearest > ray.distance else UNKNOWN
        elif no_returns and ray.depth > 0 and self.range_min < ray.distance < self.range_max:
            evidence.visibility = NO_RETURN
        return evidence

    cdef void find_gap(self, Evidence* evidence):
        """Note the nearest run of beams without a return, if it is a gap in a background.

        A background lies beyond the point, and is at least as wide as the gap on both sides.
        """
        cdef Py_ssize_t row = evidence.ray.row, offset = 0, k
        while self.depth(evidence.ray.beam + offset, row) != INFINITY:
            offset = -offset if offset < 0 else -offset - 1  # from the middle outwards
        cdef Py_ssize_t beam = wrapped(evidence.ray.beam + offset, self.count)
        cdef Py_ssize_t before = beam - 1, after = beam + 1
        while not self.depth(before, row) < INFINITY and after - before < self.count // 2:
            before -= 1
        while not self.depth(after, row) < INFINITY and after - before < self.count // 2:
            after += 1
        for k in range(after - before - 1):
            if INFINITY in (self.depth(before - k, row), self.depth(after + k, row)):
                return
        if self.depth(before, row) > evidence.ray.distance < self.depth(after, row):
            evidence.gap_start = wrapped(before + 1, self.count)
            evidence.gap_size = after - before - 1

    def rays(self, const Point[:] points, const double[:] heights):
        """Return the beam, the distance and the depth of the ray to each point."""
        beams, lengths = np.empty(len(points), np.intp), np.empty((2, len(points)))
        cdef Py_ssize_t[::1] beam = beams
        cdef double[:, ::1] length = lengths
        cdef Ray ray
        for k in range(points.shape[0]):
            ray = self.ray_to(points[k], heights[k])
            beam[k], length[0, k], length[1, k] = ray.beam, ray.distance, ray.depth
        return (beams, *lengths)

    def examine_each(self, const Point[:] points, const double[:] heights, const double[:] errors):
        """Return masks for HIT, FREE, OCCLUDED and NO_RETURN, and the width of each gap in m."""
        results, gaps = np.empty(len(points), np.intp), np.empty(len(points))
        cdef Py_ssize_t[::1] visibility = results
        cdef double[::1] gap = gaps
        cdef Evidence evidence
        for k in range(points.shape[0]):
            evidence = self.examine(points[k], heights[k], errors[k])
            visibility[k] = evidence.visibility
            gap[k] = evidence.gap_size * evidence.ray.distance * self.resolution
        return results == HIT, results == FREE, results == OCCLUDED, results == NO_RETURN, gaps

    def are_clear(self, const Point[:] points, const double[:] heights, double shift, double turn):
        """Tell for each point whether all beams near it end beyond it or have no return.

        That must hold for `shift` m all round the point, and `turn` rad to either side.
        """
        flags = np.zeros(len(points), np.uint8)
        cdef unsigned char[::1] is_clear = flags
        cdef Py_ssize_t k, side, offset
        cdef Ray ray
        for k in range(points.shape[0]):
            ray = self.ray_to(points[k], heights[k])
            if not self.range_min + shift < ray.distance < RELIABLE_RANGE * self.range_max:
                continue
            side = self.count_within(shift / ray.distance + turn + self.resolution / 2)
            for offset in range(-side, side + 1):
                if not self.depth(ray.beam + offset, ray.row) >= ray.distance + shift:
                    break
            else:
                is_clear[k] = True
        return flags.view(np.bool_)


def nearest_per_group(const double[:] ranges, Py_ssize_t group, double within):
    """Return the shortest of every `group` consecutive beams, if above 0 and below `within`."""
    beams = np.empty(len(ranges) // group + 1, np.intp)
    cdef Py_ssize_t[::1] chosen = beams
    cdef Py_ssize_t beam, count = 0
    for beam in range(ranges.shape[0]):
        if not 0 < ranges[beam] < within:
            continue
        if not count or chosen[count - 1] // group != beam // group:
            chosen[count], count = beam, count + 1
        elif ranges[beam] < ranges[chosen[count - 1]]:
            chosen[count - 1] = beam
    return beams[:count]
