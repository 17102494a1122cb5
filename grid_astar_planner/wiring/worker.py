"""A thread that owns some state, so that callbacks only queue their input."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from threading import Event, Thread
from typing import TypeVar

T = TypeVar('T')


class Worker:
    """After each `wake` it takes the inputs, does the jobs and runs `step`, all in order.

    Wakes that come during a run count as one. Without `start`, the caller does `run` itself.
    """

    def __init__(self, step: Callable[[], None]) -> None:
        self.closing, self.wanted = Event(), Event()
        self._step = step
        self._inputs: deque[Callable[[], object]] = deque()
        self._jobs: deque[Callable[[], None]] = deque()
        self._error: BaseException | None = None
        self._thread = Thread(target=self._loop, daemon=True)

    def start(self) -> 'Worker':
        self._thread.start()
        return self

    def post(self, call: Callable[..., object], *arguments: object) -> None:
        """Queue an input, which waits for the next `wake`."""
        self._inputs.append(partial(call, *arguments))

    def submit(self, job: Callable[..., T], *arguments: object) -> 'Future[T]':
        """Queue slow work. It sees every input that has arrived by its turn."""
        future: Future[T] = Future()

        def do() -> None:
            try:
                future.set_result(job(*arguments))
            except Exception as error:  # noqa: BLE001
                future.set_exception(error)

        self._jobs.append(do)
        self.wake()
        return future

    def wake(self) -> None:
        """Ask for a run. An exception that ended the thread is raised here, so it is not lost."""
        if self._error is not None:
            raise self._error
        self.wanted.set()

    def take_inputs(self) -> None:
        while self._inputs:
            self._inputs.popleft()()

    def run(self) -> None:
        self.wanted.clear()
        self.take_inputs()
        while self._jobs:
            self._jobs.popleft()()
            self.take_inputs()
        self._step()

    def close(self) -> None:
        """End the thread, and take the inputs that it has left."""
        self.closing.set()
        self.wanted.set()
        self._thread.join()
        self.take_inputs()

    def _loop(self) -> None:
        try:
            while self.wanted.wait() and not self.closing.is_set():
                self.run()
        except BaseException as error:  # noqa: BLE001
            self._error = error
