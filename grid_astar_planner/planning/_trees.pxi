# The search over poses: weighted A* grows a tree from each end, until steering joins the two.
#
# As in Hybrid A*, one node is expanded per bin. But a node whose bin is taken is requeued, and
# then tries a bin of half the size. So the search is coarse in the open, and fine where stuck.

cdef enum:
    NO_NODE = 0
    MAX_NODES = 1 << 20
    TABLE_SIZE = 1 << 19  # over twice what the most expansions can fill
    COARSEST_YAWS = 16
    EXTRA_EXPANSIONS = 60  # spent looking for a cheaper path after the first is found
    STALL_LIMIT = 4000  # expansions without getting nearer, after which the search has stalled
    MAX_EXPANSIONS = 60000
    MEETING = 15  # a special level of large bins, in which the trees find each other

cdef enum Outcome:
    JOINED, STALLED, FAILED

cdef double HEURISTIC_WEIGHT = 1.5
cdef double COARSEST_BIN = 1.5  # radii of the inscribed circle
cdef double FINEST_BIN = 1.0  # cells
cdef double REQUEUE_PENALTY = 30  # bin sizes, added to a requeued node's priority
cdef double LOOKAHEAD_BINS = 3, LOOKAHEAD_RADII = 2.5  # the distance to the carrot
cdef double MIN_TURN = 0.004  # rad; the least turn of an arc that leads away from a wall


cdef struct Node:
    Pose pose
    Motion motion  # from its parent
    float cost, cost_to_go
    int parent, level


cdef struct Slot:
    uint64_t key
    int node, search  # `search` is the number of the search that filled the slot


cdef struct Tree:
    Drive drive
    Heuristic heuristic  # the cost to go to the other tree's root
    Heap queue
    Pose end  # of the path, where this tree has its root; a NaN yaw means any
    double end_cost
    int nearest  # the node with the least cost to go


cdef struct Search:
    const Space* space
    Space quick_space  # a copy of `space` that is quicker, as it only checks the padding
    Budget* budget
    Tree trees[2]
    Node* nodes
    Slot* table
    int number, node_count, expansions, progress_at, finest_level
    double bin_size, turn, lookahead
    int joint[2]  # the node in each tree at which the best path so far joins them
    double best_cost
    int joined_at


cdef int begin_search(Search* search, double scale) nogil:
    """Reset the search. A `scale` below 1 makes the bins smaller and the motions shorter."""
    cdef const Blocks* blocks = search.trees[0].heuristic.blocks
    cdef double turning_radius = search.trees[0].drive.turning_radius
    cdef Space* quick = &search.quick_space
    quick[0] = search.space[0]
    quick.body.max_clearance = quick.body.padding + quick.turning_padding + EPSILON
    quick.escape.max_clearance = quick.escape.padding + EPSILON
    search.number += 1
    search.node_count, search.expansions, search.progress_at = 1, 0, 0
    search.best_cost, search.joined_at = INFINITY, MAX_EXPANSIONS
    search.bin_size = COARSEST_BIN * fmax(blocks.circle_radius, search.space.body.radius / 4) + 1
    search.finest_level = min(<int>log2(search.bin_size / FINEST_BIN), MEETING - 1)
    search.lookahead = fmax(LOOKAHEAD_BINS * search.bin_size, LOOKAHEAD_RADII * turning_radius)
    search.bin_size *= scale
    search.turn = scale * 2 * M_PI / COARSEST_YAWS
    return 0


cdef int add_node(Search* search, int parent, const Trace* trace, const Motion* motion) nogil:
    cdef Node* node = &search.nodes[search.node_count]
    node.pose, node.motion, node.parent, node.level = trace.pose, motion[0], parent, 0
    node.cost = trace.cost
    search.node_count += 1
    return search.node_count - 1


cdef int open_node(Search* search, Tree* tree, int index) nogil:
    """Queue a node. Without a heuristic value, it takes its parent's plus the motion's cost."""
    cdef Node* node = &search.nodes[index]
    cdef const Node* known = node
    node.cost_to_go = cost_to_go(
        &tree.heuristic, block_of(tree.heuristic.blocks, &node.pose), search.budget
    )
    if node.cost_to_go == INFINITY and node.parent != NO_NODE:
        known = &search.nodes[node.parent]
        node.cost_to_go = known.cost_to_go + node.cost - known.cost
    if node.cost_to_go == INFINITY:
        return 0
    if tree.nearest == NO_NODE or node.cost_to_go < search.nodes[tree.nearest].cost_to_go:
        tree.nearest, search.progress_at = index, search.expansions
    return push(&tree.queue, node.cost + HEURISTIC_WEIGHT * node.cost_to_go, index)


cdef Slot* find_bin(Search* search, const Tree* tree, const Pose* pose, int level) nogil:
    cdef double size = search.lookahead if level == MEETING else search.bin_size / (1 << level)
    cdef int yaws = COARSEST_YAWS // 2 if level == MEETING else COARSEST_YAWS << level
    cdef uint64_t key = <int64_t>rint(pose.yaw * yaws / (2 * M_PI)) & (yaws - 1)
    key = (key << 21 | <uint64_t>(pose.x / size)) << 21 | <uint64_t>(pose.y / size)
    key = (key << 4 | level) << 1 | (tree.drive.time_sign > 0)
    cdef uint64_t index = key * 0x9E3779B97F4A7C15ULL >> 40
    cdef Slot* slot = &search.table[index % TABLE_SIZE]
    while slot.search == search.number and slot.key != key:
        index += 1
        slot = &search.table[index % TABLE_SIZE]
    if slot.search != search.number:
        slot.key, slot.node = key, NO_NODE
    return slot


cdef inline bint claim_bin(Search* search, const Tree* tree, int index, int level) nogil:
    cdef Slot* slot = find_bin(search, tree, &search.nodes[index].pose, level)
    if slot.node != NO_NODE:
        return False
    slot.node, slot.search = index, search.number
    return True


cdef int grow(Search* search) nogil:
    """Always expand the tree with fewer open nodes, so that a dead end is exhausted early."""
    cdef Tree* trees = search.trees
    cdef Tree* tree
    cdef Node* node
    cdef double priority
    cdef int index
    while trees[0].queue.size and trees[1].queue.size:
        tree = &trees[trees[1].queue.size < trees[0].queue.size]
        priority = tree.queue.entries[0].priority
        if priority >= search.best_cost or search.expansions > search.joined_at + EXTRA_EXPANSIONS:
            break
        if (
            is_spent(search.budget)
            or search.expansions >= MAX_EXPANSIONS
            or search.node_count > MAX_NODES - 100
        ):
            return JOINED if search.best_cost < INFINITY else FAILED
        if search.expansions - search.progress_at >= STALL_LIMIT and search.best_cost == INFINITY:
            search.progress_at = search.expansions
            return STALLED
        index = pop(&tree.queue)
        node = &search.nodes[index]
        if claim_bin(search, tree, index, node.level):
            expand(search, tree, index)
        elif node.level < search.finest_level:
            node.level += 1
            push(&tree.queue, priority + REQUEUE_PENALTY * search.bin_size, index)
    return JOINED if search.best_cost < INFINITY else FAILED


cdef int expand(Search* search, Tree* tree, int index) nogil:
    cdef const Node* node = &search.nodes[index]
    search.expansions += 1
    if node.level == 0 or index == tree.nearest:
        claim_bin(search, tree, index, MEETING)
        expand_analytically(search, tree, index)
    if node.parent == NO_NODE:
        try_gentle_arcs(search, tree, index)
    return try_primitives(search, tree, index)


cdef int try_gentle_arcs(Search* search, Tree* tree, int index) nogil:
    """Try ever gentler arcs from a root. Beside a wall, a sharp turn swings the tail into it."""
    cdef const Drive* drive = &tree.drive
    cdef double length = 2 * drive.body_radius, ahead, turn
    cdef int gear, side
    for gear in range(1 + drive.may_reverse):
        ahead = drive.time_sign * (1 - 2 * gear) * length
        for side in range(-1, 2, 2):
            turn = side * length / fmax(drive.turning_radius, length)
            while fabs(turn) > MIN_TURN and not try_motion(search, tree, index, ahead, 0, turn):
                turn /= 2
    return 0


cdef int try_primitives(Search* search, Tree* tree, int index) nogil:
    """Try each motion primitive. They are long enough to leave the coarsest bin."""
    cdef const Drive* drive = &tree.drive
    cdef double length = M_SQRT2 * search.bin_size, ahead
    cdef int gear, side
    for gear in range(1 + drive.may_reverse):
        ahead = drive.time_sign * (1 - 2 * gear) * length
        try_motion(search, tree, index, ahead, 0, 0)
        for side in range(-1, 2, 2):
            if drive.turning_radius:
                try_motion(search, tree, index, ahead, 0, side * length / drive.turning_radius)
            elif gear == 0:
                try_motion(search, tree, index, 0, 0, side * search.turn)
            elif drive.is_holonomic:
                try_motion(search, tree, index, 0, side * length, 0)
    return 0


cdef bint try_motion(Search* search, Tree* tree, int parent, double x, double y,
                      double turn) nogil:
    """Add a node where the motion ends or is first blocked. Return whether all of it was free."""
    cdef Motion motion, driven
    cdef Trace trace
    set_motion(&motion, &tree.drive, x, y, turn)
    begin_at_node(&trace, &search.nodes[parent], INFINITY)
    cdef int steps = trace_motion(&search.quick_space, &tree.drive, &motion, &trace, True)
    if steps:
        take_steps(&driven, &motion, steps)
        open_node(search, tree, add_node(search, parent, &trace, &driven))
    return steps == motion.steps


cdef inline int begin_at_node(Trace* trace, const Node* node, double slack) nogil:
    begin_trace(trace, &node.pose, slack, NULL)
    trace.cost, trace.last = node.cost, node.motion
    return 0


cdef int expand_analytically(Search* search, Tree* tree, int index) nogil:
    """Steer to the other end if it is near, to the other tree, and to a carrot further ahead."""
    cdef const Node* node = &search.nodes[index]
    cdef const Tree* other = &search.trees[tree.drive.time_sign > 0]
    cdef const Blocks* blocks = tree.heuristic.blocks
    cdef int block = block_of(blocks, &node.pose), reached
    cdef Pose carrot
    if cost_to_go(&tree.heuristic, block, search.budget) == INFINITY:
        return 0
    if block_ahead(&tree.heuristic, block, 2 * search.lookahead) == block_ahead(
        &tree.heuristic, block, 2 * search.lookahead + 2 * blocks.size
    ):
        join(search, tree, index, &other.end, other.end_cost, NO_NODE)
    join_near(search, tree, index, &node.pose)
    if find_carrot(&carrot, tree, block, search.lookahead, search.bin_size):
        join_near(search, tree, index, &carrot)
        reached = steer_to(search, tree, index, &carrot, INFINITY)
        if reached != NO_NODE:
            open_node(search, tree, reached)
    return 0


cdef bint find_carrot(Pose* pose, const Tree* tree, int block, double distance, double span) nogil:
    """Find the pose `distance` along the circle's path, facing as the path runs over `span`."""
    cdef const Blocks* blocks = tree.heuristic.blocks
    cdef int before = block_ahead(&tree.heuristic, block, distance - span)
    cdef int at = block_ahead(&tree.heuristic, before, span)
    cdef int after = block_ahead(&tree.heuristic, at, span)
    cdef Point a, b, point
    cheapest_point(&a, blocks, before)
    cheapest_point(&point, blocks, at)
    cheapest_point(&b, blocks, after)
    pose.x, pose.y = point.x, point.y
    pose.yaw = atan2(tree.drive.time_sign * (b.y - a.y), tree.drive.time_sign * (b.x - a.x))
    place(&point, pose, cos(pose.yaw), sin(pose.yaw), -blocks.circle.x, -blocks.circle.y)
    pose.x, pose.y = point.x, point.y
    return after != at and point.x >= 0 and point.y >= 0


cdef int join_near(Search* search, Tree* tree, int index, const Pose* near) nogil:
    cdef int met = find_bin(search, &search.trees[tree.drive.time_sign > 0], near, MEETING).node
    if met != NO_NODE:
        join(search, tree, index, &search.nodes[met].pose, search.nodes[met].cost, met)
    return 0


cdef int join(Search* search, Tree* tree, int index, const Pose* pose, double cost_beyond,
              int met) nogil:
    cdef int reached = steer_to(search, tree, index, pose, search.best_cost - cost_beyond)
    if reached != NO_NODE:
        search.joint[tree.drive.time_sign < 0] = reached
        search.joint[tree.drive.time_sign > 0] = met
        search.best_cost = search.nodes[reached].cost + cost_beyond
        search.joined_at = min(search.joined_at, search.expansions)
    return 0


cdef int steer_to(Search* search, Tree* tree, int index, const Pose* pose, double limit) nogil:
    """Add the nodes of the first free word that costs under `limit`. Return the last node."""
    cdef const Node* node = &search.nodes[index]
    cdef const Word* word
    cdef Words words
    cdef Trace trace, part
    cdef int k, m
    for k in range(steer(&words, &tree.drive, &node.pose, pose)):
        word = &words.best[k]
        begin_at_node(&trace, node, limit - node.cost - word.cost)
        if trace.slack > 0 and trace_word(search.space, &tree.drive, word, &trace):
            begin_at_node(&part, node, 0)
            for m in range(word.count):
                advance(&part.pose, &word.motions[m])
                part.cost = trace.cost
                index = add_node(search, index, &part, &word.motions[m])
                search.nodes[index].cost_to_go = node.cost_to_go
            return index
    return NO_NODE


cdef bint write_path(Search* search, Path* path, Pose* ends) nogil:
    """Trace the joined trees into `path`, and set `ends`. Return False if memory runs out."""
    cdef Node* nodes = search.nodes
    cdef const Drive* drive = &search.trees[0].drive
    cdef int index = search.joint[0], child = NO_NODE, parent
    cdef Motion motion
    cdef Trace trace
    while index != NO_NODE:  # reverse the parent links of the start's tree
        parent, nodes[index].parent = nodes[index].parent, child
        child, index = index, parent
    path.count = 0
    cdef int root = child if child != NO_NODE else search.joint[1]
    begin_trace(&trace, &nodes[root].pose, INFINITY, path)
    trace.is_known_free, ends[0] = True, trace.pose
    index = nodes[child].parent
    while index != NO_NODE:
        if not trace_motion(search.space, drive, &nodes[index].motion, &trace, False):
            return False
        index = nodes[index].parent
    index = search.joint[1]
    while nodes[index].parent != NO_NODE:
        take_steps(&motion, &nodes[index].motion, -nodes[index].motion.steps)
        if not trace_motion(search.space, drive, &motion, &trace, False):
            return False
        index = nodes[index].parent
    ends[1] = trace.pose
    return True
