"""Settings of the watchdog. Each is bounded, so that no value switches a check off."""

from dataclasses import dataclass

from grid_astar_planner.settings.declare import setting
from grid_astar_planner.settings.robot import RobotConfig


@dataclass(frozen=True, kw_only=True)
class WatchdogConfig(RobotConfig):
    """The robot, and how much silence and blindness the watchdog puts up with."""

    scan_timeout: float = setting(
        0.5, 'Age at which a scan no longer counts.', unit='s', limits=(0.05, 2.0)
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
    release_delay: float = setting(
        0.5, 'How long the way must be clear before a stop lifts.', unit='s', limits=(0.1, 10.0)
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
        False, 'Whether to trust a lidar that has never had a return, as in an empty simulation.'
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.circumscribed_radius == 0:
            raise ValueError('robot_radius must be above 0 when there is no footprint')
        if not self.lidars:
            raise ValueError('scan_topics is empty, but the watchdog needs a lidar')
        if self.max_stamp_lead >= self.scan_timeout:
            raise ValueError('max_stamp_lead must be less than scan_timeout')
