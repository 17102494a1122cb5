# The collision check: the clearance of a moving polygon from the squares of obstacle cells.
#
# Each edge sweeps a patch. The patch is halved until the distance field shows that it is far from
# any obstacle, or until it is small enough to be measured exactly against each nearby square.

cdef enum:
    OBSTACLE = 100
cpdef enum:
    MAX_NEARNESS = 127  # at an obstacle; the distance field falls to 0 far from any

cdef double HALF_DIAGONAL = 0.7072
cdef double SMALL_PATCH = 2.5  # cells from the patch's middle to its corners
cdef double SMALL_BULGE = 0.01  # cells by which an arc may deviate from its chord


cdef struct Obstacles:
    const uint8_t* costs
    const int8_t* nearness  # the distance field
    double unit  # cells for each step of nearness
    int cols, rows


cdef struct Footprint:
    const Point* corners  # counter-clockwise
    int count
    double radius
    double padding  # the least clearance that is allowed
    double max_clearance  # more clearance is neither measured nor rewarded


cdef struct Patch:
    # The area that an edge sweeps as it moves from a-b to d-c.
    Point a, b, c, d


cdef inline double cell_distance(const Obstacles* obstacles, Py_ssize_t cell) nogil:
    """Return a lower bound on the distance from a cell's centre to any obstacle."""
    return (MAX_NEARNESS - obstacles.nearness[cell]) * obstacles.unit


cdef inline double distance_at(const Obstacles* obstacles, double x, double y) nogil:
    """Like `cell_distance`, for any point. A point off the map counts as on the map's edge."""
    cdef int col = <int>fmin(fmax(x, 0), obstacles.cols - 1)
    cdef int row = <int>fmin(fmax(y, 0), obstacles.rows - 1)
    return cell_distance(obstacles, row * obstacles.cols + col) - HALF_DIAGONAL


cdef inline int place(Point* out, const Pose* pose, double c, double s, double x, double y) nogil:
    out.x, out.y = pose.x + c * x - s * y, pose.y + s * x + c * y
    return 0


cdef double clearance_at(const Obstacles* obstacles, const Footprint* body,
                         const Pose* pose) nogil:
    """Return the body's distance from the obstacles at one pose, up to `max_clearance`."""
    cdef double clearance = body.max_clearance, c = cos(pose.yaw), s = sin(pose.yaw)
    cdef const Point* corner = &body.corners[body.count - 1]
    cdef Patch patch
    cdef int k
    if distance_at(obstacles, pose.x, pose.y) - body.radius >= clearance:
        return clearance
    place(&patch.b, pose, c, s, corner.x, corner.y)
    for k in range(body.count):
        patch.a = patch.d = patch.b
        place(&patch.b, pose, c, s, body.corners[k].x, body.corners[k].y)
        patch.c = patch.b
        clearance = patch_clearance(obstacles, &patch, 0, clearance, 0)
    return 0 if not clearance or covers_cell(obstacles, body, pose) else clearance


cdef bint covers_cell(const Obstacles* obstacles, const Footprint* body, const Pose* pose) nogil:
    """Whether the centre of an obstacle cell lies inside the body."""
    cdef double c = cos(pose.yaw), s = sin(pose.yaw), dx, dy
    cdef int right = <int>fmin(pose.x + body.radius + 1, obstacles.cols), col, row
    cdef int top = <int>fmin(pose.y + body.radius + 1, obstacles.rows)
    for row in range(<int>fmax(pose.y - body.radius, 0), top):
        col = <int>fmax(pose.x - body.radius, 0)
        while col < right:
            dx, dy = col + 0.5 - pose.x, row + 0.5 - pose.y
            if obstacles.costs[row * obstacles.cols + col] == OBSTACLE and encloses(
                body.corners, body.count, c * dx + s * dy, c * dy - s * dx
            ):
                return True
            col += <int>fmax(cell_distance(obstacles, row * obstacles.cols + col), 1)
    return False


cdef double clearance_along(const Obstacles* obstacles, const Footprint* body, const Pose* start,
                            const Motion* motion, const Pose* end) nogil:
    """Return the least clearance, during `motion`, of the parts of the outline that move outwards.

    Only those parts can approach an obstacle, so they decide whether the body keeps its padding.
    A result below the padding is not exact. The turn must be under a radian.
    """
    cdef double clearance = body.max_clearance, reach = body.radius + norm(motion.x, motion.y)
    if distance_at(obstacles, start.x, start.y) - reach >= clearance:
        return clearance
    cdef double c0 = cos(start.yaw), s0 = sin(start.yaw), c1 = c0, s1 = s0
    if motion.turn:
        c1, s1 = cos(end.yaw), sin(end.yaw)
    cdef double bend = tan(motion.turn / 4), dx, dy, outwards_a, outwards_b, share
    cdef Point a, b
    cdef Patch patch
    cdef int k
    for k in range(body.count):
        a, b = body.corners[k - 1 if k else body.count - 1], body.corners[k]
        dx, dy = b.x - a.x, b.y - a.y
        outwards_a = (motion.x - motion.turn * a.y) * dy - (motion.y + motion.turn * a.x) * dx
        outwards_b = (motion.x - motion.turn * b.y) * dy - (motion.y + motion.turn * b.x) * dx
        if outwards_a <= 0 and outwards_b <= 0:
            continue
        if outwards_a < 0:
            share = outwards_a / (outwards_a - outwards_b)
            a.x, a.y = a.x + share * dx, a.y + share * dy
        elif outwards_b < 0:
            share = outwards_b / (outwards_b - outwards_a)
            b.x, b.y = b.x - share * dx, b.y - share * dy
        place(&patch.a, start, c0, s0, a.x, a.y)
        place(&patch.b, start, c0, s0, b.x, b.y)
        place(&patch.c, end, c1, s1, b.x, b.y)
        place(&patch.d, end, c1, s1, a.x, a.y)
        clearance = patch_clearance(obstacles, &patch, bend, clearance, body.padding)
    return clearance


cdef double clearance_between(const Obstacles* obstacles, const Footprint* body, const Pose* start,
                              const Pose* end) nogil:
    """Like `clearance_along` for linear x, y and yaw, which are approximated by short arcs."""
    cdef double dx = end.x - start.x, dy = end.y - start.y, turn = wrapped(end.yaw - start.yaw)
    cdef double clearance = body.max_clearance, bulge = norm(dx, dy) * fabs(turn) / 8
    cdef int parts = 1 + <int>fmax(sqrt(bulge / SMALL_BULGE) - EPSILON, 2 * fabs(turn)), _
    cdef Pose before, after = start[0]
    cdef Motion motion
    for _ in range(parts):
        before = after
        after.x += dx / parts
        after.y += dy / parts
        after.yaw += turn / parts
        set_between(&motion, &before, &after)
        clearance = fmin(clearance, clearance_along(obstacles, body, &before, &motion, &after))
    return clearance


cdef inline int halve(Point* middle, const Point* a, const Point* b, double bend) nogil:
    """Find the middle of the arc from a to b. `bend` is the tangent of a quarter of its turn."""
    middle.x = (a.x + b.x + bend * (b.y - a.y)) / 2
    middle.y = (a.y + b.y - bend * (b.x - a.x)) / 2
    return 0


cdef inline double squared(const Point* a, double x, double y) nogil:
    return (a.x - x) * (a.x - x) + (a.y - y) * (a.y - y)


cdef double patch_clearance(const Obstacles* obstacles, const Patch* patch, double bend,
                            double clearance, double exact_from) nogil:
    """Lower `clearance` to the patch's. A result below `exact_from` is only an upper bound."""
    if clearance <= 0 or clearance < exact_from:
        return clearance
    cdef const Point* corners = &patch.a
    cdef double x = (patch.a.x + patch.b.x + patch.c.x + patch.d.x) / 4
    cdef double y = (patch.a.y + patch.b.y + patch.c.y + patch.d.y) / 4
    cdef double size = sqrt(fmax(
        fmax(squared(&patch.a, x, y), squared(&patch.b, x, y)),
        fmax(squared(&patch.c, x, y), squared(&patch.d, x, y)),
    ))
    cdef double travel = sqrt(fmax(
        squared(&patch.a, patch.d.x, patch.d.y), squared(&patch.b, patch.c.x, patch.c.y)
    ))
    cdef double bulge = travel * fabs(bend) / 2
    if distance_at(obstacles, x, y) - size - bulge >= clearance:
        return clearance
    if size <= SMALL_PATCH and bulge <= SMALL_BULGE:
        return fmax(small_patch_clearance(obstacles, corners, x, y, clearance + bulge) - bulge, 0)

    cdef Patch first = patch[0], second = patch[0]
    if size <= SMALL_PATCH or travel * travel > squared(&patch.a, patch.b.x, patch.b.y):
        halve(&first.d, &patch.a, &patch.d, bend)
        halve(&first.c, &patch.b, &patch.c, bend)
        second.a, second.b = first.d, first.c
        bend /= 1 + sqrt(1 + bend * bend)
    else:
        halve(&first.b, &patch.a, &patch.b, 0)
        halve(&first.c, &patch.d, &patch.c, 0)
        second.a, second.d = first.b, first.c
    clearance = patch_clearance(obstacles, &second, bend, clearance, exact_from)
    return patch_clearance(obstacles, &first, bend, clearance, exact_from)


cdef double small_patch_clearance(const Obstacles* obstacles, const Point* corners, double x,
                                  double y, double clearance) nogil:
    """Measure a patch, whose middle is (x, y), against each obstacle cell within `clearance`."""
    cdef double left = x, right = x, low = y, high = y, dx, dy
    cdef int col, row, k
    for k in range(4):
        left, right = fmin(left, corners[k].x), fmax(right, corners[k].x)
        low, high = fmin(low, corners[k].y), fmax(high, corners[k].y)
    cdef int first_col = <int>fmax(left - clearance, 0)
    cdef int stop_col = <int>fmin(right + clearance + 1, obstacles.cols)
    cdef int stop_row = <int>fmin(high + clearance + 1, obstacles.rows)
    for row in range(<int>fmax(low - clearance, 0), stop_row):
        dy = fmax(fmax(low - row - 1, row - high), 0)
        for col in range(first_col, stop_col):
            if obstacles.costs[row * obstacles.cols + col] != OBSTACLE:
                continue
            dx = fmax(fmax(left - col - 1, col - right), 0)
            if dx * dx + dy * dy >= clearance * clearance:
                continue
            if encloses(corners, 4, col + 0.5, row + 0.5):
                return 0
            for k in range(4):
                clearance = to_square(&corners[k], &corners[(k + 1) % 4], col + 0.5, row + 0.5,
                                      clearance)
    return clearance


cdef inline bint encloses(const Point* corners, int count, double x, double y) nogil:
    cdef const Point* a = &corners[count - 1]
    cdef const Point* b
    cdef bint inside = False
    cdef int k
    for k in range(count):
        b = &corners[k]
        if (a.y > y) != (b.y > y):
            inside ^= ((a.x - x) * (b.y - y) > (b.x - x) * (a.y - y)) == (b.y > a.y)
        a = b
    return inside


cdef inline double squared_to_square(double x, double y) nogil:
    x, y = fmax(fabs(x) - 0.5, 0), fmax(fabs(y) - 0.5, 0)
    return x * x + y * y


cdef inline double to_square(const Point* a, const Point* b, double x, double y,
                             double clearance) nogil:
    """Lower `clearance` to the distance of segment a-b from the unit square about (x, y)."""
    cdef double ax = a.x - x, ay = a.y - y, dx = b.x - a.x, dy = b.y - a.y
    cdef double out_x = fabs(ax + dx / 2) - fabs(dx) / 2 - 0.5
    cdef double out_y = fabs(ay + dy / 2) - fabs(dy) / 2 - 0.5
    if fmax(out_x, out_y) >= clearance:
        return clearance
    cdef double across = ax * dy - ay * dx
    cdef double out_across = fabs(across) - (fabs(dx) + fabs(dy)) / 2
    if out_x <= 0 and out_y <= 0 and out_across <= 0:  # no axis separates them
        return 0
    cdef double least = fmin(squared_to_square(ax, ay), squared_to_square(ax + dx, ay + dy))
    # Besides the segment's ends, only the square's corner nearest the line can give the minimum.
    x, y = 0.5 if across * dy > 0 else -0.5, -0.5 if across * dx > 0 else 0.5
    cdef double along = (x - ax) * dx + (y - ay) * dy, length = dx * dx + dy * dy
    if out_across > 0 and 0 < along < length:
        least = fmin(least, out_across * out_across / length)
    return fmin(clearance, sqrt(least))
