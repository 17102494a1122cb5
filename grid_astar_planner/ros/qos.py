"""The qualities of service that the nodes use."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

#: Late subscribers still get the last message.
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

#: For subscribing to a stream: it matches every publisher, and no backlog can build up.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)

_BACKLOG = 100


def subscribe_latched_or_not(
    node: Node, message_type: type, topic: str, callback: Callable[[Any], None], depth: int = 1
) -> None:
    """Hear volatile publishers, and also what latched ones sent before this node started.

    No single subscription does both, so a latched publisher's messages can arrive twice.
    """
    for durability in (DurabilityPolicy.TRANSIENT_LOCAL, DurabilityPolicy.VOLATILE):
        node.create_subscription(
            message_type, topic, callback, QoSProfile(depth=depth, durability=durability)
        )


def subscribe_to_every_publisher(
    node: Node, message_type: type, topic: str, callback: Callable[[Any], None]
) -> None:
    """Hear best-effort publishers as well, and keep a backlog so that no message is lost."""
    subscribe_latched_or_not(node, message_type, topic, callback, _BACKLOG)
    best_effort = QoSProfile(depth=_BACKLOG, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.create_subscription(message_type, topic, callback, best_effort)
