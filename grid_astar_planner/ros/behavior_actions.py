"""Nav2's actions that drive without a planner, served by the follower. This needs nav2_msgs."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from nav2_msgs import action as actions
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node

from grid_astar_planner.model.messages import frame_of, poses_from_ros, seconds_from_ros
from grid_astar_planner.model.status import Cause, Status
from grid_astar_planner.nav2.behaviors import (
    Behavior,
    BehaviorServer,
    DriveBy,
    FollowPath,
    Goal,
    Progress,
    SpinBy,
)
from grid_astar_planner.ros import nav2_messages
from grid_astar_planner.ros.actions import Job, JobServer
from grid_astar_planner.wiring.bus import Bus


def _path(goal: Any) -> FollowPath:
    return FollowPath(poses_from_ros(goal.path), frame_of(goal.path.header))


def _drive(goal: Any) -> DriveBy:
    return DriveBy(goal.target.x, goal.speed, abs(goal.target.y) + abs(goal.target.z))


def _backup(goal: Any) -> DriveBy:
    distance, speed, sideways = _drive(goal)
    return DriveBy(-abs(distance), -abs(speed), sideways)


_ACTIONS: dict[str, tuple[Any, Callable[[Any], Goal]]] = {
    'follow_path': (actions.FollowPath, _path),
    'spin': (actions.Spin, lambda goal: SpinBy(goal.target_yaw)),
    'backup': (actions.BackUp, _backup),
    'drive_on_heading': (actions.DriveOnHeading, _drive),
}


def serve_behaviors(node: Node, bus: Bus, server: BehaviorServer) -> list[JobServer]:
    def start(name: str, handle: ServerGoalHandle) -> Job:
        (action, read), goal, began = _ACTIONS[name], handle.request, bus.now()
        ending: Future[Status] = Future()

        def on_feedback(progress: Progress) -> None:
            handle.publish_feedback(nav2_messages.progress_to_ros(action.Feedback(), progress))

        def finish(status: Status) -> tuple[bool, Any]:
            result = nav2_messages.fill_behavior_result(action.Result(), status, bus.now() - began)
            return status.cause == Cause.ARRIVED, result

        allowance = 0.0 if name == 'follow_path' else seconds_from_ros(goal.time_allowance)
        behavior = Behavior(read(goal), allowance, on_feedback, ending.set_result)
        server.start(behavior, began)
        return Job(ending, partial(server.cancel, behavior), finish)

    return [
        JobServer(node, action, name, partial(start, name))
        for name, (action, _) in _ACTIONS.items()
    ]
