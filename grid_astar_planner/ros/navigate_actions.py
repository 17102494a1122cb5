"""Nav2's actions for trips and rounds, served by the planner node. This needs nav2_msgs."""

from concurrent.futures import Future
from functools import partial
from typing import Any

from builtin_interfaces.msg import Duration
from nav2_msgs.action import FollowWaypoints, NavigateThroughPoses, NavigateToPose
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node

from grid_astar_planner.model.status import Cause, Status
from grid_astar_planner.navigation.navigator import Feedback, TripRequest
from grid_astar_planner.navigation.rounds import Round
from grid_astar_planner.ros import nav2_messages
from grid_astar_planner.ros.actions import Job, JobServer
from grid_astar_planner.ros.conversions import header_now
from grid_astar_planner.wiring.planner import PlannerWiring

_TripFeedback = NavigateToPose.Impl.FeedbackMessage


def serve_trips(node: Node, wiring: PlannerWiring) -> list[JobServer]:
    legs = node.create_publisher(_TripFeedback, 'navigate_to_pose/_action/feedback', 1)
    return [
        JobServer(node, action, name, partial(start, node, wiring, action))
        for name, action, start in (
            ('navigate_to_pose', NavigateToPose, _start_trip),
            ('navigate_through_poses', NavigateThroughPoses, _start_trip),
            ('follow_waypoints', FollowWaypoints, partial(_start_round, legs)),
        )
    ]


def _start_trip(node: Node, wiring: PlannerWiring, action: Any, handle: ServerGoalHandle) -> Job:
    ending: Future[Status] = Future()
    message = action.Feedback()

    def on_feedback(feedback: Feedback) -> None:
        header = header_now(node, feedback.robot.frame)
        handle.publish_feedback(nav2_messages.feedback_to_ros(message, feedback, header))

    def finish(status: Status) -> tuple[bool, Any]:
        # free_fleet asks for the result only once the time that was estimated is up.
        if message.estimated_time_remaining.sec:
            message.estimated_time_remaining = Duration()
            handle.publish_feedback(message)
        through_poses = action is NavigateThroughPoses
        result = nav2_messages.fill_trip_result(action.Result(), status, through_poses)
        return status.cause == Cause.ARRIVED, result

    goals = nav2_messages.goals_from_ros(handle.request)
    wiring.start(request := TripRequest(goals, on_feedback=on_feedback, on_end=ending.set_result))
    return Job(ending, partial(wiring.cancel, request), finish)


def _start_round(
    legs: Any, node: Node, wiring: PlannerWiring, action: Any, handle: ServerGoalHandle
) -> Job:
    """Each leg also reports on `legs`, from which Nav2's RViz panel counts the loops."""
    ending: Future[Status] = Future()
    leg = _TripFeedback(goal_id=handle.goal_id)

    def on_feedback(index: int, feedback: Feedback) -> None:
        handle.publish_feedback(action.Feedback(current_waypoint=index))
        header = header_now(node, feedback.robot.frame)
        nav2_messages.feedback_to_ros(leg.feedback, feedback, header)
        legs.publish(leg)

    request = Round(
        wiring.navigator,
        [TripRequest([goal]) for goal in nav2_messages.goals_from_ros(handle.request)],
        on_feedback=on_feedback,
        on_end=ending.set_result,
        **nav2_messages.round_options(handle.request),
    )

    def finish(status: Status) -> tuple[bool, Any]:
        result = action.Result()
        nav2_messages.fill_round_result(result, handle.request, status, request.missed)
        return status.cause == Cause.ARRIVED, result

    wiring.start(request)
    return Job(ending, partial(wiring.cancel, request), finish)
