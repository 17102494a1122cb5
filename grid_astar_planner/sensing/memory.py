"""What the sensors have shown near the robot, kept for as long as they cannot show it again."""

from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import Floats, as_points
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sensing._beams import Beams
from grid_astar_planner.sensing._memory import Echoes
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.partners import find_partners
from grid_astar_planner.sensing.viewpoint import Viewpoint

_CAMERA_RADIUS = 3.0  # m; a low camera loses sight of a table top that far ahead


class Recollection(NamedTuple):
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
        self._echoes: dict[str, Echoes] = {}  # by sensor
        self._last: dict[str, tuple[Observation, Viewpoint]] = {}

    def has_heard(self, source: str) -> bool:
        return source in self._last

    def update(self, reading: Observation, viewpoint: Viewpoint) -> Recollection:
        """Take a sensor's next reading, and return the obstacles round that sensor."""
        source, robot = reading.source, self._robot
        if not self.has_heard(source):
            slides = robot.drive == 'omnidirectional'
            self._echoes[source] = Echoes(robot.body, self._radius, slides)
        before, earlier = self._last.get(source, (reading, viewpoint))
        self._last[source] = reading, viewpoint
        echoes, hits, partners = self._echoes[source], reading.hits(self._radius), None
        lidars = [it for it in self._lidars if it != source and self.has_heard(it)]
        if reading.volume:
            returns = np.concatenate(
                [as_points([]), *(self._echoes[it].places() for it in lidars)]
            )
            scans = [self._last[it] for it in lidars]
            partners = find_partners(hits, viewpoint, echoes.partners(), returns, scans)
        else:
            for other in lidars:
                echoes.pin_to(self._echoes[other].places(only_returning=True))
        seen = np.array(reading.full_turn(reading.ranges, np.nan))
        beams, waited = _without_seam(reading, viewpoint), reading.stamp - before.stamp
        remembered = echoes.update(beams, viewpoint, earlier, waited, hits, seen, partners)
        return Recollection(seen, remembered)


def _without_seam(reading: Observation, viewpoint: Viewpoint) -> Beams:
    """A sweep that turns with the robot can miss what lies between its last beam and its first."""
    skipped = round(viewpoint.blur.turn * bool(reading.sweep_time) / abs(reading.step))
    if not skipped:
        return reading.beams
    depths = reading.depths.copy()
    for end in (depths[: skipped + 1], depths[-skipped:]):
        end[(end > 0) & (end < np.inf)] = np.nan
    return reading.beams_with(depths)
