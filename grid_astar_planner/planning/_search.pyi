from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

class Kernel:
    next_epoch: int
    expansions: int
    def __init__(
        self, costs: NDArray[np.int8], moves: NDArray[np.uint16], half_steps: NDArray[np.int64]
    ) -> None: ...
    def search(
        self,
        start: int,
        goal: int,
        *,
        check: Callable[[], None],
        deadline: float,
        heuristic: str = ...,
        weight: float = ...,
        fields: NDArray[np.uint32] | None = ...,
        expanded: NDArray[np.uint8] | None = ...,
    ) -> bool: ...
    def reached(self) -> NDArray[np.bool_]: ...
    def costs_from_start(self) -> NDArray[np.uint64]: ...
    def write_capped_costs(self, out: NDArray[np.uint32]) -> None: ...
    def path(self) -> NDArray[np.int64]: ...
