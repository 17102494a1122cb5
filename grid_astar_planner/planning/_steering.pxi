# The steering functions: the cheapest motions between two poses, ignoring obstacles.
# As in Reeds and Shepp's paper, a word is a short sequence of motions.

cdef enum:
    LONGEST_WORD = 5
    WORDS_KEPT = 3


cdef struct Word:
    Motion motions[LONGEST_WORD]
    int count
    double cost


cdef struct Words:
    const Drive* drive
    Word best[WORDS_KEPT]  # the cheapest first
    int count
    Word draft


cdef int steer(Words* words, const Drive* drive, const Pose* start, const Pose* end) nogil:
    """Find the cheapest words from `start` to `end`, and count them. A NaN end yaw means any."""
    cdef double c = cos(start.yaw), s = sin(start.yaw), dx = end.x - start.x, dy = end.y - start.y
    cdef double x = c * dx + s * dy, y = c * dy - s * dx, turn = wrapped(end.yaw - start.yaw)
    cdef double radius = drive.turning_radius
    words.drive, words.count = drive, 0
    words.draft.count, words.draft.cost = 0, 0
    if not radius:
        steer_on_the_spot(words, x, y, turn)
    elif isnan(turn):
        steer_car_to_point(words, x / radius, y / radius)
    else:
        steer_car(words, x / radius, y / radius, turn)
    return words.count


cdef inline int append(Words* words, double x, double y, double turn) nogil:
    """Add a motion to the draft. If the drive cannot make the motion, the cost is infinite."""
    cdef Word* draft = &words.draft
    cdef Motion* motion = &draft.motions[draft.count]
    if fabs(x) + fabs(y) < EPSILON and not fabs(turn) > EPSILON:
        return 0
    set_motion(motion, words.drive, x, y, turn)
    draft.cost += travel_cost(words.drive, motion) + turn_cost(words.drive, turn)
    if draft.count:
        draft.cost += cusp_cost(words.drive, motion - 1, motion)
    if not words.drive.may_reverse and (y or words.drive.time_sign * x < 0):
        draft.cost = INFINITY
    draft.count += 1
    return 0


cdef inline int submit(Words* words) nogil:
    """Keep the draft if it is among the cheapest words, and begin a new draft."""
    cdef int place = words.count, k
    while place and words.draft.cost < words.best[place - 1].cost + EPSILON:
        place -= 1
    cdef bint is_repeat = place < words.count and (
        words.best[place].cost < words.draft.cost + EPSILON
        and words.best[place].count == words.draft.count
        and fabs(words.best[place].motions[0].turn - words.draft.motions[0].turn) < EPSILON
    )
    if place < WORDS_KEPT and words.draft.cost < INFINITY and not is_repeat:
        words.count = min(words.count + 1, WORDS_KEPT)
        for k in range(words.count - 1, place, -1):
            words.best[k] = words.best[k - 1]
        words.best[place] = words.draft
    words.draft.count, words.draft.cost = 0, 0
    return 0


cdef int steer_on_the_spot(Words* words, double x, double y, double turn) nogil:
    """Turn, go straight and turn. An omnidirectional base may also slide at either end's yaw."""
    cdef double length = norm(x, y), yaw
    cdef int gear
    if length < EPSILON:
        append(words, 0, 0, turn)
        return submit(words)
    for gear in range(-1, 2, 2):
        yaw = atan2(gear * y, gear * x)
        append(words, 0, 0, yaw)
        append(words, gear * length, 0, 0)
        append(words, 0, 0, wrapped(turn - yaw))
        submit(words)
    if words.drive.is_holonomic:
        append(words, x, y, 0)
        append(words, 0, 0, turn)
        submit(words)
    if words.drive.is_holonomic and not isnan(turn):
        append(words, 0, 0, turn)
        append(words, cos(turn) * x + sin(turn) * y, cos(turn) * y - sin(turn) * x, 0)
        submit(words)
    return 0


# A car's words are Dubins and Reeds-Shepp curves, in units of the turning radius. A circle's
# `side` is 1 on the car's left and -1 on its right. A `gear` is 1 forwards and -1 backwards.

cdef inline int append_arc(Words* words, int side, double turn, int gear) nogil:
    """Add an arc that changes the yaw by `turn`: in `gear`, or the short way if that is 0."""
    turn = wrapped(turn)
    if gear * side * turn < -EPSILON:
        turn -= copysign(2 * M_PI, turn)
    if fabs(turn) > EPSILON:
        append(words, side * turn * words.drive.turning_radius, 0, turn)
    return 0


cdef int steer_car(Words* words, double x, double y, double turn) nogil:
    cdef double span, bearing, dx, dy, c = cos(turn), s = sin(turn)
    cdef int first, last, gear, ahead = words.drive.time_sign
    for first in range(-1, 2, 2):
        for last in range(-1, 2, 2):
            dx, dy = x - last * s, y + last * c - first  # from the first centre to the last
            span, bearing = norm(dx, dy), atan2(dy, dx)
            by_a_tangent(words, first, last, span, bearing, turn, ahead, False, False, ahead)
            by_circles(words, first, last, span, bearing, turn, ahead)
            if words.drive.may_reverse:
                by_circles(words, first, last, span, bearing, turn, 0)
                for gear in range(-1, 2, 2):
                    by_a_tangent(words, first, last, span, bearing, turn, gear, False, False, 0)
                    by_a_tangent(words, first, last, span, bearing, turn, gear, True, False, 0)
                    by_a_tangent(words, first, last, span, bearing, turn, gear, False, True, 0)
                    by_a_tangent(words, first, last, span, bearing, turn, gear, True, True, 0)
    return 0


cdef int by_a_tangent(Words* words, int first, int last, double span, double bearing, double turn,
                      int gear, bint before, bint after, int end_gear) nogil:
    """Submit an arc, a line and an arc, with any quarter circle `before` and `after` the line."""
    cdef double across = (-last if after else last) - (-first if before else first)
    cdef double along = sqrt(fmax(span * span - across * across, 0))
    cdef double length = along - 2 * (before + after)
    if span < fabs(across) - EPSILON or length < 0:
        return 0
    cdef double yaw = bearing - atan2(across, gear * along) if span > EPSILON else 0
    cdef double turn_before = -before * first * gear * M_PI / 2
    cdef double turn_after = -after * last * gear * M_PI / 2
    append_arc(words, first, yaw - turn_before, end_gear)
    append_arc(words, -first, turn_before, gear)
    append(words, gear * length * words.drive.turning_radius, 0, 0)
    append_arc(words, -last, turn_after, gear)
    append_arc(words, last, turn - yaw - turn_after, end_gear)
    return submit(words)


cdef int by_circles(Words* words, int first, int last, double span, double bearing, double turn,
                    int gear) nogil:
    """Submit words on three or four touching circles. `links` point from centre to centre."""
    cdef double links[3]
    cdef double angle
    cdef int way
    for way in range(-1, 2, 2):
        if first == last and span <= 4:
            angle = way * acos(span / 4)
            links[0], links[1] = bearing + angle, bearing - angle
            along_circles(words, first, links, 2, turn, gear)
        if first != last and not gear and span <= 2:  # the centres make a trapezium
            angle = way * acos((span + 2) / 4)
            links[0], links[1], links[2] = bearing + angle, bearing + M_PI, bearing - angle
            along_circles(words, first, links, 3, turn, gear)
        if first != last and not gear and 2 <= span <= 6:  # the centres make a Z
            angle = way * acos(fmin((span * span + 12) / (8 * span), 1))
            links[0] = links[2] = bearing + angle
            links[1] = bearing + atan2(-4 * sin(angle), span - 4 * cos(angle))
            along_circles(words, first, links, 3, turn, gear)
    return 0


cdef int along_circles(Words* words, int side, const double* links, int count, double turn,
                       int gear) nogil:
    cdef double yaw = 0
    cdef int k
    for k in range(count):
        append_arc(words, side, links[k] + side * M_PI / 2 - yaw, gear)
        yaw, side = links[k] + side * M_PI / 2, -side
    append_arc(words, side, turn - yaw, gear)
    return submit(words)


cdef int steer_car_to_point(Words* words, double x, double y) nogil:
    """Submit the words that reach a point at any yaw: an arc, and then a line."""
    cdef double span, length
    cdef int side, gear
    for side in range(-1, 2, 2):
        span = norm(x, y - side)
        for gear in range(-1, 2, 2):
            if span > 1 - EPSILON:
                length = gear * sqrt(fmax(span * span - 1, 0))
                append_arc(words, side, atan2(y - side, x) - atan2(-side, length), gear)
                append(words, length * words.drive.turning_radius, 0, 0)
                submit(words)
    return 0
