"""Scans that wait for the pose at their stamp, which often arrives after them."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from grid_astar_planner.geometry import Pose
from grid_astar_planner.navigation.localisation import Localisation
from grid_astar_planner.safety.beams import Beams
from grid_astar_planner.safety.scan import Scan

_BACKLOG = 20
_PATIENCE = 1.0  # s for which one scan waits
_OVERDUE = 3.0  # s for which none finds a pose before that is worth telling


class PlacedScan(NamedTuple):
    """A scan, and the robot's pose halfway through its sweep."""

    beams: Beams
    robot: Pose
    skew: float  # rad by which the robot's turning has displaced the first and the last beam


class ScanQueue:
    """One thread may add scans while another takes them."""

    def __init__(self, localisation: Localisation) -> None:
        self.problem = ''  # why scans have long been going to waste, while they do
        self._localisation = localisation
        self._waiting: deque[tuple[Scan, Beams, float]] = deque(maxlen=_BACKLOG)
        self._failing_since: float | None = None

    def add(self, scan: Scan, beams: Beams, now: float) -> None:
        self._waiting.append((scan, beams, now))

    def take(self, frame: str, now: float) -> Iterator[PlacedScan]:
        """Yield each scan whose pose in `frame` is known by now."""
        if not self._waiting:
            self._failing_since, self.problem = None, ''
        for _ in range(len(self._waiting)):
            scan, beams, arrival = waiting = self._waiting.popleft()
            try:
                placed = self._place(scan, beams, arrival, frame)
            except LookupError:
                if abs(now - arrival) < _PATIENCE:
                    self._waiting.append(waiting)
                self._note_failure(now)
            else:
                self._failing_since, self.problem = None, ''
                yield placed

    def _place(self, scan: Scan, beams: Beams, arrival: float, frame: str) -> PlacedScan:
        stamped = self._localisation.at(frame, scan.stamp)
        if not (scan.stamp and scan.sweep_time):
            return PlacedScan(beams, stamped, 0.0)
        robot = self._localisation.at(frame, scan.middle(arrival))
        return PlacedScan(beams, robot, abs(robot.relative_to(stamped).yaw))

    def _note_failure(self, now: float) -> None:
        if self._failing_since is None:
            self._failing_since = now
        elif abs(now - self._failing_since) > _OVERDUE:
            self.problem = (
                "no pose is known at the scans' stamps, so the path ignores live obstacles; "
                "check use_sim_time and the lidar's clock"
            )
