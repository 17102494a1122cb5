import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.geometry import Bools, Floats, Points

_Indices = NDArray[np.intp]

RANGE_NOISE: float
TOUCHING: float

class Beams:
    def __init__(
        self, depths: Floats, origin: complex, first: complex, step: float, near: float, far: float
    ) -> None: ...
    def rays(
        self, places: Points, heights: Floats
    ) -> tuple[_Indices, _Indices, Floats, Floats]: ...
    def examine_each(
        self, places: Points, heights: Floats, asides: Floats
    ) -> tuple[Bools, Bools, Bools, Bools, Floats]: ...
    def run_past(self, places: Points, heights: Floats, slack: float, turn: float) -> Bools: ...

def nearest_of_each(ranges: Floats, group: int, within: float) -> _Indices: ...
