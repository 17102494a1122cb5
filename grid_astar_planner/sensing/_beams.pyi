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
    def rays(self, points: Points, heights: Floats) -> tuple[_Indices, Floats, Floats]: ...
    def examine_each(
        self, points: Points, heights: Floats, errors: Floats
    ) -> tuple[Bools, Bools, Bools, Bools, Floats]: ...
    def are_clear(self, points: Points, heights: Floats, shift: float, turn: float) -> Bools: ...

def nearest_per_group(ranges: Floats, group: int, within: float) -> _Indices: ...
