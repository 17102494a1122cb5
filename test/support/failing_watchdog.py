"""The real watchdog node, which raises when a message arrives: at once, or in its bus's `soon`."""

from std_msgs.msg import Empty

from grid_astar_planner.nodes.watchdog import WatchdogNode
from grid_astar_planner.ros.running import fastest_executor, run_node


def make_node():
    node = WatchdogNode()
    node.create_subscription(Empty, 'fail', lambda _: 1 / 0, 1)
    node.create_subscription(Empty, 'fail_soon', lambda _: node._bus.soon(lambda: 1 / 0), 1)
    return node


if __name__ == '__main__':
    run_node(make_node, fastest_executor)
