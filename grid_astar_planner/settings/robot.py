"""The one description of the robot that every node reads."""

from dataclasses import dataclass

from grid_astar_planner.settings.declare import Settings, setting


@dataclass(frozen=True, kw_only=True)
class RoundBody(Settings):
    """All that a plan needs to know of the robot."""

    robot_radius: float = setting(0.22, 'Radius of a round robot.', unit='m', limits=(0.0, 1000.0))
