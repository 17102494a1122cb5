"""Observations that wait for the pose at their stamp, which often arrives after them."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.sensing.observation import Observation

_BACKLOG = 200
_PERIOD = 0.09  # s; a faster sensor's observations are not all taken
_PATIENCE = 1.0  # s for which one scan waits
_OVERDUE = 3.0  # s for which none finds a pose before that is worth telling


class PlacedObservation(NamedTuple):
    """An observation, and the robot's pose halfway through its sweep."""

    beams: Observation
    robot: Pose
    skew: float  # rad by which the robot's turning has displaced the first and the last beam


class ObservationBuffer:
    """Holds each until it can be placed, or for `_PATIENCE`."""

    def __init__(self, localisation: Localisation) -> None:
        self.problem = ''  # why scans have long been going to waste, while they do
        self._localisation = localisation
        self._waiting: deque[Observation] = deque(maxlen=_BACKLOG)
        self._failing_since: float | None = None
        self._taken_at: dict[str, float] = {}  # by source

    def add(self, beams: Observation) -> None:
        if abs(beams.arrival - self._taken_at.get(beams.source, -math.inf)) >= _PERIOD:
            self._taken_at[beams.source] = beams.arrival
            self._waiting.append(beams)

    def take(self, frame: str, now: float) -> Iterator[PlacedObservation]:
        """Yield each scan whose pose in `frame` is known by now."""
        if not self._waiting:
            self._failing_since, self.problem = None, ''
        for _ in range(len(self._waiting)):
            beams = self._waiting.popleft()
            try:
                placed = self._place(beams, frame)
            except LookupError:
                if abs(now - beams.arrival) < _PATIENCE:
                    self._waiting.append(beams)
                self._note_failure(now)
            else:
                self._failing_since, self.problem = None, ''
                yield placed

    def _place(self, beams: Observation, frame: str) -> PlacedObservation:
        stamped = self._localisation.at(frame, beams.stamp)
        if not (beams.stamp and beams.sweep_time):
            return PlacedObservation(beams, stamped, 0.0)
        robot = self._localisation.at(frame, beams.middle)
        return PlacedObservation(beams, robot, abs(robot.relative_to(stamped).yaw))

    def _note_failure(self, now: float) -> None:
        if self._failing_since is None:
            self._failing_since = now
        elif abs(now - self._failing_since) > _OVERDUE:
            self.problem = (
                "no pose is known at the scans' stamps, so the path ignores live obstacles; "
                "check use_sim_time and the lidar's clock"
            )
