"""Settings of the bring-up check."""

from dataclasses import dataclass

from grid_astar_planner.settings.declare import setting
from grid_astar_planner.settings.navigation import PoseConfig
from grid_astar_planner.settings.watchdog import WatchdogConfig


@dataclass(frozen=True, kw_only=True)
class DoctorConfig(WatchdogConfig, PoseConfig):
    """What the other nodes are expected to be given, and how long to listen."""

    listen_time: float = setting(
        5.0, 'How long the doctor listens before it reports.', unit='s', limits=(1.0, 600.0)
    )
    watch: bool = setting(
        False, 'Whether it goes on listening, and reports each change, until nothing fails.'
    )
