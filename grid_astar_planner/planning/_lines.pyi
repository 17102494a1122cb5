import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.geometry import Floats

class Lines:
    def __init__(
        self,
        costs: NDArray[np.int8],
        moves: NDArray[np.uint8],
        weights: Floats,
        ranks: NDArray[np.uint8],
    ) -> None: ...
    def segment_costs(self, xy: Floats) -> Floats: ...
    def first_in_sight(self, x: float, y: float, xy: Floats) -> int: ...
    def pull_taut(self, xy: Floats) -> Floats: ...

def subdivide(xy: Floats, spacing: float) -> Floats: ...
