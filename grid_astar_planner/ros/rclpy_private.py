"""All that we use of rclpy beyond its public interface. test_rclpy_private.py checks each part."""

import ctypes
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.serialization import serialize_message
from rclpy.type_support import check_for_type_support
from std_msgs.msg import Bool

from grid_astar_planner.ros.qos import EVERY_PUBLISHER, PollingNode

_ID_SIZE = 16  # bytes; Humble's ids are padded to 24
_STATUS_OFFSET = 4  # the offset of `status` in a GetResult response's CDR

_RCL = ctypes.CDLL(rclpy_implementation.__file__)  # exposes rcl and rmw, which it links to
_Converter = ctypes.PYFUNCTYPE(ctypes.c_bool, ctypes.py_object, ctypes.c_void_p)
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, _Converter, ctypes.c_char_p, ctypes.c_void_p)(
    ('PyCapsule_New', ctypes.pythonapi)
)
_open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ('PyCapsule_GetPointer', ctypes.pythonapi)
)


def parameter_overrides(node: Node) -> dict[str, Any]:
    """Return a node's overrides, including those with a misspelt name or the wrong type."""
    return {name: parameter.value for name, parameter in node._parameter_overrides.items()}


def take_waiting(subscription: Any) -> list[Any]:
    """Return the messages that the executor has yet to serve, oldest first."""
    take = partial(subscription.handle.take_message, subscription.msg_type, subscription.raw)
    return [message for message, _ in islice(iter(take, None), subscription.qos_profile.depth)]


def mark_executing(goal_handle: Any) -> None:
    """Show an action's goal as executing, but run no callback. Humble has no public way."""
    goal_handle._update_state(rclpy_implementation.GoalEvent.EXECUTE)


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
    """An emergency stop message, with its publisher's GID and its source timestamp in ns."""

    pressed: bool
    source: bytes
    stamp: int


class StopTopic:
    """Polls the emergency stop through rcl, as rclpy up to Kilted hides a message's publisher.

    It subscribes with every QoS, so a message can come up to three times.
    """

    def __init__(self, node: PollingNode, topic: str) -> None:
        self._node, self._topic = node, node.resolve_topic_name(topic)
        self._subscriptions = [node.subscribe_polled(Bool, topic, qos) for qos in EVERY_PUBLISHER]

    def publishers(self) -> list[bytes]:
        listed = self._node.get_publishers_info_by_topic(self._topic)
        return [bytes(each.endpoint_gid[:_ID_SIZE]) for each in listed]

    def take(self) -> list[StopMessage]:
        """Return all that has arrived, oldest first."""
        messages, data, info = [], ctypes.c_bool(), _MessageInfo()
        for subscription in self._subscriptions:
            handle = ctypes.c_void_p(subscription.handle.pointer)
            for _ in range(subscription.qos_profile.depth):
                if _RCL.rcl_take(handle, ctypes.byref(data), ctypes.byref(info), None):
                    break
                source = bytes(info.publisher_gid)
                messages.append(StopMessage(data.value, source, info.source_timestamp))
        return sorted(messages, key=lambda message: message.stamp)


class _SerializedMessage(ctypes.Structure):
    """rmw_serialized_message_t."""

    _fields_ = (
        ('buffer', ctypes.c_char_p),
        ('length', ctypes.c_size_t),
        ('capacity', ctypes.c_size_t),
        ('allocator', ctypes.c_void_p * 5),
    )


def with_serialized_results(action: Any) -> Any:
    """Return an action type whose server may also return the CDR of a whole GetResult response.

    rclpy accepts only message objects, and converting a path takes longer than planning it. rclpy
    gets the converter from the response's class, so we supply one that deserialises the CDR in C.
    """
    service = action.Impl.GetResultService
    real = service.Response
    check_for_type_support(real)
    type_support = ctypes.c_void_p(_open_capsule(real._TYPE_SUPPORT, None))

    def convert(response: Any, c_message: int) -> bool:
        cdr = response.result
        if not isinstance(cdr, bytes):
            cdr = serialize_message(real(result=cdr))
        cdr = cdr[:_STATUS_OFFSET] + bytes([response.status]) + cdr[_STATUS_OFFSET + 1 :]
        serialized = ctypes.byref(_SerializedMessage(cdr, len(cdr), len(cdr)))
        return not _RCL.rmw_deserialize(serialized, type_support, ctypes.c_void_p(c_message))

    class Response:
        status, result = 0, action.Result()
        converter = _Converter(convert)  # a capsule does not keep it alive
        _CONVERT_FROM_PY = _new_capsule(converter, None, None)
        _CREATE_ROS_MESSAGE = real._CREATE_ROS_MESSAGE
        _DESTROY_ROS_MESSAGE = real._DESTROY_ROS_MESSAGE

    def subclass(base: type, **changes: type) -> type:
        return type(base.__name__, (base,), changes)

    return subclass(
        action, Impl=subclass(action.Impl, GetResultService=subclass(service, Response=Response))
    )
