# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The geometry loops that run over every point of a scan. They hold no safety rule or limit.

An outline is its corners, counter-clockwise; a single corner has no edges. Each edge has a frame
of its own, which starts at its first corner: the real axis points out of the body, and the
imaginary axis runs along the edge.
"""

from libc.math cimport INFINITY, M_PI, atan2, copysign, cos, fabs, floor, sin, sqrt

import numpy as np

ctypedef double complex Point

cdef double TURN = 2 * M_PI
cdef double ROUNDING = 1e-9


cdef inline double square(Point a):
    return a.real * a.real + a.imag * a.imag


cdef inline bint turns_through(double turn, Point start, Point end):
    """Tell whether rotating `start` by `turn` rad passes the direction of `end`."""
    cdef Point ratio = end * start.conjugate()
    cdef double angle = copysign(1, turn) * atan2(ratio.imag, ratio.real)
    return angle - TURN * floor(angle / TURN) <= fabs(turn)


cdef inline bint is_on_edge(double along, double length):
    return -ROUNDING <= along <= length + ROUNDING


cdef inline double edge_from(const Point[:] corners, Py_ssize_t corner, Point* to_edge):
    """Return the edge's length, and set the rotation into its frame."""
    cdef Point span = corners[(corner + 1) % corners.shape[0]] - corners[corner]
    cdef double length = sqrt(square(span))
    to_edge[0] = 1j * span.conjugate() * (1 / length)
    return length


def signed_distances(const Point[:] corners, const Point[:] points):
    """Return each point's distance from a polygon, negative inside."""
    squares, signs = np.full(points.shape[0], INFINITY), np.ones(points.shape[0])
    cdef double[::1] least = squares, sign = signs
    cdef Py_ssize_t corner, k
    cdef Point start, end, point, local, to_edge = 0
    cdef double length, beyond
    for corner in range(corners.shape[0]):
        start, end = corners[corner], corners[(corner + 1) % corners.shape[0]]
        length = edge_from(corners, corner, &to_edge)
        for k in range(points.shape[0]):
            point = points[k]
            local = (point - start) * to_edge
            beyond = max(-local.imag, local.imag - length, 0)
            least[k] = min(least[k], local.real * local.real + beyond * beyond)
            # A point is inside if a ray from it along +x crosses an odd number of edges.
            if (start.imag <= point.imag) != (end.imag <= point.imag):
                if (local.real < 0) == (end.imag > start.imag):
                    sign[k] = -sign[k]
    return signs * np.sqrt(squares)


def line_hits(const Point[:] corners, const Point[:] points, const double[:] gaps, Point shift):
    """Tell which points come within their gap of an outline that moves by `shift`."""
    flags = np.zeros(points.shape[0], np.uint8)
    cdef unsigned char[::1] is_hit = flags
    cdef Py_ssize_t corner, k
    cdef Point offset, local, run, to_edge = 0
    cdef double length, part
    for corner in range(corners.shape[0]):
        for k in range(points.shape[0]):
            offset = points[k] - corners[corner]
            part = min(max((offset * shift.conjugate()).real / square(shift), 0), 1)
            is_hit[k] |= sqrt(square(offset - part * shift)) < gaps[k]
        if corners.shape[0] > 1:
            length = edge_from(corners, corner, &to_edge)
            run = shift * to_edge
            for k in range(points.shape[0]):
                local = (points[k] - corners[corner]) * to_edge
                if 0 < local.real - gaps[k] < run.real:
                    part = (local.real - gaps[k]) / run.real
                    is_hit[k] |= is_on_edge(local.imag - part * run.imag, length)
    return flags.view(np.bool_)


def arc_hits(
    const Point[:] corners, const Point[:] points, const double[:] gaps, Point pivot, double turn
):
    """Tell which points come within their gap of an outline that turns about `pivot`."""
    flags = np.zeros(points.shape[0], np.uint8)
    cdef unsigned char[::1] is_hit = flags
    cdef Py_ssize_t corner, k
    cdef Point to_corner, end, to_point, centre, to_edge = 0
    cdef double radius, length, across, along
    cdef bint is_near_end
    for corner in range(corners.shape[0]):
        to_corner = corners[corner] - pivot
        end, radius = to_corner * (cos(turn) + 1j * sin(turn)), sqrt(square(to_corner))
        for k in range(points.shape[0]):
            to_point = points[k] - pivot
            if fabs(sqrt(square(to_point)) - radius) < gaps[k]:
                is_near_end = sqrt(square(to_point - end)) < gaps[k]
                is_hit[k] |= is_near_end or turns_through(turn, to_corner, to_point)
        if corners.shape[0] > 1:
            # Seen from the robot, a point circles the pivot. Find where it crosses inwards.
            length = edge_from(corners, corner, &to_edge)
            centre = -to_corner * to_edge
            for k in range(points.shape[0]):
                to_point, across = (points[k] - pivot) * to_edge, gaps[k] - centre.real
                if square(to_point) > across * across:
                    along = -copysign(sqrt(square(to_point) - across * across), turn)
                    if is_on_edge(centre.imag + along, length):
                        is_hit[k] |= turns_through(turn, across + 1j * along, to_point)
    return flags.view(np.bool_)


def distances_from(Point centre, const Point[:] points):
    """Return np.abs(points - centre), in a third of the time."""
    distances = np.empty(points.shape[0])
    cdef double[::1] distance = distances
    cdef Py_ssize_t k
    for k in range(points.shape[0]):
        distance[k] = sqrt(square(points[k] - centre))
    return distances


def distances_to_nearest(const Point[:] points, const Point[:] others):
    """Return how far each point is from the nearest of `others`; infinite if there is none."""
    distances = np.empty(points.shape[0])
    cdef double[::1] distance = distances
    cdef Py_ssize_t k, other
    cdef double least
    for k in range(points.shape[0]):
        least = INFINITY
        for other in range(others.shape[0]):
            least = min(least, square(points[k] - others[other]))
        distance[k] = sqrt(least)
    return distances


def counts_around(flags, const Py_ssize_t[:] centres, Py_ssize_t side):
    """Count the true `flags` within `side` entries of each of `centres`. Indices wrap around."""
    cdef const unsigned char[:] flag = flags.view(np.uint8)
    cdef Py_ssize_t size = flag.shape[0], k, first, end
    counts = np.empty(centres.shape[0], np.intp)
    cdef Py_ssize_t[::1] count = counts, before = np.zeros(size + 1, np.intp)
    for k in range(size):
        before[k + 1] = before[k] + flag[k]
    side = min(side, (size - 1) // 2)
    for k in range(centres.shape[0]):
        first, end = centres[k] - side, centres[k] + side + 1
        count[k] = before[min(end, size)] - before[max(first, 0)]
        count[k] += before[max(end - size, 0)] + before[size] - before[size + min(first, 0)]
    return counts


def nearest_within(const Point[:] points, const Point[:] others, double radius):
    """Return for each point the index of the nearest of `others` within `radius`, or else -1."""
    # The sort axis is oblique, because walls tend to run along x or y and would share one key.
    keys = (np.asarray(others) * (0.8 - 0.6j)).real
    ranking = keys.argsort()
    cdef const Py_ssize_t[:] order = ranking
    cdef const double[:] key = keys[ranking]
    indices = np.full(points.shape[0], -1, np.intp)
    cdef Py_ssize_t[::1] index = indices
    cdef Py_ssize_t k, low, high, middle
    cdef double along, least, distance
    for k in range(points.shape[0]):
        along, least = 0.8 * points[k].real + 0.6 * points[k].imag, radius * radius
        low, high = 0, others.shape[0]
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if key[middle] < along - radius else (low, middle)
        while low < others.shape[0] and key[low] <= along + radius:
            distance = square(points[k] - others[order[low]])
            if distance < least:
                least, index[k] = distance, order[low]
            low += 1
    return indices
