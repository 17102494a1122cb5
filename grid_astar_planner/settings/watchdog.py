"""Settings of the watchdog and its doctor. No value switches a check off."""

import math
from dataclasses import dataclass

from grid_astar_planner.model.declare import Settings, setting
from grid_astar_planner.model.localisation import PoseConfig
from grid_astar_planner.model.robot import Robot


@dataclass(frozen=True, kw_only=True)
class WatchdogConfig(Settings):
    """The robot, and the watchdog's limits on late and missing data."""

    robot: Robot = Robot()
    scan_timeout: float = setting(
        0.5, 'Age at which a scan, cloud or range no longer counts.', unit='s', limits=(0.05, 2.0)
    )
    command_timeout: float = setting(
        0.5, 'Age at which a request or odometry no longer counts.', unit='s', limits=(0.05, 2.0)
    )
    clock_timeout: float = setting(
        0.5,
        'How long ROS time may stand still, and how far it may leap ahead.',
        unit='s',
        limits=(0.1, 5.0),
    )
    max_stamp_lead: float = setting(
        0.1, "How far a scan's stamp may lie in the future.", unit='s', limits=(0.0, 0.5)
    )
    emergency_stop_timeout: float = setting(
        0.0,
        'How often a source of emergency_stop must be heard, or the stop latches; 0 expects no '
        'heartbeat.',
        unit='s',
        limits=(0.0, 60.0),
    )
    release_delay: float = setting(
        0.5, 'How long it must be safe to move before a stop ends.', unit='s', limits=(0.1, 10.0)
    )
    ramp_time: float = setting(
        1.0, 'Time to regain full speed after a reset.', unit='s', limits=(0.1, 10.0)
    )
    max_blind_angle: float = setting(
        0.175,
        'Widest run of beams without information that still counts as seen.',
        unit='rad',
        limits=(0.005, 0.55),
    )
    allow_blind_turns: bool = setting(
        False, "Whether a footprint's corners may swing through space that no lidar sees."
    )
    docking_distance: float = setting(
        0.0,
        'How far requests on cmd_vel_dock may crawl past the usual stop; 0 allows no docking.',
        unit='m',
        limits=(0.0, 0.5),
    )
    allow_empty_world: bool = setting(
        False, 'Whether to trust a lidar that has almost no returns, as in an empty simulation.'
    )
    publish_ackermann: bool = setting(
        False, "Whether a car's commands also go out as AckermannDriveStamped, on drive."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.robot.body.radius == 0:
            raise ValueError('robot_radius must be above 0 when there is no footprint')
        if not self.robot.coverage_topics:
            raise ValueError(
                'scan_topics is empty, but the watchdog needs a lidar or cloud_topics'
            )
        if self.publish_ackermann and not (self.robot.is_car and self.robot.wheelbase):
            raise ValueError('publish_ackermann needs drive ackermann and a wheelbase above 0')
        if self.max_stamp_lead >= self.scan_timeout:
            raise ValueError('max_stamp_lead must be less than scan_timeout')

    @classmethod
    def next_tenth_above(cls, seconds: float, name: str) -> float:
        """Return the next tenth of a second above `seconds`, up to the setting's limit."""
        return min(math.floor(10 * seconds + 1.01) / 10, cls.upper_limit(name))


@dataclass(frozen=True, kw_only=True)
class DoctorConfig(WatchdogConfig, PoseConfig):
    """The settings that the doctor checks the robot against, and how long it listens."""

    listen_time: float = setting(
        5.0, 'How long the doctor listens before it reports.', unit='s', limits=(1.0, 600.0)
    )
    watch: bool = setting(
        False, 'Whether the doctor keeps listening, and reports changes, until nothing fails.'
    )
