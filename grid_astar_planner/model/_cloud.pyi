import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Coordinates = NDArray[np.float32]

def sort_points(
    xs: _Coordinates,
    ys: _Coordinates,
    zs: _Coordinates,
    rotation: _Floats,
    starts: _Floats,
    floor: float,
    floor_slope: float,
    ceiling: float,
    cell_depth: float,
    middle: float,
    harmless: float,
    depths: _Floats,
    cells: _Floats,
) -> float: ...
