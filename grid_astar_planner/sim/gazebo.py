"""A map as a Gazebo world, in which world and map share their coordinates."""

import math
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from string import Template
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from grid_astar_planner.files import errors_prefixed, read_yaml
from grid_astar_planner.model.geometry import Pose, as_xy
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.settings.params_file import ParamsFile
from grid_astar_planner.settings.robots import with_description
from grid_astar_planner.sim.walls import Box, distance_to, mesh_stl, wall_boxes

ROBOT_RADIUS = 0.22  # m, as in robot.sdf

_FOLDER = Path(__file__).parent
_WHEEL_RADIUS = 0.05  # m, as in both models
_CAR_MASS = 11.2  # kg, with the inertia of its wheels
_COLOUR = '0.55 0.57 0.6 1'


def write_world(
    file: Path, grid: Grid, threshold: int, robot: Pose | None = None, car: Robot | None = None
) -> list[Box]:
    """Write the world and return its walls. `robot` is the pose of our round robot, or of `car`.

    The walls are one mesh, in `mesh_file(file)`: as thousands of shapes they would load slowly.
    """
    walls = wall_boxes(grid, threshold)
    document = ElementTree.parse(_FOLDER / 'world.sdf').getroot()
    [world] = document
    # Gazebo's ground plane is only about 2 km wide, so it is centred on the map.
    [floor] = world.iter('model')
    _placed(floor, Pose(*grid.to_world(np.divide(grid.data.shape[::-1], 2))))
    if robot is not None:
        _check_start(robot, walls, grid, car)
        [model] = ElementTree.parse(_FOLDER / 'robot.sdf').getroot()
        world.append(_placed(_car_model(car, model) if car else model, robot))
    if walls:
        world.append(_placed(_walls_model(mesh_file(file).name), grid.origin))
    ElementTree.indent(document)
    with errors_prefixed(file):
        file.write_text(ElementTree.tostring(document, 'unicode') + '\n', encoding='utf-8')
    with errors_prefixed(mesh_file(file)):
        mesh_file(file).write_bytes(mesh_stl(walls))
    return walls


def read_car(params_file: Path, robot: str) -> Robot | None:
    """Return the car that a launch's arguments describe, or None for our round robot."""
    with errors_prefixed(params_file):
        given = ParamsFile(read_yaml(params_file, last_key_wins=True)).our_settings('watchdog')
    described = Robot.pick(with_description(given | ({'robot': robot} if robot else {})))
    if robot and not described.is_car:
        raise ValueError(f'Gazebo has only our round robot and cars, and {robot} is no car')
    return described if described.is_car else None


def mesh_file(world_file: Path) -> Path:
    return world_file.with_name(f'{world_file.stem}_walls.stl')


def _check_start(robot: Pose, walls: Sequence[Box], grid: Grid, car: Robot | None) -> None:
    place = f'({robot.x:g}, {robot.y:g})'
    if not grid.contains(grid.cells_at(robot[:2])):
        raise ValueError(f'the start {place} is outside the map')
    if car:
        outline = grid.origin.from_parent(robot.to_parent(as_xy(car.body.outline)))
        if distance_to(walls, outline).min() <= 0:
            raise ValueError(f'at the start {place}, the car is in a wall')
    elif distance_to(walls, grid.origin.from_parent(robot[:2])) <= ROBOT_RADIUS:
        raise ValueError(f'at the start {place}, the robot (radius {ROBOT_RADIUS} m) is in a wall')


def _car_model(car: Robot, round_robot: Element) -> Element:
    """Return a car that brakes and steers about as slowly as its settings allow."""
    xs, ys = (sorted({corner[axis] for corner in car.corners}) for axis in (0, 1))
    if not (len(xs) == len(ys) == 2 and len(car.corners) == 4 and car.wheelbase):
        raise ValueError("Gazebo's car needs a wheelbase and a rectangular footprint")
    wheelbase, radius = car.wheelbase, car.minimum_turning_radius
    half_track = 0.4 * (ys[1] - ys[0])
    text = Template((_FOLDER / 'car.sdf').read_text(encoding='utf-8')).substitute(
        middle=f'{sum(xs) / 2} {sum(ys) / 2}',
        size=f'{xs[1] - xs[0]} {ys[1] - ys[0]}',
        wheelbase=wheelbase,
        half_wheelbase=wheelbase / 2,
        track=2 * half_track,
        half_track=half_track,
        steering_limit=math.asin(min(wheelbase / radius, 1)),  # as Gazebo defines it
        steering_rate=math.atan2(wheelbase, radius - half_track) / car.steering_time,
    )
    [model] = ElementTree.fromstring(text)
    model[0].extend(round_robot.iter('sensor'))
    model.extend(round_robot.iterfind('plugin[odom_frame]'))
    torque = _CAR_MASS * car.linear_deceleration * _WHEEL_RADIUS / 2
    [wheel] = round_robot.iterfind("link[@name='left_wheel']")
    for side, y in (('left', half_track), ('right', -half_track)):
        model.extend(_wheel(wheel, side, 'base_link', (0.0, y), torque))
        model.extend(_wheel(wheel, f'front_{side}', f'{side}_knuckle', (wheelbase, y), 0.0))
    return model


def _wheel(
    pattern: Element, name: str, parent: str, place: tuple[float, float], torque: float
) -> tuple[Element, Element]:
    """Return a wheel and its axle."""
    link, axle = deepcopy(pattern), Element('joint', name=f'{name}_axle', type='revolute')
    link.set('name', f'{name}_wheel')
    [pose] = link.iterfind('pose')
    pose.text = f'{place[0]} {place[1]} {_WHEEL_RADIUS} {-math.pi / 2} 0 0'
    _add(axle, 'parent', parent)
    _add(axle, 'child', f'{name}_wheel')
    axis = SubElement(axle, 'axis')
    _add(axis, 'xyz', '0 0 1')
    _add(axis, 'limit/effort', str(torque))
    return link, axle


def _walls_model(mesh: str) -> Element:
    model = Element('model', name='walls')
    _add(model, 'static', 'true')
    link = SubElement(model, 'link', name='link')
    _add(SubElement(link, 'collision', name='collision'), 'geometry/mesh/uri', mesh)
    visual = SubElement(link, 'visual', name='visual')
    _add(visual, 'geometry/mesh/uri', mesh)
    _add(visual, 'material/diffuse', _COLOUR)
    return model


def _placed(model: Element, pose: Pose) -> Element:
    _add(model, 'pose', f'{pose.x} {pose.y} 0 0 0 {pose.yaw}')
    return model


def _add(parent: Element, path: str, text: str) -> None:
    for tag in path.split('/'):
        parent = SubElement(parent, tag)
    parent.text = text
