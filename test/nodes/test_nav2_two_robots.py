"""Two robots under real Nav2, wherever it is installed."""

import pytest

pytest.importorskip('nav2_loopback_sim', reason='Nav2 and its simulator are not installed')

from geometry_msgs.msg import Twist
from harness.probe import Ros
from nav2_stack import Nav2Robot
from std_msgs.msg import Bool

# With these too, there would be more processes than Cyclone DDS allows on a host by default.
OPTIONAL = ('route_server', 'collision_monitor', 'docking_server')
CLEAR = 'global_costmap/clear_entirely_global_costmap'


def test_each_has_its_own_pose_costmap_commands_and_stop(ros):
    with Ros() as other_ros:
        first = Nav2Robot(ros, (5.0, 8.0, 0.0), OPTIONAL)
        second = Nav2Robot(other_ros, (10.0, 8.0, 0.0), OPTIONAL, map_kind='costmap')

        assert first.arrives((6.0, 8.0, 0.0))
        assert all(request == Twist() for request in second.requests.messages)
        ros.publish('emergency_stop', Bool(data=True))
        first.watchdog.wait_for(lambda status: 'emergency stop' in status.message)
        assert second.arrives((11.0, 8.0, 0.0))

        for robot in (first, second):
            namespace = robot.ros.namespace
            assert robot.publishers('cmd_vel') == {'watchdog', 'backstop'}
            assert robot.publishers('cmd_vel_in') == {'velocity_smoother'}
            assert robot.publishers('global_costmap/costmap') == {'global_costmap'}
            offered = ros.node.get_service_names_and_types_by_node('planner_server', namespace)
            assert f'{namespace}/{CLEAR}' in dict(offered)
