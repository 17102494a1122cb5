# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Straight lines over a cost grid: what they cost, and where they can replace a path's bends.

Points are in cell units: cell (col, row) spans col to col + 1 and row to row + 1.
"""

from libc.math cimport INFINITY, ceil, fabs, floor, sqrt
from libc.stdint cimport int64_t, uint8_t

import numpy as np

cdef double CORNER = 1e-7  # a line this near a corner touches all four cells there
cdef double SLIVER = 0.01  # a line that is in a cell for less than this does not visit it
cdef double BERTH = 0.49  # a path of cell centres keeps half a cell from blocked cells
cdef double ROUNDING = 1e-9
cdef uint8_t OBSTACLE = 100


cdef struct Point:
    double x, y


cdef struct Run:
    const Point* points
    double* spent  # the cost up to each point
    int* peaks  # the highest rank on the segment that ends at each point
    Py_ssize_t last


cdef struct Walk:
    # Goes through the cells of a line in order. Times run from 0 to 1 along the line.
    int col, row, col_step, row_step
    double entered, left, next_col_at, next_row_at, col_period, row_period, length


cdef inline int begin(Walk* walk, Point a, Point b) nogil:
    cdef double dx = b.x - a.x, dy = b.y - a.y
    walk.col, walk.row = <int>floor(a.x), <int>floor(a.y)
    walk.col_step, walk.row_step = 1 if dx > 0 else -1, 1 if dy > 0 else -1
    walk.col_period, walk.row_period = 1 / fabs(dx), 1 / fabs(dy)
    walk.next_col_at = (walk.col + (dx > 0) - a.x) / dx if dx else INFINITY
    walk.next_row_at = (walk.row + (dy > 0) - a.y) / dy if dy else INFINITY
    walk.entered, walk.left = 0, min(walk.next_col_at, walk.next_row_at, 1.0)
    walk.length = sqrt(dx * dx + dy * dy)


cdef inline bint at_last_cell(const Walk* walk) nogil:
    return (1 - walk.left) * walk.length <= ROUNDING


cdef inline bint leaves_by_corner(const Walk* walk) nogil:
    return fabs(walk.next_col_at - walk.next_row_at) * walk.length < CORNER


cdef inline int advance(Walk* walk) nogil:
    cdef bint corner = leaves_by_corner(walk), sideways = walk.next_col_at < walk.next_row_at
    if corner or sideways:
        walk.col += walk.col_step
        walk.next_col_at += walk.col_period
    if corner or not sideways:
        walk.row += walk.row_step
        walk.next_row_at += walk.row_period
    walk.entered, walk.left = walk.left, min(walk.next_col_at, walk.next_row_at, 1.0)


cdef class Lines:
    """Measures lines on `costs`, whose values index `weights` and `ranks`.

    A weight is infinite for a blocked cell. A higher rank means less clearance. `moves` is 255
    where all eight neighbours are known to be passable.
    """

    cdef const uint8_t[:, ::1] costs, moves
    cdef const double[::1] weights
    cdef const uint8_t[::1] ranks

    def __init__(self, costs, moves, weights, ranks):
        self.costs, self.moves = costs.view(np.uint8), moves
        self.weights, self.ranks = weights, ranks

    def segment_costs(self, const double[:, ::1] xy):
        """Return each segment's weighted length in cells; infinite if it meets a blocked cell."""
        cdef const Point* points = <const Point*>&xy[0, 0]
        costs = np.empty(xy.shape[0] - 1)
        cdef double[::1] out = costs
        cdef Py_ssize_t k
        cdef int peak
        for k in range(out.shape[0]):
            out[k] = self.measure(points[k], points[k + 1], 255, False, &peak)
        return costs

    def first_in_sight(self, double x, double y, const double[:, ::1] xy):
        """Return the index of the first target with no wall between it and (x, y), or -1.

        The obstacle that (x, y) itself lies in is no wall.
        """
        cdef Point eye = Point(x, y)
        cdef Py_ssize_t k, found = -1
        with nogil:
            for k in range(xy.shape[0]):
                if self.sees(eye, (<const Point*>&xy[k, 0])[0]):
                    found = k
                    break
        return found

    def pull_taut(self, const double[:, ::1] xy):
        """Return the points that remain when every run is replaced by the longest fair line.

        A line is fair if it costs no more than the run, visits no cell of higher rank than the
        run does, and keeps its berth from blocked cells.
        """
        cdef const Point* points = <const Point*>&xy[0, 0]
        cdef Py_ssize_t count = xy.shape[0], anchor = 0, kept = 1, k
        cdef double[::1] spent = np.zeros(count)
        cdef int[::1] peaks = np.zeros(count, dtype=np.intc)
        cdef Run run = Run(points, &spent[0], &peaks[0], count - 1)
        keep = np.zeros(count, dtype=np.int64)
        cdef int64_t[::1] out = keep
        with nogil:
            for k in range(1, count):
                spent[k] = spent[k - 1] + self.measure(
                    points[k - 1], points[k], 255, False, &peaks[k]
                )
            while anchor < count - 1:
                anchor = self.farthest_fair(&run, anchor)
                out[kept] = anchor
                kept += 1
        return np.asarray(xy)[keep[:kept]]

    cdef Py_ssize_t farthest_fair(self, const Run* run, Py_ssize_t anchor) nogil:
        """Gallop ahead, past two refusals since a longer line may be fair again, then bisect."""
        cdef Py_ssize_t last = run.last, fair = anchor + 1, unfair = last + 1
        cdef Py_ssize_t trial = fair
        cdef int refusals = 0
        while trial < last and refusals < 3:
            trial = min(2 * trial - anchor, last)
            if self.is_fair(run, anchor, trial):
                fair, unfair, refusals = trial, last + 1, 0
            else:
                unfair = min(unfair, trial)
                refusals += 1
        while unfair - fair > 1:
            trial = (fair + unfair) // 2
            if self.is_fair(run, anchor, trial):
                fair = trial
            else:
                unfair = trial
        return fair

    cdef bint is_fair(self, const Run* run, Py_ssize_t first, Py_ssize_t last) nogil:
        cdef int ceiling = 0, peak
        cdef Py_ssize_t k
        for k in range(first + 1, last + 1):
            ceiling = max(ceiling, run.peaks[k])
        cdef double cost = self.measure(run.points[first], run.points[last], ceiling, True, &peak)
        return cost < INFINITY and cost <= (run.spent[last] - run.spent[first]) * (1 + ROUNDING)

    cdef double measure(self, Point a, Point b, int ceiling, bint keep_berth, int* peak) nogil:
        """Return the line's cost and its `peak` rank; infinity if it is blocked or too high."""
        cdef Walk walk
        cdef double cost = 0, share
        cdef int highest = 0
        cdef uint8_t value
        begin(&walk, a, b)
        while True:
            if self.is_blocked(walk.col, walk.row):
                return INFINITY
            value, share = self.costs[walk.row, walk.col], walk.left - walk.entered
            cost += share * self.weights[value]
            if self.ranks[value] > highest and share * walk.length > SLIVER:
                highest = self.ranks[value]
                if highest > ceiling:
                    return INFINITY
            if keep_berth and self.moves[walk.row, walk.col] != 255:
                if self.grazes(a, b, walk.col, walk.row):
                    return INFINITY
            if at_last_cell(&walk):
                peak[0] = highest
                return cost * walk.length
            if leaves_by_corner(&walk) and (
                self.is_blocked(walk.col + walk.col_step, walk.row)
                or self.is_blocked(walk.col, walk.row + walk.row_step)
            ):
                return INFINITY
            advance(&walk)

    cdef bint grazes(self, Point a, Point b, int col, int row) nogil:
        """Whether the line nears a blocked neighbour of this cell more than both its ends do."""
        cdef double dx = b.x - a.x, dy = b.y - a.y, x, y, reach
        cdef int c, r
        for r in range(row - 1, row + 2):
            for c in range(col - 1, col + 2):
                if not self.is_blocked(c, r):
                    continue
                x, y = c + 0.5, r + 0.5
                reach = min(
                    0.5 + BERTH,
                    max(fabs(a.x - x), fabs(a.y - y)) - CORNER,
                    max(fabs(b.x - x), fabs(b.y - y)) - CORNER,
                )
                if (
                    fabs((x - a.x) * dy - (y - a.y) * dx) < reach * (fabs(dx) + fabs(dy))
                    and min(a.x, b.x) - reach < x < max(a.x, b.x) + reach
                    and min(a.y, b.y) - reach < y < max(a.y, b.y) + reach
                ):
                    return True
        return False

    cdef bint sees(self, Point eye, Point target) nogil:
        cdef Walk walk
        cdef bint outside = False
        begin(&walk, eye, target)
        while True:
            if not self.is_obstacle(walk.col, walk.row):
                outside = True
            elif outside:
                return False
            if at_last_cell(&walk):
                return True
            if outside and leaves_by_corner(&walk) and (
                self.is_obstacle(walk.col + walk.col_step, walk.row)
                and self.is_obstacle(walk.col, walk.row + walk.row_step)
            ):
                return False
            advance(&walk)

    cdef inline bint contains(self, int col, int row) nogil:
        return 0 <= col < self.costs.shape[1] and 0 <= row < self.costs.shape[0]

    cdef inline bint is_blocked(self, int col, int row) nogil:
        return not self.contains(col, row) or self.weights[self.costs[row, col]] == INFINITY

    cdef inline bint is_obstacle(self, int col, int row) nogil:
        return self.contains(col, row) and self.costs[row, col] == OBSTACLE


cdef inline Py_ssize_t pieces(Point a, Point b, double spacing) nogil:
    return <Py_ssize_t>ceil(sqrt((b.x - a.x) ** 2 + (b.y - a.y) ** 2) / spacing - ROUNDING)


def subdivide(const double[:, ::1] xy, double spacing):
    """Return the same polyline with its points at most `spacing` apart, and none repeated."""
    cdef const Point* points = <const Point*>&xy[0, 0]
    cdef Py_ssize_t count = 1, k, piece, parts
    cdef Point a, b
    for k in range(1, xy.shape[0]):
        count += pieces(points[k - 1], points[k], spacing)
    dense = np.empty((count, 2))
    cdef double[:, ::1] out = dense
    count = 0
    for k in range(1, xy.shape[0]):
        a, b = points[k - 1], points[k]
        parts = pieces(a, b, spacing)
        for piece in range(parts):
            out[count, 0] = a.x + (b.x - a.x) * piece / parts
            out[count, 1] = a.y + (b.y - a.y) * piece / parts
            count += 1
    out[count, 0], out[count, 1] = xy[xy.shape[0] - 1, 0], xy[xy.shape[0] - 1, 1]
    return dense
