# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The inner loop of inflation."""

from libc.stdint cimport int8_t, uint8_t


def stamp_obstacles(const uint8_t[:, ::1] obstacles, const int8_t[:, ::1] stamp,
                    int8_t[:, ::1] out, int out_row, int out_col):
    """Raise `out` to at least `stamp`, centred on each obstacle at the rim of its group.

    `out[0, 0]` lies at `obstacles[out_row, out_col]`. An obstacle between four others is never
    the nearest to a free cell, so it is skipped.
    """
    cdef int rows = obstacles.shape[0], cols = obstacles.shape[1]
    cdef int row, col, top, left, first, last, line, k
    cdef int8_t* target
    cdef const int8_t* source
    with nogil:
        for row in range(rows):
            for col in range(cols):
                if not obstacles[row, col] or (
                    0 < row < rows - 1 and obstacles[row - 1, col] and obstacles[row + 1, col]
                    and 0 < col < cols - 1 and obstacles[row, col - 1] and obstacles[row, col + 1]
                ):
                    continue
                top = row - out_row - stamp.shape[0] // 2
                left = col - out_col - stamp.shape[1] // 2
                first, last = max(left, 0), min(left + stamp.shape[1], out.shape[1])
                if first >= last:
                    continue
                for line in range(max(top, 0), min(top + stamp.shape[0], out.shape[0])):
                    target, source = &out[line, first], &stamp[line - top, first - left]
                    for k in range(last - first):
                        target[k] = max(target[k], source[k])
