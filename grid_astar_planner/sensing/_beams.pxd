# cython: language_level=3
cimport cython
from libc.math cimport sqrt

ctypedef double complex Point

cdef enum Visibility:
    UNKNOWN  # the observation says nothing about the point
    HIT  # a beam returns from the point
    FREE  # all beams near the point return from beyond it
    OCCLUDED  # the point's beam returns from something nearer
    NO_RETURN  # the point is in view and nothing returns: open space, or a dark surface

cdef struct Ray:
    Py_ssize_t beam, row
    double distance  # m from the sensor to the point, along the floor
    double depth  # what the sensor measured on this ray; see `Beams`

cdef struct Evidence:
    Ray ray
    Visibility visibility
    bint all_returned  # all beams near the point have a return
    bint is_shaded  # some of them meet a leg of the robot's load
    double range_error  # m; the least difference between their ranges and the point's distance
    Py_ssize_t gap_start, gap_size  # the nearest run of beams without a return; see `find_gap`


@cython.final
cdef class Beams:
    cdef const double[:, :] depths
    cdef Py_ssize_t count
    cdef Point origin, first_direction
    cdef double step, resolution, range_min, range_max  # `resolution` is `step` without its sign

    cdef Py_ssize_t count_within(self, double angle)
    cdef inline double depth(self, Py_ssize_t beam, Py_ssize_t row)
    cdef Ray ray_to(self, Point point, double height)
    cdef Evidence examine(self, Point point, double height, double lateral_error)
    cdef void find_gap(self, Evidence* evidence)


cdef inline Py_ssize_t wrapped(Py_ssize_t beam, Py_ssize_t count):
    """Wrap a beam index that may be up to a full turn out of range."""
    return beam + count if beam < 0 else beam - count if beam >= count else beam


cdef inline double length(Point a):
    return sqrt(a.real * a.real + a.imag * a.imag)
