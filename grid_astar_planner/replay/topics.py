"""Choosing which of a recording's topics feed the watchdog."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

SCAN = 'sensor_msgs/msg/LaserScan'
CLOUD = 'sensor_msgs/msg/PointCloud2'
RANGE = 'sensor_msgs/msg/Range'
TWIST = 'geometry_msgs/msg/Twist'
TWIST_STAMPED = 'geometry_msgs/msg/TwistStamped'
ODOMETRY = 'nav_msgs/msg/Odometry'
TRANSFORMS = 'tf2_msgs/msg/TFMessage'


class Message(NamedTuple):
    """One recorded message."""

    topic: str
    time: float  # s from the start of the recording to its arrival; never decreases
    content: Any


@dataclass(frozen=True)
class Topics:
    """The topics that feed the watchdog, by their recorded names."""

    scans: tuple[str, ...]  # one for each lidar, in the order of scan_topics
    command: str
    odometry: str | None
    transforms: tuple[str, ...]
    clouds: tuple[str, ...] = ()  # one for each camera, in the order of cloud_topics
    ranges: tuple[str, ...] = ()  # in the order of range_topics, and then of cliff_topics

    @property
    def sensors(self) -> tuple[str, ...]:
        return self.scans + self.clouds + self.ranges

    @property
    def inputs(self) -> tuple[str, ...]:
        """The topics that are replayed: all but tf, which is read beforehand."""
        odometry = (self.odometry,) if self.odometry else ()
        return (*self.sensors, self.command, *odometry)


def choose_topics(
    recorded: Mapping[str, Collection[str]],
    scans: Sequence[str],
    command: str | None = None,
    odometry: str | None = None,
    clouds: Sequence[str] = (),
    ranges: Sequence[str] = (),
) -> Topics:
    """Choose among the `recorded` topics of each type, or raise a ValueError that lists them.

    A name may leave out its namespace. Without a name, a type's only topic is taken.
    """
    odometries = recorded.get(ODOMETRY, ())
    commands = {*recorded.get(TWIST, ()), *recorded.get(TWIST_STAMPED, ())}
    if scans and SCAN not in recorded and CLOUD in recorded:
        raise ValueError("it has clouds but no scans; give --scan-topics '' and --cloud-topics")
    scans = _choose_each(recorded.get(SCAN, ()), scans, 'LaserScan', '--scan-topics')
    clouds = _choose_each(recorded.get(CLOUD, ()), clouds, 'PointCloud2', '--cloud-topics')
    flags = '--range-topics or --cliff-topics'
    ranges = [_choose(recorded.get(RANGE, ()), name, 'Range', flags) for name in ranges]
    command = _choose(commands, command, 'Twist or TwistStamped', '--cmd-vel-topic')
    if odometry or odometries:
        odometry = _choose(odometries, odometry, 'Odometry', '--odom-topic')
    trees = _transform_topics(recorded.get(TRANSFORMS, ()), (scans + clouds)[0])
    return Topics(scans, command, odometry, trees, clouds, tuple(ranges))


def _choose_each(
    topics: Collection[str], names: Sequence[str], kind: str, flag: str
) -> tuple[str, ...]:
    """If one topic is wanted and one is recorded, take it whatever its name."""
    wanted = [None] if len(names) == len(topics) == 1 else names
    return tuple(_choose(topics, name, kind, flag) for name in wanted)


def _choose(topics: Collection[str], name: str | None, kind: str, flag: str) -> str:
    if not topics:
        raise ValueError(f'it has no {kind} messages')
    matches = sorted(topics) if name is None else _named(topics, name)
    if not matches:
        listed = ', '.join(sorted(topics))
        raise ValueError(f'it has no {kind} topic {name!r}; give {flag} one of {listed}')
    if len(matches) > 1:
        raise ValueError(f'it has several {kind} topics; give {flag} one of {", ".join(matches)}')
    return matches[0]


def _named(topics: Collection[str], name: str) -> list[str]:
    """Return the topic of that full name, or else those of that name in any namespace."""
    exact = [topic for topic in topics if topic.lstrip('/') == name.lstrip('/')]
    return exact or sorted(topic for topic in topics if topic.endswith(f'/{name}'))


def _transform_topics(topics: Collection[str], scan: str) -> tuple[str, ...]:
    """Prefer the tf topics in `scan`'s namespaces, since two robots may share frame names."""
    own = [topic for topic in topics if scan.startswith(topic.rpartition('/')[0] + '/')]
    return tuple(sorted(own or topics))
