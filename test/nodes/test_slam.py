"""The manual's trip into unknown space, as typed, wherever slam_toolbox is installed."""

import pytest

pytest.importorskip('slam_toolbox', reason='slam_toolbox is not installed')

from action_msgs.msg import GoalStatus
from framed_robot import block_in_manual, framed_robot
from harness.probe import TRANSIENT_LOCAL, Ros
from harness.robot import goal_message
from nav2_client import Action
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import OccupancyGrid

from grid_astar_planner import load_map
from grid_astar_planner.model.geometry import Pose

START, GOAL = (1.5, 1.5, 0.0), (10.5, 5.0, 0.0)


def test_the_robot_truly_ends_at_its_goal(monkeypatch, tmp_path):
    """With slam_toolbox's own file, the map mostly bends at the upper door."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / 'exploring.yaml').write_text(block_in_manual('trips.md', 'With SLAM', 'yaml'))
    with Ros('/') as ros:
        robot = framed_robot(ros, load_map('rooms'), START, robot='turtlebot3_burger')
        for command in block_in_manual('trips.md', 'With SLAM', 'bash').splitlines():
            ros.run(*command.split())
        robot.wait_for_nodes()
        ros.record(OccupancyGrid, 'map', TRANSIENT_LOCAL).wait_for()
        status, _ = Action(ros, NavigateToPose, 'navigate_to_pose').ask(pose=goal_message(*GOAL))
        assert (status, robot.collided) == (GoalStatus.STATUS_SUCCEEDED, False)
        assert robot.body.pose.distance_to(Pose(*GOAL)) < 0.25
