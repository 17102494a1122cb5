"""Settings of the light simulator: the flaws of its lidars and its localisation."""

import math
from dataclasses import dataclass

from grid_astar_planner.model.declare import Settings, setting
from grid_astar_planner.model.lidar import Lidar, Mount, parse_mount
from grid_astar_planner.model.robot import Robot


@dataclass(frozen=True, kw_only=True)
class SimulatorConfig(Settings):
    """The robot, and what its sensors really deliver. Only the simulators read these."""

    robot: Robot = Robot()
    sim_mount: str = setting(
        '0 0 0', "Pose of each lidar that scan_mounts leaves to tf2: 'X Y YAW'.", unit='m, rad'
    )
    sim_base_height: float = setting(
        0.0, 'Height of robot_base_frame above the floor.', unit='m', limits=(0.0, 0.9)
    )
    sim_field_of_view: float = setting(
        6.2832, "A lidar's field of view.", unit='rad', limits=(0.1, 6.2832)
    )
    sim_beams: int = setting(360, 'Beams in a scan.', limits=(2, 10_000))
    sim_scan_rate: float = setting(
        10.0, 'Scans a second. `simulate` delivers at most 20.', unit='Hz', limits=(1.0, 100.0)
    )
    sim_range_min: float = setting(
        0.15, 'Anything nearer gives no return.', unit='m', limits=(0.0, 10.0)
    )
    sim_range_max: float = setting(
        8.0, 'Anything further gives no return.', unit='m', limits=(0.1, 200.0)
    )
    sim_range_noise: float = setting(
        0.01, 'Standard deviation of a range.', unit='m', limits=(0.0, 1.0)
    )
    sim_no_return: str = setting(
        'inf', 'How the driver reports no return.', choices=('inf', 'zero', 'nan', 'negative')
    )
    sim_stamp: str = setting(
        'end',
        'Whether a scan is stamped at the start or the end of a sweep that lasts until the next, '
        'or is taken in an instant.',
        choices=('start', 'end', 'instant'),
    )
    sim_dark_share: float = setting(
        0.0, 'Share of the surfaces that return on only 30% of the scans.', limits=(0.0, 1.0)
    )
    sim_pose_noise: float = setting(
        0.0,
        "Standard deviation of the pose's wandering error; in yaw, as many radians.",
        unit='m',
        limits=(0.0, 1.0),
    )
    sim_pose_jump: float = setting(
        0.0,
        'How far the pose jumps, about every 10 s. The error then fades over 2 s.',
        unit='m',
        limits=(0.0, 10.0),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sim_range_min >= self.sim_range_max:
            raise ValueError('sim_range_min must be less than sim_range_max')
        self.mount_of(Lidar())

    @property
    def is_full_turn(self) -> bool:
        return self.sim_field_of_view > math.tau - 0.01

    def mount_of(self, lidar: Lidar) -> Mount:
        return lidar.mount or parse_mount(self.sim_mount, 'sim_mount') or Mount()


@dataclass(frozen=True, kw_only=True)
class SimulatorNodeConfig(SimulatorConfig):
    """The simulator node's world, and where the robot starts in it."""

    sim_world: str = setting('rooms', "A map file or an example's name.")
    sim_x: float = setting(1.5, "The robot's start.", unit='m', limits=(-1e7, 1e7))
    sim_y: float = setting(1.5, "The robot's start.", unit='m', limits=(-1e7, 1e7))
    sim_yaw: float = setting(0.0, "The robot's start.", unit='rad', limits=(-7.0, 7.0))
    sim_localiser: bool = setting(True, 'Whether to publish the transform from map to odom.')
