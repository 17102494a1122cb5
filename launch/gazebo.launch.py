"""Our robot in a Gazebo world made from a map, with the planner, the follower and the watchdog."""

import shlex
import tempfile
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import (
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    SetLaunchConfiguration,
)
from launch.event_handlers import OnShutdown

from grid_astar_planner.bringup.nodes import (
    Arguments,
    NodeSpec,
    planner_stack,
)
from grid_astar_planner.bringup.simulator import SCENE, start_pose
from grid_astar_planner.maps.loading import load_map
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.ros.launching import (
    common_arguments,
    declare,
    require,
    rviz,
    share_file,
    start,
)
from grid_astar_planner.settings.planner import PlannerConfig
from grid_astar_planner.sim.gazebo import read_car, write_world

ARGUMENTS = {
    **SCENE,
    'robot': ('', 'A shipped car, in place of our round robot; params_file overrides it'),
    'gui': ('true', "Whether to open Gazebo's window"),
}


def simulation(context: LaunchContext) -> list[Any]:
    fixed = {'use_sim_time': 'true', 'follower': 'true'}
    arguments = Arguments(context.launch_configurations | fixed)
    require('ros_gz_sim', 'ros_gz_bridge')
    bridged = {'config_file': share_file('config', 'gazebo_bridge.yaml')}
    # Without the bridge, no stop could reach the robot.
    bridge = NodeSpec('ros_gz_bridge', 'parameter_bridge', [bridged], is_required=True)
    nodes = start([bridge, *planner_stack(arguments)], arguments)
    return [*gazebo(arguments), *nodes, *rviz(arguments)]


def gazebo(arguments: Arguments) -> list[Any]:
    robot = Pose(*start_pose(arguments))
    car = read_car(Path(arguments['params_file']), arguments['robot'])
    folder = tempfile.TemporaryDirectory()
    world = Path(folder.name, 'world.sdf')
    write_world(world, load_map(arguments['map']), PlannerConfig.occupied_threshold, robot, car)
    clean_up = RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup()))
    server = ['-s', '-r', str(world)]
    if not arguments.is_set('gui'):
        return [clean_up, gz_sim(*server, '--headless-rendering')]
    # If started with the GUI, the server waits for a message from it, which can get lost.
    return [clean_up, gz_sim(*server), gz_sim('-g')]


def gz_sim(*arguments: str) -> GroupAction:
    """Run Gazebo. A shell starts it, and without `exec` that shell would swallow signals."""
    include = IncludeLaunchDescription(
        f'{get_package_share_directory("ros_gz_sim")}/launch/gz_sim.launch.py',
        launch_arguments={'gz_args': shlex.join(arguments), 'on_exit_shutdown': 'true'}.items(),
    )
    return GroupAction([SetLaunchConfiguration('launch-prefix', 'exec'), include])


def generate_launch_description() -> LaunchDescription:
    common = common_arguments(share_file('config', 'params.yaml'))
    del common['use_sim_time']
    return LaunchDescription([*declare(common | ARGUMENTS), OpaqueFunction(function=simulation)])
