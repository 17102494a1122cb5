"""The parameters that Nav2's users and tools expect of a planner_server and its costmap."""

from collections.abc import Callable

from rcl_interfaces.msg import ParameterDescriptor, ParameterEvent
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_parameter_events

from grid_astar_planner.nav2.parameters import INFLATION, PLUGIN_SETTINGS
from grid_astar_planner.ros.parameters import allow_tuning
from grid_astar_planner.settings.navigation import ServerConfig
from grid_astar_planner.settings.planner import PlannerConfig


def allow_nav2_tuning(
    node: Node, config: ServerConfig, apply: Callable[[PlannerConfig], None]
) -> None:
    """Accept planner plugins' parameter names, and follow the global costmap's inflation layer."""
    ids = [name for name in config.planner_ids if name]
    descriptor = ParameterDescriptor(description="For Nav2's RViz panel.", read_only=True)
    node.declare_parameter('planner_plugins', ids or [''], descriptor, ignore_override=True)
    aliases = {f'{id_}.{theirs}': ours for id_ in ids for theirs, ours in PLUGIN_SETTINGS.items()}
    allow_tuning(node, config.planner, apply, aliases)

    costmap = f'{node.get_namespace().rstrip("/")}/global_costmap/global_costmap'

    def on_event(event: ParameterEvent) -> None:
        if event.node != costmap:
            return
        for changed in event.changed_parameters:
            if (name := changed.name.rpartition('.')[2]) in INFLATION:
                value = Parameter(name, value=changed.value.double_value)
                if not (result := node.set_parameters_atomically([value])).successful:
                    node.get_logger().warning(f'not following {changed.name}: {result.reason}')

    node.create_subscription(
        ParameterEvent, '/parameter_events', on_event, qos_profile_parameter_events
    )
