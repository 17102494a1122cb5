"""The real watchdog node with one more callback, which raises when a message arrives."""

from std_msgs.msg import Empty

from grid_astar_planner.nodes.watchdog import WatchdogNode
from grid_astar_planner.ros.running import run_node


def make_node():
    node = WatchdogNode()
    node.create_subscription(Empty, 'fail', lambda _: 1 / 0, 1)
    return node


if __name__ == '__main__':
    run_node(make_node)
