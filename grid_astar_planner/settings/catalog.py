"""All groups of settings. The nodes and the command line share one parameter file."""

from collections.abc import Iterable
from difflib import get_close_matches

from grid_astar_planner.model.declare import Declaration, Settings
from grid_astar_planner.settings.navigation import FollowerConfig, NavigatorConfig, ServerConfig
from grid_astar_planner.settings.planner import PlannerConfig
from grid_astar_planner.settings.robots import RobotChoice
from grid_astar_planner.settings.simulator import SimulatorNodeConfig
from grid_astar_planner.settings.watchdog import DoctorConfig, WatchdogConfig

GROUPS: tuple[type[Settings], ...] = (
    RobotChoice,
    PlannerConfig,
    NavigatorConfig,
    ServerConfig,
    FollowerConfig,
    WatchdogConfig,
    DoctorConfig,
    SimulatorNodeConfig,
)

# What rclpy itself declares, or reads from a parameter file.
_ROS_NAMES = ('use_sim_time', 'start_type_description_service', 'qos_overrides')


def declarations(groups: Iterable[type[Settings]] = GROUPS) -> dict[str, Declaration]:
    """Return the settings of `groups` by name. One that two groups inherit appears once."""
    return {name: known for group in groups for name, known in group.declarations().items()}


def check_names(names: Iterable[str]) -> None:
    """Raise ValueError for a name that is no setting of any group, with the likeliest fix.

    ROS ignores such a name, which would leave a misspelt limit at its default.
    """
    known = [*declarations(), *_ROS_NAMES]
    for name in names:
        if name not in known and name.split('.')[0] not in _ROS_NAMES:
            guesses = get_close_matches(name.lower(), known, n=1)
            hint = f'; did you mean {guesses[0]}?' if guesses else ''
            raise ValueError(f'unknown setting {name!r}{hint}')
