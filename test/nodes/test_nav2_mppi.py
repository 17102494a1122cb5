"""The stock file's own controller and localiser, wherever Nav2 is installed."""

import pytest

pytest.importorskip('nav2_loopback_sim', reason='Nav2 and its simulator are not installed')

from nav2_stack import Nav2Robot, stock_file


def test_mppi_and_amcl_drive_our_paths_between_the_racks_and_back(ros):
    changes = {
        'controller_server': stock_file()['controller_server']['ros__parameters'],
        'loopback_simulator': {
            'publish_map_odom_tf': False,
            'scan_range_max': 10.0,
            'scan_angle_increment': 0.0524,
        },
    }
    robot = Nav2Robot(ros, (12.0, 7.0, 0.0), changes=changes)
    assert 'MPPIController' in robot.launch.output()
    assert robot.publishers('amcl_pose') == {'amcl'}
    assert robot.arrives((18.4, 4.35, 0.0), within=0.5)
    assert robot.arrives((12.0, 7.0, 3.14), within=0.5)
