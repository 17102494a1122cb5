"""The one reader of ROS 2 parameter files, ours and Nav2's. It needs no ROS."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from grid_astar_planner.files import BOOLEANS, parse_boolean, parse_number
from grid_astar_planner.settings.catalog import check_names, declarations

Section = dict[str, Any]

_PARAMETERS = 'ros__parameters'
_OUR_NODES = ('planner', 'planner_server', 'watchdog', 'follower')
_MAX_NESTING = 4  # two namespaces and a costmap's two names
_NUMBER = re.compile(r'[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?')


class ParamsFile:
    """The parameters of each node, whatever its namespace, by their dotted names."""

    def __init__(self, tree: Mapping[str, Any]) -> None:
        self._sections = list(_sections(tree))

    def has(self, node: str) -> bool:
        return node in self.nodes

    @property
    def nodes(self) -> list[str]:
        return list(dict(self._sections))

    def own(self, node: str) -> Section:
        """Return the parameters under a node's own name, or for '**' those under a wildcard."""
        return {k: v for name, part in self._sections if name == node for k, v in part.items()}

    def section(self, node: str) -> Section:
        """Return all of a node's parameters, those under a wildcard included."""
        return self.own('**') | self.own(node)

    def our_settings(self, node: str) -> Section:
        """Return the settings that a file of ours gives `node`.

        The sections of all our nodes are checked, and those of other programs are ignored.
        """
        by_node: dict[str, Section] = {}
        for name, section in self._sections:
            if name in (*_OUR_NODES, '**'):
                check_names(section)
                settings = by_node.setdefault(name, {})
                for key in section.keys() & declarations().keys():
                    value = parse_setting(key, section[key])
                    if settings.setdefault(key, value) != value:
                        raise ValueError(f'two sections for {name} disagree on {key}')
            elif guesses := get_close_matches(name, _OUR_NODES, n=1, cutoff=0.9):
                raise ValueError(f'unknown node {name!r}; did you mean {guesses[0]}?')
        if not by_node:
            raise ValueError(f'no section is for /** or for one of {", ".join(_OUR_NODES)}')
        if node == 'planner' and node not in by_node:
            node = 'planner_server'  # it stands in for the planner under Nav2
        return by_node.get('**', {}) | by_node.get(node, {})


def parse_setting(name: str, given: object) -> Any:
    """Return the checked value of a setting from a scalar or its text, or from a list of texts."""
    declaration = declarations()[name]
    kind, text = type(declaration.default), given if isinstance(given, list) else str(given)
    if kind is bool:
        return parse_boolean(name, text)
    if kind in (int, float):
        number = parse_number(name, text)
        return declaration.check(name, int(number) if number.is_integer() else number)
    texts = text if kind is tuple and isinstance(text, list) else [text]
    if not all(isinstance(entry, str) for entry in texts):
        raise ValueError(f'{name} must be {"a list of texts" if kind is tuple else "quoted text"}')
    return declaration.check(name, text)


def _sections(
    tree: Mapping[str, Any], name: str = '', depth: int = 0
) -> Iterator[tuple[str, Section]]:
    """Yield each node's name, without its namespace, and its parameters."""
    for key, branch in tree.items():
        is_mapping = isinstance(branch, dict)
        if key == _PARAMETERS and name and (is_mapping or branch in (None, '', 'null')):
            yield '**' if name == '*' else name, _flattened(branch) if is_mapping else {}
        elif is_mapping and depth < _MAX_NESTING:
            yield from _sections(branch, str(key).rpartition('/')[2], depth + 1)
        elif _PARAMETERS in tree:
            raise ValueError(f'the settings of {name!r} must be indented under {_PARAMETERS}')
        else:
            raise ValueError(
                f'{key!r} must be under a node name or /**, with {_PARAMETERS} under it'
            )


def _flattened(tree: Section, prefix: str = '') -> Section:
    flat: Section = {}
    for key, value in tree.items():
        name = f'{prefix}{key}'
        flat |= _flattened(value, f'{name}.') if isinstance(value, dict) else {name: _typed(value)}
    return flat


def _typed(value: object) -> object:
    """Give a text the type that ROS would."""
    if not isinstance(value, str):
        return value
    if _NUMBER.fullmatch(value):
        return int(value) if value.lstrip('+-').isdecimal() else float(value)
    return BOOLEANS.get(value.lower(), value)
