"""The follower node: a path and the robot's pose in, velocity requests out."""

import math

from nav_msgs.msg import Path
from rclpy.node import Node

from grid_astar_planner.messages import seconds_from_ros
from grid_astar_planner.navigation.follower import PERIOD, Follower
from grid_astar_planner.ros.conversions import (
    header_now,
    seconds_now,
    velocity_to_ros,
    velocity_type,
)
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.ros.paths import poses_from_ros
from grid_astar_planner.ros.qos import subscribe_once
from grid_astar_planner.ros.running import run_node
from grid_astar_planner.ros.sensing import Sensing, frame_of
from grid_astar_planner.ros.status import WatchdogStatus, subscribe_to_watchdog
from grid_astar_planner.settings.navigation import FollowerConfig

_COMPLAINT_PERIOD = 10.0  # s


class FollowerNode(Node):
    """Feeds a `Follower` from topics."""

    def __init__(self) -> None:
        super().__init__('follower')
        self._config = config = declare_settings(self, FollowerConfig)
        self._follower = follower = Follower(config)
        self._sensing = Sensing(self, config)

        twist = velocity_type(config.enable_stamped_cmd_vel)
        self._requests = self.create_publisher(twist, 'cmd_vel_in', 1)
        self._sensing.subscribe_to_scans(
            lambda topic, scan, beams: follower.on_scan(topic, beams, scan.earliest)
        )
        subscribe_to_watchdog(self, self._on_watchdog)
        subscribe_once(self, Path, 'plan', self._on_path)
        self.create_timer(PERIOD, self._tick)

    def _on_watchdog(self, status: WatchdogStatus) -> None:
        last_reset = status.last_reset_ns * 1e-9 if status.last_reset_ns else math.inf
        if self._follower.on_watchdog(status.level, last_reset):
            self.get_logger().warning('dropped the path: the watchdog latched')

    def _on_path(self, message: Path) -> None:
        stamp = seconds_from_ros(message.header.stamp)
        self._follower.on_path(poses_from_ros(message), frame_of(message.header), stamp)
        self._tick()

    def _tick(self) -> None:
        velocity = self._follower.request(self._sensing.localisation, seconds_now(self))
        if velocity is not None:
            stamped = self._config.enable_stamped_cmd_vel
            header = header_now(self, self._config.robot_base_frame) if stamped else None
            self._requests.publish(velocity_to_ros(velocity, header))
        if problem := self._follower.problem:
            self.get_logger().warning(problem, throttle_duration_sec=_COMPLAINT_PERIOD)


def main() -> None:
    run_node(FollowerNode)


if __name__ == '__main__':
    main()
