from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

MOVES: tuple[tuple[int, int], ...]
FIELDS_PER_SEARCH: int

class Kernel:
    next_epoch: int
    expansions: int
    def __init__(
        self, costs: NDArray[np.int8], moves: NDArray[np.uint8], half_steps: NDArray[np.int64]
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
        fields: Sequence[NDArray[np.uint32]] = ...,
        expanded: NDArray[np.uint8] | None = ...,
    ) -> bool: ...
    def reached(self) -> NDArray[np.bool_]: ...
    def costs_from_start(self) -> NDArray[np.uint64]: ...
    def path(self) -> NDArray[np.int64]: ...
