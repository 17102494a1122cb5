# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The loop over a cloud's points, which bins them by bearing, elevation and range."""

from libc.math cimport INFINITY, M_PI, fabs, sqrt


cdef inline double bearing_in_turns(double x, double y) nogil:
    """Return the bearing in turns from 0 to 1, to within 0.04 deg. atan2 is four times slower."""
    cdef double ratio = min(fabs(x), fabs(y)) / max(fabs(x), fabs(y))
    cdef double square = ratio * ratio
    cdef double angle = ratio * (0.995354 + square * (0.079331 * square - 0.288679))
    angle = M_PI / 2 - angle if fabs(y) > fabs(x) else angle
    angle = M_PI - angle if x < 0 else angle
    return (2 * M_PI - angle if y < 0 else angle) * (0.5 / M_PI)


def bin_points(
    const float[:] xs,
    const float[:] ys,
    const float[:] zs,
    const double[:, ::1] rotation,
    const double[::1] min_ranges,
    double floor,
    double floor_slope,
    double ceiling,
    double cell_depth,
    double mid_elevation,
    double clear_depth,
    double[:, ::1] depths,
    float[:, :, ::1] cells,
):
    """Fill in `depths` and `cells`, and return the greatest range. The origin is the sensor.

    A range is horizontal, and an elevation is height / (range + |height|), from -1 to 1. A point
    is an obstacle if it is between `floor` + `floor_slope` * range and `ceiling`.

    `depths` [bearing, elevation] gets the least range of an obstacle, or `clear_depth` if no point
    there is an obstacle. `cells` [bearing, range, :] describes the obstacles beyond that bearing's
    entry in `min_ranges`: [0] count, [1] least range, [2] height of the one whose elevation is
    nearest to `mid_elevation`, [3] that difference in elevation, [4] least and [5] most height.
    """
    cdef Py_ssize_t bearings = depths.shape[0], rows = depths.shape[1], k, bearing, row, column
    cdef double x, y, z, distance, elevation, farthest = 0, reach = cells.shape[1] * cell_depth
    cdef float* cell
    with nogil:
        for k in range(xs.shape[0]):
            x = rotation[0, 0] * xs[k] + rotation[0, 1] * ys[k] + rotation[0, 2] * zs[k]
            y = rotation[1, 0] * xs[k] + rotation[1, 1] * ys[k] + rotation[1, 2] * zs[k]
            z = rotation[2, 0] * xs[k] + rotation[2, 1] * ys[k] + rotation[2, 2] * zs[k]
            distance = sqrt(x * x + y * y)
            if not (0 < distance and distance + fabs(z) < INFINITY):
                continue
            elevation = z / (distance + fabs(z))
            bearing = <Py_ssize_t>(bearing_in_turns(x, y) * bearings + 0.5)
            bearing = bearing if bearing < bearings else 0
            row = min(<Py_ssize_t>((elevation + 1) * 0.5 * rows), rows - 1)
            farthest = max(farthest, distance)
            if not (floor + floor_slope * distance < z < ceiling and distance < reach):
                depths[bearing, row] = min(depths[bearing, row], clear_depth)
                continue
            depths[bearing, row] = min(depths[bearing, row], distance)
            if distance > min_ranges[bearing]:
                column = min(<Py_ssize_t>(distance / cell_depth), cells.shape[1] - 1)
                cell = &cells[bearing, column, 0]
                if not cell[0] or distance < cell[1]:
                    cell[1] = distance
                if not cell[0] or fabs(elevation - mid_elevation) < cell[3]:
                    cell[2], cell[3] = z, fabs(elevation - mid_elevation)
                if not cell[0] or z < cell[4]:
                    cell[4] = z
                if not cell[0] or z > cell[5]:
                    cell[5] = z
                cell[0] += 1
    return farthest
