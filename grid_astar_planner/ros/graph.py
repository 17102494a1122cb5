"""Who else is on a topic."""

from typing import Any

from rclpy.node import Node

_UNNAMED = 'an unnamed node'  # DDS may announce an endpoint before its node


def node_name(endpoint: Any) -> str:
    """Return the full name of the node that owns a publisher or subscription."""
    if endpoint.node_name == '_NODE_NAME_UNKNOWN_':
        return _UNNAMED
    return f'{endpoint.node_namespace.rstrip("/")}/{endpoint.node_name}'


def is_named(name: str) -> bool:
    return name != _UNNAMED


def other_publishers(node: Node, topic: str) -> list[str]:
    """Name the other publishers on a resolved topic that `node` publishes itself.

    Only one entry is taken as its own, since a second copy of the node has the same name.
    """
    own = node.get_fully_qualified_name()
    names = map(node_name, node.get_publishers_info_by_topic(topic))
    return sorted(names, key=lambda name: (name != own, is_named(name), name))[1:]
