# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The search kernel: A*, weighted A* and Dijkstra in one loop over a flat grid.

Costs are whole numbers, so ties are exact. The open list is a ring of buckets, each a stack that
holds a narrow range of f. Last in, first out sends ties to the deeper cell, the one with the
lower h. Order within a bucket is not exact, so a cell is reopened when its cost falls, and the
search ends only when nothing in the goal's bucket can beat the goal.
"""

from libc.stdint cimport UINT32_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc

from grid_astar_planner.planning._kernel cimport (
    CLOCK_INTERVAL, FINISHED, OUT_OF_MEMORY, PAUSED, Heuristic, aim, estimate, next_poll, now,
    step_cost,
)
from grid_astar_planner.planning._lanes cimport NEAR_LANE

import numpy as np

from grid_astar_planner.planning.moves import UNIFORM_BIT, MOVES, onward_moves

cdef extern from *:
    int lowest_bit "__builtin_ctz"(unsigned int) nogil
    void prefetch "__builtin_prefetch"(const void*) nogil

cdef enum:
    NARROW_BUCKET_BITS = 13  # a fifth of a step: reopening stays rare
    WIDE_BUCKET_BITS = 15  # just under a step: Dijkstra never reopens
    LOOK_AHEAD = 3  # entries; a cell's data is prefetched this far ahead
    NO_MOVE = 8

cdef int[8] MOVE_COL = [col for col, _ in MOVES]
cdef int[8] MOVE_ROW = [row for _, row in MOVES]
cdef const uint8_t[:, ::1] onward_table = onward_moves()
cdef const uint8_t* ONWARD = &onward_table[0, 0]
cdef int UNIFORM = UNIFORM_BIT


cdef struct Entry:
    int32_t cell
    uint32_t tag  # the low bits of g << 4 | the move that led here


cdef struct Stack:
    Entry* entries
    int32_t size, capacity


cdef struct Queue:
    Stack* ring
    int64_t ring_mask, size
    int64_t bucket  # no entry lies in an earlier one


cdef inline bint push(Queue* queue, int64_t bucket, int32_t cell, uint32_t tag) nogil:
    """Return False if there is no memory for the entry."""
    cdef Stack* stack = &queue.ring[bucket & queue.ring_mask]
    cdef Entry* grown
    if stack.size == stack.capacity:
        grown = <Entry*>realloc(stack.entries, (2 * stack.size + 32) * sizeof(Entry))
        if not grown:
            return False
        stack.entries, stack.capacity = grown, 2 * stack.size + 32
    stack.entries[stack.size].cell, stack.entries[stack.size].tag = cell, tag
    stack.size += 1
    queue.size += 1
    queue.bucket = min(queue.bucket, bucket)
    return True


cdef inline int cheaper_moves(int moves, const uint8_t* cost, const uint64_t* label, int64_t cols,
                              const int64_t* half_steps, uint64_t epoch) nogil:
    """Keep the moves that lower a neighbour's g. Branchless, as no branch would predict well."""
    # A move that is not allowed gets no offset, so that nothing is read beyond the grid.
    cdef int64_t right = moves & 1, up = (moves >> 1 & 1) * cols
    cdef int64_t left = -(moves >> 2 & 1), down = -(moves >> 3 & 1) * cols
    cdef int64_t* near = [right, up, left, down, right + up, left + up, left + down, right + down]
    cdef uint64_t g
    cdef int cheaper = 0, k
    for k in range(8):
        g = label[0] - epoch + step_cost(half_steps, k, cost[0], cost[near[k]])
        cheaper |= <int>(g < label[near[k]] - epoch) << k
    return cheaper & moves


cdef class Kernel:
    """Searches one grid, one search at a time. Cells are numbered row * cols + col.

    `costs` and `moves` are [rows, cols] and may change between searches. No move may leave the
    grid. A step costs the sum of `half_steps[is_diagonal, cost]` over its two cells.

    A cell's label is `epoch` + g. Each search takes an epoch above every earlier label, so old
    labels read as huge unsigned costs and nothing needs clearing.
    """

    cdef const uint8_t[:, ::1] costs
    cdef const uint16_t[:, ::1] moves
    cdef const int64_t[:, ::1] half_steps
    cdef uint64_t[::1] labels
    cdef uint64_t epoch
    cdef public uint64_t next_epoch
    cdef readonly int64_t expansions
    cdef int64_t max_step_cost
    cdef int cols
    cdef int[8] offsets

    # The search under way.
    cdef Queue queue
    cdef Heuristic heuristic
    cdef int32_t start, goal
    cdef int64_t first_f, last_bucket
    cdef int bucket_bits
    cdef bint found, reopens
    cdef uint8_t* closed

    def __init__(self, costs, moves, half_steps):
        self.costs, self.moves, self.half_steps = costs.view(np.uint8), moves, half_steps
        self.labels = np.zeros(costs.size, dtype=np.uint64)
        self.next_epoch = 1
        self.max_step_cost = 2 * half_steps.max()
        self.cols = costs.shape[1]
        for k in range(8):
            self.offsets[k] = MOVE_ROW[k] * self.cols + MOVE_COL[k]

    def search(self, start, goal, *, check, deadline, heuristic='none', weight=1.0, fields=None,
               expanded=None):
        """Return whether `goal` was reached. With a goal of -1, reach every cell.

        `check()` raises to end the search. It is called at the start, now and then, and at
        `deadline` (monotonic seconds). `fields` is a uint32 [cell, field] table, as described in
        fields.py. `expanded`, a flat uint8 array, gets a 1 for each expansion.
        """
        cdef int outcome = PAUSED
        cdef double pause_at
        cdef int64_t bucket
        cdef uint8_t[::1] closed
        self.start, self.goal = start, goal
        aim(&self.heuristic, goal, self.cols, &self.half_steps[0, 0], heuristic, weight, fields)
        self.bucket_bits = WIDE_BUCKET_BITS if heuristic == 'none' else NARROW_BUCKET_BITS
        # Weighted A* keeps its bound without reopening if a step's slack spans a bucket.
        self.reopens = (weight - 1) * self.heuristic.straight < 1 << self.bucket_bits
        self.closed = NULL
        if expanded is not None or not self.reopens:
            closed = np.zeros(len(self.labels), np.uint8) if expanded is None else expanded
            self.closed = &closed[0]
        self.make_queue()
        try:
            self.open_start()
            while outcome == PAUSED:
                check()
                pause_at = next_poll(deadline)
                with nogil:
                    outcome = expand_until(self, pause_at)
        finally:
            for bucket in range(self.queue.ring_mask + 1):
                free(self.queue.ring[bucket].entries)
            free(self.queue.ring)
        if outcome == OUT_OF_MEMORY:
            raise MemoryError
        return self.found

    def reached(self):
        """Tell for each cell whether the last search reached it."""
        return np.asarray(self.labels) >= np.uint64(self.epoch)

    def costs_from_start(self):
        """Return each cell's g from the last search; above 2 ** 63 for a cell not reached."""
        return np.asarray(self.labels) - np.uint64(self.epoch)

    def write_capped_costs(self, uint32_t[:] out):
        """Write each cell's g from the last search, or else the highest value that fits."""
        cdef Py_ssize_t cell
        with nogil:
            for cell in range(min(out.shape[0], self.labels.shape[0])):
                out[cell] = min(self.labels[cell] - self.epoch, <uint64_t>UINT32_MAX)

    def path(self):
        """Return the (col, row) of each cell from the start to the goal that was just found."""
        cdef int32_t cell = self.goal
        cdef int64_t g = self.labels[cell] - self.epoch, first = g // (2 * self.half_steps[0, 0])
        first = min(first, self.labels.shape[0])  # no path has more steps than either
        cells = np.empty((first + 1, 2), dtype=np.int64)
        cdef int64_t[:, ::1] out = cells
        while True:
            out[first, 0], out[first, 1] = cell % self.cols, cell // self.cols
            if cell == self.start:
                return cells[first:]
            cell, first = self.parent(cell), first - 1

    cdef int32_t parent(self, int32_t cell):
        """Return the neighbour through which `cell` is cheapest, so no parents are stored."""
        cdef const uint8_t* costs = &self.costs[0, 0]
        cdef unsigned int moves = (&self.moves[0, 0])[cell]
        moves = self.moves_back(cell) if moves & NEAR_LANE else moves & 0xFF
        cdef uint64_t g, lowest = <uint64_t>-1
        cdef int32_t neighbour, best = cell
        cdef int k
        while moves:
            k = lowest_bit(moves)
            moves &= moves - 1
            neighbour = cell + self.offsets[k]
            if self.labels[neighbour] >= self.epoch:
                g = self.labels[neighbour]
                g += step_cost(&self.half_steps[0, 0], k, costs[cell], costs[neighbour])
                if g < lowest:
                    lowest, best = g, neighbour
        return best

    cdef int moves_back(self, int32_t cell):
        """Return the moves to those neighbours from which a move leads to `cell`."""
        cdef const uint16_t* allowed = &self.moves[0, 0]
        cdef int moves = 0, k
        for k in range(8):
            if 0 <= cell + self.offsets[k] < self.labels.shape[0]:
                moves |= (allowed[cell + self.offsets[k]] >> (k ^ 2) & 1) << k  # k ^ 2 reverses k
        return moves

    cdef make_queue(self):
        # The ring must span every open f. One step raises f by at most its cost plus the weighted
        # change of h, and a weight can lower f by its excess over the whole way across the grid.
        cdef int64_t ring = 4, step = self.max_step_cost
        cdef double weight = self.heuristic.weight
        cdef double across = self.heuristic.straight * (self.costs.shape[0] + self.cols)
        while (ring - 3) << self.bucket_bits < (1 + weight) * step + (weight - 1) * across:
            ring *= 2
        self.queue = Queue(<Stack*>calloc(ring, sizeof(Stack)), ring - 1, 0, 0)
        if not self.queue.ring:
            raise MemoryError

    cdef open_start(self):
        # No path on a grid of the largest size costs 2 ** 51, so labels stay below 2 ** 63.
        if self.next_epoch >> 62:
            self.labels[:] = 0
            self.next_epoch = 1
        self.epoch = self.next_epoch
        self.next_epoch += 1
        self.labels[self.start] = self.epoch
        self.first_f = estimate(
            &self.heuristic, self.start, self.start % self.cols, self.start // self.cols
        )
        self.found, self.expansions = False, 0
        if not push(&self.queue, 0, self.start, NO_MOVE):
            raise MemoryError


cdef int expand_until(Kernel kernel, double pause_at) nogil:
    # Local copies let the compiler keep these in registers.
    cdef Queue queue = kernel.queue
    cdef Heuristic h = kernel.heuristic
    cdef const uint8_t* costs = &kernel.costs[0, 0]
    cdef const uint16_t* allowed = &kernel.moves[0, 0]
    cdef const int64_t* half_steps = &kernel.half_steps[0, 0]
    cdef uint64_t* labels = &kernel.labels[0]
    cdef uint8_t* closed = kernel.closed
    cdef bint reopens = kernel.reopens
    cdef uint64_t epoch = kernel.epoch
    cdef int64_t expansions = kernel.expansions, first_f = kernel.first_f, highest_g = 0
    cdef int64_t cols = kernel.cols, bucket_bits = kernel.bucket_bits
    cdef int64_t cell, col, row, here, f
    cdef int64_t moves, neighbour, k
    cdef const int* offsets = kernel.offsets
    cdef uint64_t g
    cdef uint32_t tag
    cdef Stack* stack
    cdef int outcome = FINISHED

    while queue.size and outcome == FINISHED:
        stack = &queue.ring[queue.bucket & queue.ring_mask]
        if not stack.size:
            queue.bucket += 1
            continue
        stack.size -= 1
        queue.size -= 1
        cell = stack.entries[max(stack.size - LOOK_AHEAD, 0)].cell
        prefetch(&labels[cell - cols])
        prefetch(&labels[cell])
        prefetch(&labels[cell + cols])
        prefetch(&allowed[cell])
        prefetch(&costs[cell])
        if h.field_count:
            prefetch(&h.fields[(cell - cols) * h.field_count])
            prefetch(&h.fields[cell * h.field_count])
            prefetch(&h.fields[(cell + cols) * h.field_count])

        cell, tag = stack.entries[stack.size].cell, stack.entries[stack.size].tag
        here = labels[cell] - epoch
        if <uint32_t>(here << 4) != tag >> 4 << 4:
            continue  # a stale entry: the cell has found a cheaper parent since
        row = <uint32_t>cell // <uint32_t>cols
        col = cell - row * cols
        if kernel.found:
            if queue.bucket > kernel.last_bucket or not reopens:
                break
            if here + estimate(&h, cell, col, row) >= <int64_t>(labels[kernel.goal] - epoch):
                continue
        expansions += 1
        if closed:
            closed[cell] = 1
        if cell == kernel.goal:
            kernel.found, kernel.last_bucket = True, queue.bucket
            continue

        moves = allowed[cell]
        if moves & UNIFORM and reopens:
            moves = ONWARD[(tag & 0xF) << 8 | moves & 0xFF]
        elif moves & NEAR_LANE:  # `cheaper_moves` assumes that a diagonal's two sides are allowed
            moves &= 0xFF
        else:
            moves = cheaper_moves(moves, &costs[cell], &labels[cell], cols, half_steps, epoch)
        while moves:
            k = lowest_bit(moves)
            moves &= moves - 1
            neighbour = cell + offsets[k]
            g = here + step_cost(half_steps, k, costs[cell], costs[neighbour])
            if g >= labels[neighbour] - epoch or (not reopens and closed[neighbour]):
                continue
            labels[neighbour] = epoch + g
            f = g + estimate(&h, neighbour, col + MOVE_COL[k], row + MOVE_ROW[k])
            if not push(&queue, (f - first_f) >> bucket_bits, neighbour, g << 4 | k):
                outcome = OUT_OF_MEMORY
        highest_g = max(highest_g, here)

        if expansions % CLOCK_INTERVAL == 0 and now() >= pause_at:
            outcome = outcome or PAUSED

    kernel.queue, kernel.expansions = queue, expansions
    kernel.next_epoch = max(kernel.next_epoch, epoch + highest_g + kernel.max_step_cost + 1)
    return outcome
