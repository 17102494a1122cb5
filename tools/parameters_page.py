"""Rewrite the tables of docs/parameters.md from the settings' declarations."""

import re
from pathlib import Path

from grid_astar_planner.model.declare import Declaration, Settings
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.settings.catalog import GROUPS

PAGE = Path(__file__).parents[1] / 'docs' / 'parameters.md'

# A comment that names a class, and the table under it.
_TABLE = re.compile(r'^<!-- (\w+) -->\n\n(?:\|.*\n)*', re.MULTILINE)
_HEAD = '| name | default | range | meaning |\n|---|---|---|---|\n'


def refreshed(page: str) -> str:
    """Return `page` with each table listing its class's settings that no earlier one has."""
    classes = {base.__name__: base for group in (Robot, *GROUPS) for base in group.__mro__}
    listed: set[str] = set()

    def table(comment: re.Match[str]) -> str:
        group: type[Settings] = classes[comment[1]]
        rows = [_row(*item) for item in group.declarations().items() if item[0] not in listed]
        listed.update(group.declarations())
        return f'<!-- {comment[1]} -->\n\n{_HEAD}{"".join(rows)}'

    return _TABLE.sub(table, page)


def _row(name: str, declaration: Declaration) -> str:
    accepted = ', '.join(f'`{choice}`' for choice in declaration.choices if choice != '')
    if declaration.limits:
        accepted = '{:,.12g} to {:,.12g}'.format(*declaration.limits)
    accepted = f'{accepted} {declaration.unit}'.strip()
    default = _as_yaml(declaration.default)
    return f'| `{name}` | `{default}` | {accepted} | {declaration.description} |\n'


def _as_yaml(value: object) -> str:
    if isinstance(value, tuple):
        return f'[{", ".join(map(_as_yaml, value))}]'
    return str(value).lower() if isinstance(value, bool) else str(value) or "''"


if __name__ == '__main__':
    PAGE.write_text(refreshed(PAGE.read_text(encoding='utf-8')), encoding='utf-8')
