# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""A* over position and heading, in which heading exists only where it matters.

A cell in which the body can turn all round is one node, as for a disc. A cramped cell has a node
for each heading that fits. A cell's nodes, and the room for their motions, are worked out when the
search first comes to it, so a change of the map costs nothing here.
"""

from libc.stdint cimport INT64_MAX, int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport abs, free, realloc
from libc.string cimport memchr, memset

from grid_astar_planner.planning._kernel cimport (
    CLOCK_INTERVAL, FINISHED, OUT_OF_MEMORY, PAUSED, Heuristic, aim, estimate, next_poll, now,
    step_cost,
)

import numpy as np

from grid_astar_planner.planning import headings
from grid_astar_planner.planning.moves import MOVES

cdef extern from *:
    int count_bits "__builtin_popcount"(unsigned int) nogil

cdef enum:
    OBSTACLE = 100
    HEADINGS = 32
    ANY = HEADINGS  # the heading of a cell that is one node
    AMPLE = 255  # room; 0 is blocked
    NONE = -2  # at -1, Cython 3 would take the GIL to look for an error

cdef enum:
    LEFT, RIGHT, FORWARDS, BACKWARDS, SLIDES, MOTIONS = 12

cdef int[32] STEP_COL = headings.STEPS.real.astype(int).tolist()
cdef int[32] STEP_ROW = headings.STEPS.imag.astype(int).tolist()
cdef int[8] MOVE_COL = [col for col, _ in MOVES]
cdef int[8] MOVE_ROW = [row for _, row in MOVES]
cdef int[9] MOVE_BY = [(MOVES + ((0, 0),)).index((k % 3 - 1, k // 3 - 1)) for k in range(9)]
cdef double REVERSING = headings.REVERSING, SLIDING = headings.SLIDING, SNUG = headings.SNUG


cdef struct Node:
    int64_t g
    int32_t cell
    int32_t parent  # or -1 less the number of the source
    uint32_t fitting  # the headings that its cell has nodes for
    uint8_t heading
    uint8_t room[MOTIONS]


cdef struct Entry:
    int64_t f, g
    int32_t node


cdef struct Link:
    int64_t cell, heading, cost


cdef struct Table:
    # [row, col, motion, heading]: the room that one obstacle there leaves.
    const uint8_t* room
    int reach, motions


cdef struct Search:
    const int8_t* costs
    const uint16_t* moves
    const uint8_t* cramped
    const int64_t* half_steps
    int cols, rows
    int64_t turn_costs[HEADINGS]  # from each heading to the next
    bint may_reverse
    Table table, escape_table  # the second holds within the escape's radius of its centre
    int escape_col, escape_row, escape_radius

    Heuristic to_goal, to_start
    const uint64_t* disc_labels  # of a disc's search from the goal to the start, or NULL
    uint64_t disc_epoch
    int64_t disc_cost

    int32_t* first_nodes  # for each cell, one more than the number of its first node, or 0
    Node* nodes
    Entry* heap
    int64_t node_count, node_capacity, heap_size, heap_capacity
    bint is_out_of_memory

    const Link* sinks
    int sink_count, sink_reach, best_sink
    int64_t best_cost, expansions
    uint8_t* expanded


cdef inline bint reserve(void** array, int64_t* capacity, int64_t count, size_t size) nogil:
    cdef void* grown = array[0]
    if count > capacity[0]:
        grown = realloc(grown, 2 * count * size) if count < 1 << 30 else NULL
        if grown:
            array[0], capacity[0] = grown, 2 * count
    return grown != NULL


cdef inline bint precedes(Entry a, Entry b) nogil:
    return a.f < b.f or (a.f == b.f and a.g > b.g)


cdef inline int push(Search* s, int node, int64_t g, int64_t f) nogil:
    cdef Entry entry
    entry.f, entry.g, entry.node = f, g, node
    if not reserve(<void**>&s.heap, &s.heap_capacity, s.heap_size + 1, sizeof(Entry)):
        s.is_out_of_memory = True
        return 0
    cdef int64_t at = s.heap_size
    s.heap_size += 1
    while at and precedes(entry, s.heap[(at - 1) >> 1]):
        s.heap[at], at = s.heap[(at - 1) >> 1], (at - 1) >> 1
    s.heap[at] = entry
    return 0


cdef inline int drop_first(Search* s) nogil:
    s.heap_size -= 1
    cdef Entry last = s.heap[s.heap_size]
    cdef int64_t at = 0, child = 1
    while child < s.heap_size:
        child += child + 1 < s.heap_size and precedes(s.heap[child + 1], s.heap[child])
        if not precedes(s.heap[child], last):
            break
        s.heap[at], at, child = s.heap[child], child, 2 * child + 1
    s.heap[at] = last
    return 0


cdef inline int64_t cost_to_go(const Search* s, int cell) nogil:
    """The disc's cost is exact where it searched, and elsewhere no lower than it left it."""
    cdef int row = cell // s.cols, col = cell - row * s.cols
    cdef int64_t bound = estimate(&s.to_goal, cell, col, row), least
    if s.disc_labels:
        least = max(s.disc_cost - estimate(&s.to_start, cell, col, row), 0)
        least = min(s.disc_labels[cell] - s.disc_epoch, <uint64_t>least)
        bound = max(bound, <int64_t>(s.to_goal.weight * least))
    return bound


cdef inline int64_t price(const Search* s, int cell, int cols, int rows) nogil:
    """Return what a disc pays for the cells along a shift, or NONE if it cannot go there."""
    cdef int count = max(abs(cols), abs(rows)), col = 0, row = 0, k, move, next_col, next_row
    cdef int next_cell
    cdef int64_t cost = 0
    for k in range(1, count + 1):
        next_col = (2 * k * cols + (count if cols > 0 else -count)) / (2 * count)
        next_row = (2 * k * rows + (count if rows > 0 else -count)) / (2 * count)
        move = MOVE_BY[3 * (next_row - row + 1) + next_col - col + 1]
        if not s.moves[cell] >> move & 1:
            return NONE
        next_cell = cell + MOVE_ROW[move] * s.cols + MOVE_COL[move]
        cost += step_cost(s.half_steps, move, s.costs[cell], s.costs[next_cell])
        cell, col, row = next_cell, next_col, next_row
    return cost


cdef int measure_room(const Search* s, const Table* table, int col, int row, uint8_t* room) nogil:
    cdef int reach = table.reach, size = table.motions * HEADINGS, at, line, k
    cdef int right = min(col + reach + 1, s.cols)
    cdef const int8_t* costs
    cdef const int8_t* found
    cdef const uint8_t* left_by_it
    memset(room, AMPLE, size)
    for line in range(max(row - reach, 0), min(row + reach + 1, s.rows)):
        costs, at = s.costs + <int64_t>line * s.cols, max(col - reach, 0)
        while at < right:
            found = <const int8_t*>memchr(costs + at, OBSTACLE, right - at)
            if not found:
                break
            at = found - costs
            left_by_it = table.room + size * <int64_t>(
                (line - row + reach) * (2 * reach + 1) + at - col + reach
            )
            for k in range(size):
                room[k] = min(room[k], left_by_it[k])
            at += 1
    return 0


cdef int add_nodes(Search* s, int cell) nogil:
    """A cell always gets one node, if only to say that no heading fits."""
    if not reserve(<void**>&s.nodes, &s.node_capacity, s.node_count + HEADINGS, sizeof(Node)):
        s.is_out_of_memory = True
        return 0
    cdef Node* nodes = s.nodes + s.node_count
    cdef uint8_t room[MOTIONS * HEADINGS]
    cdef uint32_t fitting = 0
    cdef int row = cell // s.cols, col = cell - row * s.cols, count = 0, heading, motion, any_room
    cdef const Table* table = &s.table
    nodes[0].heading = ANY
    if s.cramped[cell]:
        if max(abs(col - s.escape_col), abs(row - s.escape_row)) < s.escape_radius:
            table = &s.escape_table
        measure_room(s, table, col, row, room)
        for heading in range(HEADINGS):
            nodes[count].heading, any_room = heading, 0
            for motion in range(table.motions):
                nodes[count].room[motion] = room[motion * HEADINGS + heading]
                any_room |= room[motion * HEADINGS + heading]
            fitting |= <uint32_t>(any_room > 0) << heading
            count += any_room > 0
    s.first_nodes[cell] = s.node_count + 1
    for heading in range(max(count, 1)):
        nodes[heading].g, nodes[heading].cell, nodes[heading].fitting = INT64_MAX, cell, fitting
        s.node_count += 1
    return 0


cdef inline int node_at(Search* s, int cell, int heading) nogil:
    """Return the number of a node, or NONE if the body does not fit. It may move `nodes`."""
    if not s.first_nodes[cell]:
        add_nodes(s, cell)
    cdef int first = s.first_nodes[cell] - 1
    if first < 0 or not s.cramped[cell]:
        return first if first >= 0 else NONE
    cdef uint32_t fitting = s.nodes[first].fitting, bit = <uint32_t>1 << heading
    return first + count_bits(fitting & (bit - 1)) if fitting & bit else NONE


cdef inline int reach(Search* s, int node, int64_t g, int parent) nogil:
    if node != NONE and g < s.nodes[node].g:
        s.nodes[node].g, s.nodes[node].parent = g, parent
        push(s, node, g, g + cost_to_go(s, s.nodes[node].cell))
    return 0


cdef inline int64_t charged(double cost, int room) nogil:
    return <int64_t>(cost * (1 + SNUG * (AMPLE - room) / AMPLE))


cdef inline int shift(Search* s, int node, int motion, int cols, int rows, double factor) nogil:
    cdef int cell = s.nodes[node].cell, room = s.nodes[node].room[motion]
    cdef int64_t cost = price(s, cell, cols, rows) if room else NONE
    if cost != NONE:
        cost = s.nodes[node].g + charged(factor * cost, room)
        reach(s, node_at(s, cell + rows * s.cols + cols, s.nodes[node].heading), cost, node)
    return 0


cdef inline int turn(Search* s, int node, int motion, int to, int64_t cost) nogil:
    if s.nodes[node].room[motion]:
        cost = s.nodes[node].g + charged(cost, s.nodes[node].room[motion])
        reach(s, node_at(s, s.nodes[node].cell, to), cost, node)
    return 0


cdef int expand_cramped(Search* s, int node) nogil:
    cdef int heading = s.nodes[node].heading, before = (heading + HEADINGS - 1) % HEADINGS, k
    turn(s, node, LEFT, (heading + 1) % HEADINGS, s.turn_costs[heading])
    turn(s, node, RIGHT, before, s.turn_costs[before])
    shift(s, node, FORWARDS, STEP_COL[heading], STEP_ROW[heading], 1)
    if s.may_reverse:
        shift(s, node, BACKWARDS, -STEP_COL[heading], -STEP_ROW[heading], REVERSING)
        for k in range(s.table.motions - SLIDES):
            shift(s, node, SLIDES + k, MOVE_COL[k], MOVE_ROW[k], SLIDING)
    return 0


cdef inline int enter(Search* s, int node, int cell, int heading, int way_back, double cost) nogil:
    """Go from a roomy cell into a cramped one. The way back from there has the same room."""
    cdef int target = node_at(s, cell, heading)
    if target != NONE and s.nodes[target].room[way_back]:
        reach(s, target, s.nodes[node].g + charged(cost, s.nodes[target].room[way_back]), node)
    return 0


cdef int expand_roomy(Search* s, int node) nogil:
    cdef int cell = s.nodes[node].cell, k, heading, near
    cdef int64_t cost
    cdef bint is_at_rim = False
    for k in range(8):
        if not s.moves[cell] >> k & 1:
            continue
        near = cell + MOVE_ROW[k] * s.cols + MOVE_COL[k]
        cost = step_cost(s.half_steps, k, s.costs[cell], s.costs[near])
        is_at_rim |= s.cramped[near]
        if not s.cramped[near]:
            cost += s.nodes[node].g
            reach(s, node_at(s, near, ANY), cost, node)
        elif s.may_reverse and s.table.motions > SLIDES:
            for heading in range(HEADINGS):
                enter(s, node, near, heading, SLIDES + (k ^ 2), SLIDING * cost)
    for k in range(HEADINGS if is_at_rim else 0):
        cost = price(s, cell, STEP_COL[k], STEP_ROW[k])
        near = cell + STEP_ROW[k] * s.cols + STEP_COL[k]
        if cost != NONE and s.cramped[near]:
            enter(s, node, near, k, BACKWARDS, cost)
            if s.may_reverse:
                enter(s, node, near, k ^ HEADINGS // 2, FORWARDS, REVERSING * cost)
    return 0


cdef inline int try_sinks(Search* s, int node) nogil:
    cdef Node* here = &s.nodes[node]
    cdef int row = here.cell // s.cols, col = here.cell - row * s.cols, k
    if max(abs(col - s.to_goal.goal_col), abs(row - s.to_goal.goal_row)) <= s.sink_reach:
        for k in range(s.sink_count):
            if s.sinks[k].cell == here.cell and here.heading in (ANY, s.sinks[k].heading):
                if here.g + s.sinks[k].cost < s.best_cost:
                    s.best_cost, s.best_sink = here.g + s.sinks[k].cost, k
    return 0


cdef int expand_until(Search* s, double pause_at) nogil:
    cdef Entry entry
    while s.heap_size and s.heap[0].f < s.best_cost and not s.is_out_of_memory:
        entry = s.heap[0]
        drop_first(s)
        if entry.g > s.nodes[entry.node].g:
            continue  # it has found a cheaper parent since this entry was made
        if s.expanded:
            s.expanded[s.nodes[entry.node].cell] = 1
        try_sinks(s, entry.node)
        if s.nodes[entry.node].heading == ANY:
            expand_roomy(s, entry.node)
        else:
            expand_cramped(s, entry.node)
        s.expansions += 1
        if s.expansions % (CLOCK_INTERVAL // 16) == 0 and now() >= pause_at:
            return PAUSED
    return OUT_OF_MEMORY if s.is_out_of_memory else FINISHED


cdef Table view_table(const uint8_t[:, :, :, ::1] room):
    return Table(&room[0, 0, 0, 0], room.shape[0] // 2, room.shape[2])


cdef class LatticeKernel:
    """Searches one grid, one search at a time. `costs`, `moves` and `half_steps` are a disc's.

    A link is a row of a cell, a heading and a cost. It joins the lattice to an exact pose.
    """

    cdef Search s
    cdef object arrays, held  # keep alive what `s` points to, always and for one search

    def __init__(self, const int8_t[:, ::1] costs, const uint16_t[:, ::1] moves,
                 const uint8_t[:, ::1] cramped, const int64_t[:, ::1] half_steps, turn_costs):
        cdef int32_t[::1] first_nodes = np.zeros(costs.size, dtype=np.int32)
        self.arrays = costs, moves, cramped, half_steps, first_nodes
        self.s.costs, self.s.moves, self.s.cramped = &costs[0, 0], &moves[0, 0], &cramped[0, 0]
        self.s.half_steps, self.s.first_nodes = &half_steps[0, 0], &first_nodes[0]
        self.s.rows, self.s.cols = costs.shape[0], costs.shape[1]
        self.s.turn_costs = turn_costs

    def __dealloc__(self):
        free(self.s.nodes)
        free(self.s.heap)

    @property
    def expansions(self):
        return self.s.expansions

    def prices(self, const int64_t[:, ::1] shifts):
        """Return what a disc pays for each row of a cell, cols and rows, or else NONE."""
        prices = np.empty(shifts.shape[0], dtype=np.int64)
        cdef int64_t[::1] out = prices
        for k in range(shifts.shape[0]):
            out[k] = price(&self.s, shifts[k, 0], shifts[k, 1], shifts[k, 2])
        return prices

    def begin(self, table, bint may_reverse, escape=None):
        """Forget the last search. `escape` is a table, and the col, row and radius of its zone."""
        cdef Search* s = &self.s
        self.release()
        self.held = [table, escape]
        s.table, s.may_reverse, s.escape_radius = view_table(table), may_reverse, 0
        if escape:
            s.escape_table = view_table(escape[0])
            s.escape_col, s.escape_row, s.escape_radius = escape[1:]

    def release(self):
        """Give back the memory of the last search."""
        cdef Search* s = &self.s
        for k in range(s.node_count):
            s.first_nodes[s.nodes[k].cell] = 0
        free(s.nodes)
        free(s.heap)
        s.nodes, s.heap, s.disc_labels, s.is_out_of_memory = NULL, NULL, NULL, False
        s.node_count = s.node_capacity = s.heap_size = s.heap_capacity = s.expansions = 0
        self.held = None

    def guide(self, const uint64_t[::1] labels, uint64_t epoch, int start, heuristic, fields):
        """Take the labels of an exact search from the goal to `start`, and what guided that."""
        cdef Search* s = &self.s
        self.held += labels, fields
        s.disc_labels, s.disc_epoch, s.disc_cost = &labels[0], epoch, labels[start] - epoch
        aim(&s.to_start, start, s.cols, s.half_steps, heuristic, 1.0, fields)

    def search(self, const int64_t[:, ::1] sources, const int64_t[:, ::1] sinks, int goal, *,
               check, deadline, heuristic, weight, fields, bound=None,
               uint8_t[::1] expanded=None):
        """Return the number of the best sink, or NONE if no path costs less than `bound`.

        A sink must cost at least a disc's way from its cell to `goal`. The rest is as for a disc.
        """
        cdef Search* s = &self.s
        cdef int outcome = PAUSED, k
        cdef double pause_at
        aim(&s.to_goal, goal, s.cols, s.half_steps, heuristic, weight, fields)
        s.sinks, s.sink_count, s.sink_reach = <const Link*>&sinks[0, 0], sinks.shape[0], 0
        for k in range(s.sink_count):
            s.sink_reach = max(s.sink_reach, abs(s.sinks[k].cell % s.cols - goal % s.cols),
                               abs(s.sinks[k].cell // s.cols - goal // s.cols))
        s.best_sink, s.best_cost = NONE, INT64_MAX if bound is None else bound
        s.expanded = NULL if expanded is None else &expanded[0]
        for k in range(sources.shape[0]):
            reach(s, node_at(s, sources[k, 0], sources[k, 1]), sources[k, 2], -1 - k)
        while outcome == PAUSED:
            check()
            pause_at = next_poll(deadline)
            with nogil:
                outcome = expand_until(s, pause_at)
        if outcome == OUT_OF_MEMORY:
            raise MemoryError
        return s.best_sink

    def cost_through(self, int cell, int heading):
        """Return the cost up to a node that the last search came to, or else None."""
        cdef int node = node_at(&self.s, cell, heading) if self.s.first_nodes[cell] else NONE
        return None if node == NONE or self.s.nodes[node].g == INT64_MAX else self.s.nodes[node].g

    def path(self, int cell, int heading):
        """Return the source of such a node, and the col, row and heading (or NONE) of each on."""
        cdef int last = node_at(&self.s, cell, heading), node = last, count = 0
        cdef const Node* nodes = self.s.nodes
        while node >= 0:
            node, count = nodes[node].parent, count + 1
        cdef int64_t[:, ::1] out = np.empty((count, 3), dtype=np.int64)
        node = last
        for count in reversed(range(count)):
            out[count, 0] = nodes[node].cell % self.s.cols
            out[count, 1] = nodes[node].cell // self.s.cols
            out[count, 2] = NONE if nodes[node].heading == ANY else <int>nodes[node].heading
            node = nodes[node].parent
        return -1 - node, out.base
