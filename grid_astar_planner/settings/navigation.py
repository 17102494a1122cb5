"""Settings for a robot on the move: its pose, re-planning and path following."""

from dataclasses import dataclass

from grid_astar_planner.settings.declare import setting
from grid_astar_planner.settings.planner import PlannerConfig
from grid_astar_planner.settings.robot import RobotConfig


@dataclass(frozen=True, kw_only=True)
class PoseConfig(RobotConfig):
    """The robot, how its pose is known, and how near its path it must be."""

    pose_source: str = setting(
        'tf',
        "Where the robot's pose comes from: tf2 or the odom topic.",
        choices=('tf', 'odometry'),
    )
    pose_timeout: float = setting(
        1.0, 'Age at which a pose no longer counts.', unit='s', limits=(0.05, 3600.0)
    )
    max_deviation: float = setting(
        0.5,
        'How far the robot may stray before it gets a new path.',
        unit='m',
        limits=(0.01, 100.0),
    )
    arrival_tolerance: float = setting(
        0.25, 'How much of the path is left when a goal is done.', unit='m', limits=(0.01, 100.0)
    )


@dataclass(frozen=True, kw_only=True)
class NavigatorConfig(PlannerConfig, PoseConfig):
    """The planner, and when it plans again."""

    map_timeout: float = setting(
        0.0,
        'Time without a map or a patch after which the path is withdrawn; 0 waits for ever.',
        unit='s',
        limits=(0.0, 86400.0),
    )
    require_keepout_mask: bool = setting(
        False, 'Whether to plan nothing until a mask has arrived on keepout_mask.'
    )
    planning_padding: float = setting(
        0.01,
        'Room for tracking error, on top of the body, safety_margin and half a cell.',
        unit='m',
        limits=(0.0, 2.0),
    )
    obstacle_range: float = setting(
        3.0, 'How far from the lidar a hit is marked.', unit='m', limits=(0.1, 100.0)
    )
    obstacle_lifetime: float = setting(
        30.0,
        'Age at which a mark that is not seen again expires.',
        unit='s',
        limits=(0.1, 86400.0),
    )
    standoff_time: float = setting(
        3.0,
        'How long the watchdog may hold the robot at an obstacle before that way is given up.',
        unit='s',
        limits=(0.5, 3600.0),
    )


@dataclass(frozen=True, kw_only=True)
class FollowerConfig(PoseConfig):
    """The pure-pursuit follower."""

    lookahead_distance: float = setting(
        0.5, 'How far ahead it aims where the path is straight.', unit='m', limits=(0.1, 10.0)
    )
    slowdown_distance: float = setting(
        0.25, 'Gap between body and obstacle below which it slows.', unit='m', limits=(0.01, 10.0)
    )
    xy_goal_tolerance: float = setting(
        0.05, "How near the path's end it stops.", unit='m', limits=(0.01, 10.0)
    )
    yaw_goal_tolerance: float = setting(
        0.05, "How near the goal's yaw it stops.", unit='rad', limits=(0.01, 3.2)
    )
