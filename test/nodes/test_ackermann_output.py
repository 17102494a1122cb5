"""A car's commands, and every stop, also go out as AckermannDriveStamped."""

import math
import os
import signal

import pytest
from ackermann_msgs.msg import AckermannDrive, AckermannDriveStamped
from geometry_msgs.msg import Twist, Vector3
from wired_watchdog import ACKERMANN, WiredWatchdog

STOP = AckermannDrive()


def test_s4_s10_s11_drive_carries_the_steering_angle_and_every_stop(ros):
    drive = ros.record(AckermannDriveStamped, 'drive')
    watchdog = WiredWatchdog(ros, **ACKERMANN)
    watchdog.scan()
    too_sharp = Twist(linear=Vector3(x=-0.2), angular=Vector3(z=0.9))
    ros.stream('cmd_vel_in', lambda: too_sharp, 10)

    def reverses():
        drive.skip_past()
        message = drive.wait_for(lambda message: message.drive.speed == pytest.approx(-0.2))
        assert message.drive.steering_angle == pytest.approx(-math.atan(0.5))
        assert message.header.frame_id == 'base_link'

    def is_held():
        drive.take(10)  # earlier commands may still be on their way
        assert [message.drive for message in drive.take(10)] == [STOP] * 10
        assert abs(drive.last.header.stamp.sec - ros.now().sec) < 30

    reverses()
    watchdog.output.wait_for(lambda twist: twist.angular.z == pytest.approx(0.2))
    os.killpg(watchdog.process.popen.pid, signal.SIGSTOP)
    is_held()
    os.killpg(watchdog.process.popen.pid, signal.SIGCONT)
    reverses()

    ros.node.create_publisher(AckermannDriveStamped, 'drive', 1)
    watchdog.wait_for_status(f'second publisher: remap {ros.namespace}/probe from drive')
    is_held()


def test_without_ackermann_msgs_it_ends_with_one_line(ros, tmp_path):
    (tmp_path / 'ackermann_msgs.py').touch()  # hides the package
    path = {'PYTHONPATH': f'{tmp_path}:{os.environ["PYTHONPATH"]}'}
    process = ros.start('watchdog', variables=path, **ACKERMANN)
    assert process.wait_for_exit() == 2
    assert (
        process.output().splitlines()[-1].startswith('error: publish_ackermann needs ackermann_')
    )
    assert 'Traceback' not in process.output()
