from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

class LatticeKernel:
    expansions: int
    def __init__(
        self,
        costs: NDArray[np.int8],
        moves: NDArray[np.uint16],
        cramped: NDArray[np.uint8],
        half_steps: NDArray[np.int64],
        turn_costs: Sequence[int],
    ) -> None: ...
    def prices(self, shifts: NDArray[np.int64]) -> NDArray[np.int64]: ...
    def begin(
        self,
        table: NDArray[np.uint8],
        may_reverse: bool,
        escape: tuple[NDArray[np.uint8], int, int, int] | None = None,
    ) -> None: ...
    def release(self) -> None: ...
    def guide(
        self,
        labels: NDArray[np.uint64],
        epoch: int,
        start: int,
        heuristic: str,
        fields: NDArray[np.uint32] | None,
    ) -> None: ...
    def search(
        self,
        sources: NDArray[np.int64],
        sinks: NDArray[np.int64],
        goal: int,
        *,
        check: Callable[[], None],
        deadline: float,
        heuristic: str,
        weight: float,
        fields: NDArray[np.uint32] | None,
        bound: int | None = None,
        expanded: NDArray[np.uint8] | None = None,
    ) -> int: ...
    def cost_through(self, cell: int, heading: int) -> int | None: ...
    def path(self, cell: int, heading: int) -> tuple[int, NDArray[np.int64]]: ...
