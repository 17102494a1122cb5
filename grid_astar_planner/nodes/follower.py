"""The follower node: a path and the robot's pose in, velocity requests out."""

from nav_msgs.msg import Path
from rclpy.node import Node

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
        if self._follower.on_watchdog(status.level):
            self.get_logger().warning(f'dropped the path: the watchdog latched ({status.cause})')

    def _on_path(self, message: Path) -> None:
        self._follower.on_path(poses_from_ros(message), frame_of(message.header))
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
