"""The planner_server node: Nav2's planning actions and services."""

from dataclasses import replace
from functools import partial
from typing import Any

from nav2_msgs.srv import IsPathValid
from nav_msgs.msg import Path
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.nav2.costmap_requests import CostmapRequests
from grid_astar_planner.nav2.requests import PathAnswer
from grid_astar_planner.nav2.server import PathServer
from grid_astar_planner.ros import nav2_messages
from grid_astar_planner.ros.bus import RosBus
from grid_astar_planner.ros.conversions import serialize_path
from grid_astar_planner.ros.costmap_services import CostmapServices
from grid_astar_planner.ros.lifecycle import ManagedNode
from grid_astar_planner.ros.nav2_feedback import FinalFeedback
from grid_astar_planner.ros.nav2_goals import TripStatuses, goal_canceller
from grid_astar_planner.ros.nav2_parameters import allow_nav2_tuning
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.ros.path_actions import serve_paths
from grid_astar_planner.ros.running import fastest_executor, run_node, serve_later
from grid_astar_planner.settings.navigation import ServerConfig
from grid_astar_planner.settings.planner import TUNABLE
from grid_astar_planner.wiring.bus import localise, subscribe_to_watchdog
from grid_astar_planner.wiring.planner import PERIOD, CostmapWiring, PlannerStatusPublisher
from grid_astar_planner.wiring.preparing import FieldPreparer
from grid_astar_planner.wiring.topics import COSTMAP, FOOTPRINT, PLAN, Header

_INACTIVE = Status(Level.OK, Cause.INACTIVE, 'waiting for the lifecycle manager')
# By map_kind. Our costmap takes the topic that Nav2's RViz shows, unless we plan on Nav2's own.
_COSTMAP_TOPICS = {'occupancy': 'global_costmap/costmap', 'costmap': 'planner/costmap'}


class PlannerServerNode(ManagedNode):
    """Serves a `PathServer`, which with its costmap and trips belongs to the worker's thread."""

    def __init__(self) -> None:
        super().__init__('planner_server')
        config = declare_settings(self, ServerConfig, TUNABLE)
        self._bus = bus = RosBus(self).listen_to_tf()
        localisation = localise(bus, config)
        self._server = server = PathServer(config, localisation)
        trips = TripStatuses(self)
        self._canceller = goal_canceller(self, trips)
        self._final_feedback = FinalFeedback(self, trips)
        self._preparer = FieldPreparer(server.costmap)
        self._worker = worker = bus.worker(self._step)

        self._plan = self.create_publisher(Path, PLAN.name, 1)
        self._status = PlannerStatusPublisher(bus, lambda: server.costmap.frame)
        output = replace(COSTMAP, name=_COSTMAP_TOPICS[config.planner.map_kind])
        self._costmap = CostmapWiring(
            bus, server.costmap, server.on_load, output, worker, self._refuse, worker.wake
        )
        allow_nav2_tuning(self, config, partial(worker.post, server.costmap.tune))
        bus.subscribe(FOOTPRINT, partial(worker.post, self._take_footprint))
        subscribe_to_watchdog(bus, self._on_watchdog)
        bus.every(PERIOD, worker.wake)
        bus.every(PERIOD, self._follow_nav2_goals)
        services = CostmapServices(bus, worker, CostmapRequests(server.costmap, localisation))
        services.serve_clearing('global_costmap', has_nav2_costmap=True)
        serve_later(
            self, IsPathValid, 'is_path_valid', lambda *call: worker.submit(self._validate, *call)
        )
        self._actions = serve_paths(self, server, worker, self._on_answer, lambda: self.active)
        self._status.publish(_INACTIVE)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._status.publish(Status(Level.OK, Cause.IDLE, 'waiting for a request'))
        return super().on_activate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._worker.post(self._server.costmap.obstacles.clear)
        return super().on_cleanup(state)

    def stop_work(self) -> None:
        for action in self._actions:
            for job in action.jobs.values():
                job.cancel()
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

    def _follow_nav2_goals(self) -> None:
        self._canceller.tick()
        self._final_feedback.tick()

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

    def _on_answer(self, answer: PathAnswer, header: Any) -> None:
        if self.active:
            self._status.publish(answer.status)
        if not answer.error and self._plan.get_subscription_count():
            self._plan.publish(serialize_path(answer.poses, header))

    def _validate(self, request: Any, response: Any) -> Any:
        try:
            invalid = self._server.check(nav2_messages.check_from_ros(request), self._bus.now())
            nav2_messages.fill_validity(response, request, invalid)
        except (ValueError, LookupError) as error:
            self._refuse(Cause.BAD_PATH, error)
        return response


def main() -> None:
    run_node(PlannerServerNode, fastest_executor)


if __name__ == '__main__':
    main()
