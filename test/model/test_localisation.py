import math

import pytest

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.localisation import Localisation, PoseConfig, StampedPose

ODOMETRY = PoseConfig(pose_source='odometry')


def test_yaw_is_interpolated_the_short_way_round():
    localisation = Localisation(ODOMETRY)
    localisation.on_odometry(Pose(0, 0, 3.0), 'map', 10.0, 10.0)
    localisation.on_odometry(Pose(1, 2, -3.0), 'map', 11.0, 11.0)
    assert localisation.at('map', 10.5) == pytest.approx((0.5, 1, math.pi))
    with pytest.raises(LookupError, match='does not cover'):
        localisation.at('map', 11.1)


@pytest.mark.parametrize(('stamp', 'arrival'), [(8.9, 10.0), (50.0, 8.9), (0.0, 8.9)])
def test_odometry_goes_stale_by_stamp_or_by_arrival(stamp, arrival):
    localisation = Localisation(ODOMETRY)
    localisation.on_odometry(Pose(1, 2), 'map', stamp, arrival)
    assert localisation.current('map', 9.8) == (1, 2, 0)
    with pytest.raises(LookupError, match='pose_timeout'):
        localisation.current('map', 10.0)


def test_odometry_in_another_frame_is_transformed_or_refused():
    alone = Localisation(ODOMETRY)
    linked = Localisation(ODOMETRY, lambda *_: StampedPose(9.5, Pose(10, 0, math.pi / 2)))
    for localisation in (alone, linked):
        localisation.on_odometry(Pose(1, 0), 'odom', 10.0, 10.0)
    assert linked.current('map', 10.0) == pytest.approx((10, 1, math.pi / 2))
    with pytest.raises(LookupError, match="no transform from 'odom' to 'map'"):
        alone.current('map', 10.0)
    with pytest.raises(LookupError, match='stale'):  # the localisation has died
        linked.current('map', 10.6)


def test_odometry_of_another_child_is_transformed_or_refused():
    alone = Localisation(ODOMETRY)
    linked = Localisation(ODOMETRY, lambda *_: StampedPose(0, Pose(-0.3)))
    for localisation in (alone, linked):
        localisation.on_odometry(Pose(1, 0, math.pi / 2), 'map', 10.0, 10.0, 'camera')
    assert linked.current('map', 10.0) == pytest.approx((1, -0.3, math.pi / 2))
    with pytest.raises(LookupError, match='robot_base_frame'):
        alone.current('map', 10.0)


def test_a_transform_from_the_future_is_stale():
    with pytest.raises(LookupError, match='stale'):
        Localisation(PoseConfig(), lambda *_: StampedPose(500, Pose())).current('map', 1)


def test_a_static_transform_never_goes_stale():
    localisation = Localisation(PoseConfig(), lambda *_: StampedPose(0, Pose(1)))
    assert localisation.current('map', 99) == (1, 0, 0)


def test_a_pose_that_is_not_finite_is_refused():
    localisation = Localisation(ODOMETRY)
    localisation.on_odometry(Pose(math.nan), 'map', 1.0, 1.0)
    with pytest.raises(LookupError, match='not finite'):
        localisation.current('map', 1.0)
