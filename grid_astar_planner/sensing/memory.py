"""What the sensors have shown near the robot, kept for as long as they cannot show it again."""

from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import Floats, as_points
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sensing._beams import Beams
from grid_astar_planner.sensing._memory import SensorMemory
from grid_astar_planner.sensing.lidar_matches import find_lidar_matches
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.viewpoint import Viewpoint

_CAMERA_RADIUS = 3.0  # m; a low camera loses sight of a table top that far ahead


class KnownRanges(NamedTuple):
    """For each beam of a full turn, the range of the nearest obstacle, or inf."""

    seen: Floats  # NaN is no information, as is a lone return that nothing earlier bears out
    remembered: Floats

    @property
    def ranges(self) -> Floats:
        return np.where(self.remembered < np.inf, np.fmin(*self), self.seen)


class ObstacleMemory:
    """Fills in the beams that have no return from what was seen earlier.

    A point goes when its own sensor shows its place again, full or empty; when that sensor has
    looked at it in silence for too long; and when it is under the body or beyond `radius`.
    """

    def __init__(self, robot: Robot, radius: float) -> None:
        self._robot, self._lidars = robot, [lidar.topic for lidar in robot.lidars]
        self._radius = max(radius, _CAMERA_RADIUS * bool(robot.cameras))
        self.clear()

    def clear(self) -> None:
        self._stored_points: dict[str, SensorMemory] = {}  # by sensor
        self._last: dict[str, tuple[Observation, Viewpoint]] = {}

    def has_heard(self, source: str) -> bool:
        return source in self._last

    def update(self, reading: Observation, viewpoint: Viewpoint) -> KnownRanges:
        """Take a sensor's next reading, and return the obstacles round that sensor."""
        source, robot = reading.source, self._robot
        if not self.has_heard(source):
            slides = robot.drive == 'omnidirectional'
            self._stored_points[source] = SensorMemory(robot.body, self._radius, slides)
        before, earlier = self._last.get(source, (reading, viewpoint))
        self._last[source] = reading, viewpoint
        stored_points, hits, lidar_matches = (
            self._stored_points[source],
            reading.hits(self._radius),
            None,
        )
        lidars = [it for it in self._lidars if it != source and self.has_heard(it)]
        if reading.cloud_data:
            returns = np.concatenate(
                [as_points([]), *(self._stored_points[it].places() for it in lidars)]
            )
            scans = [self._last[it] for it in lidars]
            lidar_matches = find_lidar_matches(
                hits, viewpoint, stored_points.lidar_matches(), returns, scans
            )
        else:
            for other in lidars:
                stored_points.pin_to(self._stored_points[other].places(only_returning=True))
        seen = np.array(reading.full_turn(reading.ranges, np.nan))
        beams, waited = _without_seam(reading, viewpoint), reading.stamp - before.stamp
        remembered = stored_points.update(
            beams, viewpoint, earlier, waited, hits, seen, lidar_matches
        )
        return KnownRanges(seen, remembered)


def _without_seam(reading: Observation, viewpoint: Viewpoint) -> Beams:
    """A sweep that turns with the robot can miss what lies between its last beam and its first."""
    skipped = round(viewpoint.distortion.turn * bool(reading.sweep_time) / abs(reading.step))
    if not skipped:
        return reading.beams
    depths = reading.depths.copy()
    for end in (depths[: skipped + 1], depths[-skipped:]):
        end[(end > 0) & (end < np.inf)] = np.nan
    return reading.beams_with(depths)
