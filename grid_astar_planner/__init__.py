"""An exact, fast A* global planner for ROS 2, behind a watchdog."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grid_astar_planner.maps.loading import load_map
    from grid_astar_planner.model.grid import Grid
    from grid_astar_planner.planning.errors import PlanningError, Reason
    from grid_astar_planner.planning.graph import astar
    from grid_astar_planner.planning.planner import Plan, Planner
    from grid_astar_planner.settings.planner import PlannerConfig

__all__ = [
    'Grid',
    'Plan',
    'Planner',
    'PlannerConfig',
    'PlanningError',
    'Reason',
    'astar',
    'load_map',
]

_MODULE_OF = {
    'Grid': 'model.grid',
    'Plan': 'planning.planner',
    'Planner': 'planning.planner',
    'PlannerConfig': 'settings.planner',
    'PlanningError': 'planning.errors',
    'Reason': 'planning.errors',
    'astar': 'planning.graph',
    'load_map': 'maps.loading',
}


def __getattr__(name: str) -> object:
    """Import public names on first use, so that the watchdog loads no planning code (S1)."""
    if name not in _MODULE_OF:
        raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
    return getattr(import_module(f'{__name__}.{_MODULE_OF[name]}'), name)
