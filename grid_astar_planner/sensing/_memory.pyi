from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Floats, Points
from grid_astar_planner.sensing._beams import Beams
from grid_astar_planner.sensing.lidar_matches import LidarMatches
from grid_astar_planner.sensing.observation import Hits
from grid_astar_planner.sensing.viewpoint import Viewpoint

FLICKER_TIME: float
STANDING_TIME: float
DARK_TIME: float

class SensorMemory:
    def __init__(self, body: Body, radius: float, is_omnidirectional: bool) -> None: ...
    def set_body(self, body: Body) -> None: ...
    def positions(self, only_visible: bool = False) -> Points: ...
    def lidar_matches(self) -> Points: ...
    def clear_by(self, other: SensorMemory) -> None: ...
    def snap_to(self, returns: Points) -> None: ...
    def update(
        self,
        beams: Beams,
        viewpoint: Viewpoint,
        previous: Viewpoint,
        interval: float,
        hits: Hits,
        measured: Floats,
        matches: LidarMatches | None,
    ) -> Floats: ...
