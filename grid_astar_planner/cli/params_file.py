"""Reading the nodes' ROS 2 parameter file without ROS."""

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from grid_astar_planner.files import parse_boolean, parse_number, read_yaml
from grid_astar_planner.settings.catalog import check_names, declarations

_PARAMETERS = 'ros__parameters'
_WILDCARDS = ('**', '*')
_OUR_NODES = ('planner', 'planner_server', 'watchdog', 'follower')
_MAX_NESTING = 3  # two namespaces and the node


def read_params_file(path: Path, node: str) -> dict[str, Any]:
    """Return the settings that the file gives `node`, in whichever namespace.

    The node's own section overrides a wildcard's. The sections of all our nodes are checked,
    and those of other programs are let be.
    """
    by_node: dict[str, dict[str, Any]] = {}
    for name, texts in _sections(read_yaml(path)):
        if name in _OUR_NODES or name in _WILDCARDS:
            check_names(texts)
            settings = by_node.setdefault(name if name in _OUR_NODES else '**', {})
            for key in texts.keys() & declarations().keys():
                value = parse_setting(key, texts[key])
                if settings.setdefault(key, value) != value:
                    raise ValueError(f'two sections for {name} disagree on {key}')
        elif guesses := get_close_matches(name, _OUR_NODES, n=1, cutoff=0.9):
            raise ValueError(f'unknown node {name!r}; did you mean {guesses[0]}?')
    if not by_node:
        raise ValueError(f'no section is for /** or for one of {", ".join(_OUR_NODES)}')
    if node == 'planner' and node not in by_node:
        node = 'planner_server'  # it stands in for the planner under Nav2
    return by_node.get('**', {}) | by_node.get(node, {})


def parse_setting(name: str, text: object) -> Any:
    """Return the checked value of a setting from its text, or from a list of texts."""
    declaration = declarations()[name]
    kind = type(declaration.default)
    if kind is bool:
        return parse_boolean(name, text)
    if kind in (int, float):
        number = parse_number(name, text)
        return declaration.check(name, int(number) if number.is_integer() else number)
    texts = text if kind is tuple and isinstance(text, list) else [text]
    if not all(isinstance(entry, str) for entry in texts):
        raise ValueError(f'{name} must be {"a list of texts" if kind is tuple else "quoted text"}')
    return declaration.check(name, text)


def _sections(tree: dict[str, Any], depth: int = 1) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each node's name, without its namespace, and its parameters."""
    for key, branch in tree.items():
        if not isinstance(branch, dict) or depth > _MAX_NESTING:
            raise ValueError(f'{key!r} must be under a node name or /**, and then {_PARAMETERS}')
        if _PARAMETERS not in branch:
            yield from _sections(branch, depth + 1)
        elif len(branch) > 1 or not isinstance(branch[_PARAMETERS] or {}, dict):
            raise ValueError(f'the settings of {key!r} must be indented under {_PARAMETERS}')
        else:
            yield key.split('/')[-1], branch[_PARAMETERS] or {}
