"""Noticing that a wireless emergency stop has gone out of range (S10)."""

from dataclasses import dataclass


@dataclass
class _Source:
    pressed: bool
    stamp: int
    is_repeating: bool = False
    silent_for: float | None = None  # s; None until the first cycle after a message


class StopHeartbeat:
    """Some source must be heard within `timeout`, and so must each that has been repeating itself.

    So a wired button cannot hide a remote's silence, and one that sends only changes is no fault.
    """

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._sources: dict[bytes, _Source] = {}

    @property
    def is_awaited(self) -> bool:
        """Whether a heartbeat is expected, and none has come yet."""
        return bool(self.timeout) and not self._sources

    @property
    def is_silent(self) -> bool:
        return bool(self.timeout) and all(map(self._is_overdue, self._sources.values()))

    def on_message(self, pressed: bool, source: bytes, stamp: int) -> None:
        last = self._sources.get(source, _Source(pressed, stamp))
        is_repeat = pressed == last.pressed and stamp > last.stamp and not self._is_overdue(last)
        if self.timeout:
            self._sources[source] = _Source(pressed, stamp, last.is_repeating or is_repeat)

    def advance(self, elapsed: float) -> bool:
        """Return whether the heartbeat is lost."""
        for source in self._sources.values():
            source.silent_for = 0.0 if source.silent_for is None else source.silent_for + elapsed
        overdue = [it for it in self._sources.values() if self._is_overdue(it)]
        return bool(overdue) and (self.is_silent or any(it.is_repeating for it in overdue))

    def forget_silent(self) -> None:
        """A remote that has restarted is a new source, so a reset gives up on the old one."""
        self._sources = {key: it for key, it in self._sources.items() if not self._is_overdue(it)}

    def _is_overdue(self, source: _Source) -> bool:
        return (source.silent_for or 0.0) > self.timeout
