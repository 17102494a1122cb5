# One remembered return, with its history and its errors.

cdef double VOXEL_WIDTH = 0.02, VOXEL_HEIGHT = 0.2  # m; one old point is kept in each voxel


@cython.final
@cython.no_gc
cdef class StoredPoint:
    """A return and the history of the obstacle that gave it. Positions are in the fixed frame."""

    cdef Point position
    cdef Point anchor  # where the obstacle was first seen; later returns must stay near it
    cdef Point surface_centre
    cdef Point lidar_match  # for a camera's point: a lidar's return from the same obstacle
    cdef double height  # m above the sensor
    cdef double surface_width  # m
    cdef double usual_width  # m; the mean of `surface_width` over `seen_for`
    cdef double seen_for  # s from the obstacle's first return to its latest
    cdef double matched_for  # s for which another lidar showed it too, minus s for which it did not
    cdef double dark_for  # s in view without a return, since the latest return
    cdef double expiring_for  # s that have counted towards the time limit
    # Bounds on the error of `position`, as errors of the robot's pose. Shifts are m, turns rad.
    cdef double shift_distortion, turn_distortion  # from the robot's motion during the scan
    cdef double late_turn  # `turn_distortion` if the scan was delayed; used only for matching
    cdef double shift_error, turn_error  # from the odometry's drift since the scan
    cdef double lateral_error  # the part of `shift_error` that may lie across the robot's heading
    cdef bint is_single_beam  # and so perhaps dust
    cdef bint is_confirmed  # wider than one beam, or backed by an earlier return
    cdef bint is_out_of_view  # in a blind sector, or inside the minimum range
    cdef bint has_walked_on  # its returns ceased, and a similar obstacle appeared within a stride
    # These hold only during one update.
    cdef Evidence evidence
    cdef StoredPoint predecessor  # the old point whose history this new point inherits


cdef inline bint is_stationary(StoredPoint point):
    return point.seen_for >= C_STANDING_TIME


cdef long long voxel_of(StoredPoint point):
    """Pack the voxel's three indices into one key. Keys repeat only every 20 km."""
    cdef long long x = llrint(point.position.real / VOXEL_WIDTH) & 0xFFFFF
    cdef long long y = llrint(point.position.imag / VOXEL_WIDTH) & 0xFFFFF
    return (llrint(point.height / VOXEL_HEIGHT) & 0xFFFFF) << 40 | y << 20 | x


cdef void merge(StoredPoint kept, StoredPoint other):
    """Give a voxel's newest point the longest history and the largest errors in that voxel."""
    kept.seen_for = max(kept.seen_for, other.seen_for)
    kept.is_confirmed |= other.is_confirmed
    kept.is_single_beam &= other.is_single_beam
    kept.shift_error = max(kept.shift_error, other.shift_error)
    kept.shift_distortion = max(kept.shift_distortion, other.shift_distortion)
    kept.lateral_error = max(kept.lateral_error, other.lateral_error)
    kept.turn_error = max(kept.turn_error, other.turn_error)
