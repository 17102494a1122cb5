"""What the doctor has seen, and what it concludes."""

from collections import deque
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
    'watchdog/stop',
    '/clock',
)

#: The parameters that are compared between the nodes on those topics.
PARAMETERS = ('robot_radius', 'footprint', 'use_sim_time')

_SCANS_KEPT = 20


class Endpoint(NamedTuple):
    """A publisher or a subscription."""

    node: str
    type: str
    reliable: bool = True
    transient_local: bool = False


class Topic(NamedTuple):
    """Who is on a topic, apart from the doctor."""

    publishers: tuple[Endpoint, ...] = ()
    subscribers: tuple[Endpoint, ...] = ()


class VelocityPorts(NamedTuple):
    """A node's velocity topics, apart from the watchdog's."""

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()


class Sample(NamedTuple):
    """A scan as it arrived, with its mounting or the reason why that is unknown."""

    scan: Scan
    mount: Mount | str
    arrival: float


@dataclass
class Survey:
    """All that the doctor knows. Times are ROS time."""

    now: float = 0.0
    base_topic: str = 'cmd_vel'
    topics: dict[str, Topic] = field(default_factory=dict)
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)  # by node
    samples: dict[str, deque[Sample]] = field(default_factory=dict)  # by topic
    clouds: dict[str, deque[Observation | SensorFault]] = field(default_factory=dict)
    ports: dict[str, VelocityPorts] = field(default_factory=dict)  # of base_topic's subscribers
    map_frame: str | None = None
    pose_problem: str | None = None
    has_odometry: bool = False

    def topic(self, name: str) -> Topic:
        return self.topics.get(name, Topic())

    def add_sample(self, topic: str, sample: Sample) -> None:
        self.samples.setdefault(topic, deque(maxlen=_SCANS_KEPT)).append(sample)

    def add_cloud(self, seen: Observation | SensorFault) -> None:
        self.clouds.setdefault(seen.source, deque(maxlen=_SCANS_KEPT)).append(seen)

    def nodes(self) -> set[str]:
        """Return the nodes on the robot's own topics. Every robot's are on /clock."""
        own = (topic for name, topic in self.topics.items() if name != '/clock')
        return {end.node for topic in own for end in topic.publishers + topic.subscribers}


class Change(NamedTuple):
    """A setting's better value, or with a `topic` more sectors for that lidar's mask."""

    setting: str
    value: Any
    topic: str = ''


class Finding(NamedTuple):
    """ERROR must be put right before driving; WARN is worth knowing."""

    level: Level
    subject: str
    text: str
    change: Change | None = None


def names(endpoints: tuple[Endpoint, ...] | list[Endpoint]) -> str:
    return ', '.join(sorted({end.node for end in endpoints}))
