"""What Nav2's clients ask of a costmap: to clear a part of it, and to read it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.costmap.obstacle_layer import Marks
from grid_astar_planner.model.geometry import Bools, FramedPose, Pose
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.windows import Window

_LOCAL_SIZE = 3.0  # m along the side of Nav2's usual local costmap
# Nav2's raw costs for the published 0 to 100, and lastly for -1.
_RAW_COSTS = np.array([0, *(1 + math.ceil(251 * k / 97) for k in range(98)), 253, 254, 255], 'u1')


@dataclass(frozen=True)
class Region:
    """A square that is `size` m wide, about `centre` or else the robot, or all but that."""

    size: float = math.inf
    centre: FramedPose | None = None
    is_outside: bool = False


class CostmapRequests:
    """Call these on the costmap's thread. They raise LookupError without a map or a pose."""

    def __init__(self, costmap: LayeredCostmap, localisation: Localisation) -> None:
        self._costmap, self._localisation = costmap, localisation

    @property
    def frame(self) -> str:
        return self._costmap.frame

    def clear(self, region: Region, now: float) -> None:
        """Forget the sensors' marks in a region."""
        is_whole = region == Region()
        centre = Pose() if is_whole else self._place(region.centre, now)

        def is_chosen(marks: Marks) -> Bools:
            distances = np.abs(marks['point'] - centre[:2]).max(axis=1)
            half = region.size / 2
            return np.asarray(distances > half if region.is_outside else distances <= half)

        self._costmap.obstacles.forget(is_chosen)

    def whole(self) -> Grid:
        if self._costmap.planner is None:
            raise LookupError('there is no map yet')
        return self._costmap.planner.costmap

    def around_robot(self, now: float) -> Grid:
        grid = self.whole()
        if not grid.contains(cell := grid.cells_at(self._place(None, now)[:2])):
            raise LookupError('the robot is outside the map')
        margin = round(_LOCAL_SIZE / 2 / grid.resolution)
        window = Window.of((1, 1), tuple(cell)).grown(margin, grid.data.shape)
        x, y = grid.to_world(window.corner).tolist()
        return Grid(grid.data[window], grid.resolution, Pose(x, y, grid.origin.yaw))

    def _place(self, given: FramedPose | None, now: float) -> Pose:
        if given is None:
            return self._localisation.current(self.frame, now)
        return self._localisation.convert(*given, self.frame)


def raw_costs(costmap: Grid) -> NDArray[np.uint8]:
    """Return the costs on nav2_costmap_2d's scale of 0 to 255."""
    return _RAW_COSTS[costmap.data]
