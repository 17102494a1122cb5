"""Clearing a part of the costmap, and reading it as Nav2's clients do."""

import numpy as np
import pytest
from stepping import floor, running, wait

from grid_astar_planner import Grid
from grid_astar_planner.model.geometry import FramedPose, Pose
from grid_astar_planner.nav2.costmap_requests import CostmapRequests, Region, raw_costs


@pytest.fixture
def simulation():
    wait(simulation := running(floor(), (1, 3, 0)), 0.2)
    return simulation


def requests_of(simulation):
    return CostmapRequests(simulation.planner.navigator.costmap, simulation.planner.localisation)


@pytest.mark.parametrize(
    ('region', 'left'),
    [
        (Region(), []),
        (Region(2.0), [2.2, 8.0]),
        (Region(2.0, is_outside=True), [1.9]),
        (Region(2.0, FramedPose(Pose(8, 3), 'map')), [1.9, 2.2]),
        (Region(np.nan), [1.9, 2.2, 8.0]),
    ],
)
def test_only_the_marks_in_a_square_or_outside_it_are_cleared(simulation, region, left):
    obstacles = simulation.planner.navigator.costmap.obstacles
    obstacles.report([(1.9, 3.9), (2.2, 3), (8, 3)], 'odom', 0)
    requests_of(simulation).clear(region, simulation.bus.now())
    assert obstacles.marks['point'][:, 0].tolist() == left


def test_the_local_costmap_is_the_part_round_the_robot(simulation):
    requests = requests_of(simulation)
    whole, local = requests.whole(), requests.around_robot(simulation.bus.now())
    assert (local.origin, local.data.shape) == (pytest.approx((0, 1.5, 0)), (61, 51))
    assert np.array_equal(local.data, whole.data[30:91, :51])


def test_raw_costs_become_the_same_values_when_nav2_publishes_them():
    raw = raw_costs(Grid([np.arange(-1, 101)], 1.0))[0].astype(int)
    assert raw[[0, 1, -2, -1]].tolist() == [255, 0, 253, 254]
    assert (1 + 97 * (raw[2:-2] - 1) // 251).tolist() == list(range(1, 99))
