"""Paths inside action results, which rclpy does not take as serialised bytes."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from geometry_msgs.msg import Point, PoseStamped, Quaternion
from nav_msgs.msg import Path
from std_msgs.msg import Header

from grid_astar_planner.geometry import Floats


class PathMaker:
    """Makes paths that share one stock of pose objects. They are fit only for sending.

    New objects would cost more than the search. rclpy keeps a result for clients that ask late,
    so the stock is filled not when a path is made but each time that it is sent. Only one
    thread may send them.
    """

    def __init__(self) -> None:
        self._header = Header()
        self._stock: list[PoseStamped] = []
        self._positions: list[Point] = []
        self._orientations: list[Quaternion] = []

    def path(self, poses: Floats, header: Header) -> Path:
        path = Path(header=header)
        path._poses = _PosesOnDemand(self, poses, header)  # the setter may copy or check them
        return path

    def fill(self, poses: Floats, header: Header) -> list[PoseStamped]:
        """Return messages for the poses, which hold until the next call."""
        for _ in range(len(poses) - len(self._stock)):
            message = PoseStamped(header=self._header)
            self._stock.append(message)
            self._positions.append(message.pose.position)
            self._orientations.append(message.pose.orientation)
        self._header.stamp, self._header.frame_id = header.stamp, header.frame_id
        for slot, messages, values in (
            (Point._x, self._positions, poses[:, 0]),
            (Point._y, self._positions, poses[:, 1]),
            (Quaternion._z, self._orientations, np.sin(poses[:, 2] / 2)),
            (Quaternion._w, self._orientations, np.cos(poses[:, 2] / 2)),
        ):
            deque(map(slot.__set__, messages, values.tolist()), maxlen=0)  # a loop, run in C
        return self._stock[: len(poses)]


class _PosesOnDemand:
    """As much of a sequence as rclpy's conversion uses."""

    def __init__(self, maker: PathMaker, poses: Floats, header: Header) -> None:
        self._maker, self._poses, self._header = maker, poses, header

    def __len__(self) -> int:
        return len(self._poses)

    def __iter__(self) -> Iterator[PoseStamped]:
        return iter(self._maker.fill(self._poses, self._header))
