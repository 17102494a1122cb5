"""Telling the watchdog and its backstop from the other nodes that publish to the base."""

import contextlib
from collections.abc import Iterable, Sequence

BACKSTOP = 'backstop'  # the name of the watchdog's second node
UNNAMED = 'an unnamed node'  # DDS may announce a publisher before its node


def other_publishers(names: Sequence[str], watchdogs: Iterable[str]) -> list[str]:
    """Drop each watchdog and its backstop only once, since a duplicate node has the same name."""
    others = list(names)
    for watchdog in watchdogs:
        for name in (watchdog, f'{watchdog.rpartition("/")[0]}/{BACKSTOP}'):
            with contextlib.suppress(ValueError):
                others.remove(name if name in others else UNNAMED)
    return others
