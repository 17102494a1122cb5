# The one collision check: how near a moving polygon comes to the squares of obstacle cells.
#
# An edge sweeps a patch, which is halved until the distance field shows it to be far from any
# obstacle, or until it is so small that its distance from each square near it is worked out.

cdef enum:
    OBSTACLE = 100
    NEAREST = 127  # in the distance field, where 0 is the farthest

cdef double HALF_DIAGONAL = 0.7072
cdef double SMALL_PATCH = 2.5  # cells from its middle to its corners
cdef double SMALL_BULGE = 0.01  # cells by which an arc may leave the chord that stands for it


cdef struct Obstacles:
    const uint8_t* costs
    const int8_t* nearness  # the distance field
    double unit  # cells for each step of nearness
    int cols, rows


cdef struct Hull:
    const Point* corners  # counter-clockwise
    int count
    double radius
    double padding  # the room that it must keep
    double ample  # up to which its room is measured


cdef struct Patch:
    # The edge from a to b becomes that from d to c.
    Point a, b, c, d


cdef inline double cell_distance(const Obstacles* obstacles, Py_ssize_t cell) nogil:
    """Return a lower bound on the distance from a cell's centre to any obstacle."""
    return (NEAREST - obstacles.nearness[cell]) * obstacles.unit


cdef inline double distance_at(const Obstacles* obstacles, double x, double y) nogil:
    """The same for any point. One beyond the map is no nearer than the map's edge."""
    cdef int col = <int>fmin(fmax(x, 0), obstacles.cols - 1)
    cdef int row = <int>fmin(fmax(y, 0), obstacles.rows - 1)
    return cell_distance(obstacles, row * obstacles.cols + col) - HALF_DIAGONAL


cdef inline int place(Point* out, const Pose* pose, double c, double s, double x, double y) nogil:
    out.x, out.y = pose.x + c * x - s * y, pose.y + s * x + c * y
    return 0


cdef double room_at(const Obstacles* obstacles, const Hull* hull, const Pose* pose) nogil:
    """Return the standing hull's distance from the obstacles, up to ample room."""
    cdef double room = hull.ample, c = cos(pose.yaw), s = sin(pose.yaw)
    cdef const Point* corner = &hull.corners[hull.count - 1]
    cdef Patch patch
    cdef int k
    if distance_at(obstacles, pose.x, pose.y) - hull.radius >= room:
        return room
    place(&patch.b, pose, c, s, corner.x, corner.y)
    for k in range(hull.count):
        patch.a = patch.d = patch.b
        place(&patch.b, pose, c, s, hull.corners[k].x, hull.corners[k].y)
        patch.c = patch.b
        room = patch_room(obstacles, &patch, 0, room, 0)
    return 0 if not room or holds_an_obstacle(obstacles, hull, pose) else room


cdef bint holds_an_obstacle(const Obstacles* obstacles, const Hull* hull, const Pose* pose) nogil:
    cdef double c = cos(pose.yaw), s = sin(pose.yaw), dx, dy
    cdef int right = <int>fmin(pose.x + hull.radius + 1, obstacles.cols), col, row
    cdef int top = <int>fmin(pose.y + hull.radius + 1, obstacles.rows)
    for row in range(<int>fmax(pose.y - hull.radius, 0), top):
        col = <int>fmax(pose.x - hull.radius, 0)
        while col < right:
            dx, dy = col + 0.5 - pose.x, row + 0.5 - pose.y
            if obstacles.costs[row * obstacles.cols + col] == OBSTACLE and encloses(
                hull.corners, hull.count, c * dx + s * dy, c * dy - s * dx
            ):
                return True
            col += <int>fmax(cell_distance(obstacles, row * obstacles.cols + col), 1)
    return False


cdef double room_along(const Obstacles* obstacles, const Hull* hull, const Pose* start,
                       const Motion* motion, const Pose* end) nogil:
    """Return the least room of the parts of the outline that move outwards.

    Only those can come nearer to anything. So a hull that has its padding at the start keeps it
    if they do. Below the padding the result is not exact. The turn must be under a radian.
    """
    cdef double room = hull.ample, reach = hull.radius + norm(motion.x, motion.y)
    if distance_at(obstacles, start.x, start.y) - reach >= room:
        return room
    cdef double c0 = cos(start.yaw), s0 = sin(start.yaw), c1 = c0, s1 = s0
    if motion.turn:
        c1, s1 = cos(end.yaw), sin(end.yaw)
    cdef double bend = tan(motion.turn / 4), dx, dy, outwards_a, outwards_b, share
    cdef Point a, b
    cdef Patch patch
    cdef int k
    for k in range(hull.count):
        a, b = hull.corners[k - 1 if k else hull.count - 1], hull.corners[k]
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
        room = patch_room(obstacles, &patch, bend, room, hull.padding)
    return room


cdef double room_between(const Obstacles* obstacles, const Hull* hull, const Pose* start,
                         const Pose* end) nogil:
    """The same where x, y and yaw change evenly, in parts so small that arcs stand for them."""
    cdef double dx = end.x - start.x, dy = end.y - start.y, turn = wrapped(end.yaw - start.yaw)
    cdef double room = hull.ample, bulge = norm(dx, dy) * fabs(turn) / 8
    cdef int parts = 1 + <int>fmax(sqrt(bulge / SMALL_BULGE) - NOTHING, 2 * fabs(turn)), _
    cdef Pose before, after = start[0]
    cdef Motion motion
    for _ in range(parts):
        before = after
        after.x += dx / parts
        after.y += dy / parts
        after.yaw += turn / parts
        set_between(&motion, &before, &after)
        room = fmin(room, room_along(obstacles, hull, &before, &motion, &after))
    return room


cdef inline int halve(Point* middle, const Point* a, const Point* b, double bend) nogil:
    """Find the middle of the arc from a to b. `bend` is the tangent of a quarter of its turn."""
    middle.x = (a.x + b.x + bend * (b.y - a.y)) / 2
    middle.y = (a.y + b.y - bend * (b.x - a.x)) / 2
    return 0


cdef inline double squared(const Point* a, double x, double y) nogil:
    return (a.x - x) * (a.x - x) + (a.y - y) * (a.y - y)


cdef double patch_room(const Obstacles* obstacles, const Patch* patch, double bend, double room,
                       double too_little) nogil:
    """Return the lesser of `room` and the patch's, or anything below `too_little` if that is."""
    if room <= 0 or room < too_little:
        return room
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
    if distance_at(obstacles, x, y) - size - bulge >= room:
        return room
    if size <= SMALL_PATCH and bulge <= SMALL_BULGE:
        return fmax(small_patch_room(obstacles, corners, x, y, size, room + bulge) - bulge, 0)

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
    room = patch_room(obstacles, &second, bend, room, too_little)
    return patch_room(obstacles, &first, bend, room, too_little)


cdef double small_patch_room(const Obstacles* obstacles, const Point* corners, double x, double y,
                             double size, double room) nogil:
    """The four corners lie within `size` of (x, y)."""
    cdef double left = x, right = x, low = y, high = y, dx, dy
    cdef int col, row, k
    for k in range(4):
        left, right = fmin(left, corners[k].x), fmax(right, corners[k].x)
        low, high = fmin(low, corners[k].y), fmax(high, corners[k].y)
    cdef int first_col = <int>fmax(left - room, 0)
    cdef int beyond_col = <int>fmin(right + room + 1, obstacles.cols)
    for row in range(<int>fmax(low - room, 0), <int>fmin(high + room + 1, obstacles.rows)):
        dy = fmax(fmax(low - row - 1, row - high), 0)
        for col in range(first_col, beyond_col):
            if obstacles.costs[row * obstacles.cols + col] != OBSTACLE:
                continue
            dx = fmax(fmax(left - col - 1, col - right), 0)
            if dx * dx + dy * dy >= room * room:
                continue
            if encloses(corners, 4, col + 0.5, row + 0.5):
                return 0
            for k in range(4):
                room = to_square(&corners[k], &corners[(k + 1) % 4], col + 0.5, row + 0.5, room)
    return room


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
                             double room) nogil:
    """Return the lesser of `room` and a segment's distance from the unit square about (x, y)."""
    cdef double ax = a.x - x, ay = a.y - y, dx = b.x - a.x, dy = b.y - a.y
    cdef double out_x = fabs(ax + dx / 2) - fabs(dx) / 2 - 0.5
    cdef double out_y = fabs(ay + dy / 2) - fabs(dy) / 2 - 0.5
    if fmax(out_x, out_y) >= room:
        return room
    cdef double across = ax * dy - ay * dx
    cdef double out_across = fabs(across) - (fabs(dx) + fabs(dy)) / 2
    if out_x <= 0 and out_y <= 0 and out_across <= 0:  # no axis separates them
        return 0
    cdef double least = fmin(squared_to_square(ax, ay), squared_to_square(ax + dx, ay + dy))
    # Only the square's corner that is nearest the line can be nearer the segment than its ends.
    x, y = 0.5 if across * dy > 0 else -0.5, -0.5 if across * dx > 0 else 0.5
    cdef double along = (x - ax) * dx + (y - ay) * dy, length = dx * dx + dy * dy
    if out_across > 0 and 0 < along < length:
        least = fmin(least, out_across * out_across / length)
    return fmin(room, sqrt(least))
