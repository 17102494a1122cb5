"""A watchdog process, with a lidar and an upstream that the test controls."""

import math
import sys
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, Vector3
from harness.probe import BEST_EFFORT, TRANSIENT_LOCAL
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool, Header

# A busy, emulated machine may hold up any process for longer than the defaults allow.
PATIENT = {'scan_timeout': 2.0, 'command_timeout': 2.0, 'clock_timeout': 2.0}
ACKERMANN = {
    'drive': 'ackermann',
    'minimum_turning_radius': 1.0,
    'wheelbase': 0.5,
    'publish_ackermann': True,
}
FORWARD = Twist(linear=Vector3(x=0.2))
ZERO = Twist()


def laser_scan(stamp, readings=None, frame='base_link'):
    """Return a scan with a beam every 2 degrees from 0. `readings` maps degrees to ranges."""
    ranges = [(readings or {}).get(degrees, 9.0) for degrees in range(0, 360, 2)]
    return LaserScan(
        header=Header(stamp=stamp, frame_id=frame),
        angle_max=math.radians(358),
        angle_increment=math.radians(2),
        range_min=0.05,
        range_max=10.0,
        ranges=ranges,
    )


def run_script(ros, name, **parameters):
    """Start a node that lies beside this file."""
    arguments = [word for item in parameters.items() for word in ('-p', '{}:={}'.format(*item))]
    script = Path(__file__).with_name(name)
    namespace = f'__ns:={ros.namespace}'
    return ros.run(sys.executable, script, '--ros-args', '-r', namespace, *arguments, name=name)


class WiredWatchdog:
    def __init__(self, ros, twist=Twist, script=None, **parameters):
        self.ros = ros
        self.readings = {}
        self.output = ros.record(twist, 'cmd_vel')
        self.stop = ros.record(Bool, 'watchdog/stop', TRANSIENT_LOCAL)
        self.status = ros.record(DiagnosticStatus, 'watchdog/status', TRANSIENT_LOCAL)
        if script is None:
            self.process = ros.start('watchdog', **PATIENT | parameters)
        else:
            self.process = run_script(ros, script, **PATIENT | parameters)

    def scan(self, topic='scan', frame='base_link', qos=BEST_EFFORT):
        return self.ros.stream(
            topic, lambda: laser_scan(self.ros.now(), self.readings, frame), 10, qos
        )

    def drive(self):
        """Ask for FORWARD from now on, and return once the base is told so."""
        self.requests = self.ros.stream('cmd_vel_in', lambda: FORWARD, 10)
        self.wait_for_motion()
        return self.requests

    def start_afresh(self, requests):
        """Pause the requests, as a reset demands, and drive on."""
        requests.cancel()
        self.ros.publish('cmd_vel_in', ZERO)
        self.wait_for_status('idle')
        requests.reset()
        self.wait_for_motion()

    def wait_for_motion(self):
        self.output.skip_past()
        self.output.wait_for(lambda twist: twist == FORWARD)

    def wait_for_status(self, words):
        self.ros.wait_until(
            lambda: self.status.messages and words in self.status.last.message, f'status {words!r}'
        )
        return self.status.last

    def assert_held(self, count=10):
        """Wait for a zero, and check that zeros keep coming."""
        self.output.skip_past()
        self.output.wait_for(lambda twist: twist == ZERO)
        assert self.output.take(count) == [ZERO] * count
