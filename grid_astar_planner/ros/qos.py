"""QoS profiles, and subscriptions that match publishers of more than one QoS."""

from collections.abc import Callable, Iterator
from typing import Any

from rclpy.clock import Clock, ClockType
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

_NEWEST_RELIABLY = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE)
_MATCH_PERIOD = 0.25  # s between checks of the publishers' reliability
_BACKLOG = 100

#: Between them, these match every publisher and get what transient local ones sent earlier.
#: No single profile does all that, so a message can arrive up to three times.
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
    """Subscribe without rclpy's warning about publishers of an incompatible QoS.

    The warning is wrong where another subscription of ours matches those publishers.
    """
    silent = SubscriptionEventCallbacks(use_default_callbacks=False)
    return node.create_subscription(
        message_type, topic, callback, qos, event_callbacks=silent, **options
    )


class PollingNode(Node):
    """A node that can have subscriptions which no executor serves, to poll them itself."""

    _polled: tuple[Any, ...] = ()

    @property
    def subscriptions(self) -> Iterator[Any]:
        """Hide the polled ones. A callback group cannot, as the events executor ignores those."""
        return (each for each in super().subscriptions if each not in self._polled)

    def subscribe_polled(
        self, message_type: type, topic: str, qos: QoSProfile, **options: Any
    ) -> Any:
        subscription = subscribe_quietly(self, message_type, topic, lambda _: None, qos, **options)
        self.stop_serving(subscription)
        return subscription

    def stop_serving(self, subscription: Any) -> None:
        """Keep a new subscription from waking the node, which costs more than reading it."""
        self._polled += (subscription,)


def subscribe_once(
    node: Node, message_type: type, topic: str, callback: Callable[[Any], None], depth: int = 1
) -> None:
    """Subscribe to transient local and volatile publishers alike, for each message once.

    That takes two subscriptions, and the volatile one also matches transient local publishers.
    Its copies are dropped, because a second copy of a map would undo the patches since the first.
    """

    def if_any_is_volatile(message: Any) -> None:
        publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
        if {each.qos_profile.durability for each in publishers} != {TRANSIENT_LOCAL.durability}:
            callback(message)

    durable = QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    subscribe_quietly(node, message_type, topic, callback, durable)
    subscribe_quietly(node, message_type, topic, if_any_is_volatile, QoSProfile(depth=depth))


def subscribe_matching_reliability(
    node: Node, message_type: type, topic: str, callback: Callable[[Any], None]
) -> None:
    """Take the newest message: reliably while all publishers are reliable, else with best effort.

    A message that overflows the socket's buffer arrives only if its lost packets are sent again,
    but a reliable subscription does not match a best effort publisher. Only one subscription is
    in use at a time, so no message is delivered twice.
    """

    def subscribe(qos: QoSProfile) -> Any:
        def if_current(message: Any) -> None:
            if subscription is current:  # an executor may still serve a destroyed subscription
                callback(message)

        subscription = subscribe_quietly(node, message_type, topic, if_current, qos)
        return subscription

    current = subscribe(NEWEST)

    def follow_publishers() -> None:
        nonlocal current
        publishers = node.get_publishers_info_by_topic(current.topic_name)
        offered = {each.qos_profile.reliability for each in publishers}
        qos = _NEWEST_RELIABLY if offered == {ReliabilityPolicy.RELIABLE} else NEWEST
        if offered and qos.reliability != current.qos_profile.reliability:
            node.destroy_subscription(current)
            current = subscribe(qos)

    steady = Clock(clock_type=ClockType.STEADY_TIME)
    node.create_timer(_MATCH_PERIOD, follow_publishers, clock=steady)
