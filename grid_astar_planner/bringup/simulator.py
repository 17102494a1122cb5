"""The nodes of a simulation."""

from grid_astar_planner.bringup.nodes import MASKS, Arguments, NodeSpec, our_node, planner_stack
from grid_astar_planner.files import parse_number
from grid_astar_planner.settings.lidars import lidar_settings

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
