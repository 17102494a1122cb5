"""A keepout or speed mask: a grid that arrives on its own topic, in any frame."""

import copy
import math

import numpy as np

from grid_astar_planner.model.geometry import Floats, Pose, wrap_angle
from grid_astar_planner.model.grid import FREE, OBSTACLE, Grid, check_grid
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.windows import Values

_MAX_DRIFT = 0.05  # m by which a mask's frame may move before the mask is transformed again


class MaskInput:
    """The newest mask on `topic`."""

    def __init__(self, topic: str, is_required: bool, localisation: Localisation) -> None:
        self._topic, self._is_required, self._localisation = topic, is_required, localisation
        self._mask: tuple[Grid, str] | None = None  # and its frame
        self._transformed: Grid | None = None

    def receive(self, mask: Grid, frame: str) -> None:
        """Take a new mask. If it is malformed, raise ValueError and keep the old one."""
        check_grid(mask, frame)
        self._mask, self._transformed = (mask.copy(), frame), None

    def placed_in(self, frame: str) -> Grid | None:
        """Return the mask, the same object until it changes or moves, or raise LookupError."""
        if self._mask is None:
            if self._is_required:
                raise LookupError(
                    f"nothing usable has arrived on {self._topic!r}; start the mask's server, "
                    f'or set require_{self._topic} to false'
                )
            return None
        mask, source = self._mask
        origin = self._localisation.convert(mask.origin, source, frame)
        if self._transformed is None or _drift(self._transformed, origin) > _MAX_DRIFT:
            self._transformed = copy.copy(mask)  # a new Grid would check every cell again
            self._transformed.origin = origin
        return self._transformed


def _drift(mask: Grid, origin: Pose) -> float:
    diagonal = math.hypot(*mask.data.shape) * mask.resolution
    turn = abs(wrap_angle(origin.yaw - mask.origin.yaw))
    return origin.distance_to(mask.origin) + turn * diagonal


def speed_fractions(values: Values) -> Floats:
    """Return the fraction of the top speed that each cell of a speed mask allows.

    As in Nav2, 100 sets no limit, so that a mask can be drawn over the walls of a map.
    """
    return np.where((values > FREE) & (values < OBSTACLE), 1 - values / 100, 1.0)
