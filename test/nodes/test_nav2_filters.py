"""Nav2's costmap filters under our launch file, wherever Nav2 is installed."""

import numpy as np
import pytest

pytest.importorskip('nav2_loopback_sim', reason='Nav2 and its simulator are not installed')

from geometry_msgs.msg import Twist
from harness.probe import TRANSIENT_LOCAL
from harness.robot import map_message
from nav2_msgs.msg import CostmapFilterInfo
from nav2_stack import Nav2Robot
from nav_msgs.msg import OccupancyGrid

from grid_astar_planner import Grid


def test_a_speed_zone_holds_and_a_keepout_mask_is_found_by_its_info(ros):
    """Neither mask is there at the launch, and both are on topics that only their info names."""
    filters = {
        name: {
            'plugin': f'nav2_costmap_2d::{kind}',
            'filter_info_topic': f'{ros.namespace}/{name}_info',
            'speed_limit_topic': f'{ros.namespace}/speed_limit',
        }
        for name, kind in (('slow', 'SpeedFilter'), ('shut', 'KeepoutFilter'))
    }
    changes = {
        'global_costmap': {'filters': list(filters), **filters},
        'watchdog': {'max_linear_speed': 0.6},
    }
    robot = Nav2Robot(ros, (5.0, 8.0, 0.0), changes=changes)
    assert robot.arrives((5.5, 8.0, 0.0))

    for name, mask, info in (
        (
            'slow',
            Grid(np.full((8, 20), 50), 1.0, (0, 4, 0)),
            {'type': 1, 'base': 100.0, 'multiplier': -1.0},
        ),
        ('shut', Grid(np.full((20, 8), 100), 0.05, (7, 7.5, 0)), {'multiplier': 1.0}),
    ):
        topic = f'{ros.namespace}/{name}_mask'
        ros.publish(
            f'{name}_info', CostmapFilterInfo(filter_mask_topic=topic, **info), TRANSIENT_LOCAL
        )
        ros.publish(topic, map_message(mask), TRANSIENT_LOCAL)
    ros.record(OccupancyGrid, 'global_costmap/costmap').take(3)
    commands = ros.record(Twist, 'cmd_vel')
    assert robot.arrives((9.0, 8.0, 0.0))
    assert 0.2 < max(command.linear.x for command in commands.messages) <= 0.251
    assert not any(7 < pose.x < 7.4 and 7.5 < pose.y < 8.5 for pose in robot.trail)
