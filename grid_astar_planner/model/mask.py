"""A grid of zones that comes on a topic of its own, in any frame."""

import copy
import math

import numpy as np

from grid_astar_planner.model.geometry import Floats, Pose, wrap_angle
from grid_astar_planner.model.grid import FREE, OBSTACLE, Grid, check_grid
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.windows import Values

_DRIFT = 0.05  # m by which a mask's frame may move before the mask is placed again


class MaskInput:
    """The newest mask on `topic`."""

    def __init__(self, topic: str, is_required: bool, localisation: Localisation) -> None:
        self._topic, self._is_required, self._localisation = topic, is_required, localisation
        self._mask: tuple[Grid, str] | None = None  # and its frame
        self._placed: Grid | None = None

    def receive(self, mask: Grid, frame: str) -> None:
        """Raise ValueError, and change nothing, if it is malformed."""
        check_grid(mask, frame)
        self._mask, self._placed = (mask.copy(), frame), None

    def placed_in(self, frame: str) -> Grid | None:
        """Return the mask, or raise LookupError. It is one object until it changes or moves."""
        if self._mask is None:
            if self._is_required:
                raise LookupError(
                    f"nothing usable has arrived on {self._topic!r}; start the mask's server, "
                    f'or set require_{self._topic} to false'
                )
            return None
        mask, source = self._mask
        origin = self._localisation.convert(mask.origin, source, frame)
        if self._placed is None or _drift(self._placed, origin) > _DRIFT:
            self._placed = copy.copy(mask)  # a new Grid would check every cell again
            self._placed.origin = origin
        return self._placed


def _drift(mask: Grid, origin: Pose) -> float:
    diagonal = math.hypot(*mask.data.shape) * mask.resolution
    return (
        origin.distance_to(mask.origin) + abs(wrap_angle(origin.yaw - mask.origin.yaw)) * diagonal
    )


def speed_shares(values: Values) -> Floats:
    """Return the share of the top speed that cells of a speed mask allow.

    As in Nav2, 100 sets no limit, so that a mask can be drawn over the walls of a map.
    """
    return np.where((values > FREE) & (values < OBSTACLE), 1 - values / 100, 1.0)
