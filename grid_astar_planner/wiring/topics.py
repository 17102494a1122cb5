"""Each topic's name, message type and QoS, and the value that its messages are read into."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Generic, NamedTuple, TypeVar

from grid_astar_planner.model.camera import Camera
from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.grid import Grid, Patch
from grid_astar_planner.model.lidar import Lidar
from grid_astar_planner.model.localisation import Odometry
from grid_astar_planner.model.range_sensor import RangeSensor
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.status import Status
from grid_astar_planner.model.velocity import SpeedLimit, Velocity
from grid_astar_planner.sensing.cloud import Cloud
from grid_astar_planner.sensing.range import Range
from grid_astar_planner.sensing.scan import Scan

T = TypeVar('T')


class Qos(Enum):
    """How a topic is delivered."""

    STREAM = 'only the newest message counts, from a publisher of any QoS'
    LARGE_STREAM = 'a stream whose lost packets are sent again, if the publisher is reliable'
    RELIABLE = 'every message counts'
    TRANSIENT_LOCAL = 'late subscribers get the last message; volatile publishers will do too'


class Header(NamedTuple):
    """A message's frame, and its stamp and arrival in ROS time. A `stamp` of 0 means none."""

    frame: str
    stamp: float
    arrival: float


@dataclass(frozen=True)
class Topic(Generic[T]):
    """A topic whose messages are read into a `T`. `depth` is a subscription's queue length."""

    name: str
    type: str
    qos: Qos
    depth: int = 1


_GRID, _STATUS = 'nav_msgs/OccupancyGrid', 'diagnostic_msgs/DiagnosticStatus'
_CLOUD = 'sensor_msgs/PointCloud2'

MAP = Topic[Grid]('map', _GRID, Qos.TRANSIENT_LOCAL)
# The queue is long because a dropped patch is never sent again.
MAP_UPDATES = Topic[Patch]('map_updates', 'map_msgs/OccupancyGridUpdate', Qos.RELIABLE, 1000)
KEEPOUT_MASK = replace(MAP, name='keepout_mask')
SPEED_MASK = replace(MAP, name='speed_mask')
SPEED_LIMIT = Topic[SpeedLimit]('speed_limit', 'nav2_msgs/SpeedLimit', Qos.TRANSIENT_LOCAL)
COSTMAP = replace(MAP, name='planner/costmap')
LANES = Topic[Floats]('planner/lanes', 'geometry_msgs/PoseArray', Qos.TRANSIENT_LOCAL)
LOAD = Topic[str]('load', 'std_msgs/String', Qos.TRANSIENT_LOCAL)
GOAL_POSE = Topic[Pose]('goal_pose', 'geometry_msgs/PoseStamped', Qos.RELIABLE)
PLAN = Topic[Floats]('plan', 'nav_msgs/Path', Qos.TRANSIENT_LOCAL)
ODOM = Topic[Odometry]('odom', 'nav_msgs/Odometry', Qos.STREAM)
PLANNER_STATUS = Topic[Status]('planner/status', _STATUS, Qos.TRANSIENT_LOCAL)
BLOCKAGE = Topic[Floats]('planner/blockage', 'geometry_msgs/PolygonStamped', Qos.TRANSIENT_LOCAL)
FOOTPRINT = Topic[Floats]('global_costmap/published_footprint', BLOCKAGE.type, Qos.STREAM)
FOLLOWER_STATUS = replace(PLANNER_STATUS, name='follower/status')
# The queue is long so that a stop which is latched and reset at once is not missed.
WATCHDOG_STATUS = replace(PLANNER_STATUS, name='watchdog/status', depth=100)
WATCHDOG_STOP = Topic[bool]('watchdog/stop', 'std_msgs/Bool', Qos.TRANSIENT_LOCAL)
MOVING_OBSTACLES = Topic[Cloud]('watchdog/movers', _CLOUD, Qos.STREAM)
# A speed in m/s and a steering angle in rad.
DRIVE = Topic[tuple[float, float]]('drive', 'ackermann_msgs/AckermannDriveStamped', Qos.STREAM)


def scan_topic(lidar: Lidar) -> Topic[Scan]:
    return Topic(lidar.topic, 'sensor_msgs/LaserScan', Qos.STREAM)


def cloud_topic(camera: Camera) -> Topic[Cloud]:
    return Topic(camera.topic, _CLOUD, Qos.LARGE_STREAM)


def range_topic(sensor: RangeSensor) -> Topic[Range]:
    return Topic(sensor.topic, 'sensor_msgs/Range', Qos.STREAM)


def velocity_topic(name: str, robot: Robot) -> Topic[Velocity]:
    kind = 'TwistStamped' if robot.enable_stamped_cmd_vel else 'Twist'
    return Topic(name, f'geometry_msgs/{kind}', Qos.STREAM)
