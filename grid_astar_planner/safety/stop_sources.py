"""Which sources of an emergency stop are pressed (S10)."""

from collections.abc import Collection
from typing import NamedTuple


class _Press(NamedTuple):
    stamp: int
    publishers: frozenset[bytes]  # those in the ROS graph at the press, which include its source
    known: frozenset[bytes]  # the sources that were heard before the press's source left


class StopSources:
    """While a publisher exists, only its own false releases its press.

    If it has exited, as `ros2 topic pub --once` does, a false from a new publisher releases it. A
    publisher that was repeating false all along knows nothing of the press, and releases nothing.
    """

    def __init__(self) -> None:
        self._presses: dict[bytes, _Press] = {}
        self._heard: set[bytes] = set()
        self._present = self._recent = frozenset[bytes]()  # in the last listing, and the last two

    @property
    def pressed_count(self) -> int:
        return len(self._presses)

    def on_publishers(self, ids: Collection[bytes]) -> None:
        """Take the publishers that the ROS graph now lists."""
        self._recent, self._present = self._present.union(ids), frozenset(ids)

    def on_message(self, pressed: bool, source: bytes, stamp: int) -> None:
        """Take a message. `stamp` exposes a late copy of an older message."""
        self._heard.add(source)
        if pressed:
            new = _Press(stamp, self._recent, frozenset(self._heard))
            press = self._presses.get(source, new)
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

    def _has_left(self, presser: bytes, press: _Press, sender: bytes) -> bool:
        """Some middleware uses other ids in messages than in the graph. Then any exit counts."""
        if sender in self._recent or presser in press.publishers:
            return presser not in self._present
        return not (press.publishers and press.publishers <= self._present)
