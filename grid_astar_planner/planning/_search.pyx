# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The search kernel: A*, weighted A* and Dijkstra in one loop over a flat grid.

Costs are whole numbers, so ties are exact. The open list is a ring of buckets, each a stack that
holds a narrow range of f. Last in, first out sends ties to the deeper cell, the one with the
lower h. Order within a bucket is not exact, so a cell is reopened when its cost falls, and the
search ends only when nothing in the goal's bucket can beat the goal.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, llabs, realloc
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

import numpy as np

cdef extern from *:
    int lowest_bit "__builtin_ctz"(unsigned int) nogil

cdef enum:
    MAX_FIELDS = 4  # more would sharpen h less than they slow each step
    NARROW_BUCKET_BITS = 11  # a twentieth of a step: reopening stays rare
    WIDE_BUCKET_BITS = 15  # just under a step: Dijkstra never reopens
    CLOCK_INTERVAL = 1024  # expansions

# Functions that run without the GIL return a number. Cython 3 takes the GIL to look for errors
# after any other kind, unless told `noexcept`, which Cython 0.29.28 does not know.
cdef enum:
    FINISHED, PAUSED, OUT_OF_MEMORY

cdef double POLL_PERIOD = 0.02  # seconds; each poll may have to wait for the GIL

# Bit k of a cell's `moves` allows MOVES[k]. Diagonals come last, so they end up on top.
MOVES = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
FIELDS_PER_SEARCH = MAX_FIELDS
cdef int[8] MOVE_COL = [1, 0, -1, 0, 1, -1, -1, 1]
cdef int[8] MOVE_ROW = [0, 1, 0, -1, 1, 1, -1, -1]


cdef struct Entry:
    int64_t g
    int32_t cell
    int32_t below  # the next entry of its stack; 0 is none


cdef struct Queue:
    int32_t* tops
    int64_t ring_mask
    int64_t bucket  # no entry lies in an earlier one
    Entry* entries
    int32_t spare  # a stack of entries to use again
    int64_t used, capacity, size


cdef inline int push(Queue* queue, int64_t bucket, int32_t cell, int64_t g) nogil:
    cdef int32_t* top = &queue.tops[bucket & queue.ring_mask]
    cdef int32_t slot = queue.spare
    if slot:
        queue.spare = queue.entries[slot].below
    else:
        slot = queue.used
        queue.used += 1
    queue.entries[slot].g = g
    queue.entries[slot].cell = cell
    queue.entries[slot].below = top[0]
    top[0] = slot
    queue.size += 1
    queue.bucket = min(queue.bucket, bucket)


cdef inline int32_t pop(Queue* queue) nogil:
    """Return the slot of the next entry, which stays readable until the next push."""
    while not queue.tops[queue.bucket & queue.ring_mask]:
        queue.bucket += 1
    cdef int32_t* top = &queue.tops[queue.bucket & queue.ring_mask]
    cdef int32_t slot = top[0]
    top[0] = queue.entries[slot].below
    queue.entries[slot].below = queue.spare
    queue.spare = slot
    queue.size -= 1
    return slot


cdef inline bint reserve(Queue* queue, int64_t count) nogil:
    if queue.used + count <= queue.capacity:
        return True
    cdef int64_t capacity = 2 * queue.capacity + 1024
    cdef Entry* entries = <Entry*>realloc(queue.entries, capacity * sizeof(Entry))
    if entries:
        queue.entries, queue.capacity = entries, capacity
    return entries != NULL


cdef struct Heuristic:
    int goal_col, goal_row
    int64_t straight, diagonal  # the least that a step can cost
    bint euclidean
    double weight
    int field_count
    const uint32_t* fields[MAX_FIELDS]
    int64_t at_goal[MAX_FIELDS]


cdef inline int64_t estimate(const Heuristic* h, int32_t cell, int col, int row) nogil:
    cdef int64_t cols = llabs(col - h.goal_col), rows = llabs(row - h.goal_row), bound
    cdef int k
    if h.euclidean:
        bound = <int64_t>(h.straight * sqrt(<double>(cols * cols + rows * rows)))
    else:
        bound = h.straight * llabs(cols - rows) + h.diagonal * min(cols, rows)
    for k in range(h.field_count):
        bound = max(bound, llabs(h.fields[k][cell] - h.at_goal[k]))
    return bound if h.weight == 1 else <int64_t>(h.weight * bound)


cdef inline double now() nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + 1e-9 * time.tv_nsec


cdef class Kernel:
    """Searches one grid, one search at a time. Cells are numbered row * cols + col.

    `costs` and `moves` are [rows, cols] and may change between searches. No move may leave the
    grid. A step costs the sum of `half_steps[is_diagonal, cost]` over its two cells.

    A cell's label is `epoch` + g. Each search takes an epoch above every earlier label, so old
    labels read as huge unsigned costs and nothing needs clearing.
    """

    cdef const uint8_t[:, ::1] costs, moves
    cdef const int64_t[:, ::1] half_steps
    cdef uint64_t[::1] labels
    cdef uint64_t epoch
    cdef public uint64_t next_epoch
    cdef readonly int64_t expansions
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
        self.cols = costs.shape[1]
        for k in range(8):
            self.offsets[k] = MOVE_ROW[k] * self.cols + MOVE_COL[k]

    def search(self, start, goal, *, check, deadline, heuristic='none', weight=1.0, fields=(),
               expanded=None):
        """Return whether `goal` was reached. With a goal of -1, reach every cell.

        `check()` raises to end the search. It is called at the start, now and then, and at
        `deadline` (monotonic seconds). `fields` are flat uint32 costs from any cells, built on
        costs no higher than today's. `expanded`, a flat uint8 array, gets a 1 for each expansion.
        """
        cdef int outcome = PAUSED
        cdef double pause_at
        cdef uint8_t[::1] closed
        self.start, self.goal = start, goal
        self.aim(heuristic, weight, fields)
        # Weighted A* keeps its bound without reopening if a step's slack spans a bucket.
        self.reopens = (weight - 1) * self.heuristic.straight < 1 << self.bucket_bits
        self.closed = NULL
        if expanded is not None or not self.reopens:
            closed = np.zeros(len(self.labels), np.uint8) if expanded is None else expanded
            self.closed = &closed[0]
        try:
            self.open_start()
            while outcome == PAUSED:
                check()
                pause_at = min(deadline, now() + POLL_PERIOD)
                with nogil:
                    outcome = self.expand_until(pause_at)
        finally:
            free(self.queue.tops)
            free(self.queue.entries)
        if outcome == OUT_OF_MEMORY:
            raise MemoryError
        return self.found

    def reached(self):
        """Tell for each cell whether the last search saw it."""
        return np.asarray(self.labels) >= np.uint64(self.epoch)

    def costs_from_start(self):
        """Return each cell's g from the last search; above 2 ** 63 where it saw none."""
        return np.asarray(self.labels) - np.uint64(self.epoch)

    def path(self):
        """Return the (col, row) of each cell from the start to the goal that was just found."""
        cdef int32_t cell = self.goal
        cdef Py_ssize_t count = 1, index
        while cell != self.start:
            cell = self.parent(cell)
            count += 1
        cells = np.empty((count, 2), dtype=np.int64)
        cdef int64_t[:, ::1] out = cells
        cell = self.goal
        for index in range(count - 1, -1, -1):
            out[index, 0], out[index, 1] = cell % self.cols, cell // self.cols
            cell = self.parent(cell)
        return cells

    cdef int32_t parent(self, int32_t cell) nogil:
        """Return the neighbour through which `cell` is cheapest, so no parents are stored."""
        cdef const uint8_t* costs = &self.costs[0, 0]
        cdef unsigned int moves = (&self.moves[0, 0])[cell]
        cdef uint64_t g, lowest = <uint64_t>-1
        cdef int32_t neighbour, best = cell
        cdef int k
        while moves:
            k = lowest_bit(moves)
            moves &= moves - 1
            neighbour = cell + self.offsets[k]
            if self.labels[neighbour] >= self.epoch:
                g = self.labels[neighbour] + self.half_steps[k >> 2, costs[neighbour]]
                g += self.half_steps[k >> 2, costs[cell]]
                if g < lowest:
                    lowest, best = g, neighbour
        return best

    cdef aim(self, name, double weight, fields):
        cdef Heuristic* h = &self.heuristic
        cdef const uint32_t[::1] field
        h.goal_col, h.goal_row = self.goal % self.cols, self.goal // self.cols
        h.straight = 0 if name == 'none' else 2 * self.half_steps[0, 0]
        h.diagonal = 2 * self.half_steps[1, 0] if name == 'octile' else 2 * h.straight
        h.euclidean = name == 'euclidean'
        h.weight = weight
        h.field_count = min(len(fields), MAX_FIELDS)
        for k in range(h.field_count):
            field = fields[k]
            h.fields[k], h.at_goal[k] = &field[0], field[self.goal]
        self.bucket_bits = WIDE_BUCKET_BITS if name == 'none' else NARROW_BUCKET_BITS

    cdef open_start(self):
        self.queue = Queue(NULL, 0, 0, NULL, 0, 1, 0, 0)
        # The ring must span every open f. One step raises f by at most its cost plus the weighted
        # change of h, and a weight can lower f by its excess over the whole way across the grid.
        cdef int64_t dearest = 0, ring = 4
        for cost in range(256):
            dearest = max(dearest, 2 * self.half_steps[1, cost])
        cdef double weight = self.heuristic.weight
        cdef double across = self.heuristic.straight * (self.costs.shape[0] + self.cols)
        while (ring - 3) << self.bucket_bits < (1 + weight) * dearest + (weight - 1) * across:
            ring *= 2
        self.queue.ring_mask = ring - 1
        self.queue.tops = <int32_t*>calloc(ring, sizeof(int32_t))
        if not self.queue.tops or not reserve(&self.queue, 1):
            raise MemoryError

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
        push(&self.queue, 0, self.start, 0)

    cdef int expand_until(self, double pause_at) nogil:
        # Local copies let the compiler keep these in registers.
        cdef Queue queue = self.queue
        cdef Heuristic h = self.heuristic
        cdef const uint8_t* costs = &self.costs[0, 0]
        cdef const uint8_t* allowed = &self.moves[0, 0]
        cdef const int64_t* half_steps = &self.half_steps[0, 0]
        cdef uint64_t* labels = &self.labels[0]
        cdef uint64_t epoch = self.epoch, highest_g = self.next_epoch - epoch
        cdef int64_t expansions = self.expansions, first_f = self.first_f, f
        cdef int cols = self.cols, bucket_bits = self.bucket_bits, col, row, k
        cdef int[8] offsets = self.offsets
        cdef uint64_t[8] g
        cdef unsigned int moves, cheaper
        cdef int32_t cell, neighbour
        cdef Entry entry
        cdef int outcome = FINISHED

        while queue.size:
            entry = queue.entries[pop(&queue)]
            cell = entry.cell
            if labels[cell] - epoch != <uint64_t>entry.g:
                continue  # it has found a cheaper parent since this entry was made
            row = cell // cols
            col = cell - row * cols
            if self.found:
                if queue.bucket > self.last_bucket or not self.reopens:
                    break
                if entry.g + estimate(&h, cell, col, row) >= <int64_t>(labels[self.goal] - epoch):
                    continue
            expansions += 1
            if self.closed:
                self.closed[cell] = 1
            if cell == self.goal:
                self.found, self.last_bucket = True, queue.bucket
                continue
            if not reserve(&queue, 8):
                outcome = OUT_OF_MEMORY
                break

            # Find the neighbours that get cheaper without a branch: it could not be predicted.
            moves, cheaper = allowed[cell], 0
            for k in range(8):
                neighbour = cell + (offsets[k] if moves >> k & 1 else 0)
                g[k] = entry.g + half_steps[(k >> 2) * 256 + costs[cell]]
                g[k] += half_steps[(k >> 2) * 256 + costs[neighbour]]
                cheaper |= <unsigned int>(g[k] < labels[neighbour] - epoch) << k
            while cheaper:
                k = lowest_bit(cheaper)
                cheaper &= cheaper - 1
                neighbour = cell + offsets[k]
                if not self.reopens and self.closed[neighbour]:
                    continue
                labels[neighbour] = epoch + g[k]
                highest_g = max(highest_g, g[k])
                f = g[k] + estimate(&h, neighbour, col + MOVE_COL[k], row + MOVE_ROW[k])
                push(&queue, (f - first_f) >> bucket_bits, neighbour, g[k])

            if expansions % CLOCK_INTERVAL == 0 and now() >= pause_at:
                outcome = PAUSED
                break

        self.queue, self.expansions, self.next_epoch = queue, expansions, epoch + highest_g + 1
        return outcome
