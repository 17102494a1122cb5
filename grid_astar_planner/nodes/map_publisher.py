"""The map publisher node: a small map_server for any file that `load_map` reads."""

from rcl_interfaces.msg import ParameterDescriptor

from grid_astar_planner.maps.loading import load_map
from grid_astar_planner.ros.bus import RosBus
from grid_astar_planner.ros.qos import PollingNode
from grid_astar_planner.ros.running import run_node
from grid_astar_planner.wiring.topics import MAP


class MapPublisherNode(PollingNode):
    """Publishes `map_file` once, in the frame `map`."""

    def __init__(self) -> None:
        super().__init__('map_publisher')
        descriptor = ParameterDescriptor(
            description="A map file or example's name.", read_only=True
        )
        map_file = self.declare_parameter('map_file', '', descriptor).value
        if not map_file:
            raise ValueError('set the parameter map_file')
        RosBus(self).publisher(MAP).publish(load_map(map_file), 'map')


def main() -> None:
    run_node(MapPublisherNode)


if __name__ == '__main__':
    main()
