# From the way that the search found to a good one: shortcuts by steering, and rounded bends.
#
# Each change must leave the body as much room as it had there.

cdef double ROOM_LOST = 0.03  # cells that a change may cost
cdef double MOTION_PRICE = 0.03  # radii of the body; of equal ways, that with the fewest motions
cdef double SHRINKING = 0.6  # from the stretches of one pass to those of the next
cdef double WORTH_A_SWERVE = 1.02  # times its price on free floor, from which a stretch is dear
cdef double SWERVE = 0.06  # of a stretch's length, by which its middle is moved aside
cdef double CUT = 0.08, LONGEST_ARM = 1.0, SHORTEST_ARM = 0.05  # m; of an arc in a bend
cdef double SLIGHT = 0.15, SHARP = 2.0  # rad; an arc of any size rounds the first, none the second


cdef struct Smoother:
    const Space* space
    const Drive* drive
    Budget* budget
    Path path, draft
    Pose ends[2]  # a yaw is NaN if any will do


cdef struct Stretch:
    int first, beyond  # pieces of the path
    double price  # on free floor
    double cost_of_ground  # with what its cells and its lack of room add
    double cost  # and with what its changes of motion add
    double room


cdef inline bint continues(const Motion* before, const Motion* after) nogil:
    """Whether one motion is more of the other, in steps of the same size."""
    return NOTHING > (
        fabs(before.x / before.steps - after.x / after.steps)
        + fabs(before.y / before.steps - after.y / after.steps)
        + fabs(before.turn / before.steps - after.turn / after.steps)
    )


cdef int shorten(Smoother* smoother) nogil:
    """Try to improve ever shorter stretches, each of which overlaps the one before."""
    cdef int span = smoother.path.count, first
    while span > 1:
        first = 0
        while first + span // 2 < smoother.path.count and not is_spent(smoother.budget):
            improve(smoother, first, min(first + span, smoother.path.count))
            first += max(span // 3, 1)
        span = <int>(span * SHRINKING)
    return 0


cdef bint improve(Smoother* smoother, int first, int beyond) nogil:
    """Replace these pieces by a shortcut, or else by a way that passes beside their middle."""
    cdef const Path* path = &smoother.path
    cdef const Piece* pieces = path.pieces
    while first and is_on_the_spot(&pieces[first - 1].motion):
        first -= 1
    while beyond < path.count and is_on_the_spot(&pieces[beyond].motion):
        beyond += 1
    cdef Stretch stretch
    measure(&stretch, smoother, first, beyond)
    if replace(smoother, &stretch, NULL):
        return True
    cdef double far = fmax(SWERVE * stretch.price, 0.5)
    cdef double lack = smoother.space.hull.ample - stretch.room
    if stretch.cost_of_ground > WORTH_A_SWERVE * stretch.price and swerve(smoother, &stretch, far):
        return True
    return 0 < lack < far and swerve(smoother, &stretch, lack)


cdef bint swerve(Smoother* smoother, const Stretch* stretch, double distance) nogil:
    cdef Pose via, middle = smoother.path.pieces[(stretch.first + stretch.beyond) // 2].start
    cdef int side
    for side in range(-1, 2, 2):
        via.x = middle.x - side * distance * sin(middle.yaw)
        via.y, via.yaw = middle.y + side * distance * cos(middle.yaw), NAN
        if replace(smoother, stretch, &via):
            return True
    return False


cdef int measure(Stretch* stretch, const Smoother* smoother, int first, int beyond) nogil:
    cdef const Drive* drive = smoother.drive
    cdef const Piece* pieces = smoother.path.pieces
    cdef const Motion* motion
    cdef int k
    stretch.first, stretch.beyond, stretch.room = first, beyond, INFINITY
    stretch.cost = stretch.cost_of_ground = stretch.price = 0
    for k in range(first, beyond):
        motion = &pieces[k].motion
        stretch.price += travel_price(drive, motion) + turn_price(drive, motion.turn)
        stretch.cost_of_ground += pieces[k].cost
        stretch.room = fmin(stretch.room, pieces[k].room)
        if k == first or not continues(&pieces[k - 1].motion, motion):
            stretch.cost += MOTION_PRICE * drive.body_radius
    for k in range(max(first, 1), min(beyond + 1, smoother.path.count)):
        stretch.cost += cusp_price(drive, &pieces[k - 1].motion, &pieces[k].motion)
    stretch.cost += stretch.cost_of_ground


cdef bint replace(Smoother* smoother, const Stretch* stretch, const Pose* via) nogil:
    """Steer from one end of a stretch to the other, and keep that if it is cheaper."""
    cdef Path* path = &smoother.path
    cdef const Drive* drive = smoother.drive
    cdef int first = stretch.first, beyond = stretch.beyond, k, m
    cdef Pose start = path.pieces[first].start if first else smoother.ends[0]
    cdef Pose end = path.pieces[beyond].start if beyond < path.count else smoother.ends[1]
    cdef Words words
    cdef Word lead
    lead.count, lead.price = 0, 0
    if via:
        if not steer_from_any_yaw(&words, drive, &start, via):
            return False
        lead = words.best[0]
    cdef Pose onward = start
    for m in range(lead.count):
        advance(&onward, &lead.motions[m])

    cdef const Word* word
    cdef Trace trace
    cdef double limit
    for k in range(steer_from_any_yaw(&words, drive, &onward if via else &start, &end)):
        word, smoother.draft.count = &words.best[k], 0
        limit = stretch.cost - MOTION_PRICE * drive.body_radius * (lead.count + word.count + 0.1)
        if word.count and beyond < path.count:
            limit -= cusp_price(drive, &word.motions[word.count - 1], &path.pieces[beyond].motion)
        begin(&trace, &start, limit - lead.price - word.price, &smoother.draft)
        if first:
            trace.last = path.pieces[first - 1].motion
        elif isnan(smoother.ends[0].yaw):  # the body has never stood at this yaw
            trace.room = room_at(&smoother.space.obstacles, &smoother.space.hull, &start)
        if (
            trace.slack > 0
            and trace.room >= smoother.space.hull.padding
            and trace_word(smoother.space, drive, &lead, &trace)
            and trace_word(smoother.space, drive, word, &trace)
            and trace.cost < limit
            and trace.room >= stretch.room - ROOM_LOST
        ):
            return splice(path, first, beyond, &smoother.draft)
    return False


cdef int steer_from_any_yaw(Words* words, const Drive* drive, Pose* start, const Pose* end) nogil:
    """Steer, but first give a start without a yaw the best one."""
    cdef Drive backwards = drive[0]
    cdef int k
    backwards.time = -1
    if isnan(start.yaw) and isnan(end.yaw):
        start.yaw = atan2(end.y - start.y, end.x - start.x)
    elif isnan(start.yaw):
        if not steer(words, &backwards, end, start):
            return 0
        start.yaw = end.yaw
        for k in range(words.best[0].count):
            start.yaw += words.best[0].motions[k].turn
    return steer(words, drive, start, end)


cdef bint splice(Path* path, int first, int beyond, Path* new) nogil:
    """Put the new pieces in place of those. Without the memory for it, nothing changes."""
    cdef int count = path.count
    while path.count < count + new.count - (beyond - first):
        if not record(path, &new.pieces[0]):
            path.count = count
            return False
    cdef Piece* pieces = path.pieces
    memmove(pieces + first + new.count, pieces + beyond, (count - beyond) * sizeof(Piece))
    memmove(pieces + first, new.pieces, new.count * sizeof(Piece))
    path.count = count + new.count - (beyond - first)
    return True


cdef int round_bends(Smoother* smoother, double metre) nogil:
    """Put an arc in place of each turn on the spot between two lines, where there is room."""
    cdef Path* path = &smoother.path
    cdef int first = 0, turn, onward, beyond
    while first < path.count:
        turn = end_of_motion(path, first)
        onward = turn
        while onward < path.count and is_on_the_spot(&path.pieces[onward].motion):
            onward += 1
        if turn < onward < path.count and not path.pieces[first].motion.turn:
            beyond = end_of_motion(path, onward)
            if round_bend(smoother, first, turn, onward, beyond, metre):
                onward = first + smoother.draft.count
                while not path.pieces[onward - 1].motion.turn:
                    onward -= 1
        first = onward
    return 0


cdef int end_of_motion(const Path* path, int first) nogil:
    first += 1
    while first < path.count and continues(
        &path.pieces[first - 1].motion, &path.pieces[first].motion
    ):
        first += 1
    return first


cdef bint round_bend(Smoother* smoother, int first, int turn, int onward, int beyond,
                     double metre) nogil:
    """The pieces from `first` lead to a turn, and those from `onward` away from it."""
    cdef const Piece* pieces = smoother.path.pieces
    cdef const Pose* bend = &pieces[turn].start
    cdef const Motion* inward = &pieces[first].motion
    cdef const Motion* outward = &pieces[onward].motion
    if inward.y or outward.y or outward.turn or inward.x * outward.x <= 0:
        return False
    cdef double angle = 0, before = 0, after = 0, gear = copysign(1, inward.x), reach, room
    cdef int k
    for k in range(first, beyond):
        angle += pieces[k].motion.turn
        before += fabs(pieces[k].motion.x) * (k < turn)
        after += fabs(pieces[k].motion.x) * (k >= turn)
    if not NOTHING < fabs(angle) < SHARP:
        return False

    cdef double arm = metre * fmin(CUT / tan(fabs(angle) / 4), LONGEST_ARM)
    arm = fmin(arm, fmin(before, after / 2) * 0.99)
    cdef double shortest = SHORTEST_ARM * metre if fabs(angle) > SLIGHT else fmin(arm, 0.5)
    cdef Word word
    cdef Trace trace
    word.count = 3
    while arm >= shortest:
        set_motion(&word.motions[0], smoother.drive, gear * (before - arm), 0, 0)
        set_motion(&word.motions[1], smoother.drive, gear * arm * angle / tan(angle / 2), 0, angle)
        set_motion(&word.motions[2], smoother.drive, gear * (after - arm), 0, 0)
        smoother.draft.count = 0
        begin(&trace, &pieces[first].start, INFINITY, &smoother.draft)
        if trace_word(smoother.space, smoother.drive, &word, &trace):
            reach = arm + smoother.space.piece_length
            room = room_near(smoother.draft.pieces, smoother.draft.count, bend, reach)
            if room >= room_near(pieces + first, beyond - first, bend, reach) - ROOM_LOST:
                return splice(&smoother.path, first, beyond, &smoother.draft)
        arm /= 2
    return False


cdef double room_near(const Piece* pieces, int count, const Pose* place, double reach) nogil:
    """Return the least room of the pieces that begin within reach of a place."""
    cdef double room = INFINITY
    cdef int k
    for k in range(count):
        if norm(pieces[k].start.x - place.x, pieces[k].start.y - place.y) <= reach:
            room = fmin(room, pieces[k].room)
    return room
