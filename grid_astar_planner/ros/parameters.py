"""Settings as read-only ROS parameters."""

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node

from grid_astar_planner.model.declare import Declaration, SettingsT
from grid_astar_planner.ros.rclpy_private import parameter_overrides
from grid_astar_planner.settings.catalog import check_names
from grid_astar_planner.settings.robots import with_description


def declare_settings(node: Node, group: type[SettingsT]) -> SettingsT:
    """Return the group as the node's parameters set it, or raise a one-line ValueError."""
    given = parameter_overrides(node)
    check_names(given)
    settings = group.pick(with_description(given))
    values = settings.values()
    for name, declaration in group.declarations().items():
        if not node.has_parameter(name):
            value = values[name]
            node.declare_parameter(
                name,
                list(value) if isinstance(value, tuple) else value,
                _descriptor(declaration),
                ignore_override=True,
            )
    return settings


def freeze_parameters(node: Node) -> None:
    """Refuse every later change, even of the parameters that rclpy declares for itself."""
    refusal = SetParametersResult(successful=False, reason='parameters are read-only')
    node.add_on_set_parameters_callback(lambda _: refusal)


def _descriptor(declaration: Declaration) -> ParameterDescriptor:
    unit = f' [{declaration.unit}]' if declaration.unit else ''
    descriptor = ParameterDescriptor(description=declaration.description + unit, read_only=True)
    if declaration.choices:
        descriptor.additional_constraints = f'one of {", ".join(map(str, declaration.choices))}'
    if declaration.limits:
        low, high = declaration.limits
        if isinstance(declaration.default, int):
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
        else:
            span = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [span]
    return descriptor
