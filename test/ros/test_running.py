"""Asynchronous services, with and without rclpy's events executor."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future

import pytest
import rclpy
from harness.probe import DEADLINE
from std_srvs.srv import Trigger

from grid_astar_planner.ros.running import fastest_executor, serve_later


@pytest.mark.parametrize('has_events_executor', [True, False])
def test_a_service_is_answered_later_from_another_thread(ros, monkeypatch, has_events_executor):
    if not has_events_executor:
        monkeypatch.setitem(sys.modules, 'rclpy.experimental', None)
    rclpy.init(args=[])
    node = rclpy.create_node('n', namespace=ros.namespace)
    executor, asked = fastest_executor(), []
    try:
        serve_later(node, Trigger, 'ask', lambda *_: asked.append(Future()) or asked[-1])
        executor.add_node(node)
        client = ros.node.create_client(Trigger, 'ask')

        def spin_until(condition):
            ros.wait_until(lambda: executor.spin_once(timeout_sec=0.05) or condition())

        spin_until(client.service_is_ready)
        replies = [ros.between_callbacks(client.call_async, Trigger.Request()) for _ in range(2)]
        spin_until(lambda: len(asked) == 2)
        for index in (1, 0):
            assert not replies[index].done()
            answer = Trigger.Response(message=str(index))
            threading.Thread(target=asked[index].set_result, args=[answer]).start()
            spin_until(replies[index].done)
            assert replies[index].result() == answer
    finally:
        node.destroy_node()
        executor.shutdown()
        rclpy.shutdown()


def test_a_backstop_ends_even_if_dds_hangs_in_its_shutdown():
    hanging = (
        'import rclpy, signal; rclpy.shutdown = signal.pause\n'
        'from grid_astar_planner.ros.backstop import main; main()'
    )
    variables = os.environ | {'BACKSTOP': '[[], {}, "base_link", "/hanging"]'}
    ended = subprocess.run(
        [sys.executable, '-c', hanging],
        stdin=subprocess.DEVNULL,
        env=variables,
        check=False,
        timeout=DEADLINE,
    )
    assert ended.returncode == -signal.SIGALRM
