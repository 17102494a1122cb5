"""Ending whatever Nav2 has been told to do."""

from action_msgs.srv import CancelGoal
from rclpy.node import Node

# Outermost first. follow_path and the behaviours end with the tree that called them; a tree
# would take their cancellation from outside for success.
_ACTIONS = (
    'follow_waypoints',
    'follow_gps_waypoints',
    'follow_object',
    'dock_robot',
    'undock_robot',
    'navigate_through_poses',
    'navigate_to_pose',
)


class Nav2Tasks:
    """Cancels the goals of Nav2's actions, whoever sent them."""

    def __init__(self, node: Node) -> None:
        self._clients = [
            node.create_client(CancelGoal, f'{action}/_action/cancel_goal') for action in _ACTIONS
        ]

    def cancel_all(self) -> None:
        for client in self._clients:
            if client.service_is_ready():
                client.call_async(CancelGoal.Request())  # no id and no stamp: every goal
