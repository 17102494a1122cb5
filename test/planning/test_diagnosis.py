import numpy as np
import pytest
from scipy import ndimage

from grid_astar_planner import Grid, Planner, PlannerConfig, PlanningError
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.planning.diagnosis import diagnose

START, GOAL = (0.5, 0.5), (4.5, 0.5)


def rooms(*walls):
    """A floor of 5 m by 3 m. Each wall is its column, and the rows and value of its door."""
    data = np.zeros((60, 100), dtype=np.int8)
    for col, door, value in walls:
        data[:, col] = 100
        data[door, col] = value
    return data


def explain(data, start=START, goal=GOAL, origin=(0, 0, 0), **settings):
    planner = Planner(Grid(data, 0.05, origin), PlannerConfig(**settings))
    with pytest.raises(PlanningError):
        planner.plan(start, goal)
    return diagnose(planner, start, goal)


@pytest.mark.parametrize('origin', [Pose(), Pose(3.0, -2.0, 1.0)])
def test_the_narrow_door_is_found_and_the_wide_one_is_not(origin):
    data = rooms((30, slice(5, 25), 0), (60, slice(40, 47), 0))
    diagnosis = explain(data, *map(tuple, origin.to_parent([START, GOAL])), origin)
    assert diagnosis.largest_radius == 0.19  # the door's middle is 0.2 m from its posts
    assert origin.from_parent(diagnosis.shut_at) == pytest.approx(np.array([[3, 2.17]]), abs=0.1)
    assert diagnosis.reachable[10, [10, 45, 60, 90]].tolist() == [True, True, False, False]


def test_each_solid_wall_is_reported_as_a_blocked_place():
    diagnosis = explain(rooms((30, 0, 100), (60, 0, 100)))
    assert diagnosis.shut_at[:, 0] == pytest.approx([1.525, 3.025])
    assert diagnosis.largest_radius is None
    assert 'allow_unknown' not in ' '.join(diagnosis.advice)
    assert '3.23 m from the goal' in diagnosis.advice[-1]


def test_unknown_space_in_the_way_gets_advice_to_allow_it():
    diagnosis = explain(rooms((50, slice(30, 50), -1)))
    assert 'With allow_unknown there is a path' in ' '.join(diagnosis.advice)
    assert 1.5 < diagnosis.shut_at[0, 1] < 2.5


def test_a_goal_too_close_to_a_wall_gets_the_largest_radius_that_fits():
    diagnosis = explain(rooms((93, 0, 100)), goal_tolerance=0.0)
    assert diagnosis.largest_radius == 0.14
    assert diagnosis.reachable[10, 10]


def test_a_start_inside_a_wall_reaches_nothing():
    diagnosis = explain(rooms((10, 0, 100)))
    assert not diagnosis.reachable.any()
    assert diagnosis.advice == []


def test_a_costmap_gets_no_advice_on_the_radius():
    diagnosis = explain(rooms((50, slice(30, 50), 99)), map_kind='costmap')
    assert (diagnosis.largest_radius, len(diagnosis.shut_at)) == (None, 1)


@pytest.mark.parametrize('seed', range(8))
def test_the_largest_radius_is_the_widest_bottleneck(seed):
    data = np.where(np.random.default_rng(seed).random((60, 100)) < 0.012, 100, 0)
    data[:, :25] = data[:, 75:] = 0
    clearance = 0.05 * ndimage.distance_transform_edt(data == 0)

    def fits(centimetres):
        regions, _ = ndimage.label(clearance > centimetres / 100 + 1e-6)
        return regions[10, 10] == regions[10, 90] != 0

    expected = max(filter(fits, range(1, 70))) / 100
    assert explain(data, robot_radius=0.7).largest_radius == expected
