import math
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from grid_astar_planner import Grid
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sim.gazebo import ROBOT_RADIUS, read_car, write_world

TURNED = Grid([[0, 0, 100], [-1, 0, 0]], 1.0, (10, 20, math.pi / 2))
PARAMS = Path(__file__).parents[2] / 'config/params.yaml'
FREE_SPOT = Pose(9.5, 20.5, 1.0)


def models(file):
    return {model.get('name'): model for model in ElementTree.parse(file).iter('model')}


def numbers(element, path):
    return [float(word) for word in element.findtext(path).split()]


@pytest.fixture
def robot(tmp_path):
    write_world(tmp_path / 'world.sdf', TURNED, 65, FREE_SPOT)
    return models(tmp_path / 'world.sdf')['robot']


def test_the_walls_lie_where_the_map_has_them(tmp_path):
    [wall] = write_world(tmp_path / 'world.sdf', TURNED, 65)
    x, y, _, _, _, yaw = numbers(models(tmp_path / 'world.sdf')['walls'], 'pose')
    assert Pose(x, y, yaw).to_parent(wall[:2]) == pytest.approx([9.5, 22.5])


def test_the_floor_lies_under_the_map(tmp_path):
    write_world(tmp_path / 'world.sdf', TURNED, 65)
    floor = numbers(models(tmp_path / 'world.sdf')['floor'], 'pose')
    assert floor == pytest.approx([9, 21.5, 0, 0, 0, 0])


def test_a_mesh_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / 'world_walls.stl').mkdir()
    with pytest.raises(ValueError, match=r'world_walls\.stl: '):
        write_world(tmp_path / 'world.sdf', TURNED, 65)


def test_a_map_without_obstacles_is_a_floor(tmp_path):
    write_world(tmp_path / 'world.sdf', Grid([[0]], 1.0), 65)
    assert list(models(tmp_path / 'world.sdf')) == ['floor']


def test_the_world_refers_only_to_its_mesh_whatever_its_name(tmp_path):
    file = tmp_path / 'R&D <é>.sdf'
    write_world(file, TURNED, 65, FREE_SPOT)
    [uri] = {each.text for each in ElementTree.parse(file).iter('uri')}
    assert set(tmp_path.iterdir()) == {file, tmp_path / uri}


def test_the_robot_is_the_one_that_the_default_settings_describe(robot):
    config = Robot()
    assert numbers(robot, 'pose') == [9.5, 20.5, 0, 0, 0, 1]
    assert numbers(robot, './/collision[@name="body"]//radius') == [config.robot_radius]
    assert config.robot_radius == ROBOT_RADIUS
    assert numbers(robot, './/min_linear_acceleration') == [-config.linear_deceleration]
    assert numbers(robot, './/min_angular_acceleration') == [-config.angular_deceleration]
    assert robot.findtext('.//gz_frame_id') == config.robot_base_frame


def test_the_bridge_file_names_only_topics_that_the_robot_has(robot):
    entries = yaml.safe_load((Path(__file__).parents[2] / 'config/gazebo_bridge.yaml').read_text())
    offered = {f'/{each.text}' for each in robot.iter() if each.tag.endswith('topic')}
    assert {entry['gz_topic_name'] for entry in entries} - offered == {
        '/clock',
        '/camera/points',
        '/cliff',
    }


def test_a_launch_gets_a_car_from_its_robot_or_its_parameter_file(tmp_path):
    assert read_car(PARAMS, '') is None
    assert read_car(PARAMS, 'hunter2').wheelbase == 0.65
    (tmp_path / 'car.yaml').write_text('/**: {ros__parameters: {robot: limo, wheelbase: 0.21}}')
    car = read_car(tmp_path / 'car.yaml', '')
    assert (car.minimum_turning_radius, car.wheelbase) == (0.46, 0.21)
    with pytest.raises(ValueError, match='jackal is no car'):
        read_car(PARAMS, 'jackal')


def test_a_car_has_its_footprint_for_a_body_and_the_round_robots_topics(tmp_path, robot):
    write_world(tmp_path / 'car.sdf', TURNED, 65, FREE_SPOT, read_car(PARAMS, 'hunter2'))
    car = models(tmp_path / 'car.sdf')['robot']
    assert numbers(car, './/collision[@name="body"]//size')[:2] == pytest.approx([0.98, 0.745])
    assert numbers(car, './/collision[@name="body"]/pose')[:2] == pytest.approx([0.325, 0])
    ours, theirs = (
        {it.text for it in model.iter() if 'topic' in it.tag} for model in (car, robot)
    )
    assert ours == theirs


@pytest.mark.parametrize(
    ('start', 'changes', 'words'),
    [
        (Pose(9.5, 21.3, math.pi / 2), {}, 'the car is in a wall'),
        (FREE_SPOT, {'wheelbase': 0.0}, 'needs a wheelbase'),
        (FREE_SPOT, {'footprint': '[[0.5, 0], [-0.1, 0.2], [-0.1, -0.2]]'}, 'rectangular'),
    ],
)
def test_a_car_that_cannot_be_placed_or_built_is_refused(tmp_path, start, changes, words):
    car = read_car(PARAMS, 'hunter2').changed(**changes)
    with pytest.raises(ValueError, match=words):
        write_world(tmp_path / 'car.sdf', TURNED, 65, start, car)
