import os
import sys
import threading

import pytest
from harness.probe import Ros
from std_msgs.msg import Empty


def test_a_process_that_escapes_its_group_is_ended_and_fails_the_test(tmp_path):
    os.mkfifo(pipe := tmp_path / 'pipe')
    ros = Ros()
    ros.run('setsid', '--fork', 'sh', '-c', 'exec sleep 3000 >"$0"', pipe).wait_for_exit()
    with pipe.open() as held_by_the_stray:
        with pytest.raises(AssertionError, match=r'ran on: .*sleep 3000'), ros:
            pass
        assert held_by_the_stray.read() == ''  # it returns once no writer is left


def test_the_probe_lives_through_publishers_and_timers_that_come_and_go(ros, request):
    usual_interval = sys.getswitchinterval()
    request.addfinalizer(lambda: sys.setswitchinterval(usual_interval))
    sys.setswitchinterval(1e-6)  # so that the threads meet at every point of the executor's round
    ticks = []
    timer = ros.every(0.001, lambda: ticks.append(None))
    for _ in range(100):
        publisher = ros.node.create_publisher(Empty, 'brief', 1)
        assert ros.between_callbacks(ros.node.destroy_publisher, publisher)
        timer.cancel()
        paused_at = len(ticks)
        assert ros.between_callbacks(threading.current_thread) is not threading.current_thread()
        assert len(ticks) == paused_at
        timer.reset()
        ros.wait_until(lambda paused_at=paused_at: len(ticks) > paused_at, 'a tick')
