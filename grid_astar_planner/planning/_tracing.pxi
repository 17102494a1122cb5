# Driving motions over the map, piece by piece: whether the body can, and what it costs.

cdef double SNUG = 4.0  # makes the last of the room dearer than the first
cdef double PIECE_TURN = 0.4  # rad
cdef enum:
    ALL_MOVES = 255


cdef struct Space:
    Obstacles obstacles
    const uint16_t* moves  # the disc's, from each cell
    const double* weights  # by cell value; infinite where the turning point may not go
    double dearest  # of those that are finite
    Hull hull
    double turning_padding  # beyond the hull's, for a turn on the spot
    double piece_length  # cells over which the room is taken to be the same

    # Within `escape_radius` of a tight start the body may shrink to `escape`.
    Hull escape
    Point start
    double escape_radius
    bint starts_blocked  # then its turning point may also cross any cell there


cdef struct Piece:
    Pose start
    Motion motion
    double cost, room


cdef struct Path:
    Piece* pieces
    int count, capacity


cdef struct Trace:
    # What has been driven so far.
    Pose pose
    Motion last
    double cost, room  # the least of any piece
    double slack  # what it may yet cost beyond its price on free floor
    Path* path  # receives the pieces, unless NULL
    bint is_known_free  # then rounding may not make it fail


cdef inline int begin(Trace* trace, const Pose* pose, double slack, Path* path) nogil:
    trace.pose, trace.slack, trace.path, trace.is_known_free = pose[0], slack, path, False
    trace.cost, trace.room = 0, INFINITY
    trace.last.x = trace.last.y = 0
    return 0


cdef bint record(Path* path, const Piece* piece) nogil:
    """Return False if there is no memory for it."""
    cdef Piece* grown
    if path.count == path.capacity:
        grown = <Piece*>realloc(path.pieces, (2 * path.count + 256) * sizeof(Piece))
        if not grown:
            return False
        path.pieces, path.capacity = grown, 2 * path.count + 256
    path.pieces[path.count] = piece[0]
    path.count += 1
    return True


cdef bint trace_word(const Space* space, const Drive* drive, const Word* word, Trace* trace) nogil:
    cdef int k
    for k in range(word.count):
        if trace_motion(space, drive, &word.motions[k], trace, False) < word.motions[k].steps:
            return False
    return True


cdef int trace_motion(const Space* space, const Drive* drive, const Motion* motion, Trace* trace,
                      bint to_contact) nogil:
    """Return how many steps were driven: up to a blocked piece, or `to_contact`."""
    cdef double pieces = fmax(
        norm(motion.x, motion.y) / space.piece_length, fabs(motion.turn) / PIECE_TURN
    )
    cdef int steps = <int>ceil(motion.steps / fmax(ceil(pieces), 1)), done = 0
    cdef Motion part
    while steps and done < motion.steps:
        take_steps(&part, motion, min(steps, motion.steps - done))
        if trace_piece(space, drive, &part, trace):
            done += part.steps
        else:
            steps = part.steps // 2 if to_contact else 0
    return done


cdef bint trace_piece(const Space* space, const Drive* drive, const Motion* motion,
                      Trace* trace) nogil:
    cdef const Hull* hull = &space.hull
    cdef Pose end = trace.pose
    cdef Piece piece
    advance(&end, motion)
    cdef int ends_near_start = is_near_start(space, trace.pose.x, trace.pose.y) + is_near_start(
        space, end.x, end.y
    )
    cdef double travel = travel_price(drive, motion), turn = turn_price(drive, motion.turn)
    cdef double weight = mean_weight(space, &trace.pose, motion) if travel else 1
    if trace.is_known_free:
        weight = fmin(weight, space.dearest)
    if weight == INFINITY or (weight - 1) * travel > trace.slack:
        return False

    piece.room = room_along(&space.obstacles, hull, &trace.pose, motion, &end)
    if ends_near_start and piece.room >= hull.padding:  # it may have lacked its padding before
        piece.room = fmin(piece.room, room_at(&space.obstacles, hull, &trace.pose))
    if piece.room < hull.padding and not trace.is_known_free and (
        ends_near_start < 2
        or room_along(&space.obstacles, &space.escape, &trace.pose, motion, &end)
        < space.escape.padding
    ):
        return False

    if is_on_the_spot(motion) and not trace.is_known_free and swings_too_near(
        space, &trace.pose, piece.room
    ):
        return False

    piece.start, piece.motion = trace.pose, motion[0]
    piece.cost = (weight * travel + turn) * surcharge(hull, piece.room)
    trace.slack -= piece.cost - travel - turn
    if trace.slack < 0 or (trace.path and not record(trace.path, &piece)):
        return False
    trace.cost += piece.cost + cusp_price(drive, &trace.last, motion)
    trace.pose, trace.last, trace.room = end, motion[0], fmin(trace.room, piece.room)
    return True


cdef inline bint swings_too_near(const Space* space, const Pose* start, double room) nogil:
    """Tell whether a turn on the spot with so much room closes in on something that is near."""
    return (
        space.turning_padding > 0
        and room < space.hull.padding + space.turning_padding
        and room < room_at(&space.obstacles, &space.hull, start) - NOTHING
    )


cdef inline double surcharge(const Hull* hull, double room) nogil:
    """Return how many times its price a motion with so little room costs."""
    cdef double lack = fmin(fmax((hull.ample - room) / (hull.ample - hull.padding), 0), 1)
    return 1 + lack * (1 + SNUG * lack * lack)


cdef inline bint is_near_start(const Space* space, double x, double y) nogil:
    return squared(&space.start, x, y) < space.escape_radius * space.escape_radius


cdef inline double weight_at(const Space* space, int col, int row) nogil:
    cdef double weight = space.weights[space.obstacles.costs[row * space.obstacles.cols + col]]
    if weight == INFINITY and space.starts_blocked and is_near_start(space, col + 0.5, row + 0.5):
        return space.dearest
    return weight


cdef double mean_weight(const Space* space, const Pose* start, const Motion* motion) nogil:
    """Return the mean weight of the cells under the turning point, going straight at each step."""
    cdef Motion step
    cdef Pose first = start[0]
    take_steps(&step, motion, 1)
    advance(&first, &step)
    cdef double x = start.x, y = start.y, dx = first.x - x, dy = first.y - y, total = 0, sooner
    cdef double c = cos(step.turn) if step.turn else 1, s = sin(step.turn) if step.turn else 0
    cdef int cols = space.obstacles.cols, rows = space.obstacles.rows
    cdef int col = <int>x, row = <int>y, next_col, next_row, _
    for _ in range(motion.steps):
        if not (0 <= x + dx < cols and 0 <= y + dy < rows):
            return INFINITY
        next_col, next_row = <int>(x + dx), <int>(y + dy)
        total += weight_at(space, next_col, next_row)
        if space.moves[row * cols + col] & ALL_MOVES != ALL_MOVES and (
            next_col != col and next_row != row
        ):  # it passes a third cell, or at their corner both
            sooner = (max(row, next_row) - y) / dy - (max(col, next_col) - x) / dx
            if sooner > -1e-6 and weight_at(space, next_col, row) == INFINITY:
                return INFINITY
            if sooner < 1e-6 and weight_at(space, col, next_row) == INFINITY:
                return INFINITY
        x, y, col, row = x + dx, y + dy, next_col, next_row
        dx, dy = c * dx - s * dy, s * dx + c * dy
    return total / motion.steps
