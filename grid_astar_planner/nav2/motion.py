"""How the robot moves, as its Nav2 controller, velocity smoother and planner are set up."""

from typing import Any

from grid_astar_planner.model.robot import Robot
from grid_astar_planner.nav2.costmap_layers import plugin_kind, within
from grid_astar_planner.settings.params_file import ParamsFile, Section

CAR_PLANNER = 'SmacPlannerHybrid'

_DEFAULTS: dict[str, Section] = {  # Nav2's defaults that decide how the robot may move
    'DWBLocalPlanner': {'min_vel_x': 0.0, 'use_rotate_to_heading': True},
    'MPPIController': {'motion_model': 'DiffDrive'},
    'RegulatedPurePursuitController': {'allow_reversing': False, 'use_rotate_to_heading': True},
    'GracefulController': {'allow_backward': False, 'use_rotate_to_heading': True},
    CAR_PLANNER: {'minimum_turning_radius': 0.4, 'motion_model_for_search': 'DUBIN'},
}
_MPPI_RADIUS = 0.2  # m, by default

# Each controller has its own name for the same thing.
_RADII = ('AckermannConstraints.min_turning_r', 'ackermann.min_turning_r', 'min_turning_radius')
_REVERSING = ('min_vel_x', 'vx_min', 'allow_reversing', 'allow_backward', 'max_vel_x_backwards')
_SPEEDS = {  # with the axis of the smoother's max_velocity
    'max_linear_speed': (
        ('max_vel_x', 'vx_max', 'desired_linear_vel', 'max_linear_vel', 'v_linear_max'),
        0,
    ),
    'max_angular_speed': (('max_vel_theta', 'wz_max', 'max_angular_vel', 'v_angular_max'), -1),
}


def motion_settings(file: ParamsFile, planner: Section) -> Section:
    """Return what the file implies of the drive, reversing and top speeds.

    `planner` holds the parameters of the file's first planner plugin.
    """
    controller, smoother = _controller(file), file.section('velocity_smoother')
    planner = _with_defaults(planner, planner.get('plugin', ''))
    settings = _drive(controller, planner, smoother)

    backwards = [*_given(controller, _REVERSING), *_axis(smoother, 'min_velocity', 0)]
    is_dubins = planner.get('motion_model_for_search') == 'DUBIN'
    is_forwards = max(_given(controller, ('min_vel_x', 'vx_min')), default=0) > 0
    if not all(backwards) or is_forwards or (is_dubins and 'minimum_turning_radius' in settings):
        settings['allow_reversing'] = False
    for ours, (names, axis) in _SPEEDS.items():
        speeds = [*_given(controller, names), *_axis(smoother, 'max_velocity', axis)]
        if speeds := [speed for speed in speeds if speed > 0]:
            settings[ours] = min(*speeds, Robot.upper_limit(ours))
    return settings


def _drive(controller: Section, planner: Section, smoother: Section) -> Section:
    """Smac Hybrid also plans for robots that turn on the spot, so the controller decides."""
    model = str(controller.get('motion_model', '')).lower()
    turns_in_place = model != 'ackermann' if model else controller.get('use_rotate_to_heading')
    radii = [*_given(controller, _RADII), *_given(planner, ('minimum_turning_radius',))]
    if not turns_in_place and (any(radii) or model):
        return {'drive': 'ackermann', 'minimum_turning_radius': max(radii, default=_MPPI_RADIUS)}
    is_holonomic = model == 'omni' or any(_given(controller, ('max_vel_y',)))
    if is_holonomic and all(_axis(smoother, 'max_velocity', 1)):
        return {'drive': 'omnidirectional'}
    return {}


def _controller(file: ParamsFile) -> Section:
    """Return the first controller's parameters, or those of the one behind a rotation shim."""
    server = file.section('controller_server')
    plugin = within(server, (server.get('controller_plugins') or ['FollowPath'])[0])
    plugin |= within(plugin, 'primary_controller')
    return _with_defaults(plugin, plugin.get('primary_controller') or plugin.get('plugin', ''))


def _with_defaults(section: Section, plugin: str) -> Section:
    return _DEFAULTS.get(plugin_kind(plugin), {}) | section


def _given(section: Section, names: tuple[str, ...]) -> list[float]:
    return [_number(name, section[name]) for name in names if name in section]


def _axis(smoother: Section, name: str, axis: int) -> list[float]:
    values = smoother.get(name)
    return [_number(name, values[axis])] if isinstance(values, list) and len(values) > 2 else []


def _number(name: str, value: Any) -> float:
    """Convert `value`, which is text if it comes from a list."""
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ValueError(f'{name} must be a number, not {value!r}') from None
