# Tracing motions over the map, piece by piece, to check them for collisions and find their cost.

cdef double PENALTY_GROWTH = 4.0  # how steeply the penalty grows close to the padding
cdef double PIECE_TURN = 0.4  # rad
cdef double BESIDE_LANE_WEIGHT = 3.0  # finite, as a robot that strays into the padding must drive on
cdef enum:
    ALL_MOVES = 255


cdef struct Space:
    Obstacles obstacles
    const uint16_t* moves  # the grid search's allowed steps from each cell
    const double* weights  # by cell value; infinite where the base origin may not go
    double max_weight  # the highest finite weight
    Lanes lanes
    double wrong_way_weight  # the factor on a motion against a lane; usually infinite
    Footprint body
    double turning_padding  # added to the body's padding for a turn on the spot
    double piece_length  # cells; a piece of this length has one clearance

    # Within `escape_radius` of a tight start, only the smaller `escape` footprint must fit.
    Footprint escape
    Point start
    double escape_radius
    bint starts_blocked  # if so, the base origin may also cross blocked cells there


cdef struct Piece:
    Pose start
    Motion motion
    double cost, clearance


cdef struct Path:
    Piece* pieces
    int count, capacity


cdef struct Trace:
    # The state after the motions that have been traced so far.
    Pose pose
    Motion last
    double cost, clearance  # the total cost, and the least clearance of any piece
    double slack  # how much more the trace may cost than it would on free floor
    Path* path  # receives the pieces, unless NULL
    bint is_known_free  # the search has checked these motions, so rounding must not fail them


cdef inline int begin_trace(Trace* trace, const Pose* pose, double slack, Path* path) nogil:
    trace.pose, trace.slack, trace.path, trace.is_known_free = pose[0], slack, path, False
    trace.cost, trace.clearance = 0, INFINITY
    trace.last.x = trace.last.y = 0
    return 0


cdef bint record(Path* path, const Piece* piece) nogil:
    """Append a piece to the path. Return False if memory runs out."""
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
    """Return how many steps are free: in whole pieces, or step by step if `to_contact`."""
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
    cdef const Footprint* body = &space.body
    cdef Pose end = trace.pose
    cdef Piece piece
    advance(&end, motion)
    cdef int ends_near_start = is_near_start(space, trace.pose.x, trace.pose.y) + is_near_start(
        space, end.x, end.y
    )
    cdef double travel = travel_cost(drive, motion), turn = turn_cost(drive, motion.turn)
    cdef double weight = mean_weight(space, drive, &trace.pose, motion) if travel else 1
    if trace.is_known_free:
        weight = fmin(weight, space.max_weight)
    if weight == INFINITY or (weight - 1) * travel > trace.slack:
        return False

    piece.clearance = clearance_along(&space.obstacles, body, &trace.pose, motion, &end)
    if ends_near_start and piece.clearance >= body.padding:  # the piece may begin too close
        piece.clearance = fmin(piece.clearance, clearance_at(&space.obstacles, body, &trace.pose))
    if piece.clearance < body.padding and not trace.is_known_free and (
        ends_near_start < 2
        or clearance_along(&space.obstacles, &space.escape, &trace.pose, motion, &end)
        < space.escape.padding
    ):
        return False

    if is_on_the_spot(motion) and not trace.is_known_free and turns_too_close(
        space, &trace.pose, piece.clearance
    ):
        return False

    piece.start, piece.motion = trace.pose, motion[0]
    piece.cost = (weight * travel + turn) * penalty(body, piece.clearance)
    trace.slack -= piece.cost - travel - turn
    if trace.slack < 0 or (trace.path and not record(trace.path, &piece)):
        return False
    trace.cost += piece.cost + cusp_cost(drive, &trace.last, motion)
    trace.pose, trace.last = end, motion[0]
    trace.clearance = fmin(trace.clearance, piece.clearance)
    return True


cdef inline bint turns_too_close(const Space* space, const Pose* start, double clearance) nogil:
    """Tell whether a turn on the spot moves closer to an obstacle, within the turning padding."""
    return (
        space.turning_padding > 0
        and clearance < space.body.padding + space.turning_padding
        and clearance < clearance_at(&space.obstacles, &space.body, start) - EPSILON
    )


cdef inline double penalty(const Footprint* body, double clearance) nogil:
    """Return the factor, from 1 to 6, by which a small clearance raises a motion's cost."""
    cdef double shortfall = (body.max_clearance - clearance) / (body.max_clearance - body.padding)
    shortfall = fmin(fmax(shortfall, 0), 1)
    return 1 + shortfall * (1 + PENALTY_GROWTH * shortfall * shortfall)


cdef inline bint is_near_start(const Space* space, double x, double y) nogil:
    return squared(&space.start, x, y) < space.escape_radius * space.escape_radius


cdef inline double weight_at(const Space* space, int col, int row) nogil:
    cdef double weight = space.weights[space.obstacles.costs[row * space.obstacles.cols + col]]
    if weight == INFINITY and space.starts_blocked and is_near_start(space, col + 0.5, row + 0.5):
        return space.max_weight
    return weight


cdef inline double lane_weight(const Space* space, double x, double y, double dx, double dy,
                               Slant slant) nogil:
    """Return the factor that lanes put on driving in a direction from a point on the map."""
    if not space.moves[<int>y * space.obstacles.cols + <int>x] & NEAR_LANE:
        return 1
    cdef int number = opposed_lane(&space.lanes, <int>x, <int>y, dx, dy, slant)
    return space.wrong_way_weight if number > 0 else BESIDE_LANE_WEIGHT if number else 1


cdef double mean_weight(const Space* space, const Drive* drive, const Pose* start,
                        const Motion* motion) nogil:
    """Return the mean weight of the cells under the base origin, taking each step as straight."""
    cdef Motion step
    cdef Pose first = start[0]
    take_steps(&step, motion, 1)
    advance(&first, &step)
    cdef double x = start.x, y = start.y, dx = first.x - x, dy = first.y - y, total = 0, row_lag
    cdef double c = cos(step.turn) if step.turn else 1, s = sin(step.turn) if step.turn else 0
    cdef int cols = space.obstacles.cols, rows = space.obstacles.rows
    cdef int col = <int>x, row = <int>y, next_col, next_row, sign = drive.time_sign, _
    cdef double weight
    for _ in range(motion.steps):
        if not (0 <= x + dx < cols and 0 <= y + dy < rows):
            return INFINITY
        next_col, next_row = <int>(x + dx), <int>(y + dy)
        weight = weight_at(space, next_col, next_row)
        if space.lanes.count:
            weight *= lane_weight(space, x + dx / 2, y + dy / 2, sign * dx, sign * dy, BRIEF_SLANT)
        total += weight
        if space.moves[row * cols + col] & ALL_MOVES != ALL_MOVES and (
            next_col != col and next_row != row
        ):  # a diagonal step crosses a third cell, and a fourth if it passes through their corner
            row_lag = (max(row, next_row) - y) / dy - (max(col, next_col) - x) / dx
            if row_lag > -1e-6 and weight_at(space, next_col, row) == INFINITY:
                return INFINITY
            if row_lag < 1e-6 and weight_at(space, col, next_row) == INFINITY:
                return INFINITY
        x, y, col, row = x + dx, y + dy, next_col, next_row
        dx, dy = c * dx - s * dy, s * dx + c * dy
    return total / motion.steps
