"""Any robot in the light simulator, with the planner, the follower, the watchdog and RViz."""

from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import GroupAction, OpaqueFunction
from launch_ros.actions import SetRemap

from grid_astar_planner.bringup.nodes import Arguments
from grid_astar_planner.bringup.simulator import SCENE, shown_scans, simulated_stack
from grid_astar_planner.ros.launching import common_arguments, declare, rviz, share_file, start
from grid_astar_planner.settings.lidars import LIDARS

ARGUMENTS = {
    **SCENE,
    'lidar': ('', f"In place of the robot's own: {', '.join(LIDARS)}"),
    'localiser': ('simulator', 'simulator, or amcl or slam if you start that yourself'),
}


def nodes(context: LaunchContext) -> list[Any]:
    fixed = {'use_sim_time': 'false', 'follower': 'true'}
    arguments = Arguments(context.launch_configurations | fixed)
    view = GroupAction([*(SetRemap(*pair) for pair in shown_scans(arguments)), *rviz(arguments)])
    return [view, *start(simulated_stack(arguments), arguments)]


def generate_launch_description() -> LaunchDescription:
    common = common_arguments(share_file('config', 'params.yaml'))
    del common['use_sim_time']
    return LaunchDescription([*declare(common | ARGUMENTS), OpaqueFunction(function=nodes)])
