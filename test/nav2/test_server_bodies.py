"""Paths for polygons, cars and loads, and in lanes."""

import numpy as np
import pytest
from body_oracle import CART, gap_world, least_gap, obstacle_squares
from server_rig import GOAL, Rig, hall

from grid_astar_planner import Grid, Planner, PlannerConfig
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.status import Cause


@pytest.mark.parametrize('map_kind', ['occupancy', 'costmap'])
def test_a_cart_gets_a_path_down_a_1_m_aisle_and_that_is_checked_for_its_body(map_kind):
    aisle, *_ = gap_world(1.0, 3.0, 0.0)
    if map_kind == 'costmap':
        aisle = Planner(aisle, PlannerConfig(robot_radius=0.3)).costmap
    rig = Rig(aisle, footprint=CART, map_kind=map_kind)
    rig.robot = Pose(4.0, 4.0, 0.0)
    poses = rig.ask((7.0, 5.0, 1.0)).poses
    assert rig.check(poses) == []
    assert rig.check([(4.0, 4.0, 0.0), (4.05, 4.0, 0.0), (4.1, 4.0, 0.8)]) == [2]


def test_a_carts_corners_keep_out_of_a_keepout_zone():
    rig = Rig(Grid(np.zeros((120, 200), np.int8), 0.05), footprint=CART)
    zone = Grid([[100]], 2.0, (4, 2, 0))
    rig.server.costmap.on_keepout(zone, 'map')
    corners = PlannerConfig(footprint=CART).corners
    assert least_gap(obstacle_squares(zone), corners, rig.ask((6.4, 3.0, 1.57)).poses) > 0


def test_a_car_gets_a_cars_path_and_keeps_the_rest_of_it_when_it_is_a_little_off():
    rig = Rig(drive='ackermann', minimum_turning_radius=0.8, scan_topics=[''])
    first = rig.ask((2.0, 3.0, -2.5)).poses
    steps = np.linalg.norm(np.diff(first[:, :2], axis=0), axis=1)
    assert (np.abs(np.diff(np.unwrap(first[:, 2]))) <= steps / 0.8).all()
    rig.robot = Pose(*first[-8] + (0.04, -0.04, 0.03))
    rest = rig.ask((2.0, 3.0, -2.5)).poses
    assert 5 < len(rest) < 11
    np.testing.assert_array_equal(rest, first[-len(rest) :])


SHELF = '[[0.6, 0.6], [-0.6, 0.6], [-0.6, -0.6], [0.6, -0.6]]'


def narrowed_hall():
    """The way below the block is 1 m wide, and the one above it 2 m."""
    grid = hall()
    grid.data[:20, 80:120] = 100
    return grid


def test_the_planner_follows_the_load_and_keeps_it_when_it_is_tuned():
    rig = Rig(narrowed_hall(), load_footprints=[f'shelf {SHELF}'])
    assert rig.side(1.5, (9, 1.5)) == 'right'
    rig.server.on_load('shelf')
    rig.server.costmap.tune(PlannerConfig(cost_weight=1.0))
    assert rig.side(1.5, (9, 1.5)) == 'left'
    with pytest.raises(ValueError, match='not one of load_footprints'):
        rig.server.on_load('pallet')
    rig.server.on_load('')
    assert rig.side(1.5, (9, 1.5)) == 'right'


def test_the_planner_follows_nav2s_footprint_but_never_below_the_watchdogs():
    rig = Rig(narrowed_hall())

    def side_with(half_width):
        rig.robot = Pose(2.0, 4.0, 0.7)
        corners = half_width * np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
        rig.server.on_footprint(rig.robot.to_parent(corners), 'map', rig.now)
        rig.server.update(rig.now)
        return rig.side(1.5, (9, 1.5))

    assert side_with(0.6) == 'left'
    planner = rig.server.costmap.planner
    assert (side_with(0.605), rig.server.costmap.planner) == ('left', planner)
    assert (side_with(0.05), rig.server.costmap.config.robot.size) == (
        'right',
        'robot_radius 0.22',
    )
    for bad in (np.zeros((2, 2)), np.full((4, 2), np.nan)):
        with pytest.raises(ValueError, match='three corners'):
            rig.server.on_footprint(bad, 'map', rig.now)


def test_lanes_steer_paths_fail_a_wrong_way_path_and_are_named():
    rig = Rig(one_way_lanes=['6 1 4 1 2'])
    assert rig.side(1.0, (9, 1)) == 'left'
    assert rig.check([(x, 1, 0) for x in np.arange(1, 9, 0.05)])
    answer = Rig(one_way_lanes=['6 3 4 3 6']).ask(GOAL)
    assert (answer.error, answer.blockage.source) == (Cause.NO_VALID_PATH, 'one_way_lanes')
    assert "'6 3 4 3 6'" in answer.message
