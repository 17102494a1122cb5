"""A bus without ROS, on one thread and a simulated clock."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from grid_astar_planner.model.geometry import Transform
from grid_astar_planner.model.status import Status
from grid_astar_planner.wiring.bus import Bus, Publisher
from grid_astar_planner.wiring.topics import Header, T, Topic
from grid_astar_planner.wiring.worker import Worker


class _Channel:
    """A topic's subscribers. A message reaches them at once."""

    def __init__(self, bus: Bus) -> None:
        self.subscribers: list[Callable[[Any, Header], None]] = []
        self._bus = bus
        self._status: Status | None = None

    def publish(self, value: Any, frame: str = '') -> None:
        if isinstance(value, Status):  # as on ROS, a status is sent only when it changes
            if value == self._status:
                return
            self._status = value
        header = Header(frame, self._bus.now(), self._bus.now())
        for subscriber in self.subscribers:
            subscriber(value, header)

    def has_subscribers(self) -> bool:
        return bool(self.subscribers)


class SimulatedBus(Bus):
    """Publish a tick's inputs, then call `spin`. tf is the fixed `transforms`, by child frame."""

    def __init__(self, start: float, tick: float, transforms: Mapping[str, Transform]) -> None:
        self.time, self.ticks = start, 0
        self._tick, self._transforms = tick, transforms
        self._channels: dict[str, _Channel] = defaultdict(lambda: _Channel(self))
        self._timers: list[tuple[int, Callable[[], None]]] = []  # with their periods in ticks
        self._workers: list[Worker] = []
        self._due: dict[Callable[[], None], None] = {}

    def spin(self) -> None:
        """Run the timers, workers and `soon` calls that are due, then advance by one tick."""
        for period, callback in self._timers:
            if self.ticks % period == 0:
                self._due.pop(callback, None)
                callback()
                for worker in self._workers:
                    if worker.woken.is_set():
                        worker.run()
        while self._due:
            self._due.popitem()[0]()
        self.time, self.ticks = self.time + self._tick, self.ticks + 1

    def now(self) -> float:
        return self.time

    def steady(self) -> float:
        return self.ticks * self._tick

    def subscribe(
        self, topic: Topic[T], callback: Callable[[T, Header], None], on_error: object = None
    ) -> None:
        self._channels[topic.name].subscribers.append(callback)

    def publisher(self, topic: Topic[T]) -> Publisher[T]:
        return self._channels[topic.name]

    def every(self, period: float, callback: Callable[[], None], *, steady: bool = True) -> None:
        self._timers.append((round(period / self._tick), callback))

    def soon(self, callback: Callable[[], None]) -> None:
        self._due[callback] = None

    def worker(self, step: Callable[[], None]) -> Worker:
        self._workers.append(Worker(step))
        return self._workers[-1]

    def look_up(self, parent: str, child: str, stamp: float | None = None) -> Transform:
        return self._transforms[child]

    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=1)
