"""The planner, the follower and the watchdog, and optionally a server for a map file."""

from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from grid_astar_planner.ros.launching import common_arguments, is_set, our_node, share_file


def nodes(context: LaunchContext) -> list[Any]:
    names = ['watchdog', 'planner'] + ['follower'] * is_set(context, 'follower')
    actions = [our_node(context, name, [LaunchConfiguration('params_file')]) for name in names]
    if map_file := LaunchConfiguration('map').perform(context):
        actions += map_server(map_file, is_set(context, 'use_sim_time'))
    return actions


def map_server(map_file: str, use_sim_time: bool) -> list[Any]:
    """Nav2's map server, and the manager that activates it."""
    return [
        Node(
            package=package,
            executable=executable,
            name=name,
            namespace=LaunchConfiguration('namespace'),
            parameters=[{'use_sim_time': use_sim_time, **parameters}],
            output='screen',
        )
        for package, executable, name, parameters in (
            ('nav2_map_server', 'map_server', 'map_server', {'yaml_filename': map_file}),
            (
                'nav2_lifecycle_manager',
                'lifecycle_manager',
                'lifecycle_manager_map',
                {'autostart': True, 'node_names': ['map_server']},
            ),
        )
    ]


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
                'map', default_value='', description="A map file to serve with Nav2's map_server"
            ),
            OpaqueFunction(function=nodes),
        ]
    )
