# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The one collision check: how near a moving polygon comes to the squares of obstacle cells.

Lengths are in cells. A motion is two poses, between which x, y and yaw change evenly. It is cut
into pieces that turn so little that each corner keeps to a straight line. An edge then sweeps a
quadrilateral, whose distance from a square is exact. What the corners' arcs add is taken off.
"""

from libc.math cimport ceil, cos, fabs, floor, fmax, fmin, hypot, sin, sqrt
from libc.stdint cimport int8_t, uint8_t
from libc.string cimport memchr

import numpy as np

cdef enum:
    OBSTACLE = 100

cdef double WIDEST_TURN = 0.05  # rad in one piece
cdef double LONGEST_SHIFT = 6.0
cdef double HALF_DIAGONAL = 0.7072


cdef struct Point:
    double x, y


cdef struct Pose:
    double x, y, yaw


cdef inline Pose between(const Pose* ends, double share):
    return Pose(
        ends[0].x + share * (ends[1].x - ends[0].x),
        ends[0].y + share * (ends[1].y - ends[0].y),
        ends[0].yaw + share * (ends[1].yaw - ends[0].yaw),
    )


cdef inline double squared_to_square(Point p):
    cdef double x = fmax(fabs(p.x) - 0.5, 0), y = fmax(fabs(p.y) - 0.5, 0)
    return x * x + y * y


cdef inline double segment_to_square(Point a, Point b, double best):
    """Return the lesser of `best` and the distance to the unit square about the origin."""
    cdef double dx = b.x - a.x, dy = b.y - a.y
    cdef double out_x = fabs(a.x + b.x) / 2 - fabs(dx) / 2 - 0.5
    cdef double out_y = fabs(a.y + b.y) / 2 - fabs(dy) / 2 - 0.5
    if fmax(out_x, out_y) >= best:
        return best
    cdef double across = a.x * dy - a.y * dx
    cdef double out_across = fabs(across) - (fabs(dx) + fabs(dy)) / 2
    if out_x <= 0 and out_y <= 0 and out_across <= 0:  # no axis separates them
        return 0
    cdef double squared = fmin(squared_to_square(a), squared_to_square(b))
    # Only the square's corner that is nearest the line can be nearer the segment than its ends.
    cdef double x = 0.5 if across * dy > 0 else -0.5, y = -0.5 if across * dx > 0 else 0.5
    cdef double along = (x - a.x) * dx + (y - a.y) * dy, length = dx * dx + dy * dy
    if out_across > 0 and 0 < along < length:
        squared = fmin(squared, out_across * out_across / length)
    return fmin(best, sqrt(squared))


cdef inline bint crosses_ray(Point a, Point b):
    """Whether a segment crosses the positive x axis."""
    return (a.y > 0) != (b.y > 0) and (a.x * b.y - b.x * a.y > 0) == (b.y > a.y)


cdef class Footprint:
    """A simple polygon, whose clearance is measured up to `cap`. It holds the GIL throughout."""

    cdef readonly double cap, radius
    cdef const double[:, ::1] corners
    cdef Point low, high  # of its bounding box

    # The piece of a motion that is being measured.
    cdef double[:, :, ::1] placed  # [start or end, corner, x or y]
    cdef Point origin, heading
    cdef double travel, bulge

    def __init__(self, corners, double cap):
        self.corners, self.cap = np.ascontiguousarray(corners, dtype=np.float64), cap
        self.radius = np.hypot(*np.transpose(corners)).max()
        self.low.x, self.low.y = np.min(corners, axis=0)
        self.high.x, self.high.y = np.max(corners, axis=0)
        self.placed = np.empty((2, len(corners), 2))

    def clearances(self, const int8_t[:, ::1] costs, const uint8_t[:, ::1] cramped,
                   const double[:, :, ::1] motions):
        """Return the clearance of each of `motions` [n, 2, 3] from the obstacles in `costs`.

        Half a cell round one that is not `cramped`, the clearance must be `cap` at any yaw.
        """
        cdef double[::1] out = np.empty(motions.shape[0])
        cdef const Pose* ends
        cdef Py_ssize_t k
        cdef int piece, pieces
        for k in range(motions.shape[0]):
            ends, out[k] = <const Pose*>&motions[k, 0, 0], self.cap
            pieces = count_pieces(ends)
            for piece in range(pieces):
                if out[k] > 0 and is_cramped(cramped, ends, piece, pieces):
                    self.place(ends, piece, pieces)
                    out[k] = self.to_obstacles(costs, out[k])
        return out.base

    def table(self, const double[:, :, ::1] motions, int reach):
        """Return [row, col, motion], the clearance from one obstacle up to `reach` cells away.

        The motions are given from the centre of the middle cell.
        """
        cdef int side = 2 * reach + 1, piece, pieces, row, col, k
        cdef double[:, :, ::1] out = np.full((side, side, motions.shape[0]), self.cap)
        cdef const Pose* ends
        for k in range(motions.shape[0]):
            ends = <const Pose*>&motions[k, 0, 0]
            pieces = count_pieces(ends)
            for piece in range(pieces):
                self.place(ends, piece, pieces)
                for row in range(side):
                    for col in range(side):
                        out[row, col, k] = self.to_square(
                            Point(col - reach, row - reach), out[row, col, k]
                        )
        return out.base

    cdef place(self, const Pose* ends, int piece, int pieces):
        cdef Pose pose
        cdef Point heading
        cdef int end, k
        cdef double x, y
        for end in (1, 0):
            pose = between(ends, <double>(piece + end) / pieces)
            heading = Point(cos(pose.yaw), sin(pose.yaw))
            for k in range(self.corners.shape[0]):
                x, y = self.corners[k, 0], self.corners[k, 1]
                self.placed[end, k, 0] = pose.x + heading.x * x - heading.y * y
                self.placed[end, k, 1] = pose.y + heading.y * x + heading.x * y
        cdef double turn = fabs(ends[1].yaw - ends[0].yaw) / pieces
        cdef double shift = hypot(ends[1].x - ends[0].x, ends[1].y - ends[0].y) / pieces
        self.origin, self.heading = Point(pose.x, pose.y), heading
        self.travel = shift + self.radius * turn
        self.bulge = self.travel * turn / 4

    cdef double to_obstacles(self, const int8_t[:, ::1] costs, double best):
        cdef const Point* points = <const Point*>&self.placed[0, 0, 0]
        cdef Point low = points[0], high = points[0]
        cdef int k, row
        for k in range(1, 2 * self.corners.shape[0]):
            low = Point(fmin(low.x, points[k].x), fmin(low.y, points[k].y))
            high = Point(fmax(high.x, points[k].x), fmax(high.y, points[k].y))
        cdef double reach = best + self.bulge
        cdef int left = max(<int>floor(low.x - reach), 0), top = max(<int>floor(low.y - reach), 0)
        cdef int right = min(<int>floor(high.x + reach) + 1, costs.shape[1])
        cdef const int8_t* line
        cdef const int8_t* found
        for row in range(top, min(<int>floor(high.y + reach) + 1, costs.shape[0])):
            line, k = &costs[row, 0], left
            while k < right:
                found = <const int8_t*>memchr(line + k, OBSTACLE, right - k)
                if not found:
                    break
                k = found - line + 1
                best = self.to_square(Point(k - 0.5, row + 0.5), best)
        return best

    cdef inline double to_square(self, Point centre, double best):
        """Return the lesser of `best` and the piece's distance from the square about `centre`."""
        cdef Point offset = Point(centre.x - self.origin.x, centre.y - self.origin.y)
        cdef double x = self.heading.x * offset.x + self.heading.y * offset.y
        cdef double y = self.heading.x * offset.y - self.heading.y * offset.x
        x = fmax(fmax(self.low.x - x, x - self.high.x), 0)
        y = fmax(fmax(self.low.y - y, y - self.high.y), 0)
        cdef double reach = best + self.travel + HALF_DIAGONAL
        if best <= 0 or x * x + y * y >= reach * reach:
            return best

        cdef int count = self.corners.shape[0], k
        cdef const Point* before = <const Point*>&self.placed[0, 0, 0]
        cdef const Point* after = before + count
        cdef Point a = Point(before[count - 1].x - centre.x, before[count - 1].y - centre.y)
        cdef Point d = Point(after[count - 1].x - centre.x, after[count - 1].y - centre.y)
        cdef Point b, c
        cdef double gap = best + self.bulge
        cdef bint inside = False
        for k in range(count):  # the edge a b becomes d c
            b = Point(before[k].x - centre.x, before[k].y - centre.y)
            c = Point(after[k].x - centre.x, after[k].y - centre.y)
            if crosses_ray(a, b) ^ crosses_ray(b, c) ^ crosses_ray(c, d) ^ crosses_ray(d, a):
                return 0
            inside ^= crosses_ray(a, b)
            gap = segment_to_square(a, b, segment_to_square(b, c, segment_to_square(c, d, gap)))
            a, d = b, c
        return 0 if inside else best if gap == best + self.bulge else fmax(gap - self.bulge, 0)


cdef inline int count_pieces(const Pose* ends):
    cdef double shift = hypot(ends[1].x - ends[0].x, ends[1].y - ends[0].y)
    cdef double turn = fabs(ends[1].yaw - ends[0].yaw)
    return <int>fmax(ceil(fmax(shift / LONGEST_SHIFT, turn / WIDEST_TURN)), 1)


cdef inline bint is_cramped(const uint8_t[:, ::1] cramped, const Pose* ends, int piece,
                            int pieces):
    """Whether a piece passes a cramped cell, or one off the grid. It looks a cell apart."""
    cdef int looks = <int>(hypot(ends[1].x - ends[0].x, ends[1].y - ends[0].y) / pieces) + 1, k
    cdef Pose pose
    for k in range(looks):
        pose = between(ends, (piece + (k + 0.5) / looks) / pieces)
        if not (0 <= pose.x < cramped.shape[1] and 0 <= pose.y < cramped.shape[0]):
            return True
        if cramped[<int>pose.y, <int>pose.x]:
            return True
    return False
