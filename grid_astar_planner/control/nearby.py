"""The follower's obstacles: the latest scans, and remembered points that a sensor cannot see."""

import numpy as np

from grid_astar_planner.model.geometry import Floats, Pose, as_xy
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sensing.memory import ObstacleMemory
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.range import RangeObservation
from grid_astar_planner.sensing.viewpoint import Viewpoint

_SCAN_LIFETIME = 1.0  # s; by then the watchdog has stopped the robot for a stale scan
_RADIUS = 2.0  # m within which hits are remembered


class NearbyObstacles:
    """Points in the robot's frame, from any number of sensors."""

    def __init__(self, robot: Robot) -> None:
        self._memory = ObstacleMemory(robot, robot.body.radius + _RADIUS)
        self._scans: dict[str, tuple[float, Floats]] = {}
        self.scan_period = 0.0  # s; the latest lidar's sweep time, or 0 if it gives none

    def on_observation(self, observation: Observation, robot: Pose | None) -> None:
        """Take an observation, with the robot's latest pose if that is known.

        A localiser's pose is noisy, so a lidar's memory is used only inside its minimum range,
        and a range sensor's not at all.
        """
        is_range = isinstance(observation, RangeObservation)
        if not (observation.cloud_data or is_range):
            self.scan_period = observation.sweep_time
        if robot is None:
            self._memory.clear()
        if robot is None or is_range:
            self._scans[observation.source] = observation.earliest_time, observation.points()
            return
        known = self._memory.update(observation, Viewpoint(robot))
        if not observation.cloud_data:
            known.remembered[known.remembered > observation.range_min] = np.inf
        (beams,) = np.isfinite(ranges := known.ranges).nonzero()
        points = observation.origin + observation.direction_of(beams) * ranges[beams]
        self._scans[observation.source] = observation.earliest_time, as_xy(points)

    def forget(self) -> None:
        """Keep only the latest scans."""
        self._memory.clear()

    def latest(self, now: float) -> tuple[Floats, float]:
        """Return the points of all recent scans, and how old the oldest is."""
        fresh = [scan for scan in self._scans.values() if abs(now - scan[0]) < _SCAN_LIFETIME]
        points = np.concatenate([np.empty((0, 2)), *(points for _, points in fresh)])
        return points, now - min([now, *(stamp for stamp, _ in fresh)])
