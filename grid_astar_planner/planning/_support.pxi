# A priority queue, and the clock that ends long work.

cdef struct Budget:
    void* check  # a Python callable that returns True if the work must end
    double deadline, poll_at
    int ticks
    bint is_spent


cdef bint is_spent(Budget* budget) nogil:
    """Count one small step of work, and tell whether the work must end."""
    budget.ticks += 1
    if budget.ticks % 64 == 0 and not budget.is_spent and now() >= budget.poll_at:
        with gil:
            budget.is_spent = (<object>budget.check)()
        budget.poll_at = next_poll(budget.deadline)
    return budget.is_spent


cdef struct Entry:
    float priority
    int item


cdef struct Heap:
    Entry* entries  # a binary min-heap; the owner allocates enough for every push
    int size


cdef inline int push(Heap* heap, float priority, int item) nogil:
    cdef int hole = heap.size
    heap.size += 1
    while hole and heap.entries[(hole - 1) // 2].priority > priority:
        heap.entries[hole] = heap.entries[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap.entries[hole].priority, heap.entries[hole].item = priority, item
    return 0


cdef inline int pop(Heap* heap) nogil:
    cdef Entry* entries = heap.entries
    cdef int least = entries[0].item, hole = 0, child = 1
    heap.size -= 1
    while child < heap.size:
        child += entries[child + 1].priority < entries[child].priority
        if entries[child].priority >= entries[heap.size].priority:
            break
        entries[hole] = entries[child]
        hole, child = child, 2 * child + 1
    entries[hole] = entries[heap.size]
    return least
