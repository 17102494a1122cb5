# The search over poses: a tree from each end, led by its guide, until steering joins them.
#
# A pose whose bin is taken is not dropped. It waits, and then tries a bin of half the size. So the
# search is coarse where that will do, and fine where it is held up.

cdef enum:
    NO_NODE = 0
    MOST_NODES = 1 << 20
    TABLE_SIZE = 1 << 19  # over twice what the most expansions can fill
    COARSEST_YAWS = 16
    SECOND_THOUGHTS = 60  # expansions in search of a cheaper way, once one is found
    PATIENCE = 4000  # expansions without getting any nearer, after which the search is stalled
    MOST_EXPANSIONS = 60000
    MEETING = 15  # the level of the bins in which the trees look for each other

cdef enum Outcome:
    JOINED, EXHAUSTED, STALLED, GAVE_UP

cdef double GREED = 1.5  # the heuristic's weight
cdef double COARSEST_BIN = 1.5  # radii of the hub
cdef double FINEST_BIN = 1.0  # cells
cdef double DEFERRAL = 30  # coarsest bins' worth of cost, by which a pose waits for a finer one
cdef double LOOKAHEAD_BINS = 3, LOOKAHEAD_RADII = 2.5  # how far along the guide it steers
cdef double GENTLEST = 0.004  # rad; of an arc that leads away from a wall


cdef struct Node:
    Pose pose
    Motion motion  # from its parent
    float cost, cost_to_go
    int parent, level


cdef struct Slot:
    uint64_t key
    int node, search  # the slot is empty in any other search


cdef struct Tree:
    Drive drive
    Guide guide  # to the other tree's end
    Heap queue
    Pose end  # its own; the yaw is NaN if any will do
    double end_cost
    int nearest  # the node with the least cost to go


cdef struct Search:
    const Space* space
    Space bare  # the same, but measuring no room beyond the padding
    Budget* budget
    Tree trees[2]
    Node* nodes
    Slot* table
    int number, node_count, expansions, progress_at, finest_level
    double bin_size, turn, lookahead
    int joint[2]  # the nodes at which the cheapest way so far leaves each tree
    double joint_cost
    int joined_at


cdef int begin_search(Search* search, double scale) nogil:
    """A `scale` below 1 makes the bins smaller, and the motions shorter."""
    cdef const Blocks* blocks = search.trees[0].guide.blocks
    cdef double turning_radius = search.trees[0].drive.turning_radius
    search.bare = search.space[0]
    search.bare.hull.ample = search.bare.hull.padding + search.bare.turning_padding + NOTHING
    search.bare.escape.ample = search.bare.escape.padding + NOTHING
    search.number += 1
    search.node_count, search.expansions, search.progress_at = 1, 0, 0
    search.joint_cost, search.joined_at = INFINITY, MOST_EXPANSIONS
    search.bin_size = COARSEST_BIN * fmax(blocks.hub_radius, search.space.hull.radius / 4) + 1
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
    """Queue a node. Where the guide knows no way, it is taken to have moved further off."""
    cdef Node* node = &search.nodes[index]
    cdef const Node* known = node
    node.cost_to_go = cost_to_go(
        &tree.guide, block_of(tree.guide.blocks, &node.pose), search.budget
    )
    if node.cost_to_go == INFINITY and node.parent != NO_NODE:
        known = &search.nodes[node.parent]
        node.cost_to_go = known.cost_to_go + node.cost - known.cost
    if node.cost_to_go == INFINITY:
        return 0
    if tree.nearest == NO_NODE or node.cost_to_go < search.nodes[tree.nearest].cost_to_go:
        tree.nearest, search.progress_at = index, search.expansions
    return push(&tree.queue, node.cost + GREED * node.cost_to_go, index)


cdef Slot* find_bin(Search* search, const Tree* tree, const Pose* pose, int level) nogil:
    cdef double size = search.lookahead if level == MEETING else search.bin_size / (1 << level)
    cdef int yaws = COARSEST_YAWS // 2 if level == MEETING else COARSEST_YAWS << level
    cdef uint64_t key = <int64_t>rint(pose.yaw * yaws / (2 * M_PI)) & (yaws - 1)
    key = (key << 21 | <uint64_t>(pose.x / size)) << 21 | <uint64_t>(pose.y / size)
    key = (key << 4 | level) << 1 | (tree.drive.time > 0)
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
    """Expand the tree with the fewer open nodes, for a dead end is soon exhausted."""
    cdef Tree* trees = search.trees
    cdef Tree* tree
    cdef Node* node
    cdef double priority
    cdef int index
    while trees[0].queue.size and trees[1].queue.size:
        tree = &trees[trees[1].queue.size < trees[0].queue.size]
        priority = tree.queue.entries[0].priority
        if priority >= search.joint_cost or search.expansions > search.joined_at + SECOND_THOUGHTS:
            break
        if (
            is_spent(search.budget)
            or search.expansions >= MOST_EXPANSIONS
            or search.node_count > MOST_NODES - 100
        ):
            return JOINED if search.joint_cost < INFINITY else GAVE_UP
        if search.expansions - search.progress_at >= PATIENCE and search.joint_cost == INFINITY:
            search.progress_at = search.expansions
            return STALLED
        index = pop(&tree.queue)
        node = &search.nodes[index]
        if claim_bin(search, tree, index, node.level):
            expand(search, tree, index)
        elif node.level < search.finest_level:
            node.level += 1
            push(&tree.queue, priority + DEFERRAL * search.bin_size, index)
    return JOINED if search.joint_cost < INFINITY else EXHAUSTED


cdef int expand(Search* search, Tree* tree, int index) nogil:
    cdef const Node* node = &search.nodes[index]
    search.expansions += 1
    if node.level == 0 or index == tree.nearest:
        claim_bin(search, tree, index, MEETING)
        steer_on(search, tree, index)
    if node.parent == NO_NODE:
        edge_away(search, tree, index)
    return make_motions(search, tree, index)


cdef int edge_away(Search* search, Tree* tree, int index) nogil:
    """Try ever gentler arcs. Close beside a wall, any other turn swings the tail into it."""
    cdef const Drive* drive = &tree.drive
    cdef double length = 2 * drive.body_radius, ahead, turn
    cdef int gear, side
    for gear in range(1 + drive.may_reverse):
        ahead = drive.time * (1 - 2 * gear) * length
        for side in range(-1, 2, 2):
            turn = side * length / fmax(drive.turning_radius, length)
            while fabs(turn) > GENTLEST and not make_motion(search, tree, index, ahead, 0, turn):
                turn /= 2
    return 0


cdef int make_motions(Search* search, Tree* tree, int index) nogil:
    """Try each of the drive's motions, which are long enough to leave the coarsest bin."""
    cdef const Drive* drive = &tree.drive
    cdef double length = M_SQRT2 * search.bin_size, ahead
    cdef int gear, side
    for gear in range(1 + drive.may_reverse):
        ahead = drive.time * (1 - 2 * gear) * length
        make_motion(search, tree, index, ahead, 0, 0)
        for side in range(-1, 2, 2):
            if drive.turning_radius:
                make_motion(search, tree, index, ahead, 0, side * length / drive.turning_radius)
            elif gear == 0:
                make_motion(search, tree, index, 0, 0, side * search.turn)
            elif drive.slides:
                make_motion(search, tree, index, 0, side * length, 0)
    return 0


cdef bint make_motion(Search* search, Tree* tree, int parent, double x, double y,
                      double turn) nogil:
    """A motion that is blocked is driven as far as it goes. Return whether it was free."""
    cdef Motion motion, driven
    cdef Trace trace
    set_motion(&motion, &tree.drive, x, y, turn)
    begin_at(&trace, &search.nodes[parent], INFINITY)
    cdef int steps = trace_motion(&search.bare, &tree.drive, &motion, &trace, True)
    if steps:
        take_steps(&driven, &motion, steps)
        open_node(search, tree, add_node(search, parent, &trace, &driven))
    return steps == motion.steps


cdef inline int begin_at(Trace* trace, const Node* node, double slack) nogil:
    begin(trace, &node.pose, slack, NULL)
    trace.cost, trace.last = node.cost, node.motion
    return 0


cdef int steer_on(Search* search, Tree* tree, int index) nogil:
    """Steer to the other end if that is near, to the other tree, and along the guide."""
    cdef const Node* node = &search.nodes[index]
    cdef const Tree* other = &search.trees[tree.drive.time > 0]
    cdef const Blocks* blocks = tree.guide.blocks
    cdef int block = block_of(blocks, &node.pose), reached
    cdef Pose carrot
    if cost_to_go(&tree.guide, block, search.budget) == INFINITY:
        return 0
    if downhill(&tree.guide, block, 2 * search.lookahead) == downhill(
        &tree.guide, block, 2 * search.lookahead + 2 * blocks.size
    ):
        join(search, tree, index, &other.end, other.end_cost, NO_NODE)
    meet(search, tree, index, &node.pose)
    if pose_along(&carrot, tree, block, search.lookahead, search.bin_size):
        meet(search, tree, index, &carrot)
        reached = steer_to(search, tree, index, &carrot, INFINITY)
        if reached != NO_NODE:
            open_node(search, tree, reached)
    return 0


cdef bint pose_along(Pose* pose, const Tree* tree, int block, double distance, double span) nogil:
    """Find the pose that puts the hub so far along the guide, facing as it runs over a `span`."""
    cdef const Blocks* blocks = tree.guide.blocks
    cdef int before = downhill(&tree.guide, block, distance - span)
    cdef int at = downhill(&tree.guide, before, span), after = downhill(&tree.guide, at, span)
    cdef Point a, b, hub
    best_point(&a, blocks, before)
    best_point(&hub, blocks, at)
    best_point(&b, blocks, after)
    pose.x, pose.y = hub.x, hub.y
    pose.yaw = atan2(tree.drive.time * (b.y - a.y), tree.drive.time * (b.x - a.x))
    place(&hub, pose, cos(pose.yaw), sin(pose.yaw), -blocks.hub.x, -blocks.hub.y)
    pose.x, pose.y = hub.x, hub.y
    return after != at and hub.x >= 0 and hub.y >= 0


cdef int meet(Search* search, Tree* tree, int index, const Pose* near) nogil:
    cdef int met = find_bin(search, &search.trees[tree.drive.time > 0], near, MEETING).node
    if met != NO_NODE:
        join(search, tree, index, &search.nodes[met].pose, search.nodes[met].cost, met)
    return 0


cdef int join(Search* search, Tree* tree, int index, const Pose* pose, double cost_beyond,
              int met) nogil:
    cdef int reached = steer_to(search, tree, index, pose, search.joint_cost - cost_beyond)
    if reached != NO_NODE:
        search.joint[tree.drive.time < 0], search.joint[tree.drive.time > 0] = reached, met
        search.joint_cost = search.nodes[reached].cost + cost_beyond
        search.joined_at = min(search.joined_at, search.expansions)
    return 0


cdef int steer_to(Search* search, Tree* tree, int index, const Pose* pose, double limit) nogil:
    """Add the nodes of the first word that is free and within a cost. Return the last, if any."""
    cdef const Node* node = &search.nodes[index]
    cdef const Word* word
    cdef Words words
    cdef Trace trace, part
    cdef int k, m
    for k in range(steer(&words, &tree.drive, &node.pose, pose)):
        word = &words.best[k]
        begin_at(&trace, node, limit - node.cost - word.price)
        if trace.slack > 0 and trace_word(search.space, &tree.drive, word, &trace):
            begin_at(&part, node, 0)
            for m in range(word.count):
                advance(&part.pose, &word.motions[m])
                part.cost = trace.cost
                index = add_node(search, index, &part, &word.motions[m])
                search.nodes[index].cost_to_go = node.cost_to_go
            return index
    return NO_NODE


cdef bint write_path(Search* search, Path* path, Pose* ends) nogil:
    """Trace the way through the joint, and note its ends. Return False if memory runs out."""
    cdef Node* nodes = search.nodes
    cdef const Drive* drive = &search.trees[0].drive
    cdef int index = search.joint[0], child = NO_NODE, parent
    cdef Motion motion
    cdef Trace trace
    while index != NO_NODE:  # turn the first tree's links round
        parent, nodes[index].parent = nodes[index].parent, child
        child, index = index, parent
    path.count = 0
    begin(&trace, &nodes[child if child != NO_NODE else search.joint[1]].pose, INFINITY, path)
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
