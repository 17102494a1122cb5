"""The planner, the follower and the watchdog, and optionally a publisher for a map file."""

from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration

from grid_astar_planner.ros.launching import (
    common_arguments,
    given_parameters,
    is_set,
    our_node,
    share_file,
)


def nodes(context: LaunchContext) -> list[Any]:
    names = ['watchdog', 'planner'] + ['follower'] * is_set(context, 'follower')
    actions = [our_node(context, name, given_parameters(context)) for name in names]
    if map_file := LaunchConfiguration('map').perform(context):
        actions.append(our_node(context, 'map_publisher', [{'map_file': map_file}]))
    return actions


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *common_arguments(share_file('config', 'params.yaml')),
            DeclareLaunchArgument(
                'follower',
                default_value='true',
                description="Whether our follower drives; false leaves 'plan' to your own",
            ),
            DeclareLaunchArgument(
                'map',
                default_value='',
                description='A map file, if no other node has one',
            ),
            OpaqueFunction(function=nodes),
        ]
    )
