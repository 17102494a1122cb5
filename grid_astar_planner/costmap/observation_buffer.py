"""Observations that wait for the pose at their stamp, which often arrives after them."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.sensing.observation import Observation

_BACKLOG = 200
_MAX_WAIT = 1.0  # s for which an observation waits for its pose
_WARN_AFTER = 3.0  # s without a pose for any observation, after which `problem` is set


class PlacedObservation(NamedTuple):
    """An observation, and the robot's pose halfway through its sweep."""

    observation: Observation
    robot: Pose
    skew: float  # rad by which the robot's turning has displaced the first and the last beam


class ObservationBuffer:
    """Holds each observation until its pose is known, or for at most `_MAX_WAIT`."""

    def __init__(self, localisation: Localisation) -> None:
        self.problem = ''  # why observations are being dropped, or ''
        self._localisation = localisation
        self._waiting: deque[Observation] = deque(maxlen=_BACKLOG)
        self._failing_since: float | None = None

    def add(self, observation: Observation) -> None:
        self._waiting.append(observation)

    def take(self, frame: str, now: float) -> Iterator[PlacedObservation]:
        """Yield each observation whose pose in `frame` is known by now."""
        if not self._waiting:
            self._failing_since, self.problem = None, ''
        for _ in range(len(self._waiting)):
            observation = self._waiting.popleft()
            try:
                placed = self._place(observation, frame)
            except LookupError:
                if abs(now - observation.arrival) < _MAX_WAIT:
                    self._waiting.append(observation)
                self._note_failure(now)
            else:
                self._failing_since, self.problem = None, ''
                yield placed

    def _place(self, observation: Observation, frame: str) -> PlacedObservation:
        stamped = self._localisation.at(frame, observation.stamp)
        if not (observation.stamp and observation.sweep_time):
            return PlacedObservation(observation, stamped, 0.0)
        robot = self._localisation.at(frame, observation.mid_sweep_time)
        return PlacedObservation(observation, robot, abs(robot.relative_to(stamped).yaw))

    def _note_failure(self, now: float) -> None:
        if self._failing_since is None:
            self._failing_since = now
        elif abs(now - self._failing_since) > _WARN_AFTER:
            self.problem = (
                "no pose is known at the scans' stamps, so the path ignores live obstacles; "
                "check use_sim_time and the lidar's clock"
            )
