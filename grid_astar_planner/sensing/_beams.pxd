# cython: language_level=3
cimport cython
from libc.math cimport sqrt

ctypedef double complex Point

cdef enum Visibility:
    UNKNOWN  # the reading says nothing of the place
    HIT  # a beam returns from it
    FREE  # all beams round it return from beyond
    OCCLUDED  # its beam returns from something nearer
    NO_RETURN  # the sensor looks at it and gets nothing back: open space, or a dark thing

cdef struct Ray:
    Py_ssize_t beam, row
    double distance  # m from the sensor to the place, along the floor
    double depth

cdef struct Evidence:
    Ray ray
    Visibility visibility
    bint is_lit  # all beams round it have a return
    double miss  # m; the least difference between their ranges and its distance
    Py_ssize_t gap_start, gap_size  # the nearest silent beams, if they are a gap in the background


@cython.final
cdef class Beams:
    cdef const double[:, :] depths
    cdef Py_ssize_t count
    cdef Point origin, first
    cdef double step, pitch, range_min, range_max

    cdef Py_ssize_t within(self, double angle)
    cdef inline double depth(self, Py_ssize_t beam, Py_ssize_t row)
    cdef Ray ray_to(self, Point place, double height)
    cdef Evidence examine(self, Point place, double height, double aside)
    cdef void find_gap(self, Evidence* found, Py_ssize_t beam)


cdef inline Py_ssize_t wrapped(Py_ssize_t beam, Py_ssize_t count):
    """Return the number of a beam that may be up to a turn too far either way."""
    return beam + count if beam < 0 else beam - count if beam >= count else beam


cdef inline double length(Point a):
    return sqrt(a.real * a.real + a.imag * a.imag)
