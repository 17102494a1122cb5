"""A first pass over a recording: mountings, clocks, and how a live node would differ from it."""

import math
import statistics
from collections import defaultdict, deque
from collections.abc import Iterable
from functools import partial

import numpy as np

from grid_astar_planner.model.geometry import Pose, Transform
from grid_astar_planner.model.lidar import Lidar
from grid_astar_planner.model.messages import (
    frame_of,
    pose_from_ros,
    seconds_from_ros,
    velocity_from_ros,
)
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.replay.topics import Message, Topics
from grid_astar_planner.replay.transforms import TransformTree
from grid_astar_planner.safety.sensor import MIN_RETURN_SPAN
from grid_astar_planner.sensing.messages import scan_from_ros
from grid_astar_planner.sensing.observation import MAX_ERROR_CODE
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.watchdog import WatchdogConfig

_DELAYS_KEPT = 1000
_DISCOVERY_TIME = 2.0  # s; a recorder finds its topics sooner than this


class Timing:
    """How the stamps of one topic relate to its arrivals. Times are in seconds."""

    def __init__(self) -> None:
        self.first_arrival = math.inf
        self.longest_gap = 0.0  # between two arrivals
        self.greatest_age = 0.0  # of a message when the next one arrived
        self.greatest_lead = 0.0  # of a stamp over its arrival
        self._delays: deque[float] = deque(maxlen=_DELAYS_KEPT)
        self._arrival = self._stamp = math.inf

    def add(self, arrival: float, stamp: float) -> None:
        self.first_arrival = min(self.first_arrival, arrival)
        self.longest_gap = max(self.longest_gap, arrival - self._arrival)
        self.greatest_age = max(self.greatest_age, arrival - min(self._stamp, self._arrival))
        self.greatest_lead = max(self.greatest_lead, stamp - arrival)
        self._delays.append(arrival - stamp)
        self._arrival, self._stamp = arrival, stamp

    @property
    def delay(self) -> float:
        """The usual time from stamp to arrival."""
        return statistics.median(self._delays or [0.0])

    @property
    def is_on_other_clock(self) -> bool:
        """Whether the stamps are further off than any setting could allow."""
        limit = WatchdogConfig.upper_limit
        return not -limit('max_stamp_lead') <= self.delay <= limit('scan_timeout')


class BagInfo:
    """What must be known of a whole recording before its first message is replayed.

    `config` names the topics as they were recorded. `start_time` is on the recorder's clock.
    """

    def __init__(
        self,
        messages: Iterable[Message],
        topics: Topics,
        config: WatchdogConfig,
        start_time: float,
    ) -> None:
        self.topics, self.config, self.start_time = topics, config, start_time
        self.timings: dict[str, Timing] = defaultdict(Timing)
        self.first_pose: Pose | None = None
        self.has_zeros = self.has_nans = self.has_empty_scans = False
        self.warnings: list[str] = []
        self._tree = TransformTree()
        self._frames: dict[str, str] = {}
        self._moving_since = math.inf  # arrival of the latest command, unless that was zero
        self._longest_hold = 0.0  # s for which a non-zero command was not repeated
        for message in messages:
            self._take(message)
        if silent := [topic for topic in topics.inputs if topic not in self.timings]:
            raise ValueError(f'the recording is damaged: {silent[0]} is listed but has no message')

        base, frames = config.robot.robot_base_frame, self._frames
        self.mounts = {
            lidar.topic: lidar.find_mount(
                base, frames[lidar.topic], partial(self._look_up_or_centre, lidar)
            )
            for lidar in config.robot.lidars
        }
        self.mounts |= {
            sensor.topic: sensor.find_mount(base, frames[sensor.topic], self._tree.look_up)
            for sensor in config.robot.range_sensors
        }
        self.cloud_mounts = {
            camera.topic: camera.find_mount(base, frames[camera.topic], self._tree.look_up)
            for camera in config.robot.cameras
        }
        # These sensors' stamps are replaced by the arrival times.
        self.restamped = {name for name in topics.sensors if self.timings[name].is_on_other_clock}
        self._warn_of_timing()

    def _take(self, message: Message) -> None:
        topic, time, content = message
        if topic in self.topics.transforms:
            self._tree.add(content)
            return
        stamp = seconds_from_ros(content.header.stamp) if hasattr(content, 'header') else 0.0
        self._longest_hold = max(self._longest_hold, time - self._moving_since)
        if topic == self.topics.command:
            self._moving_since = math.inf if velocity_from_ros(content) == REST else time
            stamp = stamp or self.start_time + time  # the watchdog, too, uses the arrival
        elif topic == self.topics.odometry:
            self.first_pose = self.first_pose or pose_from_ros(content.pose.pose)
        else:
            self._frames.setdefault(topic, frame_of(content.header))
            if topic in self.topics.scans:
                self._note_ranges(scan_from_ros(content))
        self.timings[topic].add(time, stamp - self.start_time)

    def _note_ranges(self, scan: Scan) -> None:
        self.has_zeros |= bool((scan.ranges < MAX_ERROR_CODE).any())
        self.has_nans |= bool(np.isnan(scan.ranges).any())
        returns = np.count_nonzero((scan.ranges > 0) & (scan.ranges < scan.range_max))
        self.has_empty_scans |= bool(returns * abs(scan.angle_increment) < MIN_RETURN_SPAN)

    def _look_up_or_centre(self, lidar: Lidar, base: str, frame: str) -> Transform:
        try:
            return self._tree.look_up(base, frame)
        except LookupError as error:
            self.warnings.append(
                f'{error}, so the lidar of {lidar.topic} is assumed to face forward at the '
                "robot's centre; set scan_mounts or robot_base_frame"
            )
            return Transform((0, 0, 0), (0, 0, 0, 1))

    def _warn_of_timing(self) -> None:
        command, timeout = self.topics.command, self.config.command_timeout
        if self._longest_hold > timeout:
            self.warnings.append(
                f'a command on {command} is held for up to {self._longest_hold:.1f} s; the node '
                f'would stop after {timeout:g} s (command_timeout), so repeat commands faster'
            )
        late = [command] if self.timings[command].delay > timeout else []
        if topics := [*sorted(self.restamped), *late]:
            delay = self.timings[topics[0]].delay
            self.warnings.append(
                f'the stamps of {" and ".join(topics)} are {abs(delay):,.1f} s '
                f"{'behind' if delay > 0 else 'ahead of'} the recorder's clock, so arrival times "
                'are used; the node would stop unless its clock agrees with them (use_sim_time)'
            )
        for topic in self.topics.sensors:
            if (wait := self.timings[topic].first_arrival) > _DISCOVERY_TIME:
                self.warnings.append(
                    f'{topic} starts after {wait:.1f} s; the node would not move until then'
                )
