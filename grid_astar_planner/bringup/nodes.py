"""Launch arguments in, descriptions of nodes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from grid_astar_planner.files import parse_boolean
from grid_astar_planner.settings.robots import RobotChoice

PACKAGE = 'grid_astar_planner'
TF_REMAPPINGS = [('/tf', 'tf'), ('/tf_static', 'tf_static')]  # so that a namespace has its own
MASKS = {  # launch arguments
    'keepout_mask': ('', 'A map file of zones to stay out of'),
    'speed_mask': ('', 'A map file of slow zones'),
}


class Arguments(dict[str, str]):
    """The launch arguments, by name."""

    @property
    def namespace(self) -> str:
        """Such as '/robot1', or ''."""
        return f'/{self["namespace"].strip("/")}'.rstrip('/')

    def is_set(self, name: str) -> bool:
        return parse_boolean(name, self[name])


@dataclass
class NodeSpec:
    """One process to start. `parameters` holds files and dicts, of which a later one wins."""

    package: str
    executable: str
    parameters: list[Any] = field(default_factory=list)
    remappings: list[tuple[str, str]] = field(default_factory=list)
    name: str | None = None
    namespace: str | None = None  # by default the launch argument
    enclave: str | None = None  # in sros2_policy.xml; it has no effect while security is off
    respawn: bool = False
    is_required: bool = False  # its exit ends the launch


def our_node(
    arguments: Arguments,
    name: str,
    parameters: list[Any],
    remappings: Sequence[tuple[str, str]] = (),
) -> NodeSpec:
    """Describe one of our nodes. A respawned watchdog would forget a latched stop (S11)."""
    return NodeSpec(
        PACKAGE,
        name,
        [*parameters, {'use_sim_time': arguments.is_set('use_sim_time')}],
        [*TF_REMAPPINGS, *remappings],
        enclave=f'{arguments.namespace}/{"planner" if name == "planner_server" else name}',
        respawn=name != 'watchdog' and arguments.is_set('use_respawn'),
        is_required=name == 'watchdog',
    )


def planner_stack(arguments: Arguments, overrides: Mapping[str, Any] = {}) -> list[NodeSpec]:
    """Return the watchdog and the planner, and if asked the follower and map publishers."""
    parameters: list[Any] = [arguments['params_file']]
    if arguments['robot']:
        parameters.append(RobotChoice(robot=arguments['robot']).values())
    parameters += [{f'require_{mask}': True} for mask in MASKS if arguments[mask]]
    parameters += [dict(overrides)] if overrides else []
    names = ['watchdog', 'planner']
    if arguments.is_set('follower'):
        names.append('follower')
    nodes = [our_node(arguments, name, parameters) for name in names]
    files = [name for name in ('map', *MASKS) if arguments[name]]
    return nodes + [file_publisher(arguments, name, topic=name) for name in files]


def file_publisher(arguments: Arguments, name: str, topic: str) -> NodeSpec:
    """Return a node that publishes on `topic` the map file given by the argument `name`."""
    node = our_node(arguments, 'map_publisher', [{'map_file': arguments[name]}])
    if name != 'map':
        node.name = f'{name}_publisher'
        node.remappings.append(('map', topic))
    return node
