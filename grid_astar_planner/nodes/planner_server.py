"""The planner_server node: Nav2's planning actions and services."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from nav2_msgs.srv import ClearEntireCostmap, IsPathValid
from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.nav2.requests import CLEAR_SERVICE, PathAnswer, PathRequest
from grid_astar_planner.nav2.server import PathServer
from grid_astar_planner.ros import nav2_messages
from grid_astar_planner.ros.bus import RosBus
from grid_astar_planner.ros.conversions import header_now, serialize_path, serialize_result
from grid_astar_planner.ros.lifecycle import ManagedNode
from grid_astar_planner.ros.nav2_goals import goal_canceller
from grid_astar_planner.ros.nav2_parameters import allow_nav2_tuning
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.ros.rclpy_private import with_serialized_results
from grid_astar_planner.ros.running import fastest_executor, run_node, serve_later
from grid_astar_planner.settings.navigation import ServerConfig
from grid_astar_planner.settings.planner import TUNABLE
from grid_astar_planner.wiring.bus import localise, subscribe_to_watchdog
from grid_astar_planner.wiring.planner import PERIOD, CostmapWiring, PlannerStatusPublisher
from grid_astar_planner.wiring.preparing import FieldPreparer
from grid_astar_planner.wiring.topics import COSTMAP, FOOTPRINT, PLAN, Header

_INACTIVE = Status(Level.OK, Cause.INACTIVE, 'waiting for the lifecycle manager')
_RESULT_LIFETIME = 10  # s
_ACTIONS = {
    'compute_path_to_pose': ComputePathToPose,
    'compute_path_through_poses': ComputePathThroughPoses,
}
# By map_kind. Our costmap takes the topic that Nav2's RViz shows, unless we plan on Nav2's own.
_COSTMAP_TOPICS = {'occupancy': 'global_costmap/costmap', 'costmap': 'planner/costmap'}


class PlannerServerNode(ManagedNode):
    """Serves a `PathServer`, which with its costmap and trips belongs to the worker's thread."""

    def __init__(self) -> None:
        super().__init__('planner_server')
        config = declare_settings(self, ServerConfig, TUNABLE)
        self._bus = bus = RosBus(self).listen_to_tf()
        self._server = server = PathServer(config, localise(bus, config))
        self._jobs: dict[bytes, tuple[PathRequest, Future[PathAnswer]]] = {}  # by goal id
        self._canceller = goal_canceller(self)
        self._preparer = FieldPreparer(server.costmap)
        self._worker = worker = bus.worker(self._step)

        self._plan = self.create_publisher(Path, PLAN.name, 1)
        self._status = PlannerStatusPublisher(bus, lambda: server.costmap.frame)
        output = replace(COSTMAP, name=_COSTMAP_TOPICS[config.planner.map_kind])
        self._costmap = CostmapWiring(
            bus, server.costmap, server.on_load, output, worker, self._refuse, worker.wake
        )
        allow_nav2_tuning(self, config, partial(worker.post, server.costmap.tune))
        self._clear_nav2_costmap = self.create_client(
            ClearEntireCostmap, 'global_costmap/clear_entirely_costmap'
        )
        bus.subscribe(FOOTPRINT, partial(worker.post, self._take_footprint))
        subscribe_to_watchdog(bus, self._on_watchdog)
        bus.every(PERIOD, worker.wake)
        bus.every(PERIOD, self._canceller.tick)
        self.create_service(ClearEntireCostmap, f'global_costmap/{CLEAR_SERVICE}', self._on_clear)
        serve_later(
            self, IsPathValid, 'is_path_valid', lambda *call: worker.submit(self._validate, *call)
        )
        for name, action in _ACTIONS.items():
            ActionServer(
                self,
                with_serialized_results(action),
                name,
                partial(self._send_result, action),
                goal_callback=self._on_goal,
                handle_accepted_callback=self._on_accepted,
                cancel_callback=self._on_cancel,
                result_timeout=_RESULT_LIFETIME,
            )
        self._status.publish(_INACTIVE)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._status.publish(Status(Level.OK, Cause.IDLE, 'waiting for a request'))
        return super().on_activate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._worker.post(self._server.costmap.obstacles.clear)
        return super().on_cleanup(state)

    def stop_work(self) -> None:
        for request, _ in self._jobs.values():
            request.cancel.set()
        self._status.publish(_INACTIVE)
        super().stop_work()

    def destroy_node(self) -> None:
        self.stop_work()
        for worker in (self._worker, self._preparer):
            worker.close()
        super().destroy_node()

    def _step(self) -> None:
        self._server.update(self._bus.now())
        self._preparer.update(self._server.repeated_goal)
        self._costmap.publish()

    def _refuse(self, cause: Cause, error: Exception) -> None:
        self._status.publish(Status(Level.WARN, cause, str(error)))

    def _take_footprint(self, corners: Floats, header: Header) -> None:
        try:
            self._server.on_footprint(corners, header.frame, header.stamp)
        except ValueError as error:
            self._refuse(Cause.BAD_LOAD, error)

    def _on_watchdog(self, state: WatchdogState) -> None:
        self._canceller.on_watchdog(state)
        self._worker.post(self._server.on_watchdog, state)

    def _on_goal(self, _: object) -> GoalResponse:
        return GoalResponse.ACCEPT if self.active else GoalResponse.REJECT

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        if job := self._jobs.get(bytes(handle.goal_id.uuid)):
            request, _ = job
            request.cancel.set()
        return CancelResponse.ACCEPT

    def _on_accepted(self, handle: ServerGoalHandle) -> None:
        """Plan on the worker's thread. Executing the goal afterwards only sends the result."""
        request = nav2_messages.request_from_ros(handle.request)
        work = self._worker.submit(lambda: self._server.compute(request, self._bus.now()))
        self._jobs[bytes(handle.goal_id.uuid)] = request, work
        work.add_done_callback(lambda _: self.executor.create_task(handle.execute))

    def _send_result(self, action: Any, handle: ServerGoalHandle) -> Any:
        request, work = self._jobs.pop(bytes(handle.goal_id.uuid))
        answer, result = work.result(), action.Result()
        if handle.is_cancel_requested:
            handle.canceled()
            return result
        nav2_messages.fill_result(result, request, answer)
        if self.active:
            self._status.publish(answer.status)
        if answer.error:
            handle.abort()
            return result
        header = header_now(self, answer.frame)
        if self._plan.get_subscription_count():
            self._plan.publish(serialize_path(answer.poses, header))
        handle.succeed()
        return serialize_result(action, result, answer.poses, header)

    def _validate(self, request: Any, response: Any) -> Any:
        try:
            invalid = self._server.check(nav2_messages.check_from_ros(request), self._bus.now())
            nav2_messages.fill_validity(response, request, invalid)
        except (ValueError, LookupError) as error:
            self._refuse(Cause.BAD_PATH, error)
        return response

    def _on_clear(self, request: Any, response: Any) -> Any:
        # Nav2's standalone costmap does not have the usual service name, so pass the call on.
        if self._clear_nav2_costmap.service_is_ready():
            self._clear_nav2_costmap.call_async(request)
        self._worker.post(self._server.costmap.obstacles.clear)
        nav2_messages.set_success(response)
        return response


def main() -> None:
    run_node(PlannerServerNode, fastest_executor)


if __name__ == '__main__':
    main()
