"""Run real nodes as processes, and talk to them over DDS from a probe node.

    def test_it_starts_stopped(ros):
        stop = ros.record(Bool, 'watchdog/stop', TRANSIENT_LOCAL)
        ros.start('watchdog', max_linear_speed=0.2)
        assert stop.wait_for().data

Every wait ends on an event. Its deadline is long enough for an emulated, busy machine.
"""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from pathlib import Path

import rclpy
import yaml
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from harness.strays import end_strays, wait_for_backstops

ROOT = Path(__file__).resolve().parents[2]
DEADLINE = 120.0  # s

RELIABLE = QoSProfile(depth=100)
TRANSIENT_LOCAL = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
BEST_EFFORT = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


class Process:
    """A program in a process group of its own, which dies at the latest with its parent."""

    def __init__(self, ros, name, command, variables):
        self.name = name
        self.expected_to_run = True
        self._ros = ros
        self._log = ros.folder / f'{uuid.uuid4().hex}.log'
        path = os.pathsep.join(filter(None, [str(ROOT), os.getenv('PYTHONPATH')]))
        with self._log.open('w') as log:
            self.popen = subprocess.Popen(
                ['setpriv', '--pdeathsig', 'KILL', *map(str, command)],
                env={**os.environ, 'PYTHONPATH': path, 'PYTHONUNBUFFERED': '1', **variables},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def running(self):
        return self.popen.poll() is None

    def output(self):
        return self._log.read_text(errors='replace')

    def wait_for_output(self, text):
        self._ros.wait_until(lambda: text in self.output(), f'{self.name} to print {text!r}')

    def wait_for_exit(self):
        """Return the exit code."""
        self.expected_to_run = False
        return self.popen.wait(DEADLINE)

    def stop(self, signal_number=signal.SIGINT):
        """Send the signal and return the exit code."""
        self.expected_to_run = False
        self.popen.send_signal(signal_number)
        return self.wait_for_exit()

    def kill_group(self):
        self.expected_to_run = False
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()


class Recording:
    """All that arrived on a topic: `messages`, and their `times` by `time.monotonic`."""

    def __init__(self, ros, message_type, topic, qos):
        self.messages = []
        self.times = []
        self._ros = ros
        self._topic = topic
        self._unread = 0
        self.subscription = ros.node.create_subscription(message_type, topic, self._add, qos)

    def _add(self, message):
        self.times.append(time.monotonic())
        self.messages.append(message)

    @property
    def last(self):
        return self.messages[-1]

    def skip_past(self):
        """Make the next wait ignore all that has arrived so far."""
        self._unread = len(self.messages)

    def wait_for(self, wanted=lambda message: True, timeout=DEADLINE):
        """Return the first wanted message after the one that the last wait returned."""

        def found():
            while self._unread < len(self.messages):
                self._unread += 1
                if wanted(self.messages[self._unread - 1]):
                    return True
            return False

        try:
            self._ros.wait_until(found, f'the wanted message on {self._topic}', timeout)
        except TimeoutError as error:
            last = f'{self.last!s:.600}' if self.messages else 'none'
            raise TimeoutError(f'{error}; the last of {len(self.messages)} was {last}') from None
        return self.messages[self._unread - 1]

    def take(self, count):
        """Return the next `count` messages to arrive from now on."""
        self.skip_past()
        return [self.wait_for() for _ in range(count)]


class Repetition:
    """A timer of the probe that a test can pause. No callback runs after `cancel` returns."""

    def __init__(self, ros, period, callback):
        self._ros, self._timer = ros, ros.node.create_timer(period, callback)

    def cancel(self):
        self._ros.between_callbacks(self._timer.cancel)

    def reset(self):
        self._ros.between_callbacks(self._timer.reset)


class Ros:
    """A probe node, spun by a thread, and the processes that share its namespace."""

    def __init__(self, namespace=None):
        self.namespace = namespace or f'/test_{uuid.uuid4().hex[:8]}'
        self.processes = []
        self._publishers, self._clients = {}, {}
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        self._context = rclpy.Context()
        self._context.init(args=[])
        self.node = rclpy.create_node('probe', namespace=self.namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._closing = False
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, error_type, error, traceback):
        if error:
            print(self.output(), file=sys.stderr)
        for process in self.processes:
            process.kill_group()
        wait_for_backstops(f'ROS_LOG_DIR={self.folder}', DEADLINE)
        groups = {process.popen.pid for process in self.processes}
        strays = end_strays(f'ROS_LOG_DIR={self.folder}', groups)
        self._closing = True
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()
        self._scratch.cleanup()
        assert not strays, f'these left their process groups and ran on: {strays}'

    def _spin(self):
        while not self._closing:
            self._executor.spin_once(timeout_sec=0.1)

    def between_callbacks(self, call, *arguments):
        """Return what `call` returns on the probe's own thread.

        From another thread, destroying a publisher or cancelling a timer can make rclpy's
        executor raise, and an action's request can lose a quick reply.
        """
        return self.result(self._executor.create_task(call, *arguments), "the probe's thread")

    def output(self):
        return '\n'.join(f'--- {each.name} ---\n{each.output()}' for each in self.processes)

    def run(self, *command, name=None, variables=None):
        """Start any program, with `variables` added to its environment."""
        variables = {'ROS_LOG_DIR': str(self.folder), **(variables or {})}
        process = Process(self, name or Path(command[0]).name, command, variables)
        self.processes.append(process)
        return process

    def start(self, node, *ros_arguments, variables=None, **parameters):
        """Start one of our nodes, or any module named in full. `parameters` win over files."""
        ours = (ROOT / 'grid_astar_planner' / 'nodes' / f'{node}.py').exists()
        module = f'grid_astar_planner.nodes.{node}' if ours else node
        arguments = ['--ros-args', '-r', f'__ns:={self.namespace}', *ros_arguments]
        if parameters:
            file = self.folder / f'{uuid.uuid4().hex}.yaml'
            file.write_text(yaml.safe_dump({'/**': {'ros__parameters': parameters}}))
            arguments += ['--params-file', file]
        return self.run(sys.executable, '-m', module, *arguments, name=node, variables=variables)

    def wait_until(self, condition, what='a condition', timeout=DEADLINE):
        """Return the first true value of `condition()`. Fail at once if a process dies."""
        deadline = time.monotonic() + timeout
        while True:
            dead = [each for each in self.processes if each.expected_to_run and not each.running]
            if value := condition():
                return value
            assert not dead, f'{dead[0].name} exited with {dead[0].popen.returncode} before {what}'
            assert self._thread.is_alive(), 'a callback of the probe node raised'
            if time.monotonic() > deadline:
                raise TimeoutError(f'waited {timeout:g} s for {what}')
            time.sleep(0.02)

    def now(self):
        """Return the probe's ROS time as a stamp."""
        return self.node.get_clock().now().to_msg()

    def record(self, message_type, topic, qos=RELIABLE):
        return Recording(self, message_type, topic, qos)

    def publisher(self, message_type, topic, qos=RELIABLE):
        """Return the probe's publisher on `topic`; the first call decides its QoS."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(message_type, topic, qos)
        return self._publishers[topic]

    def publish(self, topic, message, qos=RELIABLE, subscribers=1):
        """Publish once, as soon as that many subscriptions are there to hear it."""
        publisher = self.publisher(type(message), topic, qos)
        self.wait_until(
            lambda: publisher.get_subscription_count() >= subscribers, f'a subscriber to {topic}'
        )
        publisher.publish(message)

    def every(self, period, callback):
        return Repetition(self, period, callback)

    def stream(self, topic, make_message, rate=20.0, qos=RELIABLE):
        """Publish `make_message()` at `rate` Hz, and return that `Repetition`."""
        publisher = self.publisher(type(make_message()), topic, qos)
        return self.every(1 / rate, lambda: publisher.publish(make_message()))

    def result(self, future, what='a reply'):
        self.wait_until(future.done, what)
        return future.result()

    def call(self, service_type, service, request=None):
        """Call a service once it is there, and return its response."""
        if service not in self._clients:  # a server can drop its reply to a client that is new
            self._clients[service] = self.node.create_client(service_type, service)
        client = self._clients[service]
        self.wait_until(client.service_is_ready, f'the service {service}')
        reply = client.call_async(request or service_type.Request())
        return self.result(reply, f'a reply from {service}')
