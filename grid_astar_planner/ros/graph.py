"""The names of the nodes on a topic."""

from typing import Any

from rclpy.node import Node

from grid_astar_planner.model.node_names import UNNAMED


def node_name(endpoint: Any) -> str:
    """Return the full name of the node that owns a publisher or subscription."""
    if endpoint.node_name == '_NODE_NAME_UNKNOWN_':
        return UNNAMED
    return f'{endpoint.node_namespace.rstrip("/")}/{endpoint.node_name}'


def publishers_if_more_than(node: Node, topic: str, expected: int) -> list[str]:
    """Name a resolved topic's publishers, or return [] if there are no more than `expected`."""
    if node.count_publishers(topic) <= expected:
        return []
    return sorted(map(node_name, node.get_publishers_info_by_topic(topic)))
