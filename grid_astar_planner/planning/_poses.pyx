# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The kernel that plans for a body whose yaw matters. Lengths are in cells.

Its parts are included, so that the compiler can inline across them. Each needs only those above
it. As in `_kernel.pxd`, what runs without the GIL returns a number or a pointer.
"""

from libc.math cimport (
    INFINITY, M_PI, M_SQRT2, NAN, acos, atan2, ceil, copysign, cos, fabs, fmax, fmin, isnan, log2,
    rint, sin, sqrt, tan,
)
from libc.stdint cimport int8_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.stdlib cimport abs, free, realloc
from libc.string cimport memmove, memset

from grid_astar_planner.planning._kernel cimport next_poll, now

import numpy as np

include '_support.pxi'
include '_motions.pxi'
include '_steering.pxi'
include '_collision.pxi'
include '_tracing.pxi'
include '_guide.pxi'
include '_trees.pxi'
include '_smoothing.pxi'

BLOCK = np.dtype(
    [('weight', np.float32), ('col', np.uint8), ('row', np.uint8), ('nearness', np.int8)],
    align=True,
)


cdef void* address(array):
    return <void*><size_t>array.ctypes.data


cdef set_hull(Hull* hull, given):
    hull.corners, hull.count = <const Point*>address(given.corners), len(given.corners)
    hull.radius, hull.padding, hull.ample = given.radius, given.padding, given.ample


def steering_words(start, end, double turning_radius, bint slides, bint may_reverse):
    """Return the cheapest words between two poses, as lists of (x, y, turn), with their prices."""
    cdef Drive drive = Drive(turning_radius, 1.0, slides, may_reverse, 1)
    cdef Pose a, b
    cdef Words words
    (a.x, a.y, a.yaw), (b.x, b.y, b.yaw) = start, end
    return [
        ([(m.x, m.y, m.turn) for m in word.motions[:word.count]], word.price)
        for word in words.best[:steer(&words, &drive, &a, &b)]
    ]


cdef class PoseKernel:
    """Plans on one map, one query at a time. The arrays may change between queries."""

    cdef Space space
    cdef Blocks blocks
    cdef Budget budget
    cdef Search search
    cdef Smoother smoother
    cdef list arrays  # into which the structs point
    cdef tuple terms  # of the query, into which they point as well

    def __init__(self, costs, moves, weights, nearness, double unit, blocks, int block_size, hull,
                 hub, double hub_radius, double turning_radius, bint slides,
                 double turning_padding):
        self.arrays = [costs, moves, weights, nearness, blocks, hull]
        self.space.obstacles = Obstacles(
            <uint8_t*>address(costs), <int8_t*>address(nearness), unit, costs.shape[1], len(costs)
        )
        self.space.moves, self.space.weights = <uint16_t*>address(moves), <double*>address(weights)
        self.space.dearest = weights[np.isfinite(weights)].max()
        self.space.piece_length = max(hub_radius, 4)
        self.space.turning_padding = turning_padding
        set_hull(&self.space.hull, hull)
        self.blocks = Blocks(
            <Block*>address(blocks), block_size, blocks.shape[1], len(blocks),
            Point(hub.real, hub.imag), hub_radius,
        )

        self.search.space, self.search.budget = &self.space, &self.budget
        self.search.nodes = <Node*>self.allocate(MOST_NODES * sizeof(Node))
        self.search.table = <Slot*>self.allocate(TABLE_SIZE * sizeof(Slot))
        cdef Tree* tree
        for side in range(2):
            tree = &self.search.trees[side]
            tree.drive = Drive(turning_radius, hull.radius, slides, True, 1 - 2 * side)
            tree.queue.entries = <Entry*>self.allocate(MOST_NODES * sizeof(Entry))
            tree.guide.blocks = &self.blocks
            tree.guide.costs = <float*>self.allocate(blocks.size * sizeof(float))
            tree.guide.states = <uint8_t*>self.allocate(blocks.size)
            pushes = 4 * blocks.size + MOST_NODES  # for each link between blocks, and each root
            tree.guide.queue.entries = <Entry*>self.allocate(pushes * sizeof(Entry))
        self.smoother.space, self.smoother.budget = &self.space, &self.budget
        self.smoother.drive = &self.search.trees[0].drive

    def __dealloc__(self):
        free(self.smoother.path.pieces)
        free(self.smoother.draft.pieces)

    cdef void* allocate(self, size) except NULL:
        """The system provides only the pages that come to be used."""
        self.arrays.append(np.zeros(size, np.uint8))
        return address(self.arrays[len(self.arrays) - 1])

    def pool(self, int left, int low, int right, int top):
        """Sum up again the blocks of the cells from (left, low) up to (right, top)."""
        cdef int size = self.blocks.size, col, row
        with nogil:
            for row in range(low // size, (top - 1) // size + 1):
                for col in range(left // size, (right - 1) // size + 1):
                    pool(&self.blocks, &self.space, col, row)

    def room_at(self, hull, double x, double y, double yaw):
        """Return a standing hull's distance from the obstacles, up to ample room."""
        cdef Hull standing
        cdef Pose pose = Pose(x, y, yaw)
        set_hull(&standing, hull)
        return room_at(&self.space.obstacles, &standing, &pose)

    def reprice(self, const double[:, ::1] poses, double[::1] costs, double least_room):
        """Turn what the disc pays between each two poses into what the body does with ample room.

        Between them x, y and yaw change evenly, turning the short way. The cost is infinite where
        the body has no more than `least_room`.
        """
        cdef const Obstacles* obstacles = &self.space.obstacles
        cdef const Drive* drive = &self.search.trees[0].drive
        cdef const Pose* at = <const Pose*>&poses[0, 0]
        cdef Hull hull = self.space.hull
        cdef Motion motion = Motion(0, 0, 0, 1), last = motion
        cdef bint has_room = False
        cdef Py_ssize_t k
        hull.ample, hull.padding = hull.padding, least_room
        with nogil:
            for k in range(costs.shape[0]):
                has_room = (has_room or room_at(obstacles, &hull, &at[k]) > least_room) and (
                    room_between(obstacles, &hull, &at[k], &at[k + 1]) > least_room
                )
                set_between(&motion, &at[k], &at[k + 1])
                if not is_on_the_spot(&motion):
                    costs[k] *= travel_price(drive, &motion) / norm(motion.x, motion.y)
                costs[k] += turn_price(drive, motion.turn) + cusp_price(drive, &last, &motion)
                costs[k], last = costs[k] if has_room else INFINITY, motion

    def begin(self, check, double deadline, bint may_reverse, escape, start, double escape_radius,
              bint starts_blocked):
        """Set the terms of the searches that follow. `check()` is true if they must end."""
        self.terms = escape, check
        self.budget = Budget(<void*>check, deadline, next_poll(deadline), 0, False)
        for side in range(2):
            self.search.trees[side].drive.may_reverse = may_reverse
        set_hull(&self.space.escape, escape)
        self.space.start = Point(start[0], start[1])
        self.space.escape_radius, self.space.starts_blocked = escape_radius, starts_blocked

    def plant(self, ends, roots, double scale):
        """Begin a search. `roots` are rows of x, y, yaw and cost; a start's, and a goal's.

        `ends` are the first of each, with a yaw of NaN if any will do.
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
            aim_guide(&tree.guide, block_at(&self.blocks, tree.end.x, tree.end.y))
            for k in range(rows.shape[0]):
                block = block_of(&self.blocks, <const Pose*>&rows[k, 0])
                reach(&tree.guide, block, block % cols, block // cols, rows[k, 3], 8)
        for side in range(2):
            tree, rows = &search.trees[side], roots[side]
            with nogil:
                for k in range(rows.shape[0]):
                    begin(&trace, <const Pose*>&rows[k, 0], 0, NULL)
                    trace.cost = rows[k, 3]
                    open_node(search, tree, add_node(search, NO_NODE, &trace, &rest))

    def grow(self):
        """Search on, and return 'joined', 'exhausted', 'stalled' or 'gave_up'."""
        cdef int outcome
        with nogil:
            outcome = grow(&self.search)
        return ('joined', 'exhausted', 'stalled', 'gave_up')[outcome]

    @property
    def expansions(self):
        return self.search.expansions

    @property
    def smaller_tree(self):
        """0 if the start's tree has the fewer open nodes, and 1 if the goal's has."""
        return int(self.search.trees[1].queue.size < self.search.trees[0].queue.size)

    def frontier(self, int side, double beyond):
        """Return how far a tree has got, or None if its guide knows no way.

        That is the point so far `beyond` its nearest node, that node's cost to go and its root's.
        """
        cdef Tree* tree = &self.search.trees[side]
        cdef Point point
        cdef int root = tree.nearest
        if root == NO_NODE:
            return None
        cdef const Node* node = &self.search.nodes[root]
        while self.search.nodes[root].parent != NO_NODE:
            root = self.search.nodes[root].parent
        best_point(
            &point, &self.blocks, downhill(&tree.guide, block_of(&self.blocks, &node.pose), beyond)
        )
        return complex(point.x, point.y), node.cost_to_go, self.search.nodes[root].cost_to_go

    def visited(self):
        """Return the x and y of every node."""
        cdef double[:, ::1] out = np.empty((self.search.node_count - 1, 2))
        cdef int k
        for k in range(out.shape[0]):
            out[k, 0], out[k, 1] = self.search.nodes[k + 1].pose.x, self.search.nodes[k + 1].pose.y
        return out.base

    def path(self, bint smooth, double metre):
        """Return the poses of the way that joined the trees, and its cost."""
        cdef Smoother* smoother = &self.smoother
        cdef Path* path = &smoother.path
        cdef Pose stay
        cdef bint is_written
        cdef int side
        with nogil:
            is_written = write_path(&self.search, path, smoother.ends)
            stay = smoother.ends[0]
            for side in range(2):
                if isnan(self.search.trees[side].end.yaw):
                    smoother.ends[side].yaw = NAN
            if is_written and smooth:
                shorten(smoother)
                round_bends(smoother, metre)
        if not is_written:
            raise MemoryError
        if not path.count:  # the ends are the same
            return np.array([(stay.x, stay.y, stay.yaw)] * 2), 0.0
        return poses_of(path), cost_of(path, smoother.drive)


cdef poses_of(const Path* path):
    """Return a pose for each step, or on the spot for each piece."""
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
        cost += cusp_price(drive, &path.pieces[k - 1].motion, &path.pieces[k].motion)
    return cost
