"""The doctor node: listens to a robot before its first drive, and says what is miswired."""

import time
from functools import partial

from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from grid_astar_planner.checkup.report import Checkup
from grid_astar_planner.checkup.survey import PARAMETERS, TOPICS, Sample, Survey
from grid_astar_planner.messages import scan_from_ros
from grid_astar_planner.ros.conversions import seconds_now
from grid_astar_planner.ros.frames import Frames
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.ros.qos import NEWEST, subscribe_to_every_publisher
from grid_astar_planner.ros.running import run_node
from grid_astar_planner.ros.sensing import Sensing, frame_of
from grid_astar_planner.ros.surveying import ParameterPoll, survey_ports, survey_topic
from grid_astar_planner.settings.doctor import DoctorConfig
from grid_astar_planner.settings.lidar import Lidar

_PERIOD = 1.0  # s


class DoctorNode(Node):
    """Fills in a `Survey` and prints the reports on it. It commands nothing."""

    def __init__(self) -> None:
        super().__init__('doctor')
        self._config = config = declare_settings(self, DoctorConfig)
        self.checkup, self._survey = Checkup(config), Survey()
        self._localisation = Sensing(self, config).localisation
        self._frames, self._poll = Frames(self), ParameterPoll(self)
        self._started = time.monotonic()

        subscribe_to_every_publisher(self, OccupancyGrid, 'map', self._on_map)
        self.create_subscription(Odometry, 'odom', self._on_odometry, NEWEST)
        for lidar in config.lidars:
            self.create_subscription(LaserScan, lidar.topic, partial(self._on_scan, lidar), NEWEST)
        self.create_timer(_PERIOD, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_map(self, message: OccupancyGrid) -> None:
        self._survey.map_frame = frame_of(message.header)

    def _on_odometry(self, _: Odometry) -> None:
        self._survey.has_odometry = True

    def _on_scan(self, lidar: Lidar, message: LaserScan) -> None:
        mount = self._frames.mount(lidar, self._config.robot_base_frame, frame_of(message.header))
        sample = Sample(scan_from_ros(message), mount, seconds_now(self))
        self._survey.add_sample(lidar.topic, sample)

    def _tick(self) -> None:
        survey = self._survey
        survey.now = seconds_now(self)
        survey.pose_problem = self._pose_problem(survey.map_frame or '', survey.now)
        survey.topics = {n: survey_topic(self, n) for n in TOPICS + self._scan_topics()}
        bases = {end.node for end in survey.topic('cmd_vel').subscribers}
        survey.ports = {name: survey_ports(self, name) for name in bases}
        own = {name: self.get_parameter(name).value for name in PARAMETERS}
        survey.parameters = self._poll.poll(survey.nodes()) | {
            self.get_fully_qualified_name(): own
        }
        if report := self.checkup.report(survey, time.monotonic() - self._started):
            print(report, flush=True)

    def _scan_topics(self) -> tuple[str, ...]:
        return tuple(lidar.topic for lidar in self._config.lidars)

    def _pose_problem(self, frame: str, now: float) -> str | None:
        try:
            self._localisation.current(frame, now)
        except LookupError as error:
            return str(error)
        return None


def main() -> None:
    node = run_node(DoctorNode, until=lambda doctor: doctor.checkup.finished)
    raise SystemExit(0 if node.checkup.passed else 1)


if __name__ == '__main__':
    main()
