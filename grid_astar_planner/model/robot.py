"""The one description of the robot that every node reads."""

import math
import warnings
from dataclasses import dataclass
from functools import cached_property

from grid_astar_planner.model.body import Body, Corners, Disc, Polygon, parse_footprint
from grid_astar_planner.model.camera import Camera, parse_cloud_mount
from grid_astar_planner.model.declare import Settings, setting
from grid_astar_planner.model.lidar import Lidar, parse_masks, parse_mount
from grid_astar_planner.model.loads import parse_loads
from grid_astar_planner.model.range_sensor import (
    RangeSensor,
    parse_cliff_mount,
    parse_range_mount,
)

_LISTS = {  # each list setting, and the list of topics that it must match in length
    **dict.fromkeys(('scan_topics', 'scan_mounts', 'scan_masks'), 'scan_topics'),
    **dict.fromkeys(('cloud_topics', 'cloud_mounts'), 'cloud_topics'),
    **dict.fromkeys(('range_topics', 'range_mounts'), 'range_topics'),
    **dict.fromkeys(('cliff_topics', 'cliff_mounts'), 'cliff_topics'),
}
_CLIFF_PERIOD = 0.1  # s between a cliff sensor's readings, at most
_SLOWEST = 0.05  # m/s; no top speed is lowered further for the sake of cliff sensors


@dataclass(frozen=True, kw_only=True)
class Chassis(Settings):
    """The robot's footprint and drive, which are all that the planner needs of it."""

    robot_radius: float = setting(0.22, 'Radius of a round robot.', unit='m', limits=(0.0, 1000.0))
    footprint: str = setting(
        '', "Outline as '[[x, y], ...]' in robot_base_frame. It replaces robot_radius.", unit='m'
    )
    load_footprints: tuple[str, ...] = setting(
        (),
        "For each load, the outline of robot and load together: 'NAME [[x, y], ...]'.",
        unit='m',
    )
    load: str = setting('', 'The load that is carried, until the topic load names another.')
    drive: str = setting(
        'differential',
        'How the base moves. An omnidirectional base can also move sideways. ackermann is a car, '
        'whose robot_base_frame lies in the middle of the rear axle.',
        choices=('differential', 'omnidirectional', 'ackermann'),
    )
    minimum_turning_radius: float = setting(
        0.0,
        "Radius of the tightest circle that the middle of a car's rear axle can drive.",
        unit='m',
        limits=(0.0, 1000.0),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_footprint(self.footprint)
        if self.load not in ('', *self.loads):
            known = ', '.join(self.loads) or 'there are none'
            raise ValueError(f'load {self.load!r} is not one of load_footprints ({known})')
        if self.is_car and not self.minimum_turning_radius:
            raise ValueError('drive ackermann needs a minimum_turning_radius above 0')
        if self.minimum_turning_radius and not self.is_car:
            raise ValueError(f'minimum_turning_radius needs drive ackermann, not {self.drive}')

    @property
    def is_car(self) -> bool:
        return self.drive == 'ackermann'

    @property
    def needs_yaws(self) -> bool:
        """Whether paths must give the robot's yaw. Only a round differential base needs none."""
        return bool(self.corners) or self.drive != 'differential'

    @cached_property
    def body(self) -> Body:
        return Polygon(self.corners) if self.corners else Disc(self.robot_radius)

    @cached_property
    def corners(self) -> Corners:
        """The footprint with any load, counter-clockwise. A round robot has none."""
        return self.loads[self.load] if self.load else parse_footprint(self.footprint)

    @cached_property
    def loads(self) -> dict[str, Corners]:
        if not any(self.load_footprints):
            return {}
        bare = Chassis(robot_radius=self.robot_radius, footprint=self.footprint)
        return parse_loads(self.load_footprints, bare.body)

    @property
    def largest_radius(self) -> float:
        """The radius of the circumscribed circle with the largest load."""
        radii = [math.hypot(*corner) for corners in self.loads.values() for corner in corners]
        return max([self.body.radius, *radii])


@dataclass(frozen=True, kw_only=True)
class Robot(Chassis):
    """The robot's shape, sensors, speeds and brakes."""

    robot_base_frame: str = setting(
        'base_link', "The frame in which the robot turns on the spot, or a car's rear axle."
    )
    scan_topics: tuple[str, ...] = setting(
        ('scan',), "One LaserScan topic per lidar; [''] is none."
    )
    scan_mounts: tuple[str, ...] = setting(
        (),
        "For each scan topic, the lidar's pose on the robot: 'X Y YAW', 'X Y YAW upside_down', "
        "or 'tf' to ask tf2, which is the default.",
        unit='m, rad',
    )
    scan_masks: tuple[str, ...] = setting(
        (),
        "For each scan topic, the sectors that show the robot itself: 'FROM TO, FROM TO' in the "
        "scan's own angles, or ''. They count as unseen.",
        unit='rad',
    )
    zero_range_is_clear: bool = setting(
        False,
        'Whether the lidar driver sends 0, a negative range or an error code below 0.02 m for '
        '"nothing in range".',
    )
    nan_range_is_clear: bool = setting(
        False, 'Whether the lidar driver sends NaN for "nothing in range".'
    )
    cloud_topics: tuple[str, ...] = setting(
        ('',), "One PointCloud2 topic per depth camera or 3-D lidar; [''] is none."
    )
    cloud_mounts: tuple[str, ...] = setting(
        (),
        "For each cloud topic, the sensor's pose on the robot: 'X Y Z ROLL PITCH YAW', with "
        "'optical' after it if the cloud has z forward, or 'tf' to ask tf2, which is the default.",
        unit='m, rad',
    )
    robot_height: float = setting(
        1.8,
        "Height in robot_base_frame up to which a cloud's points are obstacles.",
        unit='m',
        limits=(0.05, 100.0),
    )
    min_obstacle_height: float = setting(
        0.05,
        "Height in robot_base_frame up to which a cloud's points are floor, plus 2 cm per metre "
        'of range.',
        unit='m',
        limits=(-0.9, 0.9),
    )
    range_topics: tuple[str, ...] = setting(
        ('',), "One Range topic per sonar or infrared sensor; [''] is none."
    )
    range_mounts: tuple[str, ...] = setting(
        (),
        "For each range topic, the sensor's pose on the robot: 'X Y YAW', or 'tf' to ask tf2, "
        'which is the default.',
        unit='m, rad',
    )
    cliff_topics: tuple[str, ...] = setting(
        ('',), "One Range topic per sensor that looks down at the floor; [''] is none."
    )
    cliff_mounts: tuple[str, ...] = setting(
        (), "For each cliff topic, where the sensor meets the floor: 'X Y'.", unit='m'
    )
    cliff_range: float = setting(
        0.1, "A cliff sensor's reading above this is a drop.", unit='m', limits=(0.005, 2.0)
    )
    wheelbase: float = setting(
        0.0, "Distance between a car's axles; 0 if unknown.", unit='m', limits=(0.0, 100.0)
    )
    steering_time: float = setting(
        0.5,
        "Longest time that a car's steering takes from straight ahead to full lock.",
        unit='s',
        limits=(0.01, 10.0),
    )
    max_linear_speed: float = setting(0.25, 'Top speed.', unit='m/s', limits=(0.01, 5.0))
    max_angular_speed: float = setting(1.0, 'Top turning rate.', unit='rad/s', limits=(0.01, 10.0))
    linear_deceleration: float = setting(
        0.5, 'Deceleration that the base achieves at worst.', unit='m/s^2', limits=(0.05, 20.0)
    )
    angular_deceleration: float = setting(
        2.0, "The base's worst angular deceleration.", unit='rad/s^2', limits=(0.05, 50.0)
    )
    reaction_time: float = setting(
        0.2,
        'Longest time before the brakes act, including one watchdog cycle of 0.05 s.',
        unit='s',
        limits=(0.05, 5.0),
    )
    safety_margin: float = setting(
        0.03, 'Gap to keep all round the body after braking.', unit='m', limits=(0.01, 2.0)
    )
    enable_stamped_cmd_vel: bool = setting(
        False, 'Whether velocity commands are TwistStamped instead of Twist.'
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, topics in _LISTS.items():
            if len(getattr(self, name)) not in (0, len(getattr(self, topics))):
                raise ValueError(f'{name} needs one entry for each of {topics}')
        if len(set(named := self.sensor_topics)) < len(named):
            raise ValueError(f'the list of sensors names a topic twice: {list(named)}')
        if self.min_obstacle_height >= self.robot_height:
            raise ValueError('min_obstacle_height must be less than robot_height')
        self._limit_speed_for_cliffs()

    @property
    def _cliff_places(self) -> list[float]:
        return [it.mount.x for it in self.range_sensors if it.is_cliff and it.mount]

    @property
    def could_reverse_over_a_drop(self) -> bool:
        """Whether the robot has cliff sensors, and so may meet drops, but has none behind."""
        return min(self._cliff_places, default=-1.0) >= 0

    def _limit_speed_for_cliffs(self) -> None:
        """A drop shows only under its sensor. The robot must rest before an axle gets there."""
        places = self._cliff_places
        front_axle = (self.wheelbase or math.inf) if self.is_car else 0.0
        ahead = [max(x - front_axle, 0.0) for x in places if x >= 0]
        behind = [-x for x in places if x < 0]
        lead = min(max(ahead, default=math.inf), max(behind, default=math.inf))
        braking = self.linear_deceleration
        lag = braking * (self.reaction_time + _CLIFF_PERIOD)
        safe = max(math.sqrt(lag**2 + 2 * braking * lead) - lag, _SLOWEST)
        if safe < self.max_linear_speed:
            advice = '; set wheelbase' if math.isinf(front_axle) else ''
            warnings.warn(
                f'max_linear_speed is lowered to {safe:.2f} m/s, so that the robot stops within '
                f'the {lead:g} m from its cliff sensors to its axle{advice}',
                stacklevel=1,
            )
            object.__setattr__(self, 'max_linear_speed', safe)

    @property
    def sensor_topics(self) -> tuple[str, ...]:
        return (*self.coverage_topics, *(sensor.topic for sensor in self.range_sensors))

    @property
    def coverage_topics(self) -> tuple[str, ...]:
        """Those of the lidars and cameras, which alone can show that a way is free."""
        return (*(lidar.topic for lidar in self.lidars), *(cam.topic for cam in self.cameras))

    @property
    def size(self) -> str:
        """The footprint or radius as text, which is the same however the corners were listed."""
        if not (corners := self.corners):
            return f'robot_radius {self.robot_radius:g}'
        first = corners.index(max(corners))
        in_order = corners[first:] + corners[:first]
        # Adding 0 turns -0.0 into 0.0.
        return f'footprint {" ".join(f"({x + 0:g}, {y + 0:g})" for x, y in in_order)}'

    @cached_property
    def lidars(self) -> tuple[Lidar, ...]:
        count = len(self.scan_topics)
        mounts, masks = self.scan_mounts or ('tf',) * count, self.scan_masks or ('',) * count
        no_returns = self.zero_range_is_clear, self.nan_range_is_clear
        return tuple(
            Lidar(topic, parse_mount(mount), parse_masks(mask), *no_returns)
            for topic, mount, mask in zip(self.scan_topics, mounts, masks, strict=True)
            if topic
        )

    @cached_property
    def cameras(self) -> tuple[Camera, ...]:
        mounts = self.cloud_mounts or ('tf',) * len(self.cloud_topics)
        pairs = zip(self.cloud_topics, mounts, strict=True)
        return tuple(Camera(topic, parse_cloud_mount(mount)) for topic, mount in pairs if topic)

    @cached_property
    def range_sensors(self) -> tuple[RangeSensor, ...]:
        """The sensors that look out, and then those that look down."""
        range_mounts = self.range_mounts or ('tf',) * len(self.range_topics)
        cliff_mounts = self.cliff_mounts or ('',) * len(self.cliff_topics)
        ranges = zip(self.range_topics, range_mounts, strict=True)
        cliffs = zip(self.cliff_topics, cliff_mounts, strict=True)
        return (
            *(RangeSensor(topic, parse_range_mount(at)) for topic, at in ranges if topic),
            *(RangeSensor(topic, parse_cliff_mount(at), True) for topic, at in cliffs if topic),
        )
