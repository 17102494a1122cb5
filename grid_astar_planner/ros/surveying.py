"""Reading the ROS graph, and other nodes' parameters, for the doctor."""

from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.task import Future

from grid_astar_planner.checkup.survey import PARAMETERS, Endpoint, Topic
from grid_astar_planner.ros.graph import is_named, node_name


def survey_topic(node: Node, name: str) -> Topic:
    """Return who is on a topic, apart from `node`."""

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


class ParameterPoll:
    """Asks other nodes for `PARAMETERS`, without ever waiting for them."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._clients: dict[str, Any] = {}
        self._values: dict[str, dict[str, Any]] = {}

    def poll(self, nodes: set[str]) -> dict[str, dict[str, Any]]:
        """Ask again, since a node may have restarted, and return the answers so far."""
        for name in filter(is_named, nodes):
            if name not in self._clients:
                service = f'{name}/get_parameters'
                self._clients[name] = self._node.create_client(GetParameters, service)
            if self._clients[name].service_is_ready():
                # One at a time: a request that names an undeclared parameter gets no values.
                for parameter in PARAMETERS:
                    reply = self._clients[name].call_async(
                        GetParameters.Request(names=[parameter])
                    )
                    reply.add_done_callback(partial(self._on_reply, name, parameter))
        return {name: values for name, values in self._values.items() if name in nodes}

    def _on_reply(self, name: str, parameter: str, reply: Future) -> None:
        for value in map(parameter_value_to_python, reply.result().values):
            if value is not None:
                self._values.setdefault(name, {})[parameter] = value
