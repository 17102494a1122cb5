from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.windows import Values
from grid_astar_planner.planning.pose_space import Footprint

BLOCK: np.dtype[Any]
MAX_NEARNESS: int

def steering_words(
    start: Sequence[float],
    end: Sequence[float],
    turning_radius: float,
    is_holonomic: bool,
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
        lanes: Floats,
        nearness: Values,
        unit: float,
        blocks: NDArray[Any],
        block_size: int,
        body: Footprint,
        circle_centre: complex,
        circle_radius: float,
        turning_radius: float,
        is_holonomic: bool,
        turning_padding: float,
    ) -> None: ...
    def update_blocks(self, left: int, low: int, right: int, top: int) -> None: ...
    def clearance_at(self, body: Footprint, x: float, y: float, yaw: float) -> float: ...
    def to_body_costs(self, poses: Floats, costs: Floats, min_clearance: float) -> None: ...
    def set_query(
        self,
        check: Callable[[], bool],
        deadline: float,
        may_reverse: bool,
        escape: Footprint,
        start: Sequence[float],
        escape_radius: float,
        starts_blocked: bool,
        wrong_way_weight: float,
    ) -> None: ...
    def start_search(
        self, ends: Sequence[Sequence[float]], roots: Sequence[Floats], scale: float
    ) -> None: ...
    def grow(self) -> Literal['joined', 'stalled', 'failed']: ...
    def frontier(self, side: int, beyond: float) -> tuple[complex, float, float] | None: ...
    def visited(self) -> Floats: ...
    def path(self, smooth: bool, metre: float) -> tuple[Floats, float]: ...
