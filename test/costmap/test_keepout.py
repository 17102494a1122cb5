import math

import numpy as np
import pytest

from grid_astar_planner import Grid, PlanningError
from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.grid import Patch
from grid_astar_planner.model.localisation import Localisation, StampedPose
from grid_astar_planner.navigation.recovery import leave_zone
from grid_astar_planner.settings.navigation import NavigatorConfig

START, GOAL = (0.5, 2.5), (4.5, 2.5)


def floor(value=0):
    return Grid(np.full((100, 100), value), 0.05)


def square(value=100):
    """A zone from (2, 2) to (3, 3), on a mask that covers nothing else."""
    return Grid(np.full((10, 10), value), 0.1, (2, 2, 0))


def layered_costmap(grid=None, links=(), **settings):
    def lookup(parent, child, _):
        if child not in links:
            raise LookupError(f'no transform from {child!r} to {parent!r}')
        return StampedPose(0, links[child])

    config = NavigatorConfig().changed(**settings)
    costmap = LayeredCostmap(config, Localisation(config, lookup))
    costmap.on_map(grid or floor(), 'map', 0)
    return costmap


def costs(costmap):
    return costmap.update(0).costmap.data


@pytest.mark.parametrize('map_kind', ['occupancy', 'costmap'])
def test_the_whole_body_stays_out_of_a_zone(map_kind):
    costmap = layered_costmap(map_kind=map_kind, cost_weight=0)
    assert costmap.update(0).plan(START, GOAL).length == pytest.approx(4)
    costmap.on_keepout(square(), 'map')
    poses = costmap.update(0).plan(START, GOAL).poses
    gaps = np.linalg.norm(np.maximum(np.abs(poses[:, :2] - 2.5) - 0.5, 0), axis=1)
    assert 0.22 < gaps.min() < 0.35


def test_a_zone_outlasts_maps_and_patches_until_the_next_mask():
    costmap = layered_costmap()
    costmap.on_keepout(square(), 'map')
    expected = np.zeros((100, 100), dtype=bool)
    expected[40:60, 40:60] = True
    np.testing.assert_array_equal(costs(costmap) == 100, expected)
    costmap.on_patch(Patch(30, 35, np.zeros((20, 20), dtype=np.int8)), 'map', 0)
    np.testing.assert_array_equal(costs(costmap) == 100, expected)
    costmap.on_map(Grid(np.zeros((100, 120), dtype=int), 0.05, (-1, 0, 0)), 'map', 0)
    np.testing.assert_array_equal(costs(costmap) == 100, np.pad(expected, ((0, 0), (20, 0))))
    costmap.on_keepout(square(0), 'map')
    assert not costs(costmap).any()


@pytest.mark.parametrize('column', range(200, 205))
def test_a_line_thinner_than_the_maps_cells_is_not_lost(column):
    mask = Grid(np.zeros((500, 500), dtype=int), 0.01)
    mask.data[:, column] = 100
    costmap = layered_costmap()
    costmap.on_keepout(mask, 'map')
    with pytest.raises(PlanningError, match='every way'):
        costmap.update(0).plan(START, GOAL)


@pytest.mark.parametrize(('map_kind', 'cost'), [('occupancy', 64), ('costmap', 98)])
def test_a_value_below_100_is_costly_but_passable(map_kind, cost):
    costmap = layered_costmap(map_kind=map_kind)
    costmap.on_keepout(square(99), 'map')
    assert np.unique(costs(costmap)).tolist() == [0, cost]


@pytest.mark.parametrize(
    ('on_map', 'on_mask', 'cost'),
    [(-1, 0, -1), (-1, 40, -1), (-1, 100, 100), (0, -1, 0), (100, 0, 100)],
)
def test_a_mask_never_opens_a_cell_or_makes_it_unknown(on_map, on_mask, cost):
    costmap = layered_costmap(floor(on_map))
    costmap.on_keepout(square(on_mask), 'map')
    assert costs(costmap)[50, 50] == cost


def test_a_mask_in_another_frame_is_transformed_and_until_then_nothing_is_planned():
    links = {}
    costmap = layered_costmap(links=links)
    costmap.on_keepout(Grid(np.full((5, 10), 100), 0.1, (2, 2, 0)), 'site')
    assert costmap.problem(0).message == "no keepout mask: no transform from 'site' to 'map'"
    assert costmap.update(0) is None
    links['site'] = Pose(4.0, 0.0, math.pi / 2)
    assert costmap.problem(0) is None
    rows, cols = np.nonzero(costs(costmap) == 100)
    assert (cols.min(), cols.max(), rows.min(), rows.max()) == (30, 39, 40, 59)


def test_a_mask_moves_with_its_frame():
    links = {'site': Pose()}
    costmap = layered_costmap(links=links)
    costmap.on_keepout(square(), 'site')
    assert np.argwhere(costs(costmap) == 100).min(axis=0).tolist() == [40, 40]
    links['site'] = Pose(0.01, 0.0, 0.0)
    costs(costmap)
    assert costmap.revision == 1
    links['site'] = Pose(1.0, 0.0, 0.0)
    assert np.argwhere(costs(costmap) == 100).min(axis=0).tolist() == [40, 60]


@pytest.mark.parametrize(('on_mask', 'cost'), [(30, -1), (31, 31)])
def test_a_costly_zone_counts_over_unknown_cells_that_would_be_cheaper(on_mask, cost):
    costmap = layered_costmap(floor(-1), allow_unknown=True, unknown_cost=30)
    costmap.on_keepout(square(on_mask), 'map')
    assert costs(costmap)[50, 50] == cost


def test_a_required_mask_is_waited_for():
    costmap = layered_costmap(require_keepout_mask=True)
    assert "nothing usable has arrived on 'keepout_mask'" in costmap.problem(0).message
    with pytest.raises(ValueError, match='frame_id'):
        costmap.on_keepout(square(), '')
    assert costmap.update(0) is None
    costmap.on_keepout(square(), 'map')
    assert costmap.problem(0) is None
    assert costs(costmap)[50, 50] == 100


def test_the_way_out_of_a_zone_is_planned_on_the_same_cells_though_a_larger_map_has_come():
    costmap = layered_costmap()
    costmap.on_keepout(square(), 'map')
    planner = costmap.update(0)
    costmap.on_map(Grid(np.zeros((150, 150), np.int8), 0.05), 'map', 0)
    route = leave_zone(planner, costmap.planner_without_zones(), (2.5, 2.5, 0), GOAL, None)
    assert route.leads_to(GOAL)
