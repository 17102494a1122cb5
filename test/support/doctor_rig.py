"""What the doctor sees of a healthy robot, and its findings."""

from watchdog_rig import make_scan

from grid_astar_planner.doctor.report import Checkup, examine
from grid_astar_planner.doctor.snapshot import (
    Endpoint,
    ScanSample,
    Snapshot,
    Topic,
)
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.status import Level
from grid_astar_planner.settings.watchdog import DoctorConfig

WARN, ERROR = Level.WARN, Level.ERROR
NOW = 50.0


def topic(kind, publishers='', subscribers=''):
    return Topic(
        *(tuple(Endpoint(n, kind) for n in ns.split()) for ns in (publishers, subscribers))
    )


def fill_scans(snapshot, period=0.1, delay=0.02, mount=None, count=10, end=NOW, **scan):
    snapshot.scans.clear()
    for arrival in (end - period * i for i in reversed(range(count))):
        message = make_scan(arrival - delay, **{'scan_time': period} | scan)
        snapshot.add_scan('scan', ScanSample(message, mount or Mount(), arrival))


def healthy_snapshot():
    healthy = Snapshot(now=NOW, map_frame='map', has_odometry=True)
    healthy.topics = {
        'map': topic('OccupancyGrid', '/map_server', '/planner'),
        'scan': topic('LaserScan', '/lidar', '/planner /watchdog'),
        'cmd_vel_in': topic('Twist', '/follower', '/watchdog'),
        'cmd_vel': topic('Twist', '/watchdog /backstop', '/base /watchdog'),
        'watchdog/stop': topic('Bool', '/watchdog'),
        'emergency_stop': topic('Bool', '/button', '/watchdog'),
    }
    healthy.parameters = {
        '/watchdog': {'robot_radius': 0.22, 'footprint': '', 'use_sim_time': False},
        '/costmap': {'robot_radius': 0.22, 'footprint': '[]', 'use_sim_time': False},
        '/base': {'use_sim_time': False},
    }
    fill_scans(healthy)
    return healthy


def faults(snapshot, **settings):
    findings = examine(snapshot, DoctorConfig().changed(**settings))
    return [finding for finding in findings if finding.level != Level.OK]


def assert_fault(snapshot, level, subject, words, **settings):
    (found,) = faults(snapshot, **settings)
    assert (found.level, found.subject) == (level, subject)
    assert words in found.text


def report_on(snapshot, **settings):
    return Checkup(DoctorConfig().changed(**settings)).report(snapshot, listened=5.0)
