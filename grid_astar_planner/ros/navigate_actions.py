"""Nav2's actions for driving, served by the planner node. This needs nav2_msgs."""

import time
from concurrent.futures import Future
from functools import partial
from typing import Any

from builtin_interfaces.msg import Duration
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import FollowWaypoints, NavigateThroughPoses, NavigateToPose
from nav2_msgs.srv import ClearEntireCostmap
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node

from grid_astar_planner.model.status import Cause, Status
from grid_astar_planner.nav2.requests import CLEAR_SERVICE
from grid_astar_planner.navigation.navigator import Feedback, TripRequest
from grid_astar_planner.navigation.rounds import Round
from grid_astar_planner.ros import nav2_messages
from grid_astar_planner.ros.conversions import header_now
from grid_astar_planner.ros.running import result_of
from grid_astar_planner.wiring.planner import PlannerWiring

_SHUTDOWN_GRACE = 1.0  # s for which clients can still fetch their results


class NavigateActions:
    """The three actions, and the services that Nav2's clients expect beside them."""

    def __init__(self, node: Node, wiring: PlannerWiring) -> None:
        self._node, self._wiring = node, wiring
        self._requests: dict[bytes, TripRequest | Round] = {}  # the active ones, by goal id
        self._is_shutting_down = False
        for name, action, execute in (
            ('navigate_to_pose', NavigateToPose, self._navigate),
            ('navigate_through_poses', NavigateThroughPoses, self._navigate),
            ('follow_waypoints', FollowWaypoints, self._follow_waypoints),
        ):
            ActionServer(
                node,
                action,
                name,
                partial(execute, action),
                goal_callback=self._on_goal,
                cancel_callback=self._on_cancel,
            )
        node.create_service(ClearEntireCostmap, f'global_costmap/{CLEAR_SERVICE}', self._on_clear)
        # BasicNavigator.waitUntilNav2Active asks this.
        active = GetState.Response(
            current_state=State(id=State.PRIMARY_STATE_ACTIVE, label='active')
        )
        node.create_service(GetState, 'bt_navigator/get_state', lambda *_: active)

    def finish(self) -> None:
        """Reject new goals, and spin a little longer so that the last results are sent."""
        self._is_shutting_down = True
        deadline = time.monotonic() + (_SHUTDOWN_GRACE if self._requests else 0.0)
        while time.monotonic() < deadline:
            self._node.executor.spin_once(timeout_sec=0.05)

    async def _navigate(self, action: Any, handle: ServerGoalHandle) -> Any:
        ending: Future[Status] = Future()
        message = action.Feedback()

        def on_feedback(feedback: Feedback) -> None:
            header = header_now(self._node, feedback.robot.frame)
            handle.publish_feedback(nav2_messages.feedback_to_ros(message, feedback, header))

        def on_end(status: Status) -> None:
            # free_fleet asks for the result only once the time that was estimated is up.
            if message.estimated_time_remaining.sec:
                message.estimated_time_remaining = Duration()
                handle.publish_feedback(message)
            ending.set_result(status)

        goals = nav2_messages.goals_from_ros(handle.request)
        request = TripRequest(goals, on_feedback=on_feedback, on_end=on_end)
        status = await self._run(handle, request, ending)
        through_poses = action is NavigateThroughPoses
        return nav2_messages.fill_trip_result(action.Result(), status, through_poses)

    async def _follow_waypoints(self, action: Any, handle: ServerGoalHandle) -> Any:
        ending: Future[Status] = Future()
        request = Round(
            self._wiring.navigator,
            [TripRequest([goal]) for goal in nav2_messages.goals_from_ros(handle.request)],
            on_feedback=lambda at: handle.publish_feedback(action.Feedback(current_waypoint=at)),
            on_end=ending.set_result,
            **nav2_messages.round_options(handle.request),
        )
        status, result = await self._run(handle, request, ending), action.Result()
        return nav2_messages.fill_round_result(result, handle.request, status, request.missed)

    async def _run(
        self, handle: ServerGoalHandle, request: TripRequest | Round, ending: 'Future[Status]'
    ) -> Status:
        self._requests[bytes(handle.goal_id.uuid)] = request
        self._wiring.start(request)
        if handle.is_cancel_requested:
            self._wiring.cancel(request)
        status = await result_of(ending, self._node)
        del self._requests[bytes(handle.goal_id.uuid)]
        if status.cause == Cause.ARRIVED:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return status

    def _on_goal(self, _: object) -> GoalResponse:
        return GoalResponse.REJECT if self._is_shutting_down else GoalResponse.ACCEPT

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        if request := self._requests.get(bytes(handle.goal_id.uuid)):
            self._wiring.cancel(request)
        return CancelResponse.ACCEPT

    def _on_clear(self, _: object, response: Any) -> Any:
        self._wiring.clear_obstacles()
        nav2_messages.set_success(response)
        return response
