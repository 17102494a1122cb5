# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The loops over the beams round each point. They hold no rule and no limit.

`ranges` is [beam, elevation] for a full turn: 0 is out of view, inf is silent, and NaN is no
information. A point's window is the beams up to `sides` from its own, in its own row.
"""

from libc.math cimport INFINITY, fabs

import numpy as np


cdef inline Py_ssize_t wrapped(Py_ssize_t beam, Py_ssize_t count):
    return beam + count if beam < 0 else beam - count if beam >= count else beam


cdef Py_ssize_t gap_at(const double[:, :] ranges, Py_ssize_t beam, Py_ssize_t row, double beyond):
    """Count the silent beams in a row with this one, if those at both ends run on `beyond`."""
    cdef Py_ssize_t count = ranges.shape[0], size = 1, direction, other
    for direction in range(-1, 2, 2):
        other = wrapped(beam + direction, count)
        while not ranges[other, row] < INFINITY and size < count // 2:
            other, size = wrapped(other + direction, count), size + 1
        if not beyond < ranges[other, row] < INFINITY:
            return 0
    return size


def survey_windows(
    const double[:, :] ranges,
    const Py_ssize_t[:] beams,
    const Py_ssize_t[:] rows,
    const double[:] sides,
    const double[:] distances,
):
    """Return six arrays, which tell of each point's window:

    its nearest return; the least difference between a return and the point's distance; how many
    beams are silent; how many show nothing; the silent beam nearest to its middle; and `gap_at` that.
    """
    results = np.empty((6, beams.shape[0]))
    cdef double[:, ::1] result = results
    cdef Py_ssize_t count = ranges.shape[0], k, turn, beam, silent, unseen, gap, gap_beam
    cdef double value, nearest, miss
    for k in range(beams.shape[0]):
        nearest = miss = INFINITY
        silent = unseen = gap = gap_beam = 0
        for turn in range(2 * <Py_ssize_t>min(sides[k], (count - 1) // 2) + 1):
            beam = wrapped(beams[k] + (turn // 2 if turn % 2 == 0 else -(turn // 2) - 1), count)
            value = ranges[beam, rows[k]]
            if value == INFINITY:
                if not silent:
                    gap_beam, gap = beam, gap_at(ranges, beam, rows[k], distances[k])
                silent += 1
            elif value > 0:
                nearest, miss = min(nearest, value), min(miss, fabs(value - distances[k]))
            else:
                unseen += 1
        result[0, k], result[1, k] = nearest, miss
        result[2, k], result[3, k], result[4, k], result[5, k] = silent, unseen, gap_beam, gap
    return results


def windows_run_on(
    const double[:, :] ranges,
    const Py_ssize_t[:] beams,
    const Py_ssize_t[:] rows,
    const double[:] sides,
    const double[:] distances,
):
    """Tell for each point whether every beam of its window is silent or reaches its distance."""
    flags = np.ones(beams.shape[0], np.uint8)
    cdef unsigned char[::1] runs_on = flags
    cdef Py_ssize_t count = ranges.shape[0], k, side
    for k in range(beams.shape[0]):
        for side in range(<Py_ssize_t>min(sides[k], (count - 1) // 2) + 1):
            if not (
                ranges[wrapped(beams[k] - side, count), rows[k]] >= distances[k]
                and ranges[wrapped(beams[k] + side, count), rows[k]] >= distances[k]
            ):
                runs_on[k] = False
                break
    return flags.view(np.bool_)


def fill_windows(
    const double[:, :] ranges,
    const Py_ssize_t[:] beams,
    const Py_ssize_t[:] rows,
    const double[:] sides,
    const double[:] distances,
):
    """Return for each beam the least distance of a point in whose window it has no return."""
    filled = np.full(ranges.shape[0], INFINITY)
    cdef double[::1] least = filled
    cdef Py_ssize_t count = ranges.shape[0], k, side, offset, beam
    cdef double value
    for k in range(beams.shape[0]):
        side = <Py_ssize_t>min(sides[k], count // 2)
        for offset in range(-side, side + 1):
            beam = wrapped(beams[k] + offset, count)
            value = ranges[beam, rows[k]]
            if not 0 < value < INFINITY:
                least[beam] = min(least[beam], distances[k])
    return filled


def find_surfaces(const double[:] ranges, double step):
    """Return [2, beam] for a turn: how many beams meet the same surface, and the middle one.

    A surface ends where the range changes by `step` from one beam to the next.
    """
    surfaces = np.zeros((2, ranges.shape[0]), np.intp)
    cdef Py_ssize_t[:, ::1] surface = surfaces
    cdef Py_ssize_t count = ranges.shape[0], start = 0, first, end, k
    while start < count - 1 and fabs(ranges[start] - ranges[wrapped(start - 1, count)]) < step:
        start += 1
    first = start
    for end in range(start + 1, start + count + 1):
        if end < start + count and fabs(ranges[end % count] - ranges[(end - 1) % count]) < step:
            continue
        for k in range(first, end):
            surface[0, k % count], surface[1, k % count] = end - first, (first + end) // 2 % count
        first = end
    return surfaces
