# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The search over x, y and yaw for a polygonal body. Lengths are in cells.

The parts are included, so that the compiler can inline across them. Each needs only those before
it. A function that runs without the GIL returns a number or a pointer; `_kernel.pxd` says why.
"""

from libc.math cimport (
    INFINITY, M_PI, M_SQRT2, NAN, acos, atan2, ceil, copysign, cos, fabs, fmax, fmin, isnan, log2,
    rint, sin, sqrt, tan,
)
from libc.stdint cimport int8_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.stdlib cimport abs, free, realloc
from libc.string cimport memmove, memset

from grid_astar_planner.planning._kernel cimport next_poll, now
from grid_astar_planner.planning._lanes cimport (
    BRIEF_SLANT, COSTLY_SLANT, NEAR_LANE, Lane, Lanes, Slant, opposed_lane
)

import numpy as np

include '_support.pxi'
include '_motions.pxi'
include '_steering.pxi'
include '_collision.pxi'
include '_tracing.pxi'
include '_heuristic.pxi'
include '_trees.pxi'
include '_smoothing.pxi'

BLOCK = np.dtype(
    [('weight', np.float32), ('col', np.uint8), ('row', np.uint8), ('nearness', np.int8)],
    align=True,
)


cdef void* address(array):
    return <void*><size_t>array.ctypes.data


cdef set_footprint(Footprint* body, given):
    body.corners, body.count = <const Point*>address(given.corners), len(given.corners)
    body.radius, body.padding = given.radius, given.padding
    body.max_clearance = given.max_clearance


def steering_words(start, end, double turning_radius, bint is_holonomic, bint may_reverse):
    """Return the cheapest words between two poses, as lists of (x, y, turn), with their costs."""
    cdef Drive drive = Drive(turning_radius, 1.0, is_holonomic, may_reverse, 1)
    cdef Pose a, b
    cdef Words words
    (a.x, a.y, a.yaw), (b.x, b.y, b.yaw) = start, end
    return [
        ([(m.x, m.y, m.turn) for m in word.motions[:word.count]], word.cost)
        for word in words.best[:steer(&words, &drive, &a, &b)]
    ]


cdef class PoseKernel:
    """Plans on one map, one query at a time. The arrays may change between queries."""

    cdef Space space
    cdef Blocks blocks
    cdef Budget budget
    cdef Search search
    cdef Smoother smoother
    cdef list arrays  # keeps alive the memory that the structs point to
    cdef tuple query_objects  # does the same for the current query

    def __init__(self, costs, moves, weights, lanes, nearness, double unit, blocks, int block_size,
                 body, circle_centre, double circle_radius, double turning_radius,
                 bint is_holonomic, double turning_padding):
        self.arrays = [costs, moves, weights, lanes, nearness, blocks, body]
        self.space.lanes = Lanes(<Lane*>address(lanes), len(lanes))
        self.space.obstacles = Obstacles(
            <uint8_t*>address(costs), <int8_t*>address(nearness), unit, costs.shape[1], len(costs)
        )
        self.space.moves, self.space.weights = <uint16_t*>address(moves), <double*>address(weights)
        self.space.max_weight = weights[np.isfinite(weights)].max()
        self.space.piece_length = max(circle_radius, 4)
        self.space.turning_padding = turning_padding
        set_footprint(&self.space.body, body)
        self.blocks = Blocks(
            <Block*>address(blocks), block_size, blocks.shape[1], len(blocks),
            Point(circle_centre.real, circle_centre.imag), circle_radius,
        )

        self.search.space, self.search.budget = &self.space, &self.budget
        self.search.nodes = <Node*>self.allocate(MAX_NODES * sizeof(Node))
        self.search.table = <Slot*>self.allocate(TABLE_SIZE * sizeof(Slot))
        cdef Tree* tree
        for side in range(2):
            tree = &self.search.trees[side]
            tree.drive = Drive(turning_radius, body.radius, is_holonomic, True, 1 - 2 * side)
            tree.queue.entries = <Entry*>self.allocate(MAX_NODES * sizeof(Entry))
            tree.heuristic.blocks, tree.heuristic.space = &self.blocks, &self.space
            tree.heuristic.time_sign = tree.drive.time_sign
            tree.heuristic.costs = <float*>self.allocate(blocks.size * sizeof(float))
            tree.heuristic.states = <uint8_t*>self.allocate(blocks.size)
            pushes = 4 * blocks.size + MAX_NODES  # for each link between blocks, and each root
            tree.heuristic.queue.entries = <Entry*>self.allocate(pushes * sizeof(Entry))
        self.smoother.space, self.smoother.budget = &self.space, &self.budget
        self.smoother.drive = &self.search.trees[0].drive

    def __dealloc__(self):
        free(self.smoother.path.pieces)
        free(self.smoother.draft.pieces)

    cdef void* allocate(self, size) except NULL:
        """Return zeroed memory. Large sizes are cheap: only pages that are used get mapped."""
        self.arrays.append(np.zeros(size, np.uint8))
        return address(self.arrays[len(self.arrays) - 1])

    def update_blocks(self, int left, int low, int right, int top):
        """Recompute the blocks that hold the cells from (left, low) up to (right, top)."""
        cdef int size = self.blocks.size, col, row
        with nogil:
            for row in range(low // size, (top - 1) // size + 1):
                for col in range(left // size, (right - 1) // size + 1):
                    update_block(&self.blocks, &self.space, col, row)

    def clearance_at(self, body, double x, double y, double yaw):
        """Return the body's distance from the obstacles at one pose, up to `max_clearance`."""
        cdef Footprint standing
        cdef Pose pose = Pose(x, y, yaw)
        set_footprint(&standing, body)
        return clearance_at(&self.space.obstacles, &standing, &pose)

    def to_body_costs(self, const double[:, ::1] poses, double[::1] costs, double min_clearance):
        """Convert the inscribed circle's segment `costs` to the body's, in place.

        Between two poses x, y and yaw change linearly, turning the short way. A cost becomes
        infinite at `min_clearance` or less; otherwise no clearance penalty is added.
        """
        cdef const Obstacles* obstacles = &self.space.obstacles
        cdef const Drive* drive = &self.search.trees[0].drive
        cdef const Pose* at = <const Pose*>&poses[0, 0]
        cdef Footprint body = self.space.body
        cdef Motion motion = Motion(0, 0, 0, 1), last = motion
        cdef bint is_clear = False
        cdef Py_ssize_t k
        body.max_clearance, body.padding = body.padding, min_clearance
        with nogil:
            for k in range(costs.shape[0]):
                # If the last segment was clear, so is the start of this one.
                is_clear = is_clear or clearance_at(obstacles, &body, &at[k]) > min_clearance
                is_clear = is_clear and (
                    clearance_between(obstacles, &body, &at[k], &at[k + 1]) > min_clearance
                )
                set_between(&motion, &at[k], &at[k + 1])
                if not is_on_the_spot(&motion):
                    costs[k] *= travel_cost(drive, &motion) / norm(motion.x, motion.y)
                costs[k] += turn_cost(drive, motion.turn) + cusp_cost(drive, &last, &motion)
                costs[k], last = costs[k] if is_clear else INFINITY, motion

    def set_query(self, check, double deadline, bint may_reverse, escape, start,
                  double escape_radius, bint starts_blocked, double wrong_way_weight):
        """Set up the searches that follow. `check()` returns True if they must end."""
        self.query_objects = escape, check
        self.budget = Budget(<void*>check, deadline, next_poll(deadline), 0, False)
        for side in range(2):
            self.search.trees[side].drive.may_reverse = may_reverse
        set_footprint(&self.space.escape, escape)
        self.space.start, self.space.wrong_way_weight = Point(start[0], start[1]), wrong_way_weight
        self.space.escape_radius, self.space.starts_blocked = escape_radius, starts_blocked

    def start_search(self, ends, roots, double scale):
        """Begin a search. `ends` and `roots` are pairs: the start's, then the goal's.

        An end is x, y and yaw, where NaN means any yaw. Its roots are rows of x, y, yaw and cost.
        """
        cdef Search* search = &self.search
        cdef const double[:, ::1] rows
        cdef Tree* tree
        cdef Trace trace
        cdef Motion rest = Motion(0, 0, 0, 1)
        cdef int side, k, block, cols = self.blocks.cols
        begin_search(search, scale)
        for side in range(2):
            tree, rows = &search.trees[side], roots[1 - side]
            tree.end.x, tree.end.y, tree.end.yaw = ends[side]
            tree.end_cost, tree.queue.size, tree.nearest = roots[side][0, 3], 0, NO_NODE
            reset_heuristic(&tree.heuristic, block_at(&self.blocks, tree.end.x, tree.end.y))
            for k in range(rows.shape[0]):
                block = block_of(&self.blocks, <const Pose*>&rows[k, 0])
                relax(&tree.heuristic, block, block % cols, block // cols, rows[k, 3], 8)
        for side in range(2):
            tree, rows = &search.trees[side], roots[side]
            with nogil:
                for k in range(rows.shape[0]):
                    begin_trace(&trace, <const Pose*>&rows[k, 0], 0, NULL)
                    trace.cost = rows[k, 3]
                    open_node(search, tree, add_node(search, NO_NODE, &trace, &rest))

    def grow(self):
        """Continue the search, and return 'joined', 'stalled' or 'failed'."""
        cdef int outcome
        with nogil:
            outcome = grow(&self.search)
        return ('joined', 'stalled', 'failed')[outcome]

    @property
    def expansions(self):
        return self.search.expansions

    @property
    def smaller_tree(self):
        """The tree with fewer open nodes: 0 for the start's, and 1 for the goal's."""
        return int(self.search.trees[1].queue.size < self.search.trees[0].queue.size)

    def frontier(self, int side, double beyond):
        """Return how far a tree has got, or None if the heuristic has no path for it.

        The result is the point `beyond` its best node, that node's cost to go, and its root's.
        """
        cdef Tree* tree = &self.search.trees[side]
        cdef Point point
        cdef int root = tree.nearest
        if root == NO_NODE:
            return None
        cdef const Node* node = &self.search.nodes[root]
        while self.search.nodes[root].parent != NO_NODE:
            root = self.search.nodes[root].parent
        cdef int block = block_of(&self.blocks, &node.pose)
        cheapest_point(&point, &self.blocks, block_ahead(&tree.heuristic, block, beyond))
        return complex(point.x, point.y), node.cost_to_go, self.search.nodes[root].cost_to_go

    def visited(self):
        """Return the x and y of every node."""
        cdef double[:, ::1] out = np.empty((self.search.node_count - 1, 2))
        cdef int k
        for k in range(out.shape[0]):
            out[k, 0], out[k, 1] = self.search.nodes[k + 1].pose.x, self.search.nodes[k + 1].pose.y
        return out.base

    def path(self, bint smooth, double metre):
        """Return the poses of the path that joined the trees, and its cost."""
        cdef Smoother* smoother = &self.smoother
        cdef Path* path = &smoother.path
        cdef Pose first_pose
        cdef bint is_written
        cdef int side
        with nogil:
            is_written = write_path(&self.search, path, smoother.ends)
            first_pose = smoother.ends[0]
            for side in range(2):
                if isnan(self.search.trees[side].end.yaw):
                    smoother.ends[side].yaw = NAN
            if is_written and smooth:
                shorten(smoother)
                round_bends(smoother, metre)
        if not is_written:
            raise MemoryError
        if not path.count:  # the ends are the same
            return np.array([(first_pose.x, first_pose.y, first_pose.yaw)] * 2), 0.0
        return poses_of(path), cost_of(path, smoother.drive)


cdef poses_of(const Path* path):
    """Return a pose for each step, but only one for each piece of a turn on the spot."""
    cdef int k, _, parts, count = 1
    cdef Motion part
    for k in range(path.count):
        count += 1 if is_on_the_spot(&path.pieces[k].motion) else path.pieces[k].motion.steps
    cdef double[:, ::1] out = np.empty((count, 3))
    cdef Pose* pose = <Pose*>&out[0, 0]
    cdef const Motion* motion
    for k in range(path.count):
        pose[0], motion = path.pieces[k].start, &path.pieces[k].motion
        parts = 1 if is_on_the_spot(motion) else motion.steps
        take_steps(&part, motion, motion.steps // parts)
        for _ in range(parts):
            pose[1] = pose[0]
            pose += 1
            advance(pose, &part)
    return out.base


cdef double cost_of(const Path* path, const Drive* drive):
    cdef double cost = path.pieces[0].cost
    cdef int k
    for k in range(1, path.count):
        cost += path.pieces[k].cost
        cost += cusp_cost(drive, &path.pieces[k - 1].motion, &path.pieces[k].motion)
    return cost
