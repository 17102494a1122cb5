"""Slow work that a callback can await while the executor goes on."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rclpy.node import Node
from rclpy.task import Future

T = TypeVar('T')


class Offloader:
    """Does jobs on one thread, in the order in which they come."""

    def __init__(self, node: Node) -> None:
        self._node, self._thread = node, ThreadPoolExecutor(max_workers=1)

    async def run(self, job: Callable[[], T]) -> T:
        """Return what the job returns, or raise what it raises."""
        executor, running = self._node.executor, self._thread.submit(job)
        done = Future(executor=executor)
        running.add_done_callback(done.set_result)
        running.add_done_callback(lambda _: executor.wake())  # an older rclpy would sleep on
        await done
        return running.result()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
