"""Subscriptions for the robot's pose and scans, which the planners and the follower share."""

import contextlib
from collections.abc import Callable
from functools import partial

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from grid_astar_planner.messages import (
    bare_frame,
    pose_from_ros,
    pose_from_transform,
    scan_from_ros,
    seconds_from_ros,
)
from grid_astar_planner.navigation.localisation import Fix, Localisation
from grid_astar_planner.ros.conversions import seconds_now
from grid_astar_planner.ros.frames import FrameError, Frames
from grid_astar_planner.ros.qos import NEWEST
from grid_astar_planner.safety.beams import Beams
from grid_astar_planner.safety.scan import Scan
from grid_astar_planner.settings.lidar import Lidar
from grid_astar_planner.settings.navigation import PoseConfig

_COMPLAINT_PERIOD = 10.0  # s


def frame_of(header: Header) -> str:
    return bare_frame(header.frame_id)


class Sensing:
    """Keeps `localisation` up to date, and hands on each sound scan in the robot's frame."""

    def __init__(self, node: Node, config: PoseConfig) -> None:
        self._node, self._config, self._frames = node, config, Frames(node)
        self.localisation = Localisation(config, self._look_up)
        with contextlib.suppress(FrameError):  # each lookup then says that tf2_ros is missing
            self._frames.listen()
        if config.pose_source == 'odometry':
            node.create_subscription(Odometry, 'odom', self._on_odometry, NEWEST)

    def subscribe_to_scans(self, callback: Callable[[str, Scan, Beams], None]) -> None:
        """Call `callback(topic, scan, beams)` for the scans of every lidar."""
        for lidar in self._config.lidars:
            on_scan = partial(self._on_scan, lidar, callback)
            self._node.create_subscription(LaserScan, lidar.topic, on_scan, NEWEST)

    def _on_scan(
        self, lidar: Lidar, callback: Callable[[str, Scan, Beams], None], message: LaserScan
    ) -> None:
        scan = scan_from_ros(message)
        mount = scan.defect() or self._frames.mount(
            lidar, self._config.robot_base_frame, message.header.frame_id
        )
        if isinstance(mount, str):
            self._node.get_logger().warning(
                f"ignoring '{lidar.topic}': {mount}", throttle_duration_sec=_COMPLAINT_PERIOD
            )
        else:
            callback(lidar.topic, scan, scan.beams(mount, lidar))

    def _on_odometry(self, message: Odometry) -> None:
        self.localisation.on_odometry(
            pose_from_ros(message.pose.pose),
            frame_of(message.header),
            seconds_from_ros(message.header.stamp),
            seconds_now(self._node),
            bare_frame(message.child_frame_id),
        )

    def _look_up(self, parent: str, child: str, stamp: float | None) -> Fix:
        when = None if stamp is None else Time(nanoseconds=round(max(stamp, 0) * 1e9)).to_msg()
        found = self._frames.lookup(parent, child, when)
        return Fix(seconds_from_ros(found.header.stamp), pose_from_transform(found.transform))
