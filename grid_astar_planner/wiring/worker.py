"""A thread that owns some state, so that callbacks only queue their input."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from threading import Event, Thread
from typing import TypeVar

T = TypeVar('T')


class Worker:
    """After a `wake`, the thread applies the queued inputs, does the queued jobs and calls `step`.

    Several wakes during one run cause one more run. Without `start`, the owner calls `run` itself.
    """

    def __init__(self, step: Callable[[], None]) -> None:
        self.closing, self.woken = Event(), Event()
        self._step = step
        self._inputs: deque[Callable[[], object]] = deque()
        self._jobs: deque[Callable[[], None]] = deque()
        self._error: BaseException | None = None
        self._thread = Thread(target=self._loop, daemon=True)

    def start(self) -> 'Worker':
        self._thread.start()
        return self

    def post(self, call: Callable[..., object], *arguments: object) -> None:
        """Queue an input, which is a brief call. This does not wake the thread."""
        self._inputs.append(partial(call, *arguments))

    def submit(self, job: Callable[..., T], *arguments: object) -> 'Future[T]':
        """Queue a slow job. It runs after all inputs that have arrived by its turn."""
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
        self.woken.set()

    def take_inputs(self) -> None:
        while self._inputs:
            self._inputs.popleft()()

    def run(self) -> None:
        self.woken.clear()
        self.take_inputs()
        # Later jobs have woken it again, and must not starve `step`.
        for _ in range(len(self._jobs)):
            self._jobs.popleft()()
            self.take_inputs()
        self._step()

    def close(self) -> None:
        """End the thread, then apply the remaining inputs on the caller's thread."""
        self.closing.set()
        self.woken.set()
        self._thread.join()
        self.take_inputs()

    def _loop(self) -> None:
        try:
            while self.woken.wait() and not self.closing.is_set():
                self.run()
        except BaseException as error:  # noqa: BLE001
            self._error = error
