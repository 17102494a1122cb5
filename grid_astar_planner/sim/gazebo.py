"""A map as a Gazebo world, in which world and map share their coordinates."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from grid_astar_planner.files import errors_prefixed
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.sim.walls import Box, distance_to, mesh_stl, wall_boxes

ROBOT_RADIUS = 0.22  # m, as in robot.sdf

_FOLDER = Path(__file__).parent
_COLOUR = '0.55 0.57 0.6 1'


def write_world(file: Path, grid: Grid, threshold: int, robot: Pose | None = None) -> list[Box]:
    """Write the world, with our robot if it is given a pose, and return its walls.

    The walls are one mesh, in `mesh_file(file)`: as thousands of shapes they would load slowly.
    """
    walls = wall_boxes(grid, threshold)
    document = ElementTree.parse(_FOLDER / 'world.sdf').getroot()
    [world] = document
    # The physics makes a plane about 2 km wide, so it must lie under the map.
    [floor] = world.iter('model')
    _placed(floor, Pose(*grid.to_world(np.divide(grid.data.shape[::-1], 2))))
    if robot is not None:
        _check_start(robot, walls, grid)
        [model] = ElementTree.parse(_FOLDER / 'robot.sdf').getroot()
        world.append(_placed(model, robot))
    if walls:
        world.append(
            _placed(_static_model('walls', 'mesh/uri', mesh_file(file).name), grid.origin)
        )
    with errors_prefixed(file):
        file.write_text(_text(document), encoding='utf-8')
    with errors_prefixed(mesh_file(file)):
        mesh_file(file).write_bytes(mesh_stl(walls))
    return walls


def mesh_file(world_file: Path) -> Path:
    return world_file.with_name(f'{world_file.stem}_walls.stl')


def _check_start(robot: Pose, walls: Sequence[Box], grid: Grid) -> None:
    place = f'({robot.x:g}, {robot.y:g})'
    if not grid.contains(grid.cells_at(robot[:2])):
        raise ValueError(f'the start {place} is outside the map')
    if distance_to(walls, grid.origin.from_parent(robot[:2])) <= ROBOT_RADIUS:
        raise ValueError(f'at the start {place}, the robot (radius {ROBOT_RADIUS} m) is in a wall')


def _static_model(name: str, shape: str, value: str) -> Element:
    model = Element('model', name=name)
    _add(model, 'static', 'true')
    link = SubElement(model, 'link', name='link')
    _add(SubElement(link, 'collision', name='collision'), f'geometry/{shape}', value)
    visual = SubElement(link, 'visual', name='visual')
    _add(visual, f'geometry/{shape}', value)
    _add(visual, 'material/diffuse', _COLOUR)
    return model


def _placed(model: Element, pose: Pose) -> Element:
    _add(model, 'pose', f'{pose.x} {pose.y} 0 0 0 {pose.yaw}')
    return model


def _add(parent: Element, path: str, text: str) -> None:
    for tag in path.split('/'):
        parent = SubElement(parent, tag)
    parent.text = text


def _text(document: Element) -> str:
    ElementTree.indent(document)
    return ElementTree.tostring(document, encoding='unicode') + '\n'
