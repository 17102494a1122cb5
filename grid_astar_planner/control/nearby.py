"""What the follower steers round: the latest scans, and what has come too near for them."""

from collections import defaultdict

import numpy as np

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Floats, Pose, as_xy
from grid_astar_planner.people.movers import NO_MOVERS
from grid_astar_planner.safety.cloud_memory import CloudMemory
from grid_astar_planner.safety.memory import ObstacleMemory, Snapshot
from grid_astar_planner.safety.motion import STANDSTILL, Whereabouts
from grid_astar_planner.sensing.observation import Observation

_SCAN_LIFETIME = 1.0  # s; the watchdog has long stopped the robot by then
_APPROACH = 0.5  # m outside range_min from which hits are followed in


class NearbyObstacles:
    """Points in the robot's frame, from any number of sensors."""

    def __init__(self, body: Body) -> None:
        self.movers = NO_MOVERS  # as the watchdog last reported them
        self._body = body
        self._scans: dict[str, tuple[float, Floats]] = {}
        self._memories: dict[str, ObstacleMemory] = {}
        self._volumes: dict[str, CloudMemory] = defaultdict(lambda: CloudMemory(0.0))

    def on_observation(self, beams: Observation, robot: Pose | None) -> None:
        """Take a scan, with the robot's latest pose if that is known."""
        topic, stamp = beams.source, beams.earliest
        points, ring = beams.points(), beams.range_min + abs(beams.origin)
        if robot is None:
            self._memories.pop(topic, None)
            self._volumes.pop(topic, None)
        elif beams.volume:
            cloud = Snapshot(beams, stamp, Whereabouts(robot, robot), STANDSTILL)
            points = np.vstack((points, as_xy(self._volumes[topic].update(cloud, self.movers))))
        elif ring > self._body.radius:
            memory = self._memories.setdefault(topic, ObstacleMemory(self._body, ring + _APPROACH))
            lost = memory.update(
                Snapshot(beams, stamp, Whereabouts(robot, robot), STANDSTILL), self.movers
            )
            points = np.vstack(
                (points, as_xy(lost[np.abs(lost - beams.origin) < beams.range_min]))
            )
        self._scans[topic] = stamp, points

    def latest(self, now: float) -> tuple[Floats, float]:
        """Return the points of all recent scans, and how old the oldest is."""
        fresh = [scan for scan in self._scans.values() if abs(now - scan[0]) < _SCAN_LIFETIME]
        points = np.concatenate([np.empty((0, 2)), *(points for _, points in fresh)])
        return points, now - min([now, *(stamp for stamp, _ in fresh)])
