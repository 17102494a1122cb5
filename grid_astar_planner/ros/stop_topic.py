"""Reading the emergency stop's topic together with who sent each message.

Up to Kilted, rclpy does not pass on a message's publisher, so this calls rcl itself.
"""

import ctypes
from typing import NamedTuple

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from std_msgs.msg import Bool

from grid_astar_planner.ros.qos import EVERY_PUBLISHER, subscribe_unserved

_ID_SIZE = 16  # bytes; Humble's ids are padded to 24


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
    """Hears publishers of any QoS, so a message can come up to three times."""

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
