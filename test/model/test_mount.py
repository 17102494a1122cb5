import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from grid_astar_planner.model.geometry import Transform
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.sensing.scan import Scan


def transform(rotation, x=0.3):
    return Transform((x, -0.1, 0.5), rotation.as_quat().tolist())


@pytest.mark.parametrize(('roll', 'pitch'), [(0, 0), (180, 0), (0, 180), (180, 180), (2, -2)])
@pytest.mark.parametrize('yaw', [0, 70, 180])
def test_s2_a_mounting_puts_each_beam_where_the_rotation_does(roll, pitch, yaw):
    rotation = Rotation.from_euler('xyz', (roll, pitch, yaw), degrees=True)
    mount = Mount.of(transform(rotation))
    points = Scan(np.ones(2), 0.0, math.pi / 2, 0.1, 5.0, 0.0).read(Lidar(), mount, 0.0).points()
    expected = rotation.apply([[1, 0, 0], [0, 1, 0]])[:, :2] + (0.3, -0.1)
    assert points == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize('pitch', [11, 90, 169])
def test_s2_a_tilted_lidar_is_refused(pitch):
    with pytest.raises(ValueError, match=f'tilted by {min(pitch, 180 - pitch)} deg'):
        Mount.of(transform(Rotation.from_euler('y', pitch, degrees=True)))


def test_s2_a_transform_that_is_not_finite_is_refused():
    with pytest.raises(ValueError, match='not finite'):
        Mount.of(transform(Rotation.identity(), x=math.nan))


def test_s2_a_setting_comes_before_tf_and_a_failed_lookup_says_why():
    def look_up(parent, child):
        if child != 'laser':
            raise LookupError(f'no transform from {child} to {parent}')
        return transform(Rotation.identity())

    assert Lidar(mount=Mount(1)).find_mount('base', 'laser', look_up) == Mount(1)
    assert Lidar().find_mount('base', 'laser', look_up) == Mount(0.3, -0.1)
    assert Lidar().find_mount('/base', 'base', look_up) == Mount()
    assert Lidar().find_mount('base', 'mast', look_up) == 'no transform from mast to base'
