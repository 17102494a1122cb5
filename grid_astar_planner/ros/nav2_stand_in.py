"""All that the planner node serves so that Nav2's clients work without Nav2. Needs nav2_msgs."""

import contextlib
from typing import Any

from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.srv import ManageLifecycleNodes
from std_srvs.srv import Trigger

from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.nav2.costmap_requests import CostmapRequests
from grid_astar_planner.nav2.server import PathServer
from grid_astar_planner.ros.bus import RosBus
from grid_astar_planner.ros.costmap_services import CostmapServices
from grid_astar_planner.ros.navigate_actions import serve_trips
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.ros.path_actions import serve_paths
from grid_astar_planner.settings.navigation import ServerConfig
from grid_astar_planner.settings.planner import TUNABLE
from grid_astar_planner.wiring.planner import PlannerWiring
from grid_astar_planner.wiring.topics import FOLLOWER_STATUS

_ACTIVE = GetState.Response(current_state=State(id=State.PRIMARY_STATE_ACTIVE, label='active'))
_MANAGER, _LOCALISERS_MANAGER = 'lifecycle_manager_navigation', 'lifecycle_manager_localization'
_RESET = Status(Level.WARN, Cause.CANCELLED, 'navigation was reset')


class Nav2StandIn:
    """Stands in for bt_navigator and planner_server, and with our follower for the rest."""

    def __init__(self, bus: RosBus, wiring: PlannerWiring) -> None:
        self._node, self._wiring, self._has_follower = bus.node, wiring, False
        self._refusal: Any = None  # our service in place of the localiser's manager
        navigator, worker = wiring.navigator, wiring.worker
        config = declare_settings(bus.node, ServerConfig, TUNABLE)
        paths = PathServer(config, wiring.localisation, navigator, worker.take_inputs)
        self.servers = serve_trips(bus.node, wiring) + serve_paths(bus.node, paths, worker)
        requests = CostmapRequests(navigator.costmap, wiring.localisation)
        self._costmaps = CostmapServices(bus, worker, requests)
        self._serve_costmap('global_costmap')
        # BasicNavigator.waitUntilNav2Active asks this.
        bus.node.create_service(GetState, 'bt_navigator/get_state', lambda *_: _ACTIVE)
        bus.subscribe(FOLLOWER_STATUS, lambda *_: self._on_follower())

    def _on_follower(self) -> None:
        """Without our follower, these names may belong to Nav2's controller and its manager."""
        if not self._has_follower:
            self._has_follower = True
            self._serve_costmap('local_costmap')
            self._node.create_service(Trigger, f'{_MANAGER}/is_active', self._on_is_active)
            self._node.create_service(
                ManageLifecycleNodes, f'{_MANAGER}/manage_nodes', self._on_manage
            )

    def _serve_costmap(self, name: str) -> None:
        self._costmaps.serve_clearing(name)
        self._costmaps.serve_reading(name)

    def _on_is_active(self, _: Any, response: Any) -> Any:
        response.success = not self._wiring.navigator.is_paused
        return response

    def _on_manage(self, request: Any, response: Any) -> Any:
        """Obey the buttons Pause, Reset, Resume and Startup of Nav2's RViz panel."""
        holds = request.command in (request.PAUSE, request.RESET)
        response.success = holds or request.command in (request.RESUME, request.STARTUP)
        if request.command == request.RESET:
            self._wiring.worker.post(self._wiring.navigator.end, _RESET)
        if response.success:
            self._wiring.pause(holds)
            self._answer_for_a_missing_manager()
        return response

    def _answer_for_a_missing_manager(self) -> None:
        """Refuse the panel's calls to the localiser's manager, if there is no such node.

        Each of those buttons leaves a thread waiting for it. The panel has one thread per core,
        and once all of them wait, its Cancel does nothing.
        """
        node = self._node
        manager = _LOCALISERS_MANAGER, node.get_namespace()
        is_missing = manager not in node.get_node_names_and_namespaces()
        if is_missing and not self._refusal:
            with contextlib.suppress(RuntimeError):  # an SROS2 policy may forbid it
                self._refusal = node.create_service(
                    ManageLifecycleNodes, f'{_LOCALISERS_MANAGER}/manage_nodes', lambda _, no: no
                )
        elif self._refusal and not is_missing:
            node.destroy_service(self._refusal)
            self._refusal = None
