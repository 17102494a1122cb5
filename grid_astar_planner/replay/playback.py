"""Feeding a recording to the watchdog as its node would, and noting the stops."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.messages import pose_from_ros, seconds_from_ros, velocity_from_ros
from grid_astar_planner.model.status import Cause
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.replay.bag_info import BagInfo
from grid_astar_planner.replay.topics import Message
from grid_astar_planner.replay.trajectory import Trajectory
from grid_astar_planner.safety.watchdog import PERIOD, Watchdog
from grid_astar_planner.sensing.cloud import CloudReader
from grid_astar_planner.sensing.load import without_load
from grid_astar_planner.sensing.messages import cloud_from_ros, range_from_ros, scan_from_ros
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.settings.watchdog import WatchdogConfig

_MAX_PLAUSIBLE_SPEED = 100.0  # m/s and rad/s; no base can have obeyed a faster command
_FARTHEST_HIT = 8.0  # m; farther ones lie outside the picture


@dataclass
class Stop:
    """A stretch in which the watchdog refuses motion for one cause."""

    time: float  # s from the start of the recording
    pose: Pose
    cause: Cause
    reason: str  # the watchdog's status when it began
    end: float = 0.0  # when it last refused a request
    seconds: float = 0.0  # for which motion was requested


class Playback:
    """One watchdog's run over a recording, in which each command holds until the next.

    The recorded robot went on moving, even where this watchdog stops it. So the watchdog is told
    that the base got the recorded command, within the speed limits, and not its own output.
    """

    def __init__(self, info: BagInfo, config: WatchdogConfig, *, keep_hits: bool = False) -> None:
        self.stops: list[Stop] = []
        self.requested_seconds = 0.0
        self.slowed_seconds = 0.0  # in which a request passed, but not in full
        self.requested_distance = self.passed_distance = 0.0  # m, within the speed limits
        self.trajectory = Trajectory(info.first_pose)
        self._info, self._keep_hits = info, keep_hits
        self._lidars = {lidar.topic: lidar for lidar in config.robot.lidars}
        self._readers = {
            topic: CloudReader(topic, config.robot) for topic, _ in config.robot.cameras
        }
        self._range_sensors = {sensor.topic: sensor for sensor in config.robot.range_sensors}
        self._watchdog = Watchdog(
            config.changed(emergency_stop_timeout=0.0)
        )  # no stop is replayed
        self._top_speeds = config.robot.max_linear_speed, config.robot.max_angular_speed
        self._request = self._sent = REST
        self._now, self._ticks = 0.0, 0
        self._stop: Stop | None = None
        self._decide()

    @property
    def stopped_seconds(self) -> float:
        return sum((stop.seconds for stop in self.stops), 0.0)

    def take(self, message: Message) -> None:
        topic, time, content = message
        while (tick := (self._ticks + 1) * PERIOD) < time:
            self._ticks += 1
            self._advance(tick)
            self._decide()
        self._advance(time)
        if topic == self._info.topics.odometry:
            self._watchdog.on_odometry(velocity_from_ros(content.twist.twist), time)
            self.trajectory.move_to(pose_from_ros(content.pose.pose), time)
            return
        if topic == self._info.topics.command:
            self._request = velocity_from_ros(content)
            is_plausible = all(abs(part) < _MAX_PLAUSIBLE_SPEED for part in self._request)
            self._sent = self._request.limited(*self._top_speeds) if is_plausible else REST
        else:
            self._on_sensor(topic, content)
        self._decide()

    def _on_sensor(self, topic: str, content: Any) -> None:
        info, now, robot = self._info, self._now, self._watchdog.robot
        stamp = seconds_from_ros(content.header.stamp) - info.start_time
        stamp = now if topic in info.restamped else stamp
        if reader := self._readers.get(topic):
            cloud = replace(cloud_from_ros(content), stamp=stamp)
            reading = reader.read(cloud, info.cloud_mounts[topic], now)
        elif sensor := self._range_sensors.get(topic):
            message = replace(range_from_ros(content), stamp=stamp)
            reading = message.read(sensor, info.mounts[topic], robot, now)
        else:
            scan = replace(scan_from_ros(content), stamp=stamp)
            reading = without_load(scan.read(self._lidars[topic], info.mounts[topic], now), robot)
        self._watchdog.on_observation(reading)
        if self._keep_hits and isinstance(reading, Observation):
            self.trajectory.add_hits(reading.points(_FARTHEST_HIT))

    def _decide(self) -> None:
        self._watchdog.on_request(self._request, self._now)
        self._decision = self._watchdog.decide(self._now)
        self._watchdog.motion.command = self._sent
        if self._stop and self._stop.cause != self._decision.cause:
            self._stop = None

    def _advance(self, time: float) -> None:
        """Add up the time and distance for which the latest request and decision hold."""
        elapsed, decision = time - self._now, self._decision
        if elapsed and self._request != REST:
            self.requested_seconds += elapsed
            self.requested_distance += self._sent.speed * elapsed
            self.passed_distance += decision.velocity.speed * elapsed
            if not decision.stop:
                self.slowed_seconds += elapsed if decision.velocity != self._request else 0.0
            elif decision.cause != Cause.NO_SCAN:  # the recording has only just begun
                if self._stop is None:
                    pose = self.trajectory.pose
                    self._stop = Stop(self._now, pose, decision.cause, decision.reason)
                    self.stops.append(self._stop)
                self._stop.end = time
                self._stop.seconds += elapsed
            if self._info.topics.odometry is None:
                self.trajectory.drive(self._sent, self._now, time)
        self._now = time


def play(messages: Iterable[Message], playbacks: Sequence[Playback]) -> None:
    """Run several watchdogs in one pass over the recording."""
    for message in messages:
        for playback in playbacks:
            playback.take(message)
