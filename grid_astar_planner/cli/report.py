"""A command's output, as text and as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Report:
    """A command's result. `main` prints either `text` or, as JSON, `data`."""

    text: str
    data: dict[str, Any]
    succeeded: bool = True


def format_facts(facts: dict[str, str]) -> str:
    """Lay out one named value a line."""
    width = max(map(len, facts))
    return '\n'.join(f'{name:<{width}}  {value}' for name, value in facts.items())


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Lay out rows of a name and numbers, with the numbers flush right."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return '\n'.join(
        '  '.join([name.ljust(first), *map(str.rjust, numbers, others)]) for name, *numbers in rows
    )


def format_milliseconds(seconds: float) -> str:
    return f'{1000 * seconds:,.2f} ms'
