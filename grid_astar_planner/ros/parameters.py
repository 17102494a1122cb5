"""Settings as ROS parameters. All are read-only, except the planner's `TUNABLE` ones."""

from collections.abc import Callable, Collection, Mapping

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from grid_astar_planner.model.declare import Declaration, SettingsT
from grid_astar_planner.ros.rclpy_private import parameter_overrides
from grid_astar_planner.settings.catalog import check_names
from grid_astar_planner.settings.planner import TUNABLE, PlannerConfig
from grid_astar_planner.settings.robots import with_description


def declare_settings(
    node: Node, group: type[SettingsT], tunable: Collection[str] = ()
) -> SettingsT:
    """Declare a group of settings and return their values, or raise a one-line ValueError."""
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
                _descriptor(declaration, read_only=name not in tunable),
                ignore_override=True,
            )
    return settings


def allow_tuning(
    node: Node,
    config: PlannerConfig,
    apply: Callable[[PlannerConfig], None],
    aliases: Mapping[str, str],
) -> None:
    """Call `apply` whenever a `TUNABLE` parameter is set, under its own name or an alias."""
    names = {name: name for name in TUNABLE} | dict(aliases)
    for alias, name in aliases.items():
        descriptor = ParameterDescriptor(description=f'Another name for {name}.')
        node.declare_parameter(alias, getattr(config, name), descriptor, ignore_override=True)

    def sync_aliases() -> None:
        outdated = [
            Parameter(alias, value=getattr(config, name))
            for alias, name in names.items()
            if node.get_parameter(alias).value != getattr(config, name)
        ]
        node.set_parameters_atomically(outdated)

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        nonlocal config
        values = {names[new.name]: new.value for new in parameters if new.name in names}
        try:
            changed = config.changed(**values)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if changed != config:
            config = changed
            apply(config)
            node.executor.create_task(sync_aliases)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)


def freeze_parameters(node: Node) -> None:
    """Refuse every later change, even of the parameters that rclpy declares for itself."""
    refusal = SetParametersResult(successful=False, reason='parameters are read-only')
    node.add_on_set_parameters_callback(lambda _: refusal)


def _descriptor(declaration: Declaration, read_only: bool) -> ParameterDescriptor:
    unit = f' [{declaration.unit}]' if declaration.unit else ''
    descriptor = ParameterDescriptor(
        description=declaration.description + unit, read_only=read_only
    )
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
