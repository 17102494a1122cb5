"""What the launch files share: Nav2's usual arguments, and how our nodes are started."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from grid_astar_planner.settings.robots import ROBOTS, RobotChoice

PACKAGE = 'grid_astar_planner'
TF_REMAPPINGS = [('/tf', 'tf'), ('/tf_static', 'tf_static')]  # so that a namespace has its own

_RESPAWN_DELAY = 2.0  # s


def share_file(*parts: str) -> str:
    return str(Path(get_package_share_directory(PACKAGE), *parts))


def common_arguments(params_file: str) -> list[Any]:
    """Declare the arguments that `our_node` reads, with this default for `params_file`."""
    return [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in (
            ('namespace', '', "The robot's namespace"),
            ('use_sim_time', 'false', 'Whether time comes from /clock'),
            ('params_file', params_file, "The nodes' parameters"),
            ('robot', '', f'A description that params_file overrides: {", ".join(ROBOTS)}'),
            ('use_respawn', 'false', 'Whether to restart a node that exits; never the watchdog'),
            ('log_level', 'info', 'debug, info, warn, error or fatal'),
        )
    ]


def is_set(context: Any, argument: str) -> bool:
    """Read a true-or-false launch argument."""
    value = LaunchConfiguration(argument).perform(context).lower()
    if value not in ('true', 'false', '1', '0'):
        raise ValueError(f'{argument} must be true or false, not {value!r}')
    return value in ('true', '1')


def given_parameters(context: Any) -> list[Any]:
    """Return a node's parameters from the arguments `params_file` and `robot`."""
    robot, file = (LaunchConfiguration(name).perform(context) for name in ('robot', 'params_file'))
    return [file, vars(RobotChoice(robot=robot))] if robot else [file]


def respawning(context: Any) -> dict[str, Any]:
    """Return a node's options for the argument `use_respawn`."""
    return {'respawn': is_set(context, 'use_respawn'), 'respawn_delay': _RESPAWN_DELAY}


def enclave(context: Any, name: str) -> str:
    """Return a node's enclave in sros2_policy.xml. It has no effect while security is off."""
    namespace = LaunchConfiguration('namespace').perform(context).strip('/')
    own = 'planner' if name == 'planner_server' else name
    return f'/{namespace}/{own}' if namespace else f'/{own}'


def our_node(context: Any, name: str, parameters: list[Any], **options: Any) -> Any:
    """Return the action that starts one of this package's nodes.

    A watchdog that restarted would forget a latched stop, so its exit ends the launch (S15).
    """
    if name == 'watchdog':
        options['on_exit'] = Shutdown(reason='the watchdog exited')
    else:
        options |= respawning(context)
    sim_time = ParameterValue(is_set(context, 'use_sim_time'), value_type=bool)
    return Node(
        package=PACKAGE,
        executable=name,
        namespace=LaunchConfiguration('namespace'),
        parameters=[*parameters, {'use_sim_time': sim_time}],
        remappings=[*TF_REMAPPINGS, *options.pop('remappings', [])],
        ros_arguments=[
            *('--log-level', LaunchConfiguration('log_level')),
            *('--enclave', enclave(context, name)),
        ],
        output='screen',
        **options,
    )
