"""A second process that stops the base if the watchdog is killed outright or freezes (S11).

The watchdog writes its ROS time into a pipe with every command. Silence means that it is frozen,
and the pipe's end that it is dead. The backstop can publish nothing but zero.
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

_PATIENCE = 0.25  # s; five of the watchdog's cycles
_PERIOD = 0.05  # s between zeros
_LAST_ZEROS = 3  # a base that listens with best effort may miss one
_BEAT = struct.Struct('q')  # ROS time in ns


class Backstop:
    """The watchdog's end. The process has a session of its own, so no signal hits both."""

    def __init__(self, topics: Mapping[str, type], frame: str, namespace: str) -> None:
        """`topics` has the message type of each. A new message of that type must mean a stop."""
        types = {topic: (kind.__module__, kind.__name__) for topic, kind in topics.items()}
        self._process = subprocess.Popen(
            [sys.executable, '-m', __name__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            # Not on the command line, where `pkill -f watchdog` would find them.
            env=os.environ | {'BACKSTOP': json.dumps([sys.argv, types, frame, namespace])},
        )
        assert self._process.stdin
        self._pipe = self._process.stdin
        os.set_blocking(self._pipe.fileno(), False)

    def wait_until_ready(self) -> None:
        assert self._process.stdout
        if b'ready\n' not in iter(self._process.stdout.readline, b''):
            raise RuntimeError('the backstop, which stops the base if the watchdog dies, failed')

    def beat(self, nanoseconds: int) -> bool:
        """Tell the backstop that the watchdog lives, and return whether the backstop does."""
        try:
            return self._pipe.write(_BEAT.pack(nanoseconds)) == _BEAT.size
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
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it ends when the watchdog has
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

    ros_time, heard_at, patience, zeros_left = 0, time.monotonic(), _PATIENCE, _LAST_ZEROS
    while zeros_left:
        if select.select([sys.stdin], [], [], patience)[0]:
            if beats := os.read(sys.stdin.fileno(), 512 * _BEAT.size):
                (ros_time,) = _BEAT.unpack(beats[-_BEAT.size :])
                heard_at, patience = time.monotonic(), _PATIENCE
                continue
            time.sleep(_PERIOD * (zeros_left < _LAST_ZEROS))
            zeros_left -= 1
        for publisher in publishers:
            zero = publisher.msg_type()
            if hasattr(zero, 'header'):
                since = round((time.monotonic() - heard_at) * 1e9)
                zero.header.stamp = Time(nanoseconds=ros_time + since).to_msg()
                zero.header.frame_id = frame
            publisher.publish(zero)
        patience = _PERIOD
    for publisher in publishers:
        publisher.wait_for_all_acked(Duration(seconds=1))
    node.destroy_node()
    rclpy.shutdown()


if __name__ == '__main__':
    main()
