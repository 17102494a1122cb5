"""The qualities of service that the nodes use."""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

#: Late subscribers still get the last message.
TRANSIENT_LOCAL = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

#: For subscribing to a stream: it matches every publisher, and no backlog can build up.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)

_BACKLOG = 100

#: Between them, these match every publisher and get what transient local ones sent earlier.
EVERY_PUBLISHER = (
    QoSProfile(depth=_BACKLOG, durability=DurabilityPolicy.TRANSIENT_LOCAL),
    QoSProfile(depth=_BACKLOG),
    QoSProfile(depth=_BACKLOG, reliability=ReliabilityPolicy.BEST_EFFORT),
)


def subscribe_quietly(
    node: Node,
    message_type: type,
    topic: str,
    callback: Callable[[Any], None],
    qos: QoSProfile,
    **options: Any,
) -> Any:
    """Add one of several subscriptions to a topic, which between them match its publishers.

    rclpy would warn that "no messages will be received" from each one that this does not match.
    """
    silent = SubscriptionEventCallbacks(use_default_callbacks=False)
    return node.create_subscription(
        message_type, topic, callback, qos, event_callbacks=silent, **options
    )


class _Unserved(ReentrantCallbackGroup):
    """Keeps the executor from taking its subscriptions' messages."""

    def can_execute(self, entity: Any) -> bool:
        return False


def subscribe_unserved(node: Node, message_type: type, topic: str, qos: QoSProfile) -> Any:
    """Return a subscription that never wakes the node."""
    return subscribe_quietly(
        node, message_type, topic, lambda _: None, qos, callback_group=_Unserved()
    )


def subscribe_once(
    node: Node, message_type: type, topic: str, callback: Callable[[Any], None], depth: int = 1
) -> None:
    """Subscribe to transient local and volatile publishers alike, for each message once.

    That takes two subscriptions, and the volatile one also matches the first kind. A second
    copy of a map would undo the patches that came in between.
    """

    def if_any_is_volatile(message: Any) -> None:
        publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
        if {each.qos_profile.durability for each in publishers} != {TRANSIENT_LOCAL.durability}:
            callback(message)

    durable = QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    subscribe_quietly(node, message_type, topic, callback, durable)
    subscribe_quietly(node, message_type, topic, if_any_is_volatile, QoSProfile(depth=depth))


def subscribe_to_every_publisher(
    node: Node, message_type: type, topic: str, callback: Callable[[Any], None]
) -> None:
    """Take from publishers of any QoS, also what transient local ones sent earlier.

    No single subscription does all that, so a message can arrive up to three times.
    """
    for qos in EVERY_PUBLISHER:
        subscribe_quietly(node, message_type, topic, callback, qos)
