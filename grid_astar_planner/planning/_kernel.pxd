# cython: boundscheck=False, wraparound=False, cdivision=True
"""What the disc's search and the body's share: the heuristic, a step's cost and the clock."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport llabs
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

cdef enum:
    MAX_FIELDS = 8  # a cell's values then fill half a cache line
    CLOCK_INTERVAL = 1024  # expansions

# What runs without the GIL is a plain function that returns a number. Cython 3 takes the GIL to
# look for errors after any other kind, unless told `noexcept`, which 0.29.28 does not know.
cdef enum:
    FINISHED, PAUSED, OUT_OF_MEMORY


cdef struct Heuristic:
    int goal_col, goal_row
    int64_t straight, diagonal  # the least that a step can cost
    bint euclidean
    double weight
    int field_count
    const uint32_t* fields  # [cell, field]
    uint32_t at_goal[MAX_FIELDS]


cdef inline uint32_t widest_gap(const uint32_t* a, const uint32_t* b, int count) nogil:
    cdef uint32_t gap = 0
    cdef int k
    for k in range(count):
        gap = max(gap, max(a[k], b[k]) - min(a[k], b[k]))
    return gap


cdef inline int64_t estimate(const Heuristic* h, int64_t cell, int64_t col, int64_t row) nogil:
    cdef int64_t cols = llabs(col - h.goal_col), rows = llabs(row - h.goal_row), bound
    if h.euclidean:
        bound = <int64_t>(h.straight * sqrt(<double>(cols * cols + rows * rows)))
    else:
        bound = h.straight * llabs(cols - rows) + h.diagonal * min(cols, rows)
    if h.field_count == MAX_FIELDS:  # a constant count becomes vector instructions
        bound = max(bound, widest_gap(&h.fields[cell * MAX_FIELDS], h.at_goal, MAX_FIELDS))
    elif h.field_count:
        bound = max(bound, widest_gap(&h.fields[cell * h.field_count], h.at_goal, h.field_count))
    return bound if h.weight == 1 else <int64_t>(h.weight * bound)


cdef inline int64_t step_cost(const int64_t* half_steps, int move, uint8_t a, uint8_t b) nogil:
    half_steps += (move >> 2) * 256
    return half_steps[a] + half_steps[b]


cdef inline double now() nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + 1e-9 * time.tv_nsec


cdef inline double next_poll(double deadline) nogil:
    """Return when a search pauses next. Each poll may have to wait for the GIL."""
    return min(deadline, now() + 0.02)


cdef inline aim(Heuristic* h, int goal, int cols, const int64_t* half_steps, name, double weight,
                const uint32_t[:, ::1] fields):
    h.goal_col, h.goal_row = goal % cols, goal // cols
    h.straight = 0 if name == 'none' else 2 * half_steps[0]
    h.diagonal = 2 * half_steps[256] if name == 'octile' else 2 * h.straight
    h.euclidean = name == 'euclidean'
    h.weight = weight
    h.field_count = 0 if fields is None else fields.shape[1]
    if h.field_count > MAX_FIELDS:
        raise ValueError('too many fields')
    for k in range(h.field_count):
        h.fields, h.at_goal[k] = &fields[0, 0], fields[goal, k]
