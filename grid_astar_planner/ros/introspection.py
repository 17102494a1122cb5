"""Reading the ROS graph, and other nodes' parameters, for the doctor."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.task import Future

from grid_astar_planner.doctor.snapshot import PARAMETERS, Endpoint, Topic, VelocityTopics
from grid_astar_planner.model.node_names import UNNAMED
from grid_astar_planner.ros.graph import node_name

_VELOCITY_TYPES = {
    'geometry_msgs/msg/Twist',
    'geometry_msgs/msg/TwistStamped',
    'ackermann_msgs/msg/AckermannDriveStamped',
}


def inspect_topic(node: Node, name: str) -> Topic:
    """Return a topic's publishers and subscribers, apart from those of `node`."""

    def describe(infos: list[Any]) -> tuple[Endpoint, ...]:
        return tuple(
            Endpoint(
                node_name(info),
                info.topic_type.rpartition('/')[2],
                info.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
                info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
            )
            for info in infos
            if node_name(info) != node.get_fully_qualified_name()
        )

    resolved = node.resolve_topic_name(name)
    return Topic(
        describe(node.get_publishers_info_by_topic(resolved)),
        describe(node.get_subscriptions_info_by_topic(resolved)),
    )


def inspect_velocity_topics(node: Node, other: str, known: Iterable[str]) -> VelocityTopics:
    """Return the velocity topics, besides `known`, of the node with the full name `other`."""
    namespace, _, name = other.rpartition('/')
    ours = {node.resolve_topic_name(topic) for topic in known}

    def velocities(listing: Callable[[str, str], Any]) -> tuple[str, ...]:
        topics = listing(name, namespace or '/')
        return tuple(t for t, types in topics if t not in ours and _VELOCITY_TYPES & set(types))

    try:
        return VelocityTopics(
            velocities(node.get_subscriber_names_and_types_by_node),
            velocities(node.get_publisher_names_and_types_by_node),
        )
    except RuntimeError:  # the node has gone
        return VelocityTopics()


class ParameterPoll:
    """Asks other nodes for `PARAMETERS`, without ever waiting for them."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._clients: dict[str, Any] = {}
        self._values: dict[str, dict[str, Any]] = {}

    def poll(self, nodes: set[str]) -> dict[str, dict[str, Any]]:
        """Ask again, since a node may have restarted, and return the answers so far."""
        for name in nodes - {UNNAMED}:
            lister = self._client(ListParameters, f'{name}/list_parameters')
            getter = self._client(GetParameters, f'{name}/get_parameters')
            if lister.service_is_ready() and getter.service_is_ready():
                reply = lister.call_async(ListParameters.Request())
                reply.add_done_callback(partial(self._on_names, name, getter))
        return {name: values for name, values in self._values.items() if name in nodes}

    def _client(self, service_type: type, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = self._node.create_client(service_type, service)
        return self._clients[service]

    def _on_names(self, name: str, getter: Any, listing: Future) -> None:
        # A request that names an undeclared parameter gets no values at all.
        wanted = [each for each in PARAMETERS if each in listing.result().result.names]
        reply = getter.call_async(GetParameters.Request(names=wanted))
        reply.add_done_callback(partial(self._on_values, name, wanted))

    def _on_values(self, name: str, wanted: list[str], reply: Future) -> None:
        values = map(parameter_value_to_python, reply.result().values)
        self._values[name] = dict(zip(wanted, values, strict=False))
