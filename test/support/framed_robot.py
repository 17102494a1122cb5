"""The light simulator's robot with the frames of a real one, and settings from the manual."""

import re

from geometry_msgs.msg import TransformStamped
from harness.probe import BEST_EFFORT, ROOT, TRANSIENT_LOCAL
from harness.robot import RosRobot
from nav_msgs.msg import Odometry
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from grid_astar_planner.settings.robots import with_description
from grid_astar_planner.settings.simulator import SimulatorConfig


def block_in_manual(page, heading, language):
    section = (ROOT / 'docs' / page).read_text().partition(f'\n## {heading}\n')[2]
    return re.search(f'```{language}\n(.*?)```', section, re.DOTALL)[1]


def link(parent, child, x=0.0):
    message = TransformStamped(header=Header(frame_id=parent), child_frame_id=child)
    message.transform.translation.x = x
    return message


def framed_robot(ros, world, start, *static_links, **settings):
    """Its odometry is exact, and its lidar lies on its middle line and looks ahead."""
    config = SimulatorConfig.pick(with_description(settings))
    laser = link('base_link', 'laser', config.mount_of(config.robot.lidars[0]).x)
    links = [link('base_footprint', 'base_link'), laser, *static_links]
    ros.publisher(TFMessage, 'tf_static', TRANSIENT_LOCAL).publish(TFMessage(transforms=links))
    tf = ros.publisher(TFMessage, 'tf')

    def broadcast(odometry):
        pose = odometry.pose.pose
        moved = link('odom', 'base_footprint', pose.position.x)
        moved.header.stamp = odometry.header.stamp
        moved.transform.translation.y, moved.transform.rotation = pose.position.y, pose.orientation
        tf.publish(TFMessage(transforms=[moved]))

    ros.node.create_subscription(Odometry, 'odom', broadcast, BEST_EFFORT)
    return RosRobot(ros, world, start, **settings)
