from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.windows import Values
from grid_astar_planner.planning.pose_space import Hull

BLOCK: np.dtype[Any]

def steering_words(
    start: Sequence[float],
    end: Sequence[float],
    turning_radius: float,
    slides: bool,
    may_reverse: bool,
) -> list[tuple[list[tuple[float, float, float]], float]]: ...

class PoseKernel:
    expansions: int
    smaller_tree: int
    def __init__(
        self,
        costs: Values,
        moves: NDArray[np.uint16],
        weights: Floats,
        nearness: Values,
        unit: float,
        blocks: NDArray[Any],
        block_size: int,
        hull: Hull,
        hub: complex,
        hub_radius: float,
        turning_radius: float,
        slides: bool,
        turning_padding: float,
    ) -> None: ...
    def pool(self, left: int, low: int, right: int, top: int) -> None: ...
    def room_at(self, hull: Hull, x: float, y: float, yaw: float) -> float: ...
    def reprice(self, poses: Floats, costs: Floats, least_room: float) -> None: ...
    def begin(
        self,
        check: Callable[[], bool],
        deadline: float,
        may_reverse: bool,
        escape: Hull,
        start: Sequence[float],
        escape_radius: float,
        starts_blocked: bool,
    ) -> None: ...
    def plant(
        self, ends: Sequence[Sequence[float]], roots: Sequence[Floats], scale: float
    ) -> None: ...
    def grow(self) -> Literal['joined', 'exhausted', 'stalled', 'gave_up']: ...
    def frontier(self, side: int, beyond: float) -> tuple[complex, float, float] | None: ...
    def visited(self) -> Floats: ...
    def path(self, smooth: bool, metre: float) -> tuple[Floats, float]: ...
