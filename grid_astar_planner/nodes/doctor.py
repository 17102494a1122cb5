"""The doctor node: listens to a robot before its first drive, and says what is miswired."""

import sys
import time
from functools import partial

from nav_msgs.msg import OccupancyGrid

from grid_astar_planner.doctor.report import Checkup
from grid_astar_planner.doctor.snapshot import PARAMETERS, TOPICS, ScanSample, Snapshot
from grid_astar_planner.model.lidar import Lidar
from grid_astar_planner.model.messages import frame_of
from grid_astar_planner.ros.bus import RosBus
from grid_astar_planner.ros.cyclone import ask_for_quick_resends
from grid_astar_planner.ros.introspection import (
    ParameterPoll,
    inspect_topic,
    inspect_velocity_topics,
)
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.ros.qos import EVERY_PUBLISHER, PollingNode, subscribe_quietly
from grid_astar_planner.ros.running import run_node
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.watchdog import DoctorConfig
from grid_astar_planner.wiring.bus import localise
from grid_astar_planner.wiring.sensors import subscribe_to_cameras, subscribe_to_ranges
from grid_astar_planner.wiring.topics import DRIVE, ODOM, Header, scan_topic

_PERIOD = 1.0  # s


class DoctorNode(PollingNode):
    """Keeps a `Snapshot` of the robot, and prints reports on it. It commands nothing."""

    def __init__(self) -> None:
        super().__init__('doctor')
        self._config = config = declare_settings(self, DoctorConfig)
        self.checkup, self._snapshot = Checkup(config), Snapshot()
        if config.publish_ackermann:
            self._snapshot.base_topic = DRIVE.name
        self._bus = bus = RosBus(self).listen_to_tf()
        self._localisation, self._poll = localise(bus, config), ParameterPoll(self)
        self._started = time.monotonic()

        for qos in EVERY_PUBLISHER:
            subscribe_quietly(self, OccupancyGrid, 'map', self._on_map, qos)
        bus.subscribe(ODOM, self._on_odometry)
        for lidar in config.robot.lidars:
            bus.subscribe(scan_topic(lidar), partial(self._on_scan, lidar))
        for subscribe in (subscribe_to_cameras, subscribe_to_ranges):
            subscribe(bus, lambda: config.robot, self._snapshot.add_reading)
        bus.every(_PERIOD, self._tick)

    def _on_map(self, message: OccupancyGrid) -> None:
        self._snapshot.map_frame = frame_of(message.header)

    def _on_odometry(self, *_: object) -> None:
        self._snapshot.has_odometry = True

    def _on_scan(self, lidar: Lidar, scan: Scan, header: Header) -> None:
        base_frame = self._config.robot.robot_base_frame
        mount = lidar.find_mount(base_frame, header.frame, self._bus.look_up)
        self._snapshot.add_scan(lidar.topic, ScanSample(scan, mount, header.arrival))

    def _tick(self) -> None:
        snapshot = self._snapshot
        snapshot.now = self._bus.now()
        snapshot.pose_problem = self._pose_problem(snapshot.map_frame or '', snapshot.now)
        topics = (*TOPICS, snapshot.base_topic, *self._config.robot.sensor_topics)
        snapshot.topics = {name: inspect_topic(self, name) for name in topics}
        bases = {end.node for end in snapshot.topic(snapshot.base_topic).subscribers}
        snapshot.bases = {name: inspect_velocity_topics(self, name, topics) for name in bases}
        own = {name: self.get_parameter(name).value for name in PARAMETERS}
        snapshot.parameters = self._poll.poll(snapshot.nodes())
        snapshot.parameters[self.get_fully_qualified_name()] = own
        if report := self.checkup.report(snapshot, time.monotonic() - self._started):
            print(report, flush=True)

    def _pose_problem(self, frame: str, now: float) -> str | None:
        try:
            self._localisation.current(frame, now)
        except LookupError as error:
            return str(error)
        return None


def main() -> None:
    ask_for_quick_resends(sys.argv)  # to get the clouds as the watchdog does
    node = run_node(DoctorNode, until=lambda doctor: doctor.checkup.finished)
    raise SystemExit(0 if node.checkup.passed else 1)


if __name__ == '__main__':
    main()
