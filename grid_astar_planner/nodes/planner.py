"""The planner node."""

import contextlib
from functools import partial

from std_srvs.srv import SetBool, Trigger

from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.ros.actions import JobServer, send_last_results
from grid_astar_planner.ros.bus import RosBus
from grid_astar_planner.ros.parameters import allow_tuning, declare_settings
from grid_astar_planner.ros.qos import PollingNode
from grid_astar_planner.ros.running import fastest_executor, run_node
from grid_astar_planner.settings.navigation import NavigatorConfig
from grid_astar_planner.settings.planner import TUNABLE
from grid_astar_planner.wiring.planner import PlannerWiring
from grid_astar_planner.wiring.preparing import FieldPreparer


class PlannerNode(PollingNode):
    """The planner's wiring, its actions and services, and a thread that prepares the heuristic."""

    def __init__(self) -> None:
        super().__init__('planner')
        config = declare_settings(self, NavigatorConfig, TUNABLE)
        bus = RosBus(self).listen_to_tf()
        self._wiring = PlannerWiring(bus, config, self._prepare)
        self._preparer = FieldPreparer(self._wiring.navigator.costmap)
        tune = partial(self._wiring.worker.post, self._wiring.navigator.costmap.tune)
        allow_tuning(self, config.planner, tune, aliases={})
        self._actions: list[JobServer] = []
        with contextlib.suppress(ImportError):  # nav2_msgs is optional
            from grid_astar_planner.ros.nav2_stand_in import Nav2StandIn

            self._actions = Nav2StandIn(bus, self._wiring).servers
        self.create_service(SetBool, 'planner/pause', self._on_pause)
        self.create_service(Trigger, 'planner/clear_obstacles', self._on_clear)

    def destroy_node(self) -> None:
        navigator, worker = self._wiring.navigator, self._wiring.worker
        worker.post(navigator.end, Status(Level.WARN, Cause.EXITED, 'the planner is not running'))
        worker.close()
        self._preparer.close()
        send_last_results(self, self._actions)
        super().destroy_node()

    def _on_pause(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        self._wiring.pause(request.data)
        return SetBool.Response(success=True, message='paused' if request.data else 'resumed')

    def _on_clear(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._wiring.clear_obstacles()
        return Trigger.Response(success=True)

    def _prepare(self) -> None:
        trip = self._wiring.navigator.trip
        self._preparer.update(trip.goals[0] if trip else None)


def main() -> None:
    run_node(PlannerNode, fastest_executor)


if __name__ == '__main__':
    main()
