"""The services of Nav2's costmaps, on our one costmap. This needs nav2_msgs."""

import array
from functools import partial
from typing import Any

from nav2_msgs import srv

from grid_astar_planner.model.grid import Grid
from grid_astar_planner.nav2.costmap_requests import CostmapRequests, Region, raw_costs
from grid_astar_planner.ros import nav2_messages
from grid_astar_planner.ros.bus import RosBus
from grid_astar_planner.ros.conversions import header_now, pose_to_ros
from grid_astar_planner.ros.running import serve_later
from grid_astar_planner.wiring.worker import Worker

# Each type, how Nav2's name for it begins, and the name that BasicNavigator calls instead.
_CLEARING = (
    ('ClearEntireCostmap', 'clear_entirely', None),
    ('ClearCostmapExceptRegion', 'clear_except', 'clear_costmap_except_region'),
    ('ClearCostmapAroundRobot', 'clear_around', 'clear_costmap_around_robot'),
    ('ClearCostmapAroundPose', 'clear_around_pose', 'clear_costmap_around_pose'),
)


class CostmapServices:
    """The `worker` owns the costmap. A `name` is 'global_costmap' or 'local_costmap'."""

    def __init__(self, bus: RosBus, worker: Worker, requests: CostmapRequests) -> None:
        self._bus, self._worker, self._requests = bus, worker, requests

    def serve_clearing(self, name: str, *, has_nav2_costmap: bool = False) -> None:
        """Nav2's standalone costmap does not have the usual names, so pass each call on to it."""
        node = self._bus.node
        for kind, verb, alias in _CLEARING:
            if service := getattr(srv, kind, None):  # not every distribution has each
                theirs = has_nav2_costmap and node.create_client(service, f'{name}/{verb}_costmap')
                for own in filter(None, [f'{verb}_{name}', alias]):
                    node.create_service(service, f'{name}/{own}', partial(self._on_clear, theirs))

    def serve_reading(self, name: str) -> None:
        start = partial(self._worker.submit, self._read, name)
        serve_later(self._bus.node, srv.GetCostmap, f'{name}/get_costmap', start)

    def _on_clear(self, nav2_client: Any, request: Any, response: Any) -> Any:
        """Answer at once, even during a search: a behaviour tree waits only 20 ms."""
        if nav2_client and nav2_client.service_is_ready():
            nav2_client.call_async(request)
        self._worker.post(self._clear, nav2_messages.region_from_ros(request))
        nav2_messages.set_success(response)
        return response

    def _clear(self, region: Region) -> None:
        try:
            self._requests.clear(region, self._bus.now())
        except LookupError as error:
            self._bus.warn(f'the costmap was not cleared: {error}')

    def _read(self, name: str, _: Any, response: Any) -> Any:
        requests, is_local = self._requests, name == 'local_costmap'
        try:
            grid = requests.around_robot(self._bus.now()) if is_local else requests.whole()
            response.map.header = header_now(self._bus.node, requests.frame)
            _fill_costmap(response.map, grid)
        except LookupError as error:
            self._bus.warn(f'{name}/get_costmap has nothing to give: {error}')
        return response


def _fill_costmap(message: Any, grid: Grid) -> None:
    info = message.metadata
    info.size_y, info.size_x = grid.data.shape
    info.layer, info.resolution, info.origin = 'master', grid.resolution, pose_to_ros(grid.origin)
    info.map_load_time = info.update_time = message.header.stamp
    message.data = array.array('B', raw_costs(grid).tobytes())
