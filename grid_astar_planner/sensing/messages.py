"""Reading sensors' ROS messages by their fields alone, whether from rclpy or from a bag."""

from typing import Any

import numpy as np

from grid_astar_planner.model.messages import seconds_from_ros
from grid_astar_planner.sensing.cloud import Cloud
from grid_astar_planner.sensing.range import Range
from grid_astar_planner.sensing.scan import Scan


def scan_from_ros(message: Any) -> Scan:
    with np.errstate(invalid='ignore'):  # widening a signalling NaN would warn
        ranges = np.array(message.ranges, dtype=np.float64)
    return Scan(
        ranges,
        message.angle_min,
        message.angle_increment,
        message.range_min,
        message.range_max,
        seconds_from_ros(message.header.stamp),
        message.angle_max,
        message.scan_time,
        message.time_increment,
    )


def range_from_ros(message: Any) -> Range:
    limits = message.min_range, message.max_range, message.field_of_view
    return Range(message.range, *limits, seconds_from_ros(message.header.stamp))


def cloud_from_ros(message: Any) -> Cloud:
    return Cloud(
        message.data,
        {field.name: (field.offset, field.datatype) for field in message.fields},
        message.width,
        message.height,
        message.point_step,
        message.row_step,
        seconds_from_ros(message.header.stamp),
        message.is_bigendian,
    )
