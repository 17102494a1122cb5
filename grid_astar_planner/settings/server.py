"""Settings of the stand-in for Nav2's planner_server."""

from dataclasses import dataclass

from grid_astar_planner.settings.declare import setting
from grid_astar_planner.settings.navigation import NavigatorConfig


@dataclass(frozen=True, kw_only=True)
class ServerConfig(NavigatorConfig):
    """The planner, and which requests it answers."""

    planner_ids: tuple[str, ...] = setting(
        ('GridBased',), 'The names that a request may give as its planner_id, besides none.'
    )
    allow_partial_planning: bool = setting(
        False, 'Whether a path through poses may end at the last one before an unreachable one.'
    )
