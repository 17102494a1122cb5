"""Earlier calls may change a plan's speed, never its cost."""

import math
import threading

import numpy as np
import oracle
import pytest

from grid_astar_planner import Grid, Planner, PlannerConfig, PlanningError

START, GOAL = (1.0, 5.0), (9.0, 5.0)
BOX = np.full((6, 6), 100)


def hall():
    """10 m square, split by a wall with a door at its far end."""
    data = np.zeros((200, 200), dtype=np.int8)
    data[:170, 100] = 100
    return Grid(data, 0.05)


def outcome(planner, start, goal):
    try:
        plan = planner.plan(start, goal)
    except PlanningError as error:
        return error.reason
    return pytest.approx((plan.cost, plan.goal_offset), rel=1e-7)


@pytest.mark.parametrize('seed', range(60))
def test_random_changes_and_preparing_always_match_a_fresh_dijkstra(seed):
    rng = np.random.default_rng(seed)
    config = PlannerConfig(
        robot_radius=0.1,
        inflation_radius=rng.choice([0, 0.3]),
        allow_unknown=bool(seed % 2),
        connectivity=rng.choice([4, 8, 8]),
    )
    original = oracle.random_rooms(rng)
    grid, planner, marks = original.copy(), Planner(original, config), np.empty((0, 2), dtype=int)
    rows, cols = grid.data.shape
    goal = oracle.free_cell(rng, planner.costmap, config)

    for _ in range(25):
        col, row = rng.integers(cols), rng.integers(rows)
        height, width = rng.permutation([rng.integers(1, 8), rng.choice([5, 20, 200])])
        top, left = max(row - height, 0), max(col - width, 0)
        window = np.s_[top : row + height, left : col + width]
        change = rng.choice(['patch', 'restore', 'update', 'marks', 'prepare', 'prepare goal'])
        if change in ('patch', 'update'):
            grid.data[window] = rng.choice([0, 0, 20, 60, 100, -1])
        if change == 'restore':
            grid.data[window] = original.data[window]
        if change in ('patch', 'restore'):
            planner.patch(left, top, grid.data[window])
        elif change == 'update':
            planner.update(grid)
        elif change == 'marks':
            marks = rng.integers((cols, rows), size=(rng.integers(30), 2))
            planner.set_obstacles(grid.centres(marks))
        else:
            planner.prepare(grid.centres(goal) if change == 'prepare goal' else None)

        marked = grid.copy()
        marked.data[marks[:, 1], marks[:, 0]] = 100
        costmap = grid.with_data(oracle.inflate(marked, config))
        np.testing.assert_array_equal(planner.costmap.data, costmap.data)
        start = oracle.free_cell(rng, costmap, config)
        best = oracle.costs_from(costmap, config, start)[goal[1], goal[0]]
        if best < math.inf:
            assert planner.plan(*grid.centres([start, goal])).cost == pytest.approx(best, rel=1e-7)
        fresh = Planner(marked, config)
        for ends in grid.centres([[start, goal], rng.integers((cols, rows), size=(2, 2))]):
            ours, theirs = outcome(planner, *ends), outcome(fresh, *ends)
            assert getattr(ours, 'expected', ours) == theirs


def test_fields_survive_an_obstacle_that_comes_and_goes():
    planner = Planner(hall())
    unprepared = planner.plan(START, GOAL).expansions
    planner.prepare(GOAL)
    planner.patch(50, 130, BOX)
    assert planner.plan(START, GOAL).expansions < unprepared / 3
    planner.patch(50, 130, 0 * BOX)
    plan = planner.plan(START, GOAL)
    assert plan.expansions < 2 * len(plan.cells)


def test_fields_are_built_without_the_live_obstacles():
    planner = Planner(hall())
    planner.set_obstacles([(2.5, 6.5)])
    planner.prepare(GOAL)
    planner.set_obstacles([])
    plan = planner.plan(START, GOAL)
    assert plan.expansions < 2 * len(plan.cells)


def test_fields_are_not_adopted_if_a_cost_fell_while_they_were_built():
    planner = Planner(hall())

    class OpensADoor(threading.Event):
        def is_set(self):
            planner.patch(100, 60, np.zeros((30, 1), dtype=int))
            return False

    planner.prepare(GOAL, cancel=OpensADoor())
    assert (planner.grid.data != hall().data).any(), 'preparing never looked at the event'
    assert planner.plan(START, GOAL).cost == Planner(planner.grid).plan(START, GOAL).cost


@pytest.mark.parametrize(('mebibytes', 'count'), [(0.1, 0), (0.2, 1), (0.5, 3), (64, 9)])
def test_fields_stay_under_the_memory_cap(mebibytes, count):
    planner = Planner(hall(), PlannerConfig(max_field_memory=mebibytes))
    planner.prepare(GOAL)
    used = sum(fields.table.nbytes for fields in planner._costmap.fields.values())
    assert used == count * 160_000


def test_preparing_does_not_change_weighted_a_star():
    planner = Planner(hall(), PlannerConfig(heuristic_weight=3))
    before = planner.plan(START, GOAL)
    planner.prepare(GOAL)
    assert planner.plan(START, GOAL).cells.tolist() == before.cells.tolist()


def test_an_unreachable_goal_is_searched_for_again_only_when_a_way_may_have_opened(monkeypatch):
    planner = Planner(hall())
    planner.patch(100, 170, np.full((30, 1), 100))
    graph, searches = planner._costmap.graph, []
    search = graph.search
    monkeypatch.setattr(graph, 'search', lambda *args: searches.append(1) or search(*args))
    for col in (20, 150):
        for box in (BOX, 0 * BOX):
            assert outcome(planner, START, GOAL) == 'no_valid_path'
            planner.patch(col, 20, box)
    assert len(searches) == 1
    planner.update(hall())
    assert planner.plan(START, GOAL).goal_offset == 0


def test_updates_return_whether_a_cost_changed():
    planner = Planner(hall())
    assert not planner.update(hall())
    assert not planner.patch(100, 0, [[90]])  # still an obstacle
    assert planner.patch(3, 3, BOX)
    assert not planner.patch(3, 3, BOX)
    assert not planner.set_obstacles([(5.02, 1.0), (-4.0, 1.0)])  # on the wall, and off the map


def test_a_new_map_of_another_shape_keeps_the_live_obstacles():
    planner = Planner(hall())
    planner.set_obstacles([(1.05, 1.05)])
    assert planner.update(Grid(np.zeros((30, 50), dtype=int), 0.1, (-1, 0, 0)))
    assert np.argwhere(planner.costmap.data == 100).tolist() == [[10, 20]]


def test_the_planner_shares_no_array_with_its_caller():
    grid = hall()
    planner = Planner(grid)
    planner.patch(0, 0, BOX)
    planner.costmap.data[:] = planner.grid.data[:] = 100
    assert grid.data[0, 0] == 0
    grid.data[:] = 100
    assert planner.plan(START, GOAL).goal_offset == 0


@pytest.mark.parametrize(('col', 'row'), [(-1, 0), (195, 0), (0, 195), (0, 10**12)])
def test_a_patch_off_the_map_is_refused_whole(col, row):
    planner = Planner(hall())
    with pytest.raises(ValueError, match='does not fit the map of 200 x 200'):
        planner.patch(col, row, BOX)
    np.testing.assert_array_equal(planner.grid.data, hall().data)
