"""Obstacles near the robot, remembered for as long as the sensors cannot show them again."""

from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Floats, as_points
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sensing._beams import Beams
from grid_astar_planner.sensing._memory import SensorMemory
from grid_astar_planner.sensing.lidar_matches import find_lidar_matches
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.range import RangeObservation
from grid_astar_planner.sensing.range_memory import RangeMemory
from grid_astar_planner.sensing.viewpoint import Viewpoint

_CAMERA_RADIUS = 3.0  # m; a low camera loses sight of a table top that far ahead


class KnownRanges(NamedTuple):
    """For each beam of a full turn, the range of the nearest obstacle, or inf."""

    measured: Floats  # NaN for an invalid beam or an unconfirmed outlier
    remembered: Floats

    @property
    def ranges(self) -> Floats:
        return np.where(self.remembered < np.inf, np.fmin(*self), self.measured)


class ObstacleMemory:
    """Fills in the beams that have no return with obstacles that were seen earlier.

    A point is forgotten when its own sensor shows its position again, occupied or free; when it
    has been in view without a return for too long; when it is under the body or past `radius`; or
    when its lidar cannot see it, and another that could sees that it has gone.
    """

    def __init__(self, robot: Robot, radius: float) -> None:
        self._robot, self._lidars = robot, [lidar.topic for lidar in robot.lidars]
        self._body = robot.body
        self._radius = max(radius, _CAMERA_RADIUS) if robot.cameras else radius
        self.clear()

    def clear(self) -> None:
        self._memories: dict[str, SensorMemory] = {}  # by topic
        self._range_memories: dict[str, RangeMemory] = {}
        self._latest: dict[str, tuple[Observation, Viewpoint]] = {}

    def set_body(self, body: Body) -> None:
        self._body = body
        for memory in self._memories.values():
            memory.set_body(body)

    def has_observed(self, source: str) -> bool:
        return source in self._latest

    def update(self, observation: Observation, viewpoint: Viewpoint) -> KnownRanges:
        """Take a sensor's next observation, and return the obstacles around that sensor."""
        source, robot = observation.source, self._robot
        measured = np.array(observation.full_turn(observation.ranges, np.nan))
        if isinstance(observation, RangeObservation):
            return KnownRanges(measured, self._update_range(observation, viewpoint))
        if not self.has_observed(source):
            is_omnidirectional = robot.drive == 'omnidirectional'
            self._memories[source] = SensorMemory(self._body, self._radius, is_omnidirectional)
        previous, previous_viewpoint = self._latest.get(source, (observation, viewpoint))
        self._latest[source] = observation, viewpoint
        memory, hits, matches = self._memories[source], observation.hits(self._radius), None
        lidars = [topic for topic in self._lidars if topic != source and self.has_observed(topic)]
        if observation.cloud_data:
            per_lidar = [self._memories[topic].positions() for topic in lidars]
            returns = np.concatenate([as_points([]), *per_lidar])
            scans = [self._latest[topic] for topic in lidars]
            matches = find_lidar_matches(hits, viewpoint, memory.lidar_matches(), returns, scans)
        else:
            for topic in lidars:
                memory.clear_by(self._memories[topic])
                memory.snap_to(self._memories[topic].positions(only_visible=True))
        beams, interval = _without_seam(observation, viewpoint), observation.stamp - previous.stamp
        remembered = memory.update(
            beams, viewpoint, previous_viewpoint, interval, hits, measured, matches
        )
        return KnownRanges(measured, remembered)

    def _update_range(self, observation: RangeObservation, viewpoint: Viewpoint) -> Floats:
        others = self._memories.values() if observation.echo.size else ()
        seen = np.concatenate([as_points([]), *(it.positions(only_visible=True) for it in others)])
        memory = self._range_memories.setdefault(observation.source, RangeMemory(self._radius))
        return memory.update(observation, viewpoint, self._body, seen)


def _without_seam(observation: Observation, viewpoint: Viewpoint) -> Beams:
    """Invalidate the first and last beams: a turning robot's sweep can skip what lies between."""
    turn = viewpoint.distortion.turn if observation.sweep_time else 0.0
    if not (skipped := round(turn / abs(observation.step))):
        return observation.beams
    depths = observation.depths.copy()
    for end in (depths[: skipped + 1], depths[-skipped:]):
        end[(end > 0) & (end < np.inf)] = np.nan
    return observation.beams_with(depths)
