"""Starting and ending a node's process."""

import signal
import sys
from collections.abc import Callable
from concurrent import futures
from typing import Any, TypeVar

import rclpy
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from grid_astar_planner.ros.cyclone import ask_for_large_buffers

NodeT = TypeVar('NodeT', bound=Node)

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_SIGNAL_POLL = 0.1  # s


def run_node(
    make_node: Callable[[], NodeT],
    make_executor: Callable[[], Executor] = SingleThreadedExecutor,
    until: Callable[[NodeT], bool] = lambda _: False,
) -> NodeT:
    """Spin a node until a signal arrives or `until(node)` holds, and return it.

    However the spinning ends, `destroy_node` is called while ROS still works, so that the node
    can send a last message. Bad settings end the process with one line and status 2.
    """
    signals: list[int] = []
    for number in _SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    ask_for_large_buffers()
    try:
        # rclpy's own handlers would shut ROS down before the node's last message.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = make_node()
    except (ValueError, RuntimeError, InvalidTopicNameException) as error:
        print('error:', *str(error).split(), file=sys.stderr)
        raise SystemExit(2) from None
    executor = make_executor()
    executor.add_node(node)
    try:
        while not signals and not until(node):
            executor.spin_once(timeout_sec=_SIGNAL_POLL)
    finally:
        node.destroy_node()
        executor.shutdown()
        rclpy.shutdown()
    return node


def fastest_executor() -> Executor:
    """Return the executor that costs least for each message, where rclpy has it.

    It serves events in their order of arrival, so all callbacks must be brief. In rclpy 7.1 it
    never frees a coroutine that has waited, so actions use a `JobServer`. From Kilted on, a
    timer's callback must have no parameter, not even one with a default.
    """
    try:
        from rclpy.experimental import EventsExecutor
    except ImportError:  # Humble
        return SingleThreadedExecutor()
    return EventsExecutor()


def serve_later(
    node: Node, service_type: type, name: str, start: 'Callable[[Any, Any], futures.Future[Any]]'
) -> None:
    """Add a service that answers asynchronously: `start` returns a future of the response."""
    service = node.create_service(service_type, name, start)
    send = service.send_response
    service.send_response = lambda work, header: work.add_done_callback(
        lambda _: node.executor.create_task(lambda: send(work.result(), header))
    )
