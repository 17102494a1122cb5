"""All that we use of rclpy beyond its public interface. test_rclpy_private.py checks each part."""

import ctypes
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import Point, PoseStamped, Quaternion
from nav_msgs.msg import Path
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from std_msgs.msg import Bool, Header

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.ros.qos import EVERY_PUBLISHER, subscribe_unserved

_ID_SIZE = 16  # bytes; Humble's ids are padded to 24


def parameter_overrides(node: Node) -> dict[str, Any]:
    """Return what a node was given, also under a misspelt name or with another type."""
    return {name: parameter.value for name, parameter in node._parameter_overrides.items()}


class _MessageInfo(ctypes.Structure):
    """rmw_message_info_t, as far as it has been the same since Humble."""

    _fields_ = (
        ('source_timestamp', ctypes.c_int64),
        ('received_timestamp', ctypes.c_int64),
        ('sequence_numbers', ctypes.c_uint64 * 2),
        ('implementation', ctypes.c_char_p),
        ('publisher_gid', ctypes.c_uint8 * _ID_SIZE),
        ('rest', ctypes.c_uint8 * 200),
    )


class StopMessage(NamedTuple):
    """A message, with its publisher and that one's time of sending in ns."""

    pressed: bool
    source: bytes
    stamp: int


class StopTopic:
    """The emergency stop's messages with their publishers, which rclpy hides up to Kilted.

    It subscribes with every QoS, so a message can come up to three times.
    """

    def __init__(self, node: Node, topic: str) -> None:
        self._node, self._topic = node, node.resolve_topic_name(topic)
        self._rcl = ctypes.CDLL(rclpy_implementation.__file__)  # which is linked to rcl
        self._subscriptions = [
            subscribe_unserved(node, Bool, topic, qos) for qos in EVERY_PUBLISHER
        ]

    def publishers(self) -> list[bytes]:
        listed = self._node.get_publishers_info_by_topic(self._topic)
        return [bytes(each.endpoint_gid[:_ID_SIZE]) for each in listed]

    def take(self) -> list[StopMessage]:
        """Return all that has arrived, oldest first."""
        messages, data, info = [], ctypes.c_bool(), _MessageInfo()
        for subscription in self._subscriptions:
            handle = ctypes.c_void_p(subscription.handle.pointer)
            for _ in range(subscription.qos_profile.depth):
                if self._rcl.rcl_take(handle, ctypes.byref(data), ctypes.byref(info), None):
                    break
                source = bytes(info.publisher_gid)
                messages.append(StopMessage(data.value, source, info.source_timestamp))
        return sorted(messages, key=lambda message: message.stamp)


class PathMaker:
    """Makes paths for action results, which rclpy does not take as serialised bytes.

    New objects would cost more than the search, so all paths share one stock of poses. rclpy keeps
    a result for clients that ask late, so the stock is filled each time that a path is sent. Only
    one thread may send them, and they are fit for nothing else.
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
