"""The nodes of a simulation."""

import contextlib
from pathlib import Path
from typing import Any

from grid_astar_planner.bringup.nodes import MASKS, Arguments, NodeSpec, our_node, planner_stack
from grid_astar_planner.files import parse_number, read_yaml
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.settings.lidars import lidar_settings
from grid_astar_planner.settings.params_file import ParamsFile
from grid_astar_planner.settings.robots import with_description

SCENE = {  # the launch arguments of both simulators
    'map': ('rooms', "A map file or an example's name: both the world and what the planner knows"),
    'x_pose': ('1.5', "The robot's start, in metres"),
    'y_pose': ('1.5', "The robot's start, in metres"),
    'yaw': ('0.0', "The robot's start, in radians"),
    'rviz': ('true', 'Whether to open RViz'),
    **MASKS,
}


def start_pose(arguments: Arguments) -> tuple[float, ...]:
    return tuple(parse_number(name, arguments[name]) for name in ('x_pose', 'y_pose', 'yaw'))


def shown_scans(arguments: Arguments) -> list[tuple[str, str]]:
    """Return the remappings that give the view's two scan displays the robot's own topics."""
    given: dict[str, Any] = {}
    with contextlib.suppress(OSError, ValueError):  # it is for the nodes to refuse a file
        tree = read_yaml(Path(arguments['params_file']), last_key_wins=True)
        given = ParamsFile(tree).our_settings('simulator')
    given |= {'robot': arguments['robot']} if arguments['robot'] else {}
    topics = with_description(given).get('scan_topics', Robot.scan_topics)
    return list(zip(('scan', 'second_scan'), filter(None, topics), strict=False))


def simulated_stack(arguments: Arguments) -> list[NodeSpec]:
    """Return the usual nodes and the light simulator. AMCL gives the pose, SLAM also the map."""
    if (localiser := arguments['localiser']) not in ('simulator', 'amcl', 'slam'):
        raise ValueError(f'localiser must be simulator, amcl or slam, not {localiser!r}')
    # An empty scan here means that nothing is in range, and never that the lidar is covered.
    shared = {'allow_empty_world': True, **lidar_settings(arguments['lidar'])}
    stack_arguments = arguments
    if localiser == 'slam':
        shared['allow_unknown'], stack_arguments = True, Arguments(arguments, map='')
    nodes = planner_stack(stack_arguments, shared)
    scene = {
        **dict(zip(('sim_x', 'sim_y', 'sim_yaw'), start_pose(arguments), strict=True)),
        'sim_world': arguments['map'],
        'sim_localiser': localiser == 'simulator',
    }
    simulator = our_node(arguments, 'simulator', [*nodes[0].parameters, scene])
    simulator.respawn, simulator.is_required = False, True
    return [simulator, *nodes]
