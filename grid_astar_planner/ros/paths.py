"""Paths to and from `nav_msgs/Path`."""

import struct

import numpy as np
from nav_msgs.msg import Path
from std_msgs.msg import Header

from grid_astar_planner.geometry import Floats
from grid_astar_planner.messages import pose_from_ros

_LITTLE_ENDIAN_CDR = b'\x00\x01\x00\x00'


def serialize_path(poses: Floats, header: Header) -> bytes:
    """Return a Path as CDR, which `Publisher.publish` takes in place of a message.

    A message would need five Python objects for each pose, and take longer than the search.
    """
    frame = header.frame_id.encode() + b'\0'
    head = struct.pack('<iII', header.stamp.sec, header.stamp.nanosec, len(frame)) + frame
    start = _padded(head, 4) + struct.pack('<I', len(poses))
    if not len(poses):
        return _LITTLE_ENDIAN_CDR + start

    # The first pose's header is padded differently, so each row is a pose and the next header.
    gap = np.frombuffer(_padded(head, 8), dtype='<f8')
    rows = np.zeros((len(poses), 7 + len(gap)), dtype='<f8')
    rows[:, :2] = poses[:, :2]
    rows[:, 5], rows[:, 6] = np.sin(poses[:, 2] / 2), np.cos(poses[:, 2] / 2)
    rows.view('<u8')[:, 7:] = gap.view('<u8')
    return _LITTLE_ENDIAN_CDR + _padded(start + head, 8) + rows.tobytes()[: -gap.nbytes]


def poses_from_ros(path: Path) -> Floats:
    return np.array([pose_from_ros(each.pose) for each in path.poses]).reshape(-1, 3)


def _padded(data: bytes, alignment: int) -> bytes:
    return data + bytes(-len(data) % alignment)
