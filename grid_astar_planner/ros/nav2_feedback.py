"""Telling fleet managers at once that one of bt_navigator's trips has ended."""

from typing import Any

from builtin_interfaces.msg import Duration
from nav2_msgs.action import NavigateToPose

from grid_astar_planner.nav2.goal_cancelling import TRIP
from grid_astar_planner.ros.nav2_goals import TripStatuses
from grid_astar_planner.ros.qos import NEWEST, PollingNode
from grid_astar_planner.ros.rclpy_private import take_waiting


class FinalFeedback:
    """Repeats the last feedback of a trip that has ended, with no time remaining.

    Open-RMF's free_fleet asks for a result only once the time in the last feedback is up, which
    after a failure may take minutes. Call `tick` about ten times a second.
    """

    def __init__(self, node: PollingNode, trips: TripStatuses) -> None:
        message_type, topic = NavigateToPose.Impl.FeedbackMessage, f'{TRIP}/_action/feedback'
        self._publisher = node.create_publisher(message_type, topic, 1)
        self._subscription = node.subscribe_polled(message_type, topic, NEWEST)  # it has 100 Hz
        self._last: Any = None
        self._trips = trips

    def tick(self) -> None:
        for message in take_waiting(self._subscription):
            self._last = message
        last = self._last
        has_ended = last is not None and bytes(last.goal_id.uuid) in self._trips.ended
        if has_ended and last.feedback.estimated_time_remaining != Duration():
            last.feedback.estimated_time_remaining = Duration()
            self._publisher.publish(last)
