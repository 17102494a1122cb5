"""The follower node."""

from rclpy.node import Node

from grid_astar_planner.ros.bus import RosBus
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.ros.running import run_node
from grid_astar_planner.settings.navigation import FollowerConfig
from grid_astar_planner.wiring.follower import wire_follower


def make_node() -> Node:
    node = Node('follower')
    wire_follower(RosBus(node).listen_to_tf(), declare_settings(node, FollowerConfig))
    return node


def main() -> None:
    run_node(make_node)


if __name__ == '__main__':
    main()
