"""Grids to and from their messages."""

import array
import math

import numpy as np
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import MapMetaData, OccupancyGrid
from std_msgs.msg import Header

from grid_astar_planner.messages import pose_from_ros
from grid_astar_planner.planning.grid import Grid, Values, checked_values
from grid_astar_planner.ros.conversions import pose_to_ros

_MAX_TILT = 1e-3  # of a quaternion's x and y


def grid_from_ros(message: OccupancyGrid) -> Grid:
    """Return a view of the message's data, or raise ValueError if it is malformed."""
    info, turn = message.info, message.info.origin.orientation
    if math.hypot(turn.x, turn.y) > _MAX_TILT:
        raise ValueError('its origin is not level; only a yaw is allowed')
    data = _rows(message.data, info.width, info.height)
    return Grid(data, info.resolution, pose_from_ros(info.origin))


def patch_from_ros(message: OccupancyGridUpdate) -> Values:
    return checked_values(_rows(message.data, message.width, message.height))


def grid_to_ros(grid: Grid, header: Header) -> OccupancyGrid:
    rows, cols = grid.data.shape
    info = MapMetaData(
        resolution=grid.resolution, width=cols, height=rows, origin=pose_to_ros(grid.origin)
    )
    return OccupancyGrid(header=header, info=info, data=array.array('b', grid.data.tobytes()))


def _rows(data: 'array.array[int]', width: int, height: int) -> Values:
    if len(data) != width * height:
        raise ValueError(f'it has {len(data)} values for {width} x {height} cells')
    return np.frombuffer(data, dtype=np.int8).reshape(height, width)
