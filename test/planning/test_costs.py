import numpy as np
import oracle
import pytest
from shared_data import shared_file

from grid_astar_planner import Grid, Planner, PlannerConfig, load_map


@pytest.mark.parametrize('resolution', [0.05, np.float32(0.05)])
def test_costs_beside_an_obstacle_equal_those_of_nav2(resolution):
    costs = Planner(Grid([[100] + [0] * 15], resolution)).costmap.data[0]
    assert costs[[0, 4, 5, 6, 8, 11, 14, 15]].tolist() == [100, 99, 89, 77, 57, 36, 23, 0]


@pytest.mark.parametrize('seed', range(40))
def test_inflation_follows_the_formula(seed):
    rng = np.random.default_rng(seed)
    grid = Grid(oracle.random_costs(rng, 70), rng.choice([0.03, 0.05, 0.1]))
    config = PlannerConfig(
        robot_radius=rng.choice([0, 0.1, 0.22, 0.3]),
        inflation_radius=rng.choice([0, 0.3, 0.7, 30]),
        cost_scaling_factor=rng.choice([0, 3, 40]),
        occupied_threshold=rng.choice([1, 65, 100]),
    )
    np.testing.assert_array_equal(Planner(grid, config).costmap.data, oracle.inflate(grid, config))


def test_a_costmap_is_not_inflated_again():
    data = [[100, 0, 70, 99, -1]]
    planner = Planner(Grid(data, 0.05), PlannerConfig(map_kind='costmap'))
    assert planner.costmap.data.tolist() == data


@pytest.mark.filterwarnings('ignore:.*free_thresh')
@pytest.mark.parametrize(
    ('name', 'agreement'), [('depot', 0.9999), ('tb3_sandbox', 0.9999), ('warehouse', 0.9915)]
)
def test_costmaps_agree_with_nav2s(name, agreement):
    grid = load_map(shared_file(f'ros/nav2/{name}.yaml'))
    ours = Planner(grid, PlannerConfig(robot_radius=0.2255)).costmap.data
    theirs = np.load(shared_file(f'nav2/{name}_costmap.npz'))['data'].reshape(ours.shape)
    assert (ours == theirs).mean() > agreement
    outermost_ring = (ours == 0) & (theirs > 0) & (theirs <= 24)
    assert ((ours == theirs) | outermost_ring).mean() > 0.9999


def test_unknown_cells_that_may_be_crossed_cost_as_free_ones_do_near_a_wall():
    free = Grid(np.pad(np.zeros((40, 40), np.int8), 1, constant_values=100), 0.05)
    unknown = free.with_data(np.where(free.data == 0, -1, free.data))
    config = PlannerConfig(allow_unknown=True, unknown_cost=0)
    costs = [Planner(grid, config).costmap.data.clip(min=0) for grid in (free, unknown)]
    np.testing.assert_array_equal(*costs)
