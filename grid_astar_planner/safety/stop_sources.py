"""Which sources of an emergency stop are pressed (S10)."""

from collections.abc import Collection
from typing import NamedTuple


class _Press(NamedTuple):
    stamp: int
    publishers: frozenset[bytes]  # those that were there; the source is one of them
    known: frozenset[bytes]  # the sources that were heard before it left


class StopSources:
    """Only a source itself can release its press, for as long as it is there.

    One that has left, as `ros2 topic pub --once` does, is released by a newcomer's false. A source
    that was repeating false all along knows nothing of the press, and releases nothing.
    """

    def __init__(self) -> None:
        self._presses: dict[bytes, _Press] = {}
        self._heard: set[bytes] = set()
        self._present = self._lately = frozenset[bytes]()

    @property
    def pressed_count(self) -> int:
        return len(self._presses)

    def on_publishers(self, ids: Collection[bytes]) -> None:
        """Take the publishers that the ROS graph now lists."""
        self._lately, self._present = self._present.union(ids), frozenset(ids)

    def on_message(self, pressed: bool, source: bytes, stamp: int) -> None:
        """Take a message. Copies of older ones may come late, and `stamp` tells them apart."""
        self._heard.add(source)
        if pressed:
            press = self._presses.get(source) or _Press(
                stamp, self._lately, frozenset(self._heard)
            )
            self._presses[source] = press._replace(stamp=max(stamp, press.stamp))
            return
        for presser, press in list(self._presses.items()):
            if presser == source:
                if stamp >= press.stamp:
                    del self._presses[presser]
            elif source not in press.known and self._has_left(presser, press, source):
                del self._presses[presser]
            else:
                self._presses[presser] = press._replace(known=press.known | {source})

    def _has_left(self, presser: bytes, press: _Press, witness: bytes) -> bool:
        """Some middleware names a message's source by another id than the graph's."""
        if witness in self._lately or presser in press.publishers:
            return presser not in self._present
        return not (press.publishers and press.publishers <= self._present)
