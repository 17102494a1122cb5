"""Ending the goals that Nav2's action servers hold for other clients."""

import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from nav2_msgs.action import NavigateToPose
from rclpy.node import Node
from rclpy.time import Time
from unique_identifier_msgs.msg import UUID

from grid_astar_planner.nav2.goal_cancelling import STEPS, TASKS, TRIP, GoalCanceller
from grid_astar_planner.ros.qos import TRANSIENT_LOCAL

_MAX_PREEMPTIONS = 3  # of one goal; bt_navigator refuses them if that runs a tree of its own
_NO_SUCH_FRAME = 'watchdog_has_latched'
_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
_ENDED = (GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_CANCELED, GoalStatus.STATUS_ABORTED)


class TripStatuses:
    """The goals of bt_navigator's navigate_to_pose, by id, as its status topic last gave them."""

    def __init__(self, node: Node) -> None:
        self.active: dict[bytes, int] = {}  # with the ROS time in ns at which each was accepted
        self.ended: set[bytes] = set()
        node.create_subscription(
            GoalStatusArray, f'{TRIP}/_action/status', self._on_statuses, TRANSIENT_LOCAL
        )

    def _on_statuses(self, message: GoalStatusArray) -> None:
        goals = {bytes(it.goal_info.goal_id.uuid): it for it in message.status_list}
        self.ended = {goal for goal, it in goals.items() if it.status in _ENDED}
        self.active = {
            goal: Time.from_msg(it.goal_info.stamp).nanoseconds
            for goal, it in goals.items()
            if it.status in _ACTIVE
        }


def goal_canceller(node: Node, trips: TripStatuses) -> GoalCanceller:
    """Return a `GoalCanceller` that calls Nav2's actions."""
    clients = {name: _cancel_client(node, name) for name in TASKS + STEPS}

    def cancel(actions: Sequence[str], until_ns: int, then: Callable[[bool], None]) -> None:
        request = CancelGoal.Request(goal_info=GoalInfo(stamp=Time(nanoseconds=until_ns).to_msg()))
        running = [clients[name] for name in actions if clients[name].service_is_ready()]
        replies = [client.call_async(request) for client in running]

        def on_reply(_: object = None) -> None:
            if all(reply.done() for reply in replies):
                then(any(reply.result().goals_canceling for reply in replies))

        for reply in replies:
            reply.add_done_callback(on_reply)
        if not replies:
            on_reply()

    return GoalCanceller(cancel, _TripAborter(node, trips).abort_until)


class _TripAborter:
    """Makes bt_navigator abort a goal, since Open-RMF's free_fleet takes a cancel for an arrival.

    bt_navigator aborts a goal that another preempts. So this sends one that leads nowhere, and
    cancels that.
    """

    def __init__(self, node: Node, trips: TripStatuses) -> None:
        self._trips = trips
        self._canceller = _cancel_client(node, TRIP)
        self._sender = node.create_client(
            NavigateToPose.Impl.SendGoalService, f'{TRIP}/_action/send_goal'
        )
        self._preemptions: Counter[bytes] = Counter()
        self._own_prefix = uuid.uuid4().bytes[:8]

    def abort_until(self, until_ns: int) -> bool:
        """End the goals that were accepted up to then, or with 0 all. Tell if there were any."""
        active = self._trips.active
        self._preemptions = Counter({goal: self._preemptions[goal] for goal in active})
        goals = [goal for goal, stamp in active.items() if stamp <= (until_ns or stamp)]
        if not self._sender.service_is_ready():
            return False
        for goal in goals:
            self._preemptions[goal] += 1
            if goal.startswith(self._own_prefix) or self._preemptions[goal] > _MAX_PREEMPTIONS:
                self._cancel(goal)
            else:
                self._preempt()
        return bool(goals)

    def _preempt(self) -> None:
        own = self._own_prefix + uuid.uuid4().bytes[8:]
        request = self._sender.srv_type.Request(goal_id=UUID(uuid=list(own)))
        request.goal.pose.header.frame_id = _NO_SUCH_FRAME
        self._sender.call_async(request).add_done_callback(lambda _: self._cancel(own))

    def _cancel(self, goal: bytes) -> None:
        info = GoalInfo(goal_id=UUID(uuid=list(goal)))
        self._canceller.call_async(CancelGoal.Request(goal_info=info))


def _cancel_client(node: Node, action: str) -> Any:
    return node.create_client(CancelGoal, f'{action}/_action/cancel_goal')
