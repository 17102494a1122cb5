# Whether an old point is kept: the rules of the table in docs/safety.md.

cdef double OUTLIER_SCANS = 10  # scans for which a single-beam return awaits confirmation
cdef double STRIDE = 0.5  # m from where a leg was to where it appears next


cdef bint is_kept(Reading reading, StoredPoint point, double clearance, list newcomers):
    """Apply the rows of the table in docs/safety.md, and advance the point's timers."""
    cdef Ray ray = point.evidence.ray
    cdef bint is_hit = point.evidence.visibility == HIT
    cdef bint has_no_return = point.evidence.visibility == NO_RETURN
    # If a stationary or out-of-view point may be inside the minimum range, assume that it is.
    cdef double slack = max(
        is_stationary(point) * (NOISE + min(point.shift_distortion, WIDEST_LEG / 2)),
        point.is_out_of_view * min(point.shift_error + point.shift_distortion, clearance),
    )
    point.is_out_of_view = ray.depth == 0 or ray.distance - slack < reading.beams.range_min

    # A return from the point, which is stored in its stead, or returns from beyond it.
    cdef bint may_be_elsewhere = point.is_out_of_view and reading.total_error(point) > SAME_PLACE
    cdef bint is_replaced = is_hit and (point.evidence.all_returned or not may_be_elsewhere)
    if is_replaced or point.evidence.visibility == FREE:
        return False
    # A wall that the odometry can no longer place is replaced by any return that may be it.
    cdef bint is_lost = reading.displacement(point, point.shift_error, point.turn_error) > STRIDE
    if is_lost and point.surface_width >= WIDEST_LEG and has_return_nearby(point):
        return False

    # The shadow of a load's leg moves with the robot, and everyone who passes goes through it.
    if point.evidence.is_shaded and point.evidence.visibility == UNKNOWN:
        point.expiring_for += reading.elapsed
        if is_seen_through(reading, point, INFINITY):
            return False
        if not is_stationary(point):
            return point.expiring_for < C_FLICKER_TIME
        is_surely_hidden = ray.depth < 0 and reading.total_error(point) < SAME_PLACE
        return is_surely_hidden or point.expiring_for < C_DARK_TIME

    # There is no time limit while the point is hidden, out of view or casts a shadow. But it
    # expires out of view too if it `was_moving`: it has walked on, or it never became
    # stationary and has been missing for over half as long as it was seen.
    if has_no_return:
        point.dark_for += reading.elapsed
    cdef bint is_missing = has_no_return and not point.is_out_of_view
    cdef bint was_moving = (
        point.has_walked_on or point.seen_for < min(C_STANDING_TIME, 2 * point.expiring_for)
    )
    if casts_shadow(reading, point) or not (is_missing or (was_moving and point.is_out_of_view)):
        return True

    # No return: the time limit depends on the obstacle's history.
    point.expiring_for += reading.elapsed
    if is_missing and reading.is_scan and is_seen_through(reading, point, WIDEST_LEG):
        return False
    if is_stationary(point):
        return point.expiring_for < C_DARK_TIME
    if point.has_walked_on or (point.is_confirmed and appears_nearby(reading, point, newcomers)):
        point.has_walked_on = True
        return point.expiring_for <= point.seen_for / 2
    is_outlier = point.is_single_beam and point.expiring_for >= OUTLIER_SCANS * reading.elapsed
    return point.expiring_for < C_FLICKER_TIME and not is_outlier


cdef bint has_return_nearby(StoredPoint point):
    """Tell whether a return within the point's errors may come from the point's surface."""
    return not point.is_out_of_view and point.evidence.range_error < NOISE + point.shift_error


cdef bint casts_shadow(Reading reading, StoredPoint point):
    """Tell whether the background has a gap that is about as wide as the point's surface."""
    cdef double spacing = point.evidence.ray.distance * reading.beams.resolution
    cdef double gap = point.evidence.gap_size * spacing
    return gap > 0 and fabs(gap - point.surface_width) < point.surface_width / 3 + 2 * spacing


cdef bint is_seen_through(Reading reading, StoredPoint point, double widest):
    """Tell whether the point was on a surface whose centre a beam now passes through.

    A post and someone who brushes past it make one surface, whose centre is not the post's.
    """
    if is_stationary(point) and point.surface_width > point.usual_width + SAME_SURFACE:
        return False
    cdef Ray ray = reading.beams.ray_to(reading.to_robot(point.surface_centre), 0)
    cdef double turn = max(point.turn_error + point.late_turn, reading.late_turn)
    cdef double error = max(NOISE, point.shift_error + turn * ray.distance)
    cdef bint returns_from_beyond = ray.distance + SAME_PLACE < ray.depth < INFINITY
    return returns_from_beyond and 2 * error < point.surface_width < widest


cdef bint appears_nearby(Reading reading, StoredPoint point, list newcomers):
    """Tell whether something new lies within a stride. A leg cannot have become a wall."""
    cdef double reach = STRIDE + reading.total_error(point)
    cdef StoredPoint new
    for new in newcomers:
        is_similar = new.surface_width < WIDEST_LEG or point.surface_width >= WIDEST_LEG
        if is_similar and length(new.position - point.position) < reach:
            return True
    return False


cdef bint has_gone(Reading reading, StoredPoint point, Evidence evidence):
    """Apply another lidar's evidence. A gap in its background may be the point's shadow."""
    if evidence.visibility != NO_RETURN or evidence.gap_size:
        return evidence.visibility == FREE
    point.expiring_for += reading.elapsed
    return point.expiring_for >= (C_DARK_TIME if is_stationary(point) else C_FLICKER_TIME)
