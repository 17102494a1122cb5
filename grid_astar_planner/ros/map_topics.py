"""The topics that feed a `LiveMap`, and the one that shows its costs."""

import time
from collections.abc import Callable
from typing import Any

from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from grid_astar_planner.messages import seconds_from_ros
from grid_astar_planner.navigation.live_map import LiveMap
from grid_astar_planner.ros.conversions import header_now, seconds_now
from grid_astar_planner.ros.grids import grid_from_ros, grid_to_ros, patch_from_ros
from grid_astar_planner.ros.qos import LATCHED, subscribe_once
from grid_astar_planner.ros.sensing import Sensing, frame_of

_PATCH_BACKLOG = 1000  # a lost patch is never sent again
_COSTMAP_PERIOD = 1.0  # s


def feed_map(
    node: Node,
    live_map: LiveMap,
    sensing: Sensing,
    on_map: Callable[[], None],
    refuse: Callable[[str, Exception], None],
) -> None:
    """Subscribe to maps, patches, masks and scans. `refuse(what, why)` hears of malformed ones."""

    def origin_of(message: Any) -> tuple[str, float, float]:
        return frame_of(message.header), seconds_now(node), seconds_from_ros(message.header.stamp)

    def take_map(message: OccupancyGrid) -> None:
        live_map.on_map(grid_from_ros(message), *origin_of(message))

    def take_patch(message: OccupancyGridUpdate) -> None:
        live_map.on_patch(message.x, message.y, patch_from_ros(message), *origin_of(message))

    def take_mask(message: OccupancyGrid) -> None:
        live_map.on_keepout(grid_from_ros(message), frame_of(message.header))

    def guarded(what: str, take: Callable[[Any], None]) -> Callable[[Any], None]:
        def callback(message: Any) -> None:
            try:
                take(message)
            except ValueError as error:
                refuse(what, error)
            else:
                on_map()

        return callback

    subscribe_once(node, OccupancyGrid, 'map', guarded('map', take_map))
    subscribe_once(node, OccupancyGrid, 'keepout_mask', guarded('keepout mask', take_mask))
    node.create_subscription(
        OccupancyGridUpdate, 'map_updates', guarded('patch', take_patch), _PATCH_BACKLOG
    )
    sensing.subscribe_to_scans(
        lambda _, scan, beams: live_map.on_scan(scan, beams, seconds_now(node))
    )


class CostmapPublisher:
    """Publishes the costs when they have changed and someone listens, at most once a second."""

    def __init__(self, node: Node, topic: str, live_map: LiveMap) -> None:
        self._node, self._map = node, live_map
        self._publisher = node.create_publisher(OccupancyGrid, topic, LATCHED)
        self._edition, self._due = 0, 0.0

    def update(self) -> None:
        """Call on the thread that syncs the map."""
        planner, frame = self._map.planner, self._map.frame
        if planner is None or frame is None or self._edition == self._map.edition:
            return
        if time.monotonic() >= self._due and self._publisher.get_subscription_count():
            self._edition, self._due = self._map.edition, time.monotonic() + _COSTMAP_PERIOD
            self._publisher.publish(grid_to_ros(planner.costmap, header_now(self._node, frame)))
