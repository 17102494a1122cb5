"""Who else is on a topic."""

import contextlib
from collections.abc import Sequence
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


def publishers_beyond(node: Node, topic: str, expected: int) -> list[str]:
    """Name all publishers on a resolved topic if there are more than `expected`, or else none."""
    if node.count_publishers(topic) <= expected:
        return []
    return sorted(map(node_name, node.get_publishers_info_by_topic(topic)))


def without_own(names: Sequence[str], own: Sequence[str]) -> list[str]:
    """Drop one entry for each of `own`: a second copy of a node has the same name."""
    others = list(names)
    for name in own:
        with contextlib.suppress(ValueError):
            others.remove(name if name in others else _UNNAMED)
    return others
