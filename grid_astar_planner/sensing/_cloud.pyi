import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Singles = NDArray[np.float32]

def bin_points(
    xs: _Singles,
    ys: _Singles,
    zs: _Singles,
    rotation: _Floats,
    min_ranges: _Floats,
    floor: float,
    floor_slope: float,
    ceiling: float,
    cell_depth: float,
    mid_elevation: float,
    clear_depth: float,
    depths: _Floats,
    cells: _Singles,
) -> float: ...
