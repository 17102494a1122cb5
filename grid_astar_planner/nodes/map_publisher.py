"""The map publisher: any file that `load_map` reads, latched on `map`, without Nav2."""

from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from grid_astar_planner.maps.loading import load_map
from grid_astar_planner.ros.conversions import header_now
from grid_astar_planner.ros.grids import grid_to_ros
from grid_astar_planner.ros.qos import LATCHED
from grid_astar_planner.ros.running import run_node


class MapPublisherNode(Node):
    """Publishes `map_file` once, in the frame `map`."""

    def __init__(self) -> None:
        super().__init__('map_publisher')
        descriptor = ParameterDescriptor(
            description="A map file or example's name.", read_only=True
        )
        map_file = self.declare_parameter('map_file', '', descriptor).value
        if not map_file:
            raise ValueError('set the parameter map_file')
        message = grid_to_ros(load_map(map_file), header_now(self, 'map'))
        self.create_publisher(OccupancyGrid, 'map', LATCHED).publish(message)


def main() -> None:
    run_node(MapPublisherNode)


if __name__ == '__main__':
    main()
