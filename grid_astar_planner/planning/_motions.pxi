# Poses, the motions between them, and what a motion costs on free floor.

cdef double REVERSE_PENALTY = 2.0  # times the cost of driving forwards; sideways is half way
cdef double TURN_PENALTY = 0.5  # a turn costs this share of the farthest corner's travel
cdef double CUSP_PENALTY = 1.0  # body radii; the cost of changing between forwards and backwards
cdef double TURN_STEP = 0.08  # rad; the largest turn between two poses of an arc
cdef double EPSILON = 1e-7  # cells or rad


cdef struct Point:
    double x, y


cdef struct Pose:
    double x, y, yaw


cdef struct Motion:
    # A constant velocity in the body's frame, held for a unit of time.
    double x, y, turn
    int steps  # equal parts; the path has a pose after each


cdef struct Drive:
    double turning_radius  # 0 if it turns on the spot
    double body_radius
    bint is_holonomic, may_reverse
    int time_sign  # -1 in the goal's tree, whose motions the robot will drive in reverse


cdef inline double wrapped(double angle) nogil:
    return angle - 2 * M_PI * rint(angle / (2 * M_PI))


cdef inline double norm(double x, double y) nogil:
    return sqrt(x * x + y * y)


cdef inline bint is_on_the_spot(const Motion* motion) nogil:
    return motion.x == 0 and motion.y == 0


cdef inline int set_motion(Motion* motion, const Drive* drive, double x, double y,
                           double turn) nogil:
    """A step moves the base origin, or on the spot the farthest corner, by a cell at most."""
    cdef double cells = norm(x, y) if x or y else fabs(turn) * drive.body_radius
    motion.x, motion.y, motion.turn = x, y, turn
    motion.steps = <int>fmax(ceil(fmax(cells, fabs(turn) / TURN_STEP) - EPSILON), 1)
    return 0


cdef inline int take_steps(Motion* part, const Motion* motion, int steps) nogil:
    """Set `part` to `steps` steps of `motion`. A negative number goes back along the motion."""
    cdef double share = <double>steps / motion.steps
    part.x, part.y, part.turn = share * motion.x, share * motion.y, share * motion.turn
    part.steps = abs(steps)
    return 0


cdef inline int advance(Pose* pose, const Motion* motion) nogil:
    cdef double half = motion.turn / 2, chord = sin(half) / half if half else 1
    cdef double c = chord * cos(pose.yaw + half), s = chord * sin(pose.yaw + half)
    pose.x += c * motion.x - s * motion.y
    pose.y += s * motion.x + c * motion.y
    pose.yaw += motion.turn
    return 0


cdef inline int set_between(Motion* motion, const Pose* start, const Pose* end) nogil:
    """Find the motion from one pose to another, turning the short way."""
    cdef double half = wrapped(end.yaw - start.yaw) / 2, arc = half / sin(half) if half else 1
    cdef double c = arc * cos(start.yaw + half), s = arc * sin(start.yaw + half)
    cdef double dx = end.x - start.x, dy = end.y - start.y
    motion.x, motion.y, motion.turn, motion.steps = c * dx + s * dy, c * dy - s * dx, 2 * half, 1
    return 0


cdef inline double travel_cost(const Drive* drive, const Motion* motion) nogil:
    cdef double length = norm(motion.x, motion.y)
    return length + (REVERSE_PENALTY - 1) * (length - drive.time_sign * motion.x) / 2


cdef inline double turn_cost(const Drive* drive, double turn) nogil:
    return TURN_PENALTY * drive.body_radius * fabs(turn)


cdef inline double cusp_cost(const Drive* drive, const Motion* before, const Motion* after) nogil:
    return CUSP_PENALTY * drive.body_radius if before.x * after.x + before.y * after.y < 0 else 0
