"""A pytest plugin: under CI, a test fails if it skips and is not listed here with that reason."""

import os

import pytest

# A test, or a file that skips as a whole, and what its reason must mention. All but the last need
# a part of ROS 2 that PyPI lacks.
MAY_SKIP = {
    'test_bus.py::test_a_lookup_has_the_latest_pose_though_the_node_is_busy': 'tf2_ros',
    'test_driving.py::test_the_launch_file_drives_the_robot_and_ends_with_the_watchdog': (
        'launch_ros'
    ),
    'test_gazebo_launch.py::test_without_gazebo_it_says_what_to_install_and_starts_nothing': (
        'launch_ros'
    ),
    'test_nav2.py': 'Nav2',
    'test_nav2_car.py': 'Nav2',
    'test_nav2_docking.py': 'Nav2',
    'test_nav2_filters.py': 'Nav2',
    'test_nav2_footprint.py': 'Nav2',
    'test_nav2_mppi.py': 'Nav2',
    'test_nav2_two_robots.py': 'Nav2',
    'test_navigate_actions.py::test_nav2s_simple_commander_drives_the_robot': (
        'nav2_simple_commander'
    ),
    'test_planner_node.py::test_the_planner_plans_soon_after_the_simulation_time_jumps_back': (
        'tf2_ros'
    ),
    'test_planner_node.py::test_the_pose_and_a_goal_come_through_tf2': 'tf2_ros',
    'test_planner_server.py::test_a_path_starts_at_the_pose_that_tf2_gives': 'tf2_ros',
    'test_policy_enforced.py': 'sros2',
    'test_slam.py': 'slam_toolbox',
    'test_watchdog_node.py::test_s2_the_mounting_comes_from_tf2': 'tf2_ros',
    'test_interfaces.py::test_the_type_hash_equals_that_of_jazzy': "hashes are Jazzy's",
}


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    fail_unless_listed((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    fail_unless_listed((yield).get_result())


def fail_unless_listed(report):
    if not report.skipped or os.getenv('CI') != 'true':
        return
    test = report.nodeid.partition('[')[0].rpartition('/')[2]
    # pytest reports an expected failure as a skip too, and never counts it while it is so marked.
    reason = vars(report).pop('wasxfail') if hasattr(report, 'wasxfail') else report.longrepr[2]
    if test not in MAY_SKIP or MAY_SKIP[test] not in reason:
        report.outcome = 'failed'
        report.longrepr = f'this skip is not listed in {__name__}.py: {reason}'
