"""What the launch files share: Nav2's usual arguments, and how a node is started."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, Shutdown
from launch_ros.actions import Node

from grid_astar_planner.bringup.nodes import PACKAGE, TF_REMAPPINGS, Arguments, NodeSpec
from grid_astar_planner.settings.robots import ROBOTS

_RESPAWN_DELAY = 2.0  # s


def share_file(*parts: str) -> str:
    return str(Path(get_package_share_directory(PACKAGE), *parts))


def common_arguments(params_file: str) -> dict[str, tuple[str, str]]:
    """Return each argument's default and description. `params_file` is that one's default."""
    return {
        'namespace': ('', "The robot's namespace"),
        'use_sim_time': ('false', 'Whether time comes from /clock'),
        'params_file': (params_file, "The nodes' parameters"),
        'robot': ('', f'A shipped robot, which params_file overrides: {", ".join(ROBOTS)}'),
        'use_respawn': ('false', 'Whether to restart a node that exits; never the watchdog'),
        'log_level': ('info', 'debug, info, warn, error or fatal'),
    }


def declare(arguments: Mapping[str, tuple[str, str]]) -> list[Any]:
    return [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]


def require(*packages: str) -> None:
    """Refuse to start if a package is missing. package.xml omits these, as no robot needs them."""
    if missing := [name for name in packages if name not in get_packages_with_prefixes()]:
        names = ' '.join(f'ros-$ROS_DISTRO-{name.replace("_", "-")}' for name in missing)
        raise RuntimeError(f'the simulation needs more of ROS: sudo apt install {names}')


def rviz(arguments: Arguments) -> list[Any]:
    """Return RViz with our view, if the arguments ask for it."""
    if not arguments.is_set('rviz'):
        return []
    require('rviz2')
    node = Node(
        package='rviz2',
        executable='rviz2',
        namespace=arguments['namespace'],
        arguments=['-d', share_file('config', 'planner.rviz')],
        parameters=[{'use_sim_time': arguments.is_set('use_sim_time')}],
        remappings=TF_REMAPPINGS,
    )
    return [node]


def start(nodes: Iterable[NodeSpec], arguments: Arguments) -> list[Any]:
    # As an argument, use_sim_time also reaches any further nodes that a process creates.
    use_sim_time = str(arguments.is_set('use_sim_time')).lower()
    shared = ['--log-level', arguments['log_level'], '-p', f'use_sim_time:={use_sim_time}']
    return [
        Node(
            package=node.package,
            executable=node.executable,
            name=node.name,
            namespace=node.namespace or arguments['namespace'],
            parameters=node.parameters,
            remappings=node.remappings,
            ros_arguments=shared + (['--enclave', node.enclave] if node.enclave else []),
            respawn=node.respawn,
            respawn_delay=_RESPAWN_DELAY,
            on_exit=Shutdown(reason=f'{node.executable} exited') if node.is_required else None,
            output='screen',
        )
        for node in nodes
    ]
