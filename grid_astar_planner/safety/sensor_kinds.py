"""How a lidar and a camera differ: in what blinds them, and in what they must remember."""

import numpy as np

from grid_astar_planner.model.geometry import Points, as_points
from grid_astar_planner.model.stopping import StoppingArea
from grid_astar_planner.people.movers import Movers
from grid_astar_planner.safety.blackout import returns_owed
from grid_astar_planner.safety.cloud_memory import CloudMemory
from grid_astar_planner.safety.coverage import ScanCoverage
from grid_astar_planner.safety.glass import GlassFinder
from grid_astar_planner.safety.memory import ObstacleMemory, Snapshot
from grid_astar_planner.safety.motion import Motion
from grid_astar_planner.safety.sensor import Sensor
from grid_astar_planner.settings.watchdog import WatchdogConfig

_BLINDING = 0.1  # m beyond its minimum depth within which something may have blinded a camera


class LidarSensor(Sensor):
    """One of `scan_topics`."""

    _TOPICS = 'scan_topics'

    def __init__(
        self, source: str, config: WatchdogConfig, area: StoppingArea, motion: Motion
    ) -> None:
        super().__init__(source, config, area, motion)
        self._memory = ObstacleMemory(area.body, self._memory_radius)
        self._glass = GlassFinder(area.body, self._reach)
        self._returns_owed = 0 if config.allow_empty_world else 1

    def _blindness(self, view: ScanCoverage, snapshot: Snapshot) -> str | None:
        if (earlier := self._memory.earlier) and not self._returns_owed:
            self._returns_owed = returns_owed(snapshot, earlier, self._config.allow_empty_world)
        if view.beams.return_count >= self._returns_owed and not view.is_blank:
            self._returns_owed = 0
            return None
        if earlier and self._returns_owed:
            return 'has lost its returns all at once; uncover the lidar or check its driver'
        if view.is_blank:
            return f'has no usable beam; {view.no_return_advice or "check it and scan_masks"}'
        return (
            'has never had a return; uncover the lidar, '
            'or set allow_empty_world if nothing is in range'
        )

    def _remember(self, snapshot: Snapshot, movers: Movers) -> Points:
        return np.concatenate(
            (self._memory.update(snapshot, movers), self._glass.update(snapshot))
        )


class CameraSensor(Sensor):
    """One of `cloud_topics`."""

    _TOPICS = 'cloud_topics'

    def __init__(
        self, source: str, config: WatchdogConfig, area: StoppingArea, motion: Motion
    ) -> None:
        super().__init__(source, config, area, motion)
        self._memory = CloudMemory(self._memory_radius)
        self._known = as_points([])

    def _blindness(self, view: ScanCoverage, snapshot: Snapshot) -> str | None:
        """One that has been driven too near to a wall is not faulty, and must be able to leave."""
        beams = view.beams
        if not view.is_blank:
            return None
        numbers, distances, _ = beams.towards(self._known)
        if (beams.faced[numbers] & (distances < beams.range_min + _BLINDING)).any():
            return None
        return 'has no point; uncover the camera, and leave the floor in its cloud'

    def _remember(self, snapshot: Snapshot, movers: Movers) -> Points:
        remembered = self._memory.update(snapshot, movers)
        self._known = np.concatenate((remembered, snapshot.beams.sparse_hits()))
        return remembered
