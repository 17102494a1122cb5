# Smoothing the search's path: shortcuts by steering, and rounded bends.
#
# Each change must keep the clearance that the path had there.

cdef double CLEARANCE_SLACK = 0.03  # cells of clearance that a change may lose
cdef double MOTION_PENALTY = 0.03  # body radii per motion, so that ties go to fewer motions
cdef double SHRINKING = 0.6  # the factor by which the stretches shorten at each pass
cdef double SWERVE_THRESHOLD = 1.02  # times the base cost; a costlier stretch is worth a swerve
cdef double SWERVE = 0.06  # the share of a stretch's length by which its middle moves aside
cdef double CUT = 0.08, LONGEST_ARM = 1.0, SHORTEST_ARM = 0.05  # m; limits of a bend's arc
cdef double SLIGHT = 0.15, SHARP = 2.0  # rad; any arc will do for a slight bend, none for a sharp


cdef struct Smoother:
    const Space* space
    const Drive* drive
    Budget* budget
    Path path, draft
    Pose ends[2]  # a NaN yaw means any


cdef struct Stretch:
    int first, stop  # a half-open range of the path's pieces
    double base_cost  # on free floor
    double map_cost  # with the cells' weights and the clearance penalty
    double cost  # with the penalties for cusps and changes of motion as well
    double clearance


cdef inline bint continues(const Motion* before, const Motion* after) nogil:
    """Whether two motions have the same steps, and so are parts of one."""
    return EPSILON > (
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


cdef bint improve(Smoother* smoother, int first, int stop) nogil:
    """Replace these pieces by a shortcut, or else by a swerve to one side of their middle."""
    cdef const Path* path = &smoother.path
    cdef const Piece* pieces = path.pieces
    while first and is_on_the_spot(&pieces[first - 1].motion):
        first -= 1
    while stop < path.count and is_on_the_spot(&pieces[stop].motion):
        stop += 1
    cdef Stretch stretch
    measure(&stretch, smoother, first, stop)
    if replace(smoother, &stretch, NULL):
        return True
    cdef double far = fmax(SWERVE * stretch.base_cost, 0.5)
    cdef double shortfall = smoother.space.body.max_clearance - stretch.clearance
    if stretch.map_cost > SWERVE_THRESHOLD * stretch.base_cost and swerve(smoother, &stretch, far):
        return True
    return 0 < shortfall < far and swerve(smoother, &stretch, shortfall)


cdef bint swerve(Smoother* smoother, const Stretch* stretch, double distance) nogil:
    cdef Pose via, middle = smoother.path.pieces[(stretch.first + stretch.stop) // 2].start
    cdef int side
    for side in range(-1, 2, 2):
        via.x = middle.x - side * distance * sin(middle.yaw)
        via.y, via.yaw = middle.y + side * distance * cos(middle.yaw), NAN
        if replace(smoother, stretch, &via):
            return True
    return False


cdef int measure(Stretch* stretch, const Smoother* smoother, int first, int stop) nogil:
    cdef const Drive* drive = smoother.drive
    cdef const Piece* pieces = smoother.path.pieces
    cdef const Motion* motion
    cdef int k
    stretch.first, stretch.stop, stretch.clearance = first, stop, INFINITY
    stretch.cost = stretch.map_cost = stretch.base_cost = 0
    for k in range(first, stop):
        motion = &pieces[k].motion
        stretch.base_cost += travel_cost(drive, motion) + turn_cost(drive, motion.turn)
        stretch.map_cost += pieces[k].cost
        stretch.clearance = fmin(stretch.clearance, pieces[k].clearance)
        if k == first or not continues(&pieces[k - 1].motion, motion):
            stretch.cost += MOTION_PENALTY * drive.body_radius
    for k in range(max(first, 1), min(stop + 1, smoother.path.count)):
        stretch.cost += cusp_cost(drive, &pieces[k - 1].motion, &pieces[k].motion)
    stretch.cost += stretch.map_cost


cdef bint replace(Smoother* smoother, const Stretch* stretch, const Pose* via) nogil:
    """Steer across a stretch, through `via` unless it is NULL. Keep the result if cheaper."""
    cdef Path* path = &smoother.path
    cdef const Drive* drive = smoother.drive
    cdef int first = stretch.first, stop = stretch.stop, k, m
    cdef Pose start = path.pieces[first].start if first else smoother.ends[0]
    cdef Pose end = path.pieces[stop].start if stop < path.count else smoother.ends[1]
    cdef Words words
    cdef Word lead
    lead.count, lead.cost = 0, 0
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
        limit = stretch.cost - MOTION_PENALTY * drive.body_radius * (lead.count + word.count + 0.1)
        if word.count and stop < path.count:
            limit -= cusp_cost(drive, &word.motions[word.count - 1], &path.pieces[stop].motion)
        begin_trace(&trace, &start, limit - lead.cost - word.cost, &smoother.draft)
        if first:
            trace.last = path.pieces[first - 1].motion
        elif isnan(smoother.ends[0].yaw):  # this yaw has not been checked for collisions
            trace.clearance = clearance_at(&smoother.space.obstacles, &smoother.space.body, &start)
        if (
            trace.slack > 0
            and trace.clearance >= smoother.space.body.padding
            and trace_word(smoother.space, drive, &lead, &trace)
            and trace_word(smoother.space, drive, word, &trace)
            and trace.cost < limit
            and trace.clearance >= stretch.clearance - CLEARANCE_SLACK
        ):
            return splice(path, first, stop, &smoother.draft)
    return False


cdef int steer_from_any_yaw(Words* words, const Drive* drive, Pose* start, const Pose* end) nogil:
    """Like `steer`, but first replace a NaN start yaw by the best one."""
    cdef Drive backwards = drive[0]
    cdef int k
    backwards.time_sign = -1
    if isnan(start.yaw) and isnan(end.yaw):
        start.yaw = atan2(end.y - start.y, end.x - start.x)
    elif isnan(start.yaw):
        if not steer(words, &backwards, end, start):
            return 0
        start.yaw = end.yaw
        for k in range(words.best[0].count):
            start.yaw += words.best[0].motions[k].turn
    return steer(words, drive, start, end)


cdef bint splice(Path* path, int first, int stop, Path* new) nogil:
    """Replace a range of pieces by `new`. If memory runs out, change nothing and return False."""
    cdef int count = path.count
    while path.count < count + new.count - (stop - first):
        if not record(path, &new.pieces[0]):
            path.count = count
            return False
    cdef Piece* pieces = path.pieces
    memmove(pieces + first + new.count, pieces + stop, (count - stop) * sizeof(Piece))
    memmove(pieces + first, new.pieces, new.count * sizeof(Piece))
    path.count = count + new.count - (stop - first)
    return True


cdef int round_bends(Smoother* smoother, double metre) nogil:
    """Replace each turn on the spot between two lines by an arc, where the arc fits."""
    cdef Path* path = &smoother.path
    cdef int first = 0, turn, onward, stop
    while first < path.count:
        turn = end_of_motion(path, first)
        onward = turn
        while onward < path.count and is_on_the_spot(&path.pieces[onward].motion):
            onward += 1
        if turn < onward < path.count and not path.pieces[first].motion.turn:
            stop = end_of_motion(path, onward)
            if round_bend(smoother, first, turn, onward, stop, metre):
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


cdef bint round_bend(Smoother* smoother, int first, int turn, int onward, int stop,
                     double metre) nogil:
    """Round one bend. The pieces from `first` lead to `turn`, and those from `onward` leave it."""
    cdef const Piece* pieces = smoother.path.pieces
    cdef const Pose* bend = &pieces[turn].start
    cdef const Motion* inward = &pieces[first].motion
    cdef const Motion* outward = &pieces[onward].motion
    if inward.y or outward.y or outward.turn or inward.x * outward.x <= 0:
        return False
    cdef double angle = 0, before = 0, after = 0, gear = copysign(1, inward.x), reach, new
    cdef int k
    for k in range(first, stop):
        angle += pieces[k].motion.turn
        if k < turn:
            before += fabs(pieces[k].motion.x)
        else:
            after += fabs(pieces[k].motion.x)
    if not EPSILON < fabs(angle) < SHARP:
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
        begin_trace(&trace, &pieces[first].start, INFINITY, &smoother.draft)
        if trace_word(smoother.space, smoother.drive, &word, &trace):
            reach = arm + smoother.space.piece_length
            new = clearance_near(smoother.draft.pieces, smoother.draft.count, bend, reach)
            if new >= clearance_near(pieces + first, stop - first, bend, reach) - CLEARANCE_SLACK:
                return splice(&smoother.path, first, stop, &smoother.draft)
        arm /= 2
    return False


cdef double clearance_near(const Piece* pieces, int count, const Pose* place, double reach) nogil:
    """Return the least clearance of the pieces that begin within `reach` of `place`."""
    cdef double clearance = INFINITY
    cdef int k
    for k in range(count):
        if norm(pieces[k].start.x - place.x, pieces[k].start.y - place.y) <= reach:
            clearance = fmin(clearance, pieces[k].clearance)
    return clearance
