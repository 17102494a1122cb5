"""The input of the doctor's checks, which is a `Snapshot`, and their output, a `Finding`."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.status import Level
from grid_astar_planner.sensing.observation import Observation, SensorFault
from grid_astar_planner.sensing.scan import Scan

#: Besides the scans, the topics that are examined.
TOPICS = (
    'map',
    'map_updates',
    'goal_pose',
    'plan',
    'odom',
    'cmd_vel_in',
    'cmd_vel_dock',
    'cmd_vel',
    'emergency_stop',
    'load',
    'watchdog/stop',
    '/clock',
)

#: The parameters that are compared between the nodes on those topics.
PARAMETERS = ('robot_radius', 'footprint', 'load_footprints', 'use_sim_time')

_MESSAGES_KEPT = 20


class Endpoint(NamedTuple):
    """A publisher or a subscription."""

    node: str
    type: str
    reliable: bool = True
    transient_local: bool = False


class Topic(NamedTuple):
    """A topic's endpoints, apart from the doctor's own."""

    publishers: tuple[Endpoint, ...] = ()
    subscribers: tuple[Endpoint, ...] = ()


class VelocityTopics(NamedTuple):
    """The velocity topics that a node subscribes to and publishes, apart from the watchdog's."""

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()


class ScanSample(NamedTuple):
    """A scan as it arrived, with its mounting or the reason why that is unknown."""

    scan: Scan
    mount: Mount | str
    arrival: float


@dataclass
class Snapshot:
    """The robot's ROS graph, its nodes' parameters and its latest sensor data, in ROS time."""

    now: float = 0.0
    base_topic: str = 'cmd_vel'
    topics: dict[str, Topic] = field(default_factory=dict)
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)  # by node
    scans: dict[str, deque[ScanSample]] = field(default_factory=dict)  # by topic
    # Of the other sensors, by topic.
    readings: dict[str, deque[Observation | SensorFault]] = field(default_factory=dict)
    bases: dict[str, VelocityTopics] = field(default_factory=dict)  # base_topic's subscribers
    map_frame: str | None = None
    pose_problem: str | None = None
    has_odometry: bool = False

    def topic(self, name: str) -> Topic:
        return self.topics.get(name, Topic())

    def add_scan(self, topic: str, sample: ScanSample) -> None:
        self.scans.setdefault(topic, deque(maxlen=_MESSAGES_KEPT)).append(sample)

    def add_reading(self, reading: Observation | SensorFault) -> None:
        self.readings.setdefault(reading.source, deque(maxlen=_MESSAGES_KEPT)).append(reading)

    def nodes(self) -> set[str]:
        """Return the nodes on this robot's topics. /clock is left out, as all robots share it."""
        own = (topic for name, topic in self.topics.items() if name != '/clock')
        return {end.node for topic in own for end in topic.publishers + topic.subscribers}


class Change(NamedTuple):
    """A suggested value for a setting. With a `topic`, it is added to that lidar's mask."""

    setting: str
    value: Any
    topic: str = ''


class Finding(NamedTuple):
    """One line of the report. An ERROR must be put right before driving; a WARN need not."""

    level: Level
    subject: str
    text: str
    change: Change | None = None


def node_names(endpoints: Iterable[Endpoint]) -> str:
    return ', '.join(sorted({end.node for end in endpoints}))
