"""The watchdog's rules with a depth camera, above all the memory (S7)."""

import numpy as np
import pytest
from depth_camera import DepthCamera, box, cast, gap, table
from watchdog_rig import BACKWARD, FORWARD, SPIN, STILL, make_scan

from grid_astar_planner.model.camera import parse_cloud_mount
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.velocity import Arc, Velocity
from grid_astar_planner.safety.watchdog import Watchdog
from grid_astar_planner.sensing.cloud import CloudReader
from grid_astar_planner.settings.watchdog import WatchdogConfig

CYCLE, DARK_TIME = 0.1, 30.0  # s


class CameraDrive:
    """A base that obeys at once, with a camera and perhaps a lidar at a height of 0.2 m."""

    def __init__(self, boxes, with_lidar=False, **camera):
        self.boxes, self.camera = boxes, DepthCamera(**{'pixels': (120, 60), **camera})
        config = WatchdogConfig().changed(
            scan_topics=['scan' if with_lidar else ''],
            cloud_topics=['cloud'],
            cloud_mounts=[self.camera.mount],
            robot_height=1.2,
        )
        self.robot, self.mount = config.robot, config.robot.cameras[0].mount
        self.watchdog, self.reader = Watchdog(config), CloudReader('cloud', config.robot)
        self.pose, self.velocity, self.now, self.is_alive = Pose(), STILL, 100.0, True
        self.sends_empty_clouds = True

    def push(self, request, seconds):
        for _ in range(round(seconds / CYCLE)):
            self.now += CYCLE
            self.pose = self.pose.compose(Arc.of(self.velocity, CYCLE).end())
            for lidar in self.robot.lidars:
                self.watchdog.on_observation(self.scan().read(lidar, Mount(), self.now))
            cloud = self.camera.cloud(self.boxes, self.pose, self.now)
            is_sent = self.sends_empty_clouds or np.isfinite(cloud.columns('x')).any()
            if self.is_alive and is_sent:
                self.watchdog.on_observation(self.reader.read(cloud, self.mount, self.now))
            self.watchdog.on_odometry(self.velocity, self.now)
            self.watchdog.on_request(request, self.now)
            decision = self.watchdog.decide(self.now)
            self.velocity = decision.velocity
        return decision

    def scan(self):
        angles = self.pose.yaw + np.radians(np.arange(-180, 180))
        rays = np.array([np.cos(angles), np.sin(angles), 0 * angles])
        ranges = cast(self.boxes, (*self.pose[:2], 0.2), rays)
        return make_scan(self.now, ranges=np.minimum(ranges, 9.0))

    def gap(self):
        return gap(self.boxes, self.pose[:2])


@pytest.mark.slow(keep=2)
@pytest.mark.parametrize('speed', [0.08, 0.25])
@pytest.mark.parametrize(
    ('obstacles', 'camera'),
    [
        (table(1.7, 0, 0.6, 1.6), {'z': 0.2}),
        ([box(1.5, 0.1, 0.3, 0.3, high=0.12)], {'z': 0.5}),
        ([box(1.5, 0, 0.03, 2, low=0.9, high=0.95)], {'z': 1.1, 'pitch': 0.5}),
    ],
    ids=['table top', 'low box', 'rail'],
)
def test_s7_an_obstacle_that_left_the_view_counts_though_a_lidar_looks_past_it(
    obstacles, camera, speed
):
    drive = CameraDrive(obstacles, with_lidar=True, **camera)
    decision = drive.push(Velocity(speed), 1.3 / speed + 2)
    assert (decision.cause, 'remembers' in decision.detail) == ('obstacle', True)
    assert 0.02 < drive.gap() < 0.15
    assert drive.push(BACKWARD, 0.5).velocity == BACKWARD


@pytest.mark.slow
def test_s7_a_table_is_remembered_through_waiting_and_turning_round():
    drive = CameraDrive(table(1.7, 0, 0.6, 1.6), z=0.2)
    drive.push(FORWARD, 7)
    drive.push(SPIN, 3.1)
    drive.push(STILL, DARK_TIME + 5)
    drive.push(SPIN, 3.2)
    assert drive.push(FORWARD, 3).cause == 'obstacle'
    assert drive.gap() > 0.02


def test_s7_an_obstacle_that_is_seen_to_have_gone_is_forgotten():
    drive = CameraDrive([box(1.0, 0, 0.3, 0.5), box(3, 0, 0.1, 6)], x=-0.15)
    assert drive.push(FORWARD, 4).cause == 'obstacle'
    del drive.boxes[0]
    assert drive.push(FORWARD, 1).velocity == FORWARD


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize(
    'obstacles',
    [
        [box(2.2, 0.1, 0.4, 0.4, high=0.5)],
        [box(2.2, 0, 0.04, 0.9)],
        [box(2.2, 0, 0.2, 0.36, low=0.8), *(box(2.2, y, 0.1, 0.1) for y in (-0.1, 0.1))],
    ],
    ids=['box', 'door', 'person'],
)
@pytest.mark.parametrize('camera', [{}, {'z': 1.0, 'pitch': 0.3}], ids=['low', 'high'])
def test_s7_an_obstacle_too_near_for_the_camera_is_cleared_by_the_lidar(obstacles, camera):
    aisle = [box(0, y, 12, 0.1) for y in (-0.5, 0.5)]
    drive = CameraDrive(aisle + obstacles, with_lidar=True, **camera)
    assert drive.push(FORWARD, 9).stop
    drive.boxes = aisle
    assert drive.push(FORWARD, 1.5).velocity == FORWARD
    assert drive.push(FORWARD, 3).velocity == FORWARD


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize(
    'hidden',
    [table(2.0, 0, 0.6, 1.6), [box(2.0, 0, 0.6, 0.8, high=0.14)]],
    ids=['table', 'pallet'],
)
@pytest.mark.parametrize('camera', [{'z': 0.2}, {'z': 1.0, 'pitch': 0.3}], ids=['low', 'high'])
def test_s7_an_obstacle_that_the_lidar_misses_stays_when_someone_beside_it_goes(hidden, camera):
    person = [box(1.55, 0, 0.25, 0.45, low=0.8), *(box(1.55, y, 0.1, 0.1) for y in (-0.1, 0.1))]
    drive = CameraDrive(hidden + person, with_lidar=True, **camera)
    assert drive.push(FORWARD, 7).stop
    drive.boxes = hidden
    assert drive.push(FORWARD, 3).stop
    assert drive.gap() > 0.02


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize('passes_at', [2.0, 2.6, 3.2, 3.8])
@pytest.mark.parametrize('with_lidar', [True, False])
def test_s7_s9_someone_who_passes_a_low_box_as_it_leaves_the_view_erases_nothing(
    passes_at, with_lidar
):
    low = box(1.5, 0, 0.2, 0.3, high=0.12)
    drive = CameraDrive([low], with_lidar, z=0.5)
    for time in np.arange(0, 12, CYCLE):
        drive.boxes = [low, box(1.75, time - passes_at, 0.25, 0.3)]
        decision = drive.push(FORWARD, CYCLE)
    drive.boxes = [low]
    assert ('remembers' in decision.detail, drive.gap() > 0.02) == (True, True)


def test_s7_s9_someone_who_walks_out_of_view_is_given_way_to_and_then_forgotten():
    drive, causes = CameraDrive([]), set()
    for y in np.arange(1.2, -1.6, -0.1):
        drive.boxes = [box(1.2, y, 0.3, 0.4)]
        causes.add(drive.push(FORWARD if -1.1 < y < 0.3 else STILL, CYCLE).cause)
    drive.boxes = []
    assert 'giving way' in causes
    drive.push(STILL, 2)
    drive.push(Velocity(yaw=-1.0), 0.7)
    assert drive.push(FORWARD, 6).velocity == FORWARD


@pytest.mark.parametrize('pitch', [0.0, 0.4, 0.9])
def test_s6_with_only_a_camera_the_robot_drives_and_turns_but_does_not_reverse(pitch):
    drive = CameraDrive([], z=0.6, pitch=pitch)
    causes = [drive.push(request, 1).cause for request in (FORWARD, SPIN, BACKWARD)]
    assert causes == ['clear', 'clear', 'blind']


def test_s2_a_dead_camera_stops_the_robot_as_a_dead_lidar_does():
    drive = CameraDrive([], with_lidar=True)
    drive.is_alive = False
    assert drive.push(FORWARD, 0.2).reason == (
        "no scan: 'cloud' has sent nothing yet; check the driver and cloud_topics, "
        'or raise net.core.rmem_max'
    )
    drive.is_alive = True
    assert drive.push(FORWARD, 1).velocity == FORWARD
    drive.is_alive = False
    assert drive.push(FORWARD, 0.6).reason.startswith("stale scan: 'cloud' has sent nothing")


def test_s6_a_covered_camera_stops_the_robot():
    drive = CameraDrive([], with_lidar=True)
    drive.push(FORWARD, 1)
    drive.camera.nearest = 100
    assert drive.push(FORWARD, 0.2).reason.startswith("blind: 'cloud' has no point")


@pytest.mark.parametrize('sends_empty_clouds', [True, False], ids=['RealSense', 'Orbbec'])
@pytest.mark.parametrize('with_lidar', [False, True])
def test_s5_a_robot_whose_camera_is_blinded_by_a_wall_can_leave(sends_empty_clouds, with_lidar):
    drive = CameraDrive([box(1.0, 0, 0.1, 6)], with_lidar)
    drive.sends_empty_clouds = sends_empty_clouds
    assert drive.push(FORWARD, 5).stop
    assert np.isnan(drive.camera.points(drive.boxes, drive.pose)).all()
    assert drive.gap() > 0.02
    if with_lidar:
        assert drive.push(BACKWARD, 2).velocity == BACKWARD
    else:
        drive.push(SPIN, 3.7)
    assert drive.push(FORWARD, 0.6).velocity == FORWARD


def test_s2_s7_with_a_dead_camera_the_robot_may_reverse_but_not_into_a_known_obstacle():
    drive = CameraDrive([box(1.2, 0, 0.2, 0.3, high=0.12)], with_lidar=True, z=0.5)
    drive.push(FORWARD, 2)
    drive.push(SPIN, 3.1)
    drive.is_alive = False
    assert drive.push(STILL, 1).cause == 'stale scan'
    assert 'remembers' in drive.push(BACKWARD, 5).detail
    assert 0.02 < drive.gap() < 0.2
    drive.watchdog.on_emergency_stop(True, None)
    assert drive.watchdog.reset(drive.now)[1].startswith('stale scan')


def test_s2_a_camera_that_tilts_stops_the_robot():
    drive = CameraDrive([])
    drive.push(FORWARD, 0.5)
    drive.mount = parse_cloud_mount('0.15 0 0.3 0 0.1 0 optical')
    assert 'by 0.00 m and 6 deg' in drive.push(FORWARD, 0.1).reason


@pytest.mark.parametrize(('view', 'may_drive'), [(45, True), (24, False)])
def test_s6_a_camera_alone_must_be_wide_enough_to_have_seen_what_it_passes(view, may_drive):
    drive = CameraDrive([], view=(view, 58))
    assert (drive.push(FORWARD, 0.2).velocity == FORWARD) == may_drive
