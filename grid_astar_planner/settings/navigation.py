"""Settings for a robot on the move: its pose, re-planning and path following."""

from dataclasses import dataclass

from grid_astar_planner.model.declare import setting
from grid_astar_planner.model.grid import OBSTACLE
from grid_astar_planner.model.localisation import PoseConfig
from grid_astar_planner.settings.planner import LaneConfig, PlannerConfig

_STEERING_ERROR = 0.05  # rad by which a car's heading may be off, which swings its nose aside
_TURNING_RADIUS_FACTOR = 1.15  # plans wider turns than a car's tightest, to allow corrections


@dataclass(frozen=True, kw_only=True)
class ZoneConfig(PoseConfig):
    """What the planner and the follower share."""

    require_keepout_mask: bool = setting(
        False, 'Whether to plan and drive nothing until a mask has arrived on keepout_mask.'
    )
    require_speed_mask: bool = setting(
        False, 'Whether to plan and drive nothing until a mask has arrived on speed_mask.'
    )


@dataclass(frozen=True, kw_only=True)
class CostmapConfig(ZoneConfig):
    """The planner, and the layers of its costmap."""

    planner: PlannerConfig = PlannerConfig()
    map_timeout: float = setting(
        0.0,
        'Time without a map or a patch after which the path is withdrawn; 0 waits for ever.',
        unit='s',
        limits=(0.0, 86400.0),
    )
    planning_padding: float = setting(
        0.01,
        'Clearance for tracking error, on top of the body and safety_margin.',
        unit='m',
        limits=(0.0, 2.0),
    )
    obstacle_range: float = setting(
        3.0,
        'Range up to which hits are marked; at least the braking distance plus 2 s of travel.',
        unit='m',
        limits=(0.1, 100.0),
    )
    obstacle_lifetime: float = setting(
        30.0,
        'Time after which an unseen obstacle mark expires. None expires during a trip.',
        unit='s',
        limits=(0.1, 86400.0),
    )

    @property
    def negligible_offset(self) -> float:
        """The distance in m from a goal within which a robot only turns."""
        return 0.05

    def planner_on(self, resolution: float) -> PlannerConfig:
        """Return the planner's settings, padded so that the watchdog does not stop a valid path.

        Inflation measures to a cell's centre, but an obstacle may fill the cell. And a footprint
        may overlap the cell of an obstacle that it does not touch.
        """
        planner, padding = self.planner, self.robot.safety_margin + self.planning_padding
        if planner.map_kind == 'costmap':  # inflate it again, as Nav2's lacks that padding
            planner = planner.changed(map_kind='occupancy', occupied_threshold=OBSTACLE)
        beside_lanes = float(abs(planner.body.outline.imag).max()) + self.pose_tolerance
        planner = planner.changed(lane_padding=max(planner.lane_padding, beside_lanes))
        if not planner.needs_yaws:
            radius = planner.robot_radius + padding + resolution / 2
            return planner.changed(robot_radius=radius, load_footprints=())
        if planner.is_car:
            padding += _STEERING_ERROR * planner.body.radius
        return planner.changed(
            footprint_padding=max(planner.footprint_padding, padding),
            turning_padding=max(planner.turning_padding, 2 * self.planning_padding),
            start_tolerance=max(planner.start_tolerance, 1.5 * resolution),
            minimum_turning_radius=planner.minimum_turning_radius * _TURNING_RADIUS_FACTOR,
        )

    @property
    def marking_range(self) -> float:
        """A fast robot must know of an obstacle well before it would have to brake."""
        speed = self.robot.max_linear_speed
        return max(self.obstacle_range, speed * (2 + speed / self.robot.linear_deceleration / 2))


@dataclass(frozen=True, kw_only=True)
class ArrivalConfig(PoseConfig):
    """When a goal is reached, and when the robot is stuck."""

    arrival_tolerance: float = setting(
        0.25,
        'How near the robot must stop to its goal to have arrived, or come to a waypoint.',
        unit='m',
        limits=(0.01, 100.0),
    )
    arrival_yaw_tolerance: float = setting(
        0.25, 'Largest yaw error at rest that counts as arrived.', unit='rad', limits=(0.01, 3.2)
    )
    progress_timeout: float = setting(
        8.0, 'How long the robot may make no progress.', unit='s', limits=(1.0, 86400.0)
    )


@dataclass(frozen=True, kw_only=True)
class NavigatorConfig(ArrivalConfig, CostmapConfig):
    """The planner node."""

    route_timeout: float = setting(
        150.0,
        'How long a trip waits for a route, a map or a pose before it fails.',
        unit='s',
        limits=(0.1, 86400.0),
    )
    max_wait_time: float = setting(
        120.0,
        'The longest wait at an obstacle when there is a detour; 0 takes the detour at once.',
        unit='s',
        limits=(0.0, 86400.0),
    )
    standoff_time: float = setting(
        3.0,
        'How long the watchdog may hold the robot at an obstacle before the planner replans.',
        unit='s',
        limits=(0.5, 3600.0),
    )
    waypoint_pause_duration: int = setting(
        200,
        'How long the robot stays at each waypoint of a round. As in Nav2, this is in ms.',
        unit='ms',
        limits=(0, 86_400_000),
    )

    @property
    def negligible_offset(self) -> float:
        return min(super().negligible_offset, self.arrival_tolerance)


@dataclass(frozen=True, kw_only=True)
class ServerConfig(CostmapConfig):
    """The stand-in for Nav2's planner_server."""

    planner_ids: tuple[str, ...] = setting(
        ('GridBased',), 'The planner_id values that a request may give, if it gives one.'
    )
    allow_partial_planning: bool = setting(
        False, 'Whether a path through poses may end at the last one before an unreachable one.'
    )


@dataclass(frozen=True, kw_only=True)
class FollowerConfig(LaneConfig, ArrivalConfig, ZoneConfig):
    """The pure-pursuit follower."""

    lookahead_distance: float = setting(
        0.5, 'How far ahead the robot aims on a straight path.', unit='m', limits=(0.1, 10.0)
    )
    max_acceleration: float = setting(
        0.0,
        "Limit for speeding up, cornering and ordinary braking; 0 leaves only the base's own.",
        unit='m/s^2',
        limits=(0.0, 20.0),
    )
    max_turn_per_scan: float = setting(
        0.2,
        'The largest turn during one lidar sweep, since turning distorts the scan.',
        unit='rad',
        limits=(0.01, 7.0),
    )
    slowdown_distance: float = setting(
        0.25, 'Clearance below which the robot slows down.', unit='m', limits=(0.01, 10.0)
    )
    xy_goal_tolerance: float = setting(
        0.05,
        "How near the path's end the robot stops; at most half of arrival_tolerance.",
        unit='m',
        limits=(0.01, 10.0),
    )
    yaw_goal_tolerance: float = setting(
        0.05, "How near the goal's yaw the robot stops.", unit='rad', limits=(0.01, 3.2)
    )
    planner_timeout: float = setting(
        0.8,
        "How long the robot drives on without the planner's heartbeat, which comes every 0.2 s.",
        unit='s',
        limits=(0.4, 86400.0),
    )
