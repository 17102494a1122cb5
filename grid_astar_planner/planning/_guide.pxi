# The heuristic: what the widest disc inside the body pays to get to one end, on a coarse grid.
#
# That disc's centre is the body's `hub`. Wherever the body can go, the disc can. Each guide is an
# A* from its end towards the other, which goes on whenever it is asked about a block further off.

cdef enum:
    UNSEEN, OPEN, CLOSED

cdef int[8] BLOCK_COL = [1, 0, -1, 0, 1, -1, -1, 1]
cdef int[8] BLOCK_ROW = [0, 1, 0, -1, 1, 1, -1, -1]


cdef struct Block:
    float weight  # the least of its cells where the disc fits; infinite if there is none
    uint8_t col, row  # of that cell, within the block
    int8_t nearness  # the least of any of its cells


cdef struct Blocks:
    Block* all  # with a border of blocked ones
    int size, cols, rows  # a block's side in cells, and how many there are
    Point hub
    double hub_radius


cdef struct Guide:
    const Blocks* blocks
    float* costs
    uint8_t* states  # and above their two bits, the move that led there
    Heap queue
    int target_col, target_row


cdef int pool(Blocks* blocks, const Space* space, int block_col, int block_row) nogil:
    """Sum up the cells of one block."""
    cdef const Obstacles* obstacles = &space.obstacles
    cdef Block* block = &blocks.all[(block_row + 1) * blocks.cols + block_col + 1]
    cdef int size = blocks.size, left = block_col * size, low = block_row * size, col, row, cell
    cdef double room, weight, rank, best = INFINITY
    block.weight, block.nearness = INFINITY, NEAREST
    for row in range(min(size, obstacles.rows - low)):
        for col in range(min(size, obstacles.cols - left)):
            cell = (low + row) * obstacles.cols + left + col
            block.nearness = min(block.nearness, obstacles.nearness[cell])
            room = cell_distance(obstacles, cell) + obstacles.unit - blocks.hub_radius
            if room + HALF_DIAGONAL < space.hull.padding:
                continue
            weight = space.weights[obstacles.costs[cell]] * surcharge(&space.hull, room)
            rank = weight + 1e-6 * (abs(2 * col + 1 - size) + abs(2 * row + 1 - size))
            if rank < best:  # of equals, the one in the middle
                best, block.weight, block.col, block.row = rank, weight, col, row
    return 0


cdef inline int block_at(const Blocks* blocks, double x, double y) nogil:
    """A point beyond the map counts as on its edge."""
    cdef int col = <int>fmin(fmax(x / blocks.size, 0), blocks.cols - 3)
    return (<int>fmin(fmax(y / blocks.size, 0), blocks.rows - 3) + 1) * blocks.cols + col + 1


cdef inline int block_of(const Blocks* blocks, const Pose* pose) nogil:
    cdef Point hub
    place(&hub, pose, cos(pose.yaw), sin(pose.yaw), blocks.hub.x, blocks.hub.y)
    return block_at(blocks, hub.x, hub.y)


cdef inline int best_point(Point* point, const Blocks* blocks, int block) nogil:
    point.x = (block % blocks.cols - 1) * blocks.size + blocks.all[block].col + 0.5
    point.y = (block // blocks.cols - 1) * blocks.size + blocks.all[block].row + 0.5
    return 0


cdef int aim_guide(Guide* guide, int target) nogil:
    memset(guide.states, UNSEEN, guide.blocks.cols * guide.blocks.rows)
    guide.target_col, guide.target_row = target % guide.blocks.cols, target // guide.blocks.cols
    guide.queue.size = 0
    return 0


cdef inline int reach(Guide* guide, int block, int col, int row, float cost, int move) nogil:
    """Note a way to a block, if it is the cheapest so far. A `move` of 8 makes it an end."""
    if guide.states[block] != UNSEEN and guide.costs[block] <= cost:
        return 0
    cdef int cols = abs(col - guide.target_col), rows = abs(row - guide.target_row)
    cdef float estimate = guide.blocks.size * (max(cols, rows) + (M_SQRT2 - 1) * min(cols, rows))
    guide.costs[block], guide.states[block] = cost, move << 2 | OPEN
    return push(&guide.queue, cost + estimate, block)


cdef double cost_to_go(Guide* guide, int block, Budget* budget) nogil:
    """Return the cost from a block to the guide's end; infinite if the disc cannot get there."""
    cdef const Block* blocks = guide.blocks.all
    cdef int cols = guide.blocks.cols, here, there, col, row, move
    cdef float half_step = guide.blocks.size / 2.0, step
    if blocks[block].weight == INFINITY:
        return INFINITY
    while not guide.states[block] & CLOSED:
        if not guide.queue.size or is_spent(budget):
            return INFINITY
        here = pop(&guide.queue)
        if guide.states[here] & CLOSED:
            continue
        guide.states[here] ^= OPEN | CLOSED
        col, row = here % cols, here // cols
        for move in range(8):
            there = here + BLOCK_ROW[move] * cols + BLOCK_COL[move]
            step = half_step * (blocks[here].weight + blocks[there].weight)
            if step == INFINITY or guide.states[there] & CLOSED:
                continue
            if move >= 4:
                step *= <float>M_SQRT2
                if blocks[here + BLOCK_COL[move]].weight == INFINITY and (
                    blocks[there - BLOCK_COL[move]].weight == INFINITY
                ):
                    continue
            reach(guide, there, col + BLOCK_COL[move], row + BLOCK_ROW[move],
                  guide.costs[here] + step, move)
    return guide.costs[block]


cdef inline int downhill(const Guide* guide, int block, double distance) nogil:
    """Return the block so far along the way to the end, from one whose cost is known."""
    cdef int move = guide.states[block] >> 2
    while distance > 0 and move < 8:
        block -= BLOCK_ROW[move] * guide.blocks.cols + BLOCK_COL[move]
        distance -= guide.blocks.size * (1 if move < 4 else M_SQRT2)
        move = guide.states[block] >> 2
    return block
