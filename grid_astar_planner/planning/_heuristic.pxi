# The heuristic: the cost to go of the body's largest inscribed circle, on a coarse grid of blocks.
#
# The circle fits wherever the body does. Each tree's heuristic is an A* from the tree's target
# towards its root. That search resumes whenever it is asked about a block that it has not closed.

cdef enum:
    UNSEEN, OPEN, CLOSED

cdef int[8] BLOCK_COL = [1, 0, -1, 0, 1, -1, -1, 1]
cdef int[8] BLOCK_ROW = [0, 1, 0, -1, 1, 1, -1, -1]


cdef struct Block:
    float weight  # of the cheapest cell where the circle fits; infinite if there is none
    uint8_t col, row  # of that cell, within the block
    int8_t nearness  # of the cell that is farthest from any obstacle


cdef struct Blocks:
    Block* all  # including a border of impassable blocks
    int size, cols, rows  # a block's side in cells, and the grid's size in blocks
    Point circle  # the inscribed circle's centre, in the body's frame
    double circle_radius


cdef struct Heuristic:
    const Blocks* blocks
    const Space* space
    int time_sign  # as in its tree's drive
    float* costs
    uint8_t* states  # the state in the low two bits, and above them the move that led here
    Heap queue
    int target_col, target_row


cdef int update_block(Blocks* blocks, const Space* space, int block_col, int block_row) nogil:
    """Compute one block's weight and nearness from its cells."""
    cdef const Obstacles* obstacles = &space.obstacles
    cdef Block* block = &blocks.all[(block_row + 1) * blocks.cols + block_col + 1]
    cdef int size = blocks.size, left = block_col * size, low = block_row * size, col, row, cell
    cdef double clearance, weight, rank, best = INFINITY
    block.weight, block.nearness = INFINITY, MAX_NEARNESS
    for row in range(min(size, obstacles.rows - low)):
        for col in range(min(size, obstacles.cols - left)):
            cell = (low + row) * obstacles.cols + left + col
            block.nearness = min(block.nearness, obstacles.nearness[cell])
            clearance = cell_distance(obstacles, cell) + obstacles.unit - blocks.circle_radius
            if clearance + HALF_DIAGONAL < space.body.padding:
                continue
            weight = space.weights[obstacles.costs[cell]] * penalty(&space.body, clearance)
            rank = weight + 1e-6 * (abs(2 * col + 1 - size) + abs(2 * row + 1 - size))
            if rank < best:  # ties go to the cell nearest the block's middle
                best, block.weight, block.col, block.row = rank, weight, col, row
    return 0


cdef inline int block_at(const Blocks* blocks, double x, double y) nogil:
    """Return the block at a point. A point off the map counts as on the map's edge."""
    cdef int col = <int>fmin(fmax(x / blocks.size, 0), blocks.cols - 3)
    return (<int>fmin(fmax(y / blocks.size, 0), blocks.rows - 3) + 1) * blocks.cols + col + 1


cdef inline int block_of(const Blocks* blocks, const Pose* pose) nogil:
    cdef Point centre
    place(&centre, pose, cos(pose.yaw), sin(pose.yaw), blocks.circle.x, blocks.circle.y)
    return block_at(blocks, centre.x, centre.y)


cdef inline int cheapest_point(Point* point, const Blocks* blocks, int block) nogil:
    point.x = (block % blocks.cols - 1) * blocks.size + blocks.all[block].col + 0.5
    point.y = (block // blocks.cols - 1) * blocks.size + blocks.all[block].row + 0.5
    return 0


cdef int reset_heuristic(Heuristic* heuristic, int target) nogil:
    memset(heuristic.states, UNSEEN, heuristic.blocks.cols * heuristic.blocks.rows)
    heuristic.target_col = target % heuristic.blocks.cols
    heuristic.target_row = target // heuristic.blocks.cols
    heuristic.queue.size = 0
    return 0


cdef inline int relax(Heuristic* heuristic, int block, int col, int row, float cost,
                      int move) nogil:
    """Open a block if `cost` is its lowest so far. A `move` of 8 marks a source."""
    if heuristic.states[block] != UNSEEN and heuristic.costs[block] <= cost:
        return 0
    cdef int cols = abs(col - heuristic.target_col), rows = abs(row - heuristic.target_row)
    cdef float octile = heuristic.blocks.size * (max(cols, rows) + (M_SQRT2 - 1) * min(cols, rows))
    heuristic.costs[block], heuristic.states[block] = cost, move << 2 | OPEN
    return push(&heuristic.queue, cost + octile, block)


cdef inline double lane_weight_between(const Heuristic* heuristic, int here, int there,
                                       int move) nogil:
    """The robot drives a `move` backwards in the start's heuristic, which grows from the goal."""
    cdef int sign = -heuristic.time_sign
    cdef Point at
    cheapest_point(&at, heuristic.blocks, here if sign > 0 else there)
    cdef int dx = sign * BLOCK_COL[move], dy = sign * BLOCK_ROW[move]
    return lane_weight(heuristic.space, at.x, at.y, dx, dy, COSTLY_SLANT)


cdef double cost_to_go(Heuristic* heuristic, int block, Budget* budget) nogil:
    """Return the cost from a block to the nearest source; infinite if the circle has no path."""
    cdef const Block* blocks = heuristic.blocks.all
    cdef int cols = heuristic.blocks.cols, here, there, col, row, move
    cdef float half_step = heuristic.blocks.size / 2.0, step
    if blocks[block].weight == INFINITY:
        return INFINITY
    while not heuristic.states[block] & CLOSED:
        if not heuristic.queue.size or is_spent(budget):
            return INFINITY
        here = pop(&heuristic.queue)
        if heuristic.states[here] & CLOSED:
            continue
        heuristic.states[here] ^= OPEN | CLOSED
        col, row = here % cols, here // cols
        for move in range(8):
            there = here + BLOCK_ROW[move] * cols + BLOCK_COL[move]
            step = half_step * (blocks[here].weight + blocks[there].weight)
            if heuristic.space.lanes.count and step < INFINITY:
                step *= lane_weight_between(heuristic, here, there, move)
            if step == INFINITY or heuristic.states[there] & CLOSED:
                continue
            if move >= 4:
                step *= <float>M_SQRT2
                if blocks[here + BLOCK_COL[move]].weight == INFINITY and (
                    blocks[there - BLOCK_COL[move]].weight == INFINITY
                ):
                    continue
            relax(heuristic, there, col + BLOCK_COL[move], row + BLOCK_ROW[move],
                  heuristic.costs[here] + step, move)
    return heuristic.costs[block]


cdef inline int block_ahead(const Heuristic* heuristic, int block, double distance) nogil:
    """Return the block `distance` further along the circle's path. `block` must be closed."""
    cdef int move = heuristic.states[block] >> 2
    while distance > 0 and move < 8:
        block -= BLOCK_ROW[move] * heuristic.blocks.cols + BLOCK_COL[move]
        distance -= heuristic.blocks.size * (1 if move < 4 else M_SQRT2)
        move = heuristic.states[block] >> 2
    return block
