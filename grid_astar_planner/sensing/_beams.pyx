# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The one rule for what a reading says of a place, and the other loops over its beams."""

cimport cython
from libc.math cimport INFINITY, M_PI, atan2, fabs, rint

import numpy as np

RANGE_NOISE = 0.03  # m by which two readings of one surface may differ
TOUCHING = 1e-6  # m; the distance of what is too close to measure

cdef double NOISE = RANGE_NOISE, NEAREST = TOUCHING
cdef double THINNEST = 0.008  # m; beams without a return that are narrower than this hide nothing
cdef double FRINGE = 0.95  # of range_max, beyond which returns come and go


@cython.final
cdef class Beams:
    """A reading's lines of sight. Places are in the robot's frame, and heights above the sensor.

    `depths` is [beam, elevation] for a full turn from the direction `first`, in steps of `step`
    rad: 0 is out of view, inf is silent, and NaN is no information.
    """

    def __init__(self, depths, origin, first, step, near, far):
        self.depths, self.count, self.origin, self.first = depths, len(depths), origin, first
        self.step, self.pitch = step, abs(step)
        self.range_min, self.range_max = near, far

    cdef Py_ssize_t within(self, double angle):
        """Count the beams up to `angle` to one side of a beam."""
        return <Py_ssize_t>min((self.count - 1) // 2, angle / self.pitch + 0.5)

    cdef inline double depth(self, Py_ssize_t beam, Py_ssize_t row):
        return self.depths[wrapped(beam, self.count), row]

    cdef Ray ray_to(self, Point place, double height):
        cdef Point offset = (place - self.origin) * self.first.conjugate()
        cdef double steps = atan2(offset.imag, offset.real) / self.step
        cdef double distance = max(NEAREST, length(offset))
        cdef double share = (height / (distance + fabs(height)) + 1) / 2
        steps += 2 * M_PI / self.pitch if steps < 0 else 0
        # The conditions keep a NaN from becoming an index.
        cdef Py_ssize_t beam = <Py_ssize_t>rint(steps) % self.count if steps >= 0 else 0
        cdef Py_ssize_t row = <Py_ssize_t>(share * self.depths.shape[1]) if 0 < share < 1 else 0
        return Ray(beam, row, distance, self.depths[beam, row])

    cdef Evidence examine(self, Point place, double height, double aside):
        """Say what it shows at a place, which may truly lie up to `aside` m to either side."""
        cdef Ray ray = self.ray_to(place, height)
        cdef Evidence found = Evidence(ray, UNKNOWN, False, INFINITY, 0, 0)
        cdef double depth, nearest = INFINITY, spacing = ray.distance * self.pitch
        cdef Py_ssize_t k, offset, silent = 0, blank = 0
        for k in range(2 * self.within(aside / ray.distance) + 1):
            offset = -((k + 1) // 2) if k % 2 else k // 2  # from the middle outwards
            depth = self.depth(ray.beam + offset, ray.row)
            if 0 < depth < INFINITY:
                nearest = min(nearest, depth)
                found.miss = min(found.miss, fabs(depth - ray.distance))
            else:
                blank, silent = blank + 1, silent + (depth == INFINITY)
                if depth == INFINITY and silent == 1:
                    self.find_gap(&found, wrapped(ray.beam + offset, self.count))

        found.is_lit = blank * spacing < THINNEST and nearest < INFINITY
        if fabs(ray.depth - ray.distance) <= NOISE or (found.is_lit and found.miss <= NOISE):
            found.visibility = HIT
        elif 0 < ray.depth < ray.distance:
            found.visibility = OCCLUDED
        elif found.is_lit:
            found.visibility = FREE if nearest > ray.distance else UNKNOWN
        elif silent and ray.depth > 0 and self.range_min < ray.distance < self.range_max:
            found.visibility = NO_RETURN
        return found

    cdef void find_gap(self, Evidence* found, Py_ssize_t beam):
        """Note the run of beams without a return round this one, if it is a gap in a background.

        A background lies beyond the place, and is at least as wide as the gap on both sides.
        """
        cdef Py_ssize_t row = found.ray.row, before = beam - 1, after = beam + 1, k
        while not self.depth(before, row) < INFINITY and after - before < self.count // 2:
            before -= 1
        while not self.depth(after, row) < INFINITY and after - before < self.count // 2:
            after += 1
        for k in range(after - before - 1):
            if INFINITY in (self.depth(before - k, row), self.depth(after + k, row)):
                return
        if self.depth(before, row) > found.ray.distance < self.depth(after, row):
            found.gap_start, found.gap_size = wrapped(before + 1, self.count), after - before - 1

    def rays(self, const Point[:] places, const double[:] heights):
        """Return the beam, the row, the distance and the depth of the ray to each place."""
        indices, lengths = np.empty((2, len(places)), np.intp), np.empty((2, len(places)))
        cdef Py_ssize_t[:, ::1] index = indices
        cdef double[:, ::1] length = lengths
        cdef Ray ray
        for k in range(places.shape[0]):
            ray = self.ray_to(places[k], heights[k])
            index[0, k], index[1, k] = ray.beam, ray.row
            length[0, k], length[1, k] = ray.distance, ray.depth
        return (*indices, *lengths)

    def examine_each(self, const Point[:] places, const double[:] heights, const double[:] asides):
        """Return flags for hit, free, hidden and silent, and the width of each gap in m."""
        sights, gaps = np.empty(len(places), np.intp), np.empty(len(places))
        cdef Py_ssize_t[::1] visibility = sights
        cdef double[::1] gap = gaps
        cdef Evidence found
        for k in range(places.shape[0]):
            found = self.examine(places[k], heights[k], asides[k])
            visibility[k], gap[k] = found.visibility, found.gap_size * found.ray.distance * self.pitch
        return sights == HIT, sights == FREE, sights == OCCLUDED, sights == NO_RETURN, gaps

    def run_past(self, const Point[:] places, const double[:] heights, double slack, double turn):
        """Tell which places lie where all beams are silent or run on.

        That must hold for `slack` m all round each, and `turn` rad to either side.
        """
        flags = np.zeros(len(places), np.uint8)
        cdef unsigned char[::1] is_clear = flags
        cdef Py_ssize_t k, side, offset
        cdef Ray ray
        for k in range(places.shape[0]):
            ray = self.ray_to(places[k], heights[k])
            if not self.range_min + slack < ray.distance < FRINGE * self.range_max:
                continue
            side = self.within(slack / ray.distance + turn + self.pitch / 2)
            for offset in range(-side, side + 1):
                if not self.depth(ray.beam + offset, ray.row) >= ray.distance + slack:
                    break
            else:
                is_clear[k] = True
        return flags.view(np.bool_)


def nearest_of_each(const double[:] ranges, Py_ssize_t group, double within):
    """Return the shortest beam of each `group` in a row, if it is above 0 and below `within`."""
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
