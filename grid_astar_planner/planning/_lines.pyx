# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""Straight lines over a cost grid: what they cost, and where they can replace a path's bends.

Points are in cell units: cell (col, row) spans col to col + 1 and row to row + 1.
"""

from libc.math cimport INFINITY, ceil, fabs, floor, fmax, fmin, sqrt
from libc.stdint cimport int64_t, uint8_t, uint16_t

from grid_astar_planner.planning._lanes cimport (
    COSTLY_SLANT, FREE_SLANT, NEAR_LANE, Lane, Lanes, opposed_lane
)

import numpy as np

from grid_astar_planner.planning.moves import MOVES

cdef double CORNER = 1e-7  # a line this near a corner touches all four cells there
cdef double SLIVER = 0.01  # cells; a shorter crossing of a cell does not count towards the rank
cdef double MARGIN = 0.49  # cells from blocked cells; a path of cell centres keeps half a cell
cdef double ROUNDING = 1e-9

cdef enum:
    OBSTACLE = 100
    PRECISION = 32  # a shortcut may fall short of the longest valid one by 1 / PRECISION
    ANY_RANK = 255
    ALL_MOVES = 255


cdef struct Point:
    double x, y


cdef struct Costmap:
    const uint8_t* costs
    const uint16_t* moves
    const double* weights
    const uint8_t* ranks
    int cols, rows
    Lanes lanes


cdef inline bint contains(const Costmap* costmap, int col, int row) nogil:
    return 0 <= col < costmap.cols and 0 <= row < costmap.rows


cdef inline bint is_blocked(const Costmap* costmap, int col, int row) nogil:
    if not contains(costmap, col, row):
        return True
    return costmap.weights[costmap.costs[row * costmap.cols + col]] == INFINITY


cdef inline bint is_obstacle(const Costmap* costmap, int col, int row) nogil:
    return contains(costmap, col, row) and costmap.costs[row * costmap.cols + col] == OBSTACLE


cdef struct Walk:
    # Visits the cells of a line in order. Distances are measured along the line.
    int col, row, col_step, row_step
    double entered, left, next_col_at, next_row_at, col_period, row_period, length


cdef inline int begin(Walk* walk, Point a, Point b) nogil:
    cdef double dx = b.x - a.x, dy = b.y - a.y
    walk.length = sqrt(dx * dx + dy * dy)
    walk.col, walk.row = <int>floor(a.x), <int>floor(a.y)
    walk.col_step, walk.row_step = 1 if dx > 0 else -1, 1 if dy > 0 else -1
    walk.col_period, walk.row_period = walk.length / fabs(dx), walk.length / fabs(dy)
    walk.next_col_at = fabs(walk.col + (dx > 0) - a.x) * walk.col_period if dx else INFINITY
    walk.next_row_at = fabs(walk.row + (dy > 0) - a.y) * walk.row_period if dy else INFINITY
    walk.entered, walk.left = 0, fmin(fmin(walk.next_col_at, walk.next_row_at), walk.length)


cdef inline bint at_last_cell(const Walk* walk) nogil:
    return walk.length - walk.left <= ROUNDING


cdef inline bint leaves_by_corner(const Walk* walk) nogil:
    return fabs(walk.next_col_at - walk.next_row_at) < CORNER


cdef inline int advance(Walk* walk) nogil:
    cdef bint corner = leaves_by_corner(walk), sideways = walk.next_col_at < walk.next_row_at
    if corner or sideways:
        walk.col += walk.col_step
        walk.next_col_at += walk.col_period
    if corner or not sideways:
        walk.row += walk.row_step
        walk.next_row_at += walk.row_period
    walk.entered = walk.left
    walk.left = fmin(fmin(walk.next_col_at, walk.next_row_at), walk.length)


cdef inline bint cuts_corner(const Costmap* costmap, const Walk* walk) nogil:
    """Whether the corner ahead is blocked. A line that starts on it needs only one free side."""
    cdef bint one = is_blocked(costmap, walk.col + walk.col_step, walk.row)
    cdef bint other = is_blocked(costmap, walk.col, walk.row + walk.row_step)
    return (one or other) if walk.left > ROUNDING else (one and other)


cdef bint grazes(const Costmap* costmap, Point a, Point b, int col, int row) nogil:
    """Whether a line passes a blocked neighbour within `MARGIN`, and closer than its ends do."""
    cdef double dx = b.x - a.x, dy = b.y - a.y, x, y, reach
    cdef int c, r
    for r in range(row - 1, row + 2):
        for c in range(col - 1, col + 2):
            if not is_blocked(costmap, c, r):
                continue
            x, y = c + 0.5, r + 0.5
            reach = fmin(fmax(fabs(a.x - x), fabs(a.y - y)), fmax(fabs(b.x - x), fabs(b.y - y)))
            reach = fmin(reach - CORNER, 0.5 + MARGIN)
            if (
                fabs((x - a.x) * dy - (y - a.y) * dx) < reach * (fabs(dx) + fabs(dy))
                and fmin(a.x, b.x) - reach < x < fmax(a.x, b.x) + reach
                and fmin(a.y, b.y) - reach < y < fmax(a.y, b.y) + reach
            ):
                return True
    return False


cdef inline double measure(const Costmap* costmap, Point a, Point b, int ceiling, bint keep_margin,
                           int* peak) nogil:
    """Return a line's cost and `peak` rank, or infinity if it is blocked or above `ceiling`."""
    cdef Walk walk
    cdef double cost = 0
    cdef int highest = 0, cell
    cdef uint8_t value
    begin(&walk, a, b)
    while not is_blocked(costmap, walk.col, walk.row):
        cell = walk.row * costmap.cols + walk.col
        value = costmap.costs[cell]
        cost += (walk.left - walk.entered) * costmap.weights[value]
        if costmap.ranks[value] > highest and walk.left - walk.entered > SLIVER:
            highest = costmap.ranks[value]
            if highest > ceiling:
                break
        if costmap.moves[cell] & ALL_MOVES != ALL_MOVES:
            if keep_margin and grazes(costmap, a, b, walk.col, walk.row):
                break
            if leaves_by_corner(&walk) and not at_last_cell(&walk) and cuts_corner(costmap, &walk):
                break
        if at_last_cell(&walk):
            peak[0] = highest
            return cost
        advance(&walk)
    return INFINITY


cdef double wrong_way(const Costmap* costmap, Point a, Point b, bint is_strict, int* lane) nogil:
    """Return how much of a line goes against lanes, and put the last one's index in `lane`."""
    cdef Walk walk
    cdef double length = 0, dx = b.x - a.x, dy = b.y - a.y
    cdef int number
    begin(&walk, a, b)
    while walk.length and contains(costmap, walk.col, walk.row):
        if costmap.moves[walk.row * costmap.cols + walk.col] & NEAR_LANE:
            number = opposed_lane(&costmap.lanes, walk.col, walk.row, dx, dy, COSTLY_SLANT)
            if number > 0 or (number and is_strict):
                length += walk.left - walk.entered
                lane[0] = max(number, -number) - 1
        if at_last_cell(&walk):
            break
        advance(&walk)
    return length


cdef bint has_line_of_sight(const Costmap* costmap, Point eye, Point target) nogil:
    cdef Walk walk
    cdef bint outside = False
    begin(&walk, eye, target)
    while True:
        if not is_obstacle(costmap, walk.col, walk.row):
            outside = True
        elif outside:
            return False
        if at_last_cell(&walk):
            return True
        if outside and leaves_by_corner(&walk) and (
            is_obstacle(costmap, walk.col + walk.col_step, walk.row)
            and is_obstacle(costmap, walk.col, walk.row + walk.row_step)
        ):
            return False
        advance(&walk)


cdef struct Path:
    const Point* points
    double* spent  # the cost up to each point
    int* peaks  # the highest rank on the segment that ends at each point
    int last
    bint keep_margin
    bint is_reversed  # the robot drives the points from last to first


cdef bint is_valid_shortcut(const Costmap* costmap, const Path* path, int first, int last) nogil:
    cdef int ceiling = 0, peak, lane, k
    cdef Point start = path.points[last if path.is_reversed else first]
    cdef Point end = path.points[first if path.is_reversed else last]
    if costmap.lanes.count and wrong_way(costmap, start, end, True, &lane):
        return False
    for k in range(first + 1, last + 1):
        ceiling = max(ceiling, path.peaks[k])
    cdef double cost = measure(
        costmap, path.points[first], path.points[last], ceiling, path.keep_margin, &peak
    )
    return cost < INFINITY and cost <= (path.spent[last] - path.spent[first]) * (1 + ROUNDING)


cdef int farthest_shortcut(const Costmap* costmap, const Path* path, int anchor) nogil:
    """Double the shortcut's length, then bisect. A longer line may succeed where one failed."""
    cdef int valid = anchor + 1, invalid = path.last + 1, trial = valid, failures = 0
    while trial < path.last and failures < 3:
        trial = min(2 * trial - anchor, path.last)
        if is_valid_shortcut(costmap, path, anchor, trial):
            valid, invalid, failures = trial, path.last + 1, 0
        else:
            invalid = min(invalid, trial)
            failures += 1
    while invalid - valid > 1 + (valid - anchor) // PRECISION:
        trial = (valid + invalid) // 2
        if is_valid_shortcut(costmap, path, anchor, trial):
            valid = trial
        else:
            invalid = trial
    return valid


cdef class LineTracer:
    """Measures lines on `costs`, whose values index `weights` and `ranks`.

    A weight is infinite for a blocked cell. A higher rank means less clearance. `moves` is as
    `find_moves` makes it, and `lanes` is a `LaneLayer`'s table. Each `xy` is [n, 2] points.
    """

    cdef Costmap costmap
    cdef object arrays  # keeps alive what `costmap` points to

    def __init__(self, const uint8_t[:, ::1] costs, const uint16_t[:, ::1] moves,
                 const double[::1] weights, const uint8_t[::1] ranks, const double[:, ::1] lanes):
        self.arrays = costs, moves, weights, ranks, lanes
        self.costmap = Costmap(
            &costs[0, 0], &moves[0, 0], &weights[0], &ranks[0], costs.shape[1], costs.shape[0],
            Lanes(<const Lane*>&lanes[0, 0], lanes.shape[0]),
        )

    def segment_costs(self, const double[:, ::1] xy):
        """Return each segment's weighted length in cells; infinite if it meets a blocked cell."""
        cdef const Point* points = <const Point*>&xy[0, 0]
        costs = np.empty(max(xy.shape[0] - 1, 0))
        cdef double[::1] out = costs
        cdef int k, peak
        for k in range(out.shape[0]):
            out[k] = measure(&self.costmap, points[k], points[k + 1], ANY_RANK, False, &peak)
        return costs

    def wrong_way(self, const double[:, ::1] xy, bint is_strict=False):
        """Return the length of each segment that goes against a lane, and that lane's index.

        If `is_strict`, the padding counts too, and so does any slant where two lanes meet.
        """
        cdef const Point* points = <const Point*>&xy[0, 0]
        cdef double[::1] lengths = np.zeros(max(xy.shape[0] - 1, 0))
        cdef int[::1] lanes = np.zeros(lengths.shape[0], dtype=np.intc)
        cdef int k
        for k in range(lengths.shape[0]):
            lengths[k] = wrong_way(&self.costmap, points[k], points[k + 1], is_strict, &lanes[k])
        return lengths.base, lanes.base

    def first_in_sight(self, double x, double y, const double[:, ::1] xy):
        """Return the index of the first point with no wall between it and (x, y), or -1.

        An obstacle that contains (x, y) does not count as a wall.
        """
        cdef const Point* points = <const Point*>&xy[0, 0]
        cdef Point eye = Point(x, y)
        cdef Py_ssize_t k = 0
        with nogil:
            while k < xy.shape[0] and not has_line_of_sight(&self.costmap, eye, points[k]):
                k += 1
        return k if k < xy.shape[0] else -1

    def pull_taut(self, points, bint keep_margin=True, bint is_reversed=False):
        """String pulling: return the points that remain after the longest valid shortcuts.

        A shortcut is valid if neither its cost nor its highest rank exceeds that of the stretch
        it replaces, and it goes against no lane. With `keep_margin` it must also stay `MARGIN`
        from blocked cells.
        """
        cdef const double[:, ::1] xy = points
        cdef int count = xy.shape[0], anchor = 0, kept = 1, k
        cdef double[::1] spent = np.zeros(count)
        cdef int[::1] peaks = np.zeros(count, dtype=np.intc)
        cdef Path path = Path(
            <Point*>&xy[0, 0], &spent[0], &peaks[0], count - 1, keep_margin, is_reversed
        )
        cdef int64_t[::1] keep = np.zeros(count, dtype=np.int64)
        with nogil:
            for k in range(1, count):
                spent[k] = spent[k - 1] + measure(
                    &self.costmap, path.points[k - 1], path.points[k], ANY_RANK, False, &peaks[k]
                )
            while anchor < path.last:
                anchor = farthest_shortcut(&self.costmap, &path, anchor)
                keep[kept] = anchor
                kept += 1
        return points.take(keep.base[:kept], axis=0)


def barred_moves(const double[:, ::1] table, int left, int low, int cols, int rows):
    """Return for a window's cells the moves that go against a lane, at either of their ends."""
    cdef Lanes lanes = Lanes(<const Lane*>&table[0, 0], table.shape[0])
    cdef uint16_t[:, ::1] barred = np.zeros((rows, cols), dtype=np.uint16)
    cdef int col, row, right, up, k
    for k, (right, up) in enumerate(MOVES):
        with nogil:
            for row in range(low, low + rows):
                for col in range(left, left + cols):
                    if opposed_lane(&lanes, col, row, right, up, FREE_SLANT) or opposed_lane(
                        &lanes, col + right, row + up, right, up, FREE_SLANT
                    ):
                        barred[row - low, col - left] |= 1 << k
    return barred.base


def cast_rays(const uint8_t[:, ::1] costs, const double[:, ::1] starts,
              const double[:, ::1] ends):
    """Return how far each line runs before an obstacle; infinite if it meets none."""
    cdef Costmap costmap
    costmap.costs, costmap.cols, costmap.rows = &costs[0, 0], costs.shape[1], costs.shape[0]
    cdef double[::1] ranges = np.full(ends.shape[0], INFINITY)
    cdef Walk walk
    for k in range(ends.shape[0]):
        begin(&walk, Point(starts[k, 0], starts[k, 1]), Point(ends[k, 0], ends[k, 1]))
        while not (is_obstacle(&costmap, walk.col, walk.row) or at_last_cell(&walk)):
            advance(&walk)
        if is_obstacle(&costmap, walk.col, walk.row):
            ranges[k] = walk.entered
    return ranges.base


def sum_steps(const uint8_t[:, ::1] costs, const double[::1] weights, const int64_t[:, :] cells):
    """Add up both cells' `weights` for the straight steps of a path, and for the diagonal ones."""
    cdef double[2] sums = [0, 0]
    cdef Py_ssize_t k
    for k in range(1, cells.shape[0]):
        sums[cells[k, 0] != cells[k - 1, 0] and cells[k, 1] != cells[k - 1, 1]] += (
            weights[costs[cells[k, 1], cells[k, 0]]]
            + weights[costs[cells[k - 1, 1], cells[k - 1, 0]]]
        )
    return sums[0], sums[1]


def cusps(const double[:, ::1] xy):
    """Return the indices of the points where a polyline turns by more than a right angle."""
    cdef const Point* points = <const Point*>&xy[0, 0]
    cdef Point before, bend, after
    found = []
    for k in range(1, xy.shape[0] - 1):
        before, bend, after = points[k - 1], points[k], points[k + 1]
        if (
            (before.x - bend.x) * (after.x - bend.x) + (before.y - bend.y) * (after.y - bend.y)
            > ROUNDING
        ):
            found.append(k)
    return found


cdef inline int pieces(Point a, Point b, double spacing) nogil:
    cdef double dx = b.x - a.x, dy = b.y - a.y
    return <int>ceil(sqrt(dx * dx + dy * dy) / spacing - ROUNDING)


def subdivide(const double[:, ::1] xy, double spacing):
    """Return the same polyline with its points at most `spacing` apart, and none repeated."""
    cdef const Point* points = <const Point*>&xy[0, 0]
    cdef Py_ssize_t last = xy.shape[0] - 1, count = 1, k, piece, parts
    for k in range(last):
        count += pieces(points[k], points[k + 1], spacing)
    dense = np.empty((count, 2))
    cdef double[:, ::1] out = dense
    count = 0
    for k in range(last):
        parts = pieces(points[k], points[k + 1], spacing)
        for piece in range(parts):
            out[count, 0] = points[k].x + (points[k + 1].x - points[k].x) * piece / parts
            out[count, 1] = points[k].y + (points[k + 1].y - points[k].y) * piece / parts
            count += 1
    out[count, 0], out[count, 1] = points[last].x, points[last].y
    return dense
