"""Settings for a robot on the move: its pose, re-planning and path following."""

from dataclasses import dataclass

from grid_astar_planner.model.declare import Settings, setting
from grid_astar_planner.model.grid import OBSTACLE
from grid_astar_planner.model.localisation import PoseConfig
from grid_astar_planner.settings.planner import PlannerConfig

_STEERING_ERROR = 0.05  # rad by which a car's heading may be off, which swings its nose aside
_WIDER_TURNS = 1.15  # than a car's tightest, so that it has steering left to correct with


@dataclass(frozen=True, kw_only=True)
class SpeedZoneConfig(PoseConfig):
    """What the planner and the follower share."""

    require_speed_mask: bool = setting(
        False, 'Whether to plan and drive nothing until a mask has arrived on speed_mask.'
    )


@dataclass(frozen=True, kw_only=True)
class CostmapConfig(SpeedZoneConfig):
    """The planner, and the layers of its costmap."""

    planner: PlannerConfig = PlannerConfig()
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
        'Room for tracking error, on top of the body and safety_margin.',
        unit='m',
        limits=(0.0, 2.0),
    )
    obstacle_range: float = setting(
        3.0,
        'How far from the sensor a hit is marked; at least the way to brake and 2 s more.',
        unit='m',
        limits=(0.1, 100.0),
    )
    obstacle_lifetime: float = setting(
        30.0,
        'Age at which a mark that is not seen again expires, between trips.',
        unit='s',
        limits=(0.1, 86400.0),
    )

    def planner_on(self, resolution: float) -> PlannerConfig:
        """Return the planner's settings with the room that keeps a path clear of the watchdog.

        A disc is measured to a cell's centre, but the obstacle may fill the cell. And a footprint
        may seem to overlap the cell of something that it is only close to.
        """
        planner, room = self.planner, self.robot.safety_margin + self.planning_padding
        if planner.map_kind == 'costmap':  # which lacks that room, and any round its keepout zones
            planner = planner.changed(map_kind='occupancy', occupied_threshold=OBSTACLE)
        if not planner.needs_yaws:
            return planner.changed(robot_radius=planner.robot_radius + room + resolution / 2)
        room += _STEERING_ERROR * planner.body.radius * planner.is_car
        return planner.changed(
            footprint_padding=max(planner.footprint_padding, room),
            turning_padding=max(planner.turning_padding, 2 * self.planning_padding),
            start_tolerance=max(planner.start_tolerance, 1.5 * resolution),
            minimum_turning_radius=planner.minimum_turning_radius * _WIDER_TURNS,
        )

    @property
    def marking_range(self) -> float:
        """A fast robot must know of an obstacle well before it would have to brake."""
        speed = self.robot.max_linear_speed
        return max(self.obstacle_range, speed * (2 + speed / self.robot.linear_deceleration / 2))


@dataclass(frozen=True, kw_only=True)
class ArrivalConfig(Settings):
    """When a goal is reached."""

    arrival_tolerance: float = setting(
        0.25,
        'How near its goal the robot must rest for a success, or pass a waypoint.',
        unit='m',
        limits=(0.01, 100.0),
    )


@dataclass(frozen=True, kw_only=True)
class NavigatorConfig(ArrivalConfig, CostmapConfig):
    """The planner node."""

    arrival_yaw_tolerance: float = setting(
        0.25, "How near the goal's yaw it must rest for a success.", unit='rad', limits=(0.01, 3.2)
    )
    progress_timeout: float = setting(
        8.0, 'How long the robot may get nowhere on its route.', unit='s', limits=(1.0, 86400.0)
    )
    route_timeout: float = setting(
        150.0,
        'How long a trip waits for a route, a map or a pose before it fails.',
        unit='s',
        limits=(0.1, 86400.0),
    )
    max_wait_time: float = setting(
        120.0,
        'The longest wait at a blocked way when there is a detour; 0 takes that at once.',
        unit='s',
        limits=(0.0, 86400.0),
    )
    standoff_time: float = setting(
        3.0,
        'How long the watchdog may hold the robot at an obstacle before another way is sought.',
        unit='s',
        limits=(0.5, 3600.0),
    )


@dataclass(frozen=True, kw_only=True)
class ServerConfig(CostmapConfig):
    """The stand-in for Nav2's planner_server."""

    planner_ids: tuple[str, ...] = setting(
        ('GridBased',), 'The names that a request may give as its planner_id, besides none.'
    )
    allow_partial_planning: bool = setting(
        False, 'Whether a path through poses may end at the last one before an unreachable one.'
    )


@dataclass(frozen=True, kw_only=True)
class FollowerConfig(ArrivalConfig, SpeedZoneConfig):
    """The pure-pursuit follower."""

    lookahead_distance: float = setting(
        0.5, 'How far ahead it aims where the path is straight.', unit='m', limits=(0.1, 10.0)
    )
    max_acceleration: float = setting(
        0.0,
        "Limit for speeding up, cornering and ordinary braking; 0 leaves only the base's own.",
        unit='m/s^2',
        limits=(0.0, 20.0),
    )
    max_turn_per_scan: float = setting(
        0.2,
        "How far it turns during a lidar's sweep at most, since that smears the scan.",
        unit='rad',
        limits=(0.01, 7.0),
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
    planner_timeout: float = setting(
        0.8,
        "How long it drives on without the planner's heartbeat, which comes every 0.2 s.",
        unit='s',
        limits=(0.4, 86400.0),
    )
