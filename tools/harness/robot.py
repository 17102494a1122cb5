"""The light simulator's robot on ROS topics, and the messages that drive a planner node."""

import array
import time

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan, PointCloud2
from std_msgs.msg import Header

from grid_astar_planner.model import localisation
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.messages import seconds_from_ros, velocity_from_ros
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.ros.bus import message_type
from grid_astar_planner.ros.conversions import (
    cloud_to_ros,
    grid_to_ros,
    odometry_to_ros,
    pose_to_ros,
    scan_to_ros,
)
from grid_astar_planner.settings.robots import with_description
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.robot import SimulatedRobot
from grid_astar_planner.wiring.topics import velocity_topic
from harness.probe import BEST_EFFORT, TRANSIENT_LOCAL

STEP = 0.05  # s


def map_message(grid, frame='map'):
    return grid_to_ros(grid, Header(frame_id=frame))


def patch_message(col, row, data, frame='map'):
    rows, cols = data.shape
    values = array.array('b', data.astype('int8').tobytes())
    header = Header(frame_id=frame)
    return OccupancyGridUpdate(
        header=header, x=int(col), y=int(row), width=cols, height=rows, data=values
    )


def goal_message(*pose, frame='map'):
    return PoseStamped(header=Header(frame_id=frame), pose=pose_to_ros(Pose(*pose)))


def odometry_message(ros, pose, velocity=REST, frame='map'):
    odometry = localisation.Odometry(Pose(*pose), velocity, 'base_link')
    return odometry_to_ros(odometry, Header(stamp=ros.now(), frame_id=frame))


class RosRobot:
    """Obeys `cmd_vel`, and publishes `odom` (in the frame 'map'), `scan` and any `cloud`.

    A late step is not made up for, so on a busy machine the robot is slow, not jumpy.
    """

    def __init__(self, ros, world, start, **settings):
        config = SimulatorConfig.pick(with_description(settings))
        self.body = SimulatedRobot(world, Pose(*start), config)
        self.trajectory = []  # time.monotonic, x, y, yaw
        self.collided = False
        self._ros, self._command = ros, REST
        self._odometry = ros.publisher(Odometry, 'odom', BEST_EFFORT)
        self._scans = ros.publisher(LaserScan, 'scan', BEST_EFFORT)
        if self.body.cameras:
            self._clouds = ros.publisher(PointCloud2, 'cloud', BEST_EFFORT)
        ros.node.create_subscription(
            message_type(velocity_topic('cmd_vel', config.robot)), 'cmd_vel', self._obey, 1
        )
        ros.every(STEP, self._step)

    def wait_for_nodes(self):
        """A trip fails if nothing drives the robot, so wait for the follower and the watchdog."""
        for node in ('follower', 'watchdog'):
            status = self._ros.record(DiagnosticStatus, f'{node}/status', TRANSIENT_LOCAL)
            status.wait_for(lambda message: message.level == DiagnosticStatus.OK)

    def rests_at(self, goal):
        pose = self.body.pose
        turned = abs(Pose(yaw=-goal[2]).compose(pose).yaw) < 0.1
        return pose.distance_to(Pose(*goal)) < 0.1 and turned and self.body.velocity == REST

    def _obey(self, message):
        self._command = velocity_from_ros(message)

    def _step(self):
        body, now = self.body, seconds_from_ros(self._ros.now())
        body.drive(self._command, STEP)
        self.collided |= body.touches()
        self.trajectory.append((time.monotonic(), *body.pose))
        self._odometry.publish(odometry_message(self._ros, *body.odometry()[:2]))
        for _, mount, scan in body.due_scans(now):
            self._scans.publish(
                scan_to_ros(scan, Header(frame_id='laser' if any(mount) else 'base_link'))
            )
        for _, cloud in body.clouds(now) if len(self.trajectory) % 4 == 0 else []:
            self._clouds.publish(
                cloud_to_ros(cloud, Header(stamp=self._ros.now(), frame_id='eye'))
            )
