import numpy as np
from numpy.typing import NDArray

def stamp_obstacles(
    obstacles: NDArray[np.uint8],
    stamp: NDArray[np.int8],
    out: NDArray[np.int8],
    out_row: int,
    out_col: int,
) -> None: ...
