"""Nav2's navigation_launch.py, with our planner_server and watchdog."""

import os
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch import LaunchContext, LaunchDescription
from launch.actions import GroupAction, OpaqueFunction
from launch.logging import get_logger
from launch_ros.parameter_descriptions import ParameterFile
from nav2_common.launch import ReplaceString, RewrittenYaml
from nav2_msgs.action import ComputePathThroughPoses

from grid_astar_planner.bringup.nav2 import Nav2Stack
from grid_astar_planner.bringup.nodes import MASKS, PACKAGE, Arguments
from grid_astar_planner.files import errors_prefixed, read_yaml
from grid_astar_planner.nav2.parameters import Nav2File
from grid_astar_planner.ros.launching import common_arguments, declare, start
from grid_astar_planner.ros.nav2_messages import sends_stamped_velocity

ARGUMENTS = {
    'autostart': ('true', 'Whether to activate the servers at once'),
    'use_keepout_zones': ('true', 'Stands for KEEPOUT_ZONE_ENABLED in params_file'),
    'use_speed_zones': ('true', 'Stands for SPEED_ZONE_ENABLED in params_file'),
    'graph': ('', "The route server's graph, if params_file does not name it"),
    'cmd_vel_topic': ('', "The base's topic, if params_file does not name it"),
    'keepout_mask': MASKS['keepout_mask'],
    'keepout_mask_topic': ('', "The mask's topic, if params_file does not name it"),
}


def nodes(context: LaunchContext) -> list[Any]:
    arguments, log = Arguments(context.launch_configurations), get_logger(PACKAGE)
    # An absolute namespace is not applied twice if an including launch file has pushed it already.
    arguments['namespace'] = arguments.namespace or '/'
    stamped = sends_stamped_velocity(ComputePathThroughPoses.Goal())
    with errors_prefixed(arguments['params_file']):
        rewritten = rewritten_parameters(arguments)
        file = Nav2File(read_yaml(rewritten.evaluate(context)))
        installed, distro = get_packages_with_prefixes(), os.getenv('ROS_DISTRO', '')
        stack = Nav2Stack(arguments, file, rewritten, installed, stamped, distro)
    for warning in stack.warnings:
        log.warning(warning)
    top_speed = stack.watchdog.robot.max_linear_speed
    log.info(f'the watchdog holds the robot to max_linear_speed, {top_speed} m/s')
    return start(stack.nodes(), arguments)


def rewritten_parameters(arguments: Arguments) -> ParameterFile:
    """Return the file as Nav2's launch files give it to the servers."""
    source = ReplaceString(
        source_file=str(Path(arguments['params_file']).resolve(strict=True)),
        replacements={
            '<robot_namespace>': arguments.namespace,
            'KEEPOUT_ZONE_ENABLED': str(arguments.is_set('use_keepout_zones')),
            'SPEED_ZONE_ENABLED': str(arguments.is_set('use_speed_zones')),
        },
    )
    rewrites = {name: arguments[name] for name in ('use_sim_time', 'autostart')}
    rewritten = RewrittenYaml(source, rewrites, arguments.namespace[1:], convert_types=True)
    return ParameterFile(rewritten, allow_substs=True)


def generate_launch_description() -> LaunchDescription:
    stock = Path(get_package_share_directory('nav2_bringup'), 'params', 'nav2_params.yaml')
    declared = declare(common_arguments(str(stock)) | ARGUMENTS)
    return LaunchDescription([*declared, GroupAction([OpaqueFunction(function=nodes)])])
