import numpy as np
import pytest

from grid_astar_planner import Grid, Planner
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.route import Route
from grid_astar_planner.navigation.route_keeping import blocked_segments, choose_route

GOAL = Pose(7.5, 3.0, 1.0)


def block():
    data = np.zeros((120, 160), dtype=np.int8)
    data[50:70, 70:90] = 100
    return Planner(Grid(data, 0.05))


def side(poses):
    return np.sign(poses[np.abs(poses[:, 0] - 4).argmin(), 1] - 3)


@pytest.mark.parametrize('x', [0.5, 2.7])
def test_a_jittering_start_never_changes_side(x):
    planner, route, kept, fresh = block(), None, set(), set()
    for dx, dy in np.random.default_rng(0).uniform(-0.08, 0.08, (1000, 2)):
        start = Pose(x + dx, 3 + dy, 0.0)
        route = choose_route(planner, start, GOAL, route)
        kept.add(side(route.poses))
        if len(fresh) < 2:
            fresh.add(side(planner.plan(start, GOAL).poses))

        assert route.poses[[0, -1]].tolist() == [list(start), list(GOAL)]
        assert not blocked_segments(planner, route).any()
        steps = np.diff(route.poses[:, 0] + 1j * route.poses[:, 1])
        assert 0 < np.abs(steps).min() <= np.abs(steps).max() <= 0.05 + 1e-9
        assert (steps[1:] / steps[:-1]).real.min() > 0
    assert (len(kept), len(fresh)) == (1, 2)


@pytest.mark.parametrize(('cost', 'changes'), [(10, False), (60, True), (100, True)])
def test_a_route_changes_only_when_blocked_or_clearly_worse(cost, changes):
    planner, start = block(), Pose(0.5, 3.1)
    old = choose_route(planner, start, GOAL, None)
    planner.patch(60, 70, np.full((50, 40), cost))
    assert side(planner.plan(start, GOAL).poses) != side(old.poses)
    new = choose_route(planner, start, GOAL, old)
    assert (side(new.poses) != side(old.poses)) == changes == (not new.kept)


def test_a_route_to_a_moved_goal_is_replaced_once_the_goal_is_free():
    planner, start = block(), Pose(0.5, 3.1)
    planner.set_obstacles([(7.6, 3.0)])
    old = choose_route(planner, start, GOAL, None)
    planner.set_obstacles([])
    assert old.goal_offset > 0 == choose_route(planner, start, GOAL, old).goal_offset


@pytest.mark.parametrize('seed', range(20))
def test_the_first_pass_is_the_first_dip_in_a_densely_sampled_distance(seed):
    random = np.random.default_rng(seed)
    route = Route(random.uniform(0, 3, (8, 3)).repeat(random.integers(1, 3, 8), axis=0))
    along = np.linspace(0, route.length, 100_001)
    points = route.points_at(along)
    for place in random.uniform(0, 3, (10, 2)):
        offsets = np.linalg.norm(points - place, axis=1)
        dips = (offsets < np.append(offsets[1:], np.inf)) & (offsets <= offsets.min() + 0.3)
        assert route.first_pass(Pose(*place), 0.3) == pytest.approx(along[dips][0], abs=1e-3)
