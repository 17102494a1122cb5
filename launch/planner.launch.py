"""The planner, the follower and the watchdog, and optionally a publisher for a map file."""

from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

from grid_astar_planner.bringup.nodes import MASKS, Arguments, planner_stack
from grid_astar_planner.ros.launching import common_arguments, declare, share_file, start

ARGUMENTS = {
    'follower': ('true', "Whether our follower drives; false leaves 'plan' to your own"),
    'map': ('', 'A map file, if no other node has one'),
    **MASKS,
}


def nodes(context: LaunchContext) -> list[Any]:
    arguments = Arguments(context.launch_configurations)
    return start(planner_stack(arguments), arguments)


def generate_launch_description() -> LaunchDescription:
    declared = declare(common_arguments(share_file('config', 'params.yaml')) | ARGUMENTS)
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
