"""The planner_server node: Nav2's planning actions and services."""

from functools import partial
from threading import Event
from typing import Any

from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from nav2_msgs.srv import ClearEntireCostmap, IsPathValid
from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn

from grid_astar_planner.navigation.background import Preparer, Worker
from grid_astar_planner.navigation.server import PathServer
from grid_astar_planner.ros import nav2_messages
from grid_astar_planner.ros.conversions import header_now, seconds_now
from grid_astar_planner.ros.lifecycle import ManagedNode
from grid_astar_planner.ros.map_topics import CostmapPublisher, feed_map
from grid_astar_planner.ros.memory import release_large_arrays
from grid_astar_planner.ros.nav2_tasks import Nav2Tasks
from grid_astar_planner.ros.offloading import Offloader
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.ros.paths import serialize_path
from grid_astar_planner.ros.result_paths import PathMaker
from grid_astar_planner.ros.running import run_node
from grid_astar_planner.ros.sensing import Sensing
from grid_astar_planner.ros.status import StatusPublisher, WatchdogStatus, subscribe_to_watchdog
from grid_astar_planner.safety.verdict import Level
from grid_astar_planner.settings.server import ServerConfig

_PERIOD = 0.1  # s
_RESULT_LIFETIME = 10  # s
_ACTIONS = {
    'compute_path_to_pose': ComputePathToPose,
    'compute_path_through_poses': ComputePathThroughPoses,
}
# Ours goes where Nav2's RViz looks, unless a costmap of Nav2's is there already.
_COSTMAP_TOPICS = {'occupancy': 'global_costmap/costmap', 'costmap': 'planner/costmap'}


class PlannerServerNode(ManagedNode):
    """Feeds a `PathServer` from topics, and has it answer requests on a thread."""

    def __init__(self) -> None:
        super().__init__('planner_server')
        config = declare_settings(self, ServerConfig)
        sensing = Sensing(self, config)
        self._server = server = PathServer(
            config, sensing.localisation, partial(seconds_now, self)
        )
        self._cancels: dict[bytes, Event] = {}  # of the requests under way, by their id
        self._paths, self._nav2 = PathMaker(), Nav2Tasks(self)

        self._plan = self.create_publisher(Path, 'plan', 1)
        self._status = StatusPublisher(self, 'planner/status')
        self._costmap = CostmapPublisher(self, _COSTMAP_TOPICS[config.map_kind], server.map)
        self._preparer, self._offloader = Preparer(server.map), Offloader(self)
        self._refresher = Worker(partial(server.refresh, self._after_refresh))

        feed_map(self, server.map, sensing, self._refresher.wake, self._refuse)
        subscribe_to_watchdog(self, self._on_watchdog)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_PERIOD, self._refresher.wake, clock=steady)
        self.create_timer(_PERIOD, self._nav2.tick, clock=steady)
        self.create_service(
            ClearEntireCostmap, 'global_costmap/clear_entirely_global_costmap', self._on_clear
        )
        self.create_service(
            IsPathValid, 'is_path_valid', self._on_check, callback_group=ReentrantCallbackGroup()
        )
        for name, action in _ACTIONS.items():
            ActionServer(
                self,
                action,
                name,
                partial(self._execute, action),
                goal_callback=self._on_goal,
                cancel_callback=self._on_cancel,
                result_timeout=_RESULT_LIFETIME,
            )
        self._status.publish(Level.OK, 'inactive: waiting for the lifecycle manager')

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._status.publish(Level.OK, 'idle: waiting for a request')
        return super().on_activate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._server.map.on_clear()
        return super().on_cleanup(state)

    def stop_work(self) -> None:
        for cancel in self._cancels.values():
            cancel.set()
        self._status.publish(Level.OK, 'inactive: waiting for the lifecycle manager')
        super().stop_work()

    def destroy_node(self) -> None:
        self.stop_work()
        for worker in (self._offloader, self._refresher, self._preparer):
            worker.close()
        super().destroy_node()

    def _after_refresh(self) -> None:
        self._preparer.update(self._server.repeated_goal)
        self._costmap.update()

    def _refuse(self, what: str, error: Exception) -> None:
        self._status.publish(Level.WARN, f'bad {what}: {error}')

    def _on_watchdog(self, status: WatchdogStatus) -> None:
        latched = status.level == Level.ERROR
        self._nav2.on_watchdog(latched, status.last_reset_ns)
        self._server.latch = status.cause if latched else None

    def _on_goal(self, _: object) -> GoalResponse:
        return GoalResponse.ACCEPT if self.active else GoalResponse.REJECT

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        if cancel := self._cancels.get(bytes(handle.goal_id.uuid)):
            cancel.set()
        return CancelResponse.ACCEPT

    async def _execute(self, action: Any, handle: ServerGoalHandle) -> Any:
        request, key = nav2_messages.request_from_ros(handle.request), bytes(handle.goal_id.uuid)
        self._cancels[key] = request.cancel
        if handle.is_cancel_requested or not self.active:
            request.cancel.set()
        answer = await self._offloader.run(partial(self._server.compute, request))
        del self._cancels[key]

        result = action.Result()
        if handle.is_cancel_requested:
            handle.canceled()
            return result
        nav2_messages.fill_result(result, request, answer)
        self._status.publish(answer.level, answer.summary)
        if answer.error:
            handle.abort()
            return result
        header = header_now(self, answer.frame)
        result.path = self._paths.path(answer.poses, header)
        if self._plan.get_subscription_count():
            self._plan.publish(serialize_path(answer.poses, header))
        handle.succeed()
        return result

    async def _on_check(self, request: Any, response: Any) -> Any:
        try:
            check = partial(self._server.check, nav2_messages.check_from_ros(request))
            nav2_messages.fill_validity(response, request, await self._offloader.run(check))
        except (ValueError, LookupError) as error:
            self._refuse('path', error)
        return response

    def _on_clear(self, _: object, response: Any) -> Any:
        self._server.map.on_clear()
        nav2_messages.confirm(response)
        return response


def main() -> None:
    release_large_arrays()
    run_node(PlannerServerNode)


if __name__ == '__main__':
    main()
