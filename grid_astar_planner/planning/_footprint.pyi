import numpy as np
from numpy.typing import ArrayLike, NDArray

class Footprint:
    cap: float
    radius: float
    def __init__(self, corners: ArrayLike, cap: float) -> None: ...
    def clearances(
        self, costs: NDArray[np.int8], cramped: NDArray[np.uint8], motions: NDArray[np.float64]
    ) -> NDArray[np.float64]: ...
    def table(self, motions: NDArray[np.float64], reach: int) -> NDArray[np.float64]: ...
