"""Reading a PointCloud2, however it is laid out."""

import math
from dataclasses import replace

import numpy as np
import pytest
from depth_camera import DepthCamera, box, spinning_cloud
from scipy.spatial.transform import Rotation

from grid_astar_planner.model.camera import Camera, parse_cloud_mount
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.people.moving_obstacles import MovingObstacles
from grid_astar_planner.sensing.cloud import Cloud, CloudReader

ROBOT = Robot(robot_height=1.0)
LEVEL = parse_cloud_mount('0 0 0.3 0 0 0')
POINTS = np.array(
    [(1.0, 0, 0), (0, 2.0, 0.2), (-1.5, 0, 0.5), (0, -1.0, -0.3), (2.0, 2.0, 0.8), [math.nan] * 3]
)


def read(cloud, mount=LEVEL, robot=ROBOT):
    return CloudReader('cloud', robot).read(cloud, mount, 0.0)


def packed(names, kind='<f4', padding=0, rows=1, row_padding=0):
    layout = np.dtype(
        [*((name, kind if name in 'xyz' else 'u1') for name in names), ('', f'V{padding}')]
    )
    table = np.zeros(len(POINTS), layout)
    table['x'], table['y'], table['z'] = POINTS.T
    data = b''.join(row.tobytes() + bytes(row_padding) for row in table.reshape(rows, -1))
    fields = {
        name: (layout.fields[name][1], {'f4': 7, 'f8': 8}[kind[1:]] if name in 'xyz' else 2)
        for name in names
    }
    width, row_step = len(POINTS) // rows, len(data) // rows
    return Cloud(data, fields, width, rows, layout.itemsize, row_step, 0.0, kind[0] == '>')


@pytest.mark.parametrize(
    'cloud',
    [
        packed('xyz'),
        packed('rzgxy', padding=3),
        packed('xyz', '>f4', rows=2),
        packed('ixyz', '<f8', rows=3, row_padding=5),
        replace(packed('xyz', rows=2), row_step=0),
    ],
)
def test_every_layout_gives_the_points_between_the_floor_and_the_robots_height(cloud):
    observation = read(cloud)
    assert observation.points() == pytest.approx(POINTS[:3, :2], abs=1e-6)
    assert observation.cloud_data.hits.heights == pytest.approx(POINTS[:3, 2])
    assert observation.ranges[[45, 270]].tolist() == [math.inf, math.inf]
    assert observation.in_view.sum() == 5


@pytest.mark.parametrize(
    ('changes', 'words'),
    [
        ({'data': bytes(70)}, 'only 70 bytes for 6 x 1 points of 12 bytes'),
        ({'fields': {'x': (0, 7), 'y': (4, 7)}}, "no field 'z', only x, y"),
        ({'fields': {}}, "no field 'x', only none"),
        ({'fields': dict.fromkeys('xyz', (0, 4))}, "'x' is neither FLOAT32 nor FLOAT64"),
        ({'fields': dict.fromkeys('xyz', (9, 7))}, 'beyond the point_step of 12'),
        ({'point_step': 0}, 'beyond the point_step of 0'),
        ({'width': 2**32 - 1, 'height': 2**32 - 1}, 'the limit is 4,200,000'),
    ],
)
def test_a_malformed_cloud_gives_a_fault_that_says_why(changes, words):
    fault = read(replace(packed('xyz'), **changes))
    assert (fault.cause, words in fault.detail) == ('bad cloud', True)


@pytest.mark.parametrize('seed', range(20))
@pytest.mark.filterwarnings('error')
def test_random_bytes_are_read_without_a_crash_or_a_warning(seed):
    rng = np.random.default_rng(seed)
    fields = {name: (int(rng.integers(25)), int(rng.integers(7, 9))) for name in 'xyz'}
    observation = read(Cloud(rng.bytes(32 * 900), fields, 30, 30, 32, 0, 0.0))
    assert not (observation.ranges <= 0).any()


@pytest.mark.parametrize(
    ('make', 'sweep', 'range_min'),
    [
        (lambda stamp: spinning_cloud([], (0, 0, 0), stamp), 0.1, 1.0),
        (lambda stamp: replace(packed('xyzt'), stamp=stamp), 0.1, 1.0),
        (lambda stamp: replace(packed('xyz'), stamp=stamp), 0.0, 0.7),
    ],
    ids=['all round', 'with times', 'camera'],
)
def test_a_lidars_cloud_is_as_old_as_the_start_of_its_sweep(make, sweep, range_min):
    reader = CloudReader('cloud', ROBOT)
    first, second = (reader.read(make(stamp), LEVEL, stamp) for stamp in (5.0, 5.1))
    assert (first.earliest_time, second.earliest_time) == pytest.approx(
        (5 - 2 * sweep, 5.1 - sweep)
    )
    assert second.range_min == range_min


def test_an_empty_cloud_shows_nothing():
    assert read(Cloud(b'', {}, 0, 0, 0, 0, 0.0)).unknown.all()


@pytest.mark.parametrize('seed', range(5))
def test_a_mounting_turns_points_as_scipy_does(seed):
    angles = np.random.default_rng(seed).uniform(-3, 3, 3)
    mount = parse_cloud_mount('1 2 3 {} {} {}'.format(*angles))
    assert mount.matrix == pytest.approx(Rotation.from_euler('xyz', angles).as_matrix())


@pytest.mark.parametrize('pitch', [-0.1, 0.3, 0.8])
def test_a_full_cloud_with_outliers_shows_a_thin_leg_and_nothing_else(pitch):
    camera = DepthCamera(z=0.8, pitch=pitch, pixels=(640, 480))
    camera.specks = 0.001
    observation = read(camera.cloud([box(1.2, 0.3, 0.02, 0.02)]), parse_cloud_mount(camera.mount))
    assert len(observation.cloud_data.hits.points)
    assert np.abs(observation.cloud_data.hits.points - (1.2 + 0.3j)).max() < 0.04


def test_the_robots_own_body_is_no_obstacle():
    camera = DepthCamera(x=-0.2, z=0.9, pitch=0.9)
    bumper = box(0, 0, 0.8, 0.6, high=0.3)
    robot = Robot(footprint='[[.4, .3], [-.4, .3], [-.4, -.3], [.4, -.3]]')
    assert not read(camera.cloud([bumper]), parse_cloud_mount(camera.mount), robot).return_count


def test_the_mounting_comes_from_the_setting_or_from_tf():
    def look_up(_, frame):
        return {'eye': LEVEL, 'nan': LEVEL._replace(translation=(math.nan, 0, 0))}[frame]

    assert Camera('cloud', LEVEL).find_mount('base', 'other', look_up) == LEVEL
    assert Camera('cloud').find_mount('base', 'eye', look_up) == LEVEL
    assert Camera('cloud').find_mount('/base', 'base', look_up).matrix == pytest.approx(np.eye(3))
    for frame in ('nan', 'other'):
        fault = read(packed('xyz'), Camera('cloud').find_mount('base', frame, look_up))
        assert (fault.cause, 'set cloud_mounts' in fault.detail) == ('unknown mounting', True)


@pytest.mark.parametrize(
    ('settings', 'words'),
    [
        ({'cloud_topics': ['a'], 'cloud_mounts': ['0 0 0']}, 'X Y Z ROLL PITCH YAW'),
        (
            {'cloud_topics': ['a', 'b'], 'cloud_mounts': ['tf']},
            'one entry for each of cloud_topics',
        ),
        ({'cloud_topics': ['scan']}, 'names a topic twice'),
        ({'robot_height': 0.2, 'min_obstacle_height': 0.2}, 'less than robot_height'),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        Robot(**settings)


def test_moving_obstacles_survive_conversion_to_a_cloud_and_back():
    moving_obstacles = MovingObstacles(np.array([1 + 2j, math.nan, 3j]), np.array([0.5, 0, -1j]))
    received = MovingObstacles.of(moving_obstacles.as_cloud())
    assert np.array(received).tolist() == [[1 + 2j, 3j], [0.5, -1j]]
