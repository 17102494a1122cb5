# cython: boundscheck=False, wraparound=False, cdivision=True
"""The one rule for one-way lanes, which every search and check uses. Lengths are in cells."""

from libc.math cimport INFINITY, fabs, sqrt

cdef enum:
    NEAR_LANE = 512  # NEAR_LANE_BIT of moves.py; the rule applies only in cells that have it

cdef enum Slant:
    FREE_SLANT  # 0, for the grid's steps, which have only eight directions
    COSTLY_SLANT  # a negative number
    BRIEF_SLANT  # the same, but only on the line between the lanes, or a robot could tack upstream

cdef struct Lane:
    double x, y, dx, dy  # its middle, and its direction as a unit vector
    double half_length, half_width, half_padded_width

cdef struct Lanes:
    const Lane* all
    int count


cdef inline double offset_in(const Lane* lane, double x, double y) nogil:
    """Return a point's distance from the centre line, or infinity beyond the lane's ends."""
    x, y = x - lane.x, y - lane.y
    if fabs(x * lane.dx + y * lane.dy) > lane.half_length:
        return INFINITY
    return fabs(x * lane.dy - y * lane.dx)


cdef inline bint is_by_opposite(const Lanes* lanes, const Lane* lane, double x, double y,
                                bint with_padding) nogil:
    """Whether a point is within a step or two of an opposite lane, or of its padding."""
    cdef const Lane* other
    cdef int k
    for k in range(lanes.count):
        other = &lanes.all[k]
        if other.dx * lane.dx + other.dy * lane.dy < -0.9:
            if offset_in(other, x, y) <= (
                other.half_padded_width + 1.5 if with_padding else other.half_width + 3
            ):
                return True
    return False


cdef inline int opposed_lane(const Lanes* lanes, int col, int row, double dx, double dy,
                             Slant slant) nogil:
    """Return the number, from 1, of a lane that a motion in a cell goes against, or else 0.

    A cell is where its centre is. The number is negative in the outer half of the lane's padding,
    which a search over poses enters at a cost. The inner half is room for the follower's errors.
    A motion may cross the padding up to 30 deg off square. So it may where two opposite lanes
    meet, since only an exact right angle would lead across both. `slant` says what that gives.
    """
    cdef const Lane* lane
    cdef double x = col + 0.5, y = row + 0.5, cosine, offset, length = sqrt(dx * dx + dy * dy)
    cdef int k, padded = 0
    for k in range(lanes.count if length else 0):
        lane = &lanes.all[k]
        cosine, offset = (dx * lane.dx + dy * lane.dy) / length, offset_in(lane, x, y)
        if cosine > -1e-6 or offset > lane.half_padded_width:
            continue
        if cosine < -0.5:
            if 2 * offset <= lane.half_width + lane.half_padded_width:
                return k + 1
            padded = k + 1
        elif offset > lane.half_width:
            continue
        elif not is_by_opposite(lanes, lane, x, y, True):
            return k + 1
        elif slant != FREE_SLANT and cosine < -0.03:
            if slant == BRIEF_SLANT and not is_by_opposite(lanes, lane, x, y, False):
                return k + 1
            padded = k + 1
    return -padded
