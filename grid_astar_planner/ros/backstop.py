"""A second process that stops the base if the watchdog is killed outright or freezes (S11).

The watchdog writes its ROS time into a pipe with every command, as a heartbeat. A silent pipe
means that the watchdog is frozen, and a closed one that it is dead. The backstop only sends zeros.
"""

import json
import os
import select
import signal
import struct
import subprocess
import sys
import time
from collections.abc import Mapping
from importlib import import_module

import rclpy
from rclpy.duration import Duration
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time

from grid_astar_planner.model.node_names import BACKSTOP

_HEARTBEAT_TIMEOUT = 0.25  # s; five of the watchdog's cycles
_PERIOD = 0.05  # s between zeros
_LAST_ZEROS = 3  # a base that listens with best effort may miss one
_EXIT_TIMEOUT = 5  # s; DDS can hang in its shutdown, as when the network interface has gone
_HEARTBEAT = struct.Struct('q')  # ROS time in ns


class Backstop:
    """Starts the process, in a session of its own so that no signal reaches both it and us."""

    def __init__(self, topics: Mapping[str, type], frame: str, namespace: str) -> None:
        """`topics` maps each topic to its message type, whose default value must mean "stop"."""
        types = {topic: (kind.__module__, kind.__name__) for topic, kind in topics.items()}
        self._process = subprocess.Popen(
            [sys.executable, '-m', __name__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            # On the command line, these arguments would make `pkill -f watchdog` match it.
            env=os.environ | {'BACKSTOP': json.dumps([sys.argv, types, frame, namespace])},
        )
        assert self._process.stdin
        self._pipe = self._process.stdin
        os.set_blocking(self._pipe.fileno(), False)

    def wait_until_ready(self) -> None:
        assert self._process.stdout
        if b'ready\n' not in iter(self._process.stdout.readline, b''):
            raise RuntimeError('the backstop, which stops the base if the watchdog dies, failed')

    def send_heartbeat(self, nanoseconds: int) -> bool:
        """Send a heartbeat with this ROS time, and return whether the backstop is alive."""
        try:
            return self._pipe.write(_HEARTBEAT.pack(nanoseconds)) == _HEARTBEAT.size
        except BrokenPipeError:
            return False

    def close(self) -> None:
        self._pipe.close()
        try:
            self._process.wait(5)
        except subprocess.TimeoutExpired:
            self._process.kill()


def main() -> None:
    arguments, types, frame, namespace = json.loads(os.environ['BACKSTOP'])
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it must outlive the watchdog
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(
        BACKSTOP,
        namespace=namespace,
        use_global_arguments=False,
        enable_rosout=False,
        start_parameter_services=False,
    )
    publishers = [
        node.create_publisher(getattr(import_module(module), name), topic, 1)
        for topic, (module, name) in types.items()
    ]
    print('ready', flush=True)

    ros_time, heard_at = 0, time.monotonic()
    timeout, zeros_left = _HEARTBEAT_TIMEOUT, _LAST_ZEROS
    while zeros_left:
        if select.select([sys.stdin], [], [], timeout)[0]:
            if heartbeats := os.read(sys.stdin.fileno(), 512 * _HEARTBEAT.size):
                (ros_time,) = _HEARTBEAT.unpack(heartbeats[-_HEARTBEAT.size :])
                heard_at, timeout = time.monotonic(), _HEARTBEAT_TIMEOUT
                continue
            if zeros_left < _LAST_ZEROS:  # the pipe is closed; only the first zero goes at once
                time.sleep(_PERIOD)
            signal.alarm(_EXIT_TIMEOUT)
            zeros_left -= 1
        for publisher in publishers:
            zero = publisher.msg_type()
            if hasattr(zero, 'header'):
                since = round((time.monotonic() - heard_at) * 1e9)
                zero.header.stamp = Time(nanoseconds=ros_time + since).to_msg()
                zero.header.frame_id = frame
            publisher.publish(zero)
        timeout = _PERIOD
    for publisher in publishers:
        publisher.wait_for_all_acked(Duration(seconds=1))
    node.destroy_node()
    rclpy.shutdown()


if __name__ == '__main__':
    main()
