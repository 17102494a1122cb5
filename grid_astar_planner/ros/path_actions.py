"""Nav2's two actions that compute a path, for both planner nodes. This needs nav2_msgs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node

from grid_astar_planner.nav2.requests import PathAnswer
from grid_astar_planner.nav2.server import PathServer
from grid_astar_planner.ros import nav2_messages
from grid_astar_planner.ros.actions import Job, JobServer
from grid_astar_planner.ros.conversions import header_now, ros_time_ns, serialize_result
from grid_astar_planner.ros.rclpy_private import with_serialized_results
from grid_astar_planner.wiring.worker import Worker

_RESULT_LIFETIME = 10  # s; a behaviour tree asks for a path each second
_ACTIONS = {
    'compute_path_to_pose': ComputePathToPose,
    'compute_path_through_poses': ComputePathThroughPoses,
}


def serve_paths(
    node: Node,
    server: PathServer,
    worker: Worker,
    on_answer: Callable[[PathAnswer, Any], None] = lambda *_: None,
    is_open: Callable[[], bool] = lambda: True,
) -> list[JobServer]:
    """Plan on the `worker`. `on_answer` gets each answer and its header, unless cancelled."""

    def start(action: Any, handle: ServerGoalHandle) -> Job:
        request = nav2_messages.request_from_ros(handle.request)

        def finish(answer: PathAnswer) -> tuple[bool, Any]:
            result = action.Result()
            if handle.is_cancel_requested:
                return False, result
            nav2_messages.fill_result(result, request, answer)
            on_answer(answer, header := header_now(node, answer.frame))
            if answer.error:
                return False, result
            return True, serialize_result(action, result, answer.poses, header)

        work = worker.submit(lambda: server.compute(request, ros_time_ns(node) * 1e-9))
        return Job(work, request.cancel.set, finish)

    return [
        JobServer(
            node,
            with_serialized_results(action),
            name,
            partial(start, action),
            is_open,
            _RESULT_LIFETIME,
        )
        for name, action in _ACTIONS.items()
    ]
