import itertools
import math
import sys
import threading
import time

import numpy as np
import oracle
import pytest
from shared_data import shared_file

from grid_astar_planner import Grid, Planner, PlannerConfig, PlanningError, load_map
from grid_astar_planner.maps.scenarios import load_scenarios

EXACT = {'map_kind': 'costmap', 'goal_tolerance': 0.0, 'smooth': False}


def floor(side):
    return Grid(np.zeros((side, side), dtype=np.int8), 1.0, (-0.5, -0.5, 0))


def serpentine(side, cost=0):
    grid = floor(side)
    grid.data[:] = cost
    grid.data[1::4, :-1] = grid.data[3::4, 1:] = 100
    return grid


@pytest.mark.parametrize(('heuristic', 'expansions'), [('none', 94), ('auto', 19)])
def test_the_textbook_map_has_the_known_cost_and_expansions(heuristic, expansions):
    grid = floor(10)
    grid.data[2:8, 4] = 100
    config = PlannerConfig(connectivity=4, heuristic=heuristic, smooth=False)
    plan = Planner(grid, config).plan((0, 0), (9, 9))
    assert (plan.cost, plan.length, plan.expansions) == (18, 18, expansions)


@pytest.mark.parametrize('connectivity', [4, 8])
def test_on_an_empty_map_only_the_path_is_expanded(connectivity):
    planner = Planner(floor(300), PlannerConfig(connectivity=connectivity))
    for start, goal in np.random.default_rng(0).integers(300, size=(50, 2, 2)):
        plan = planner.plan(start, goal)
        assert plan.expansions == len(plan.cells) == planner.expanded(start, goal).sum()


@pytest.mark.parametrize('seed', range(300))
def test_costs_match_scipys_dijkstra(seed):
    rng = np.random.default_rng(seed)
    connectivity = rng.choice([4, 8, 8])
    heuristics = ['auto', 'octile', 'euclidean', 'none'] + ['manhattan'] * int(connectivity == 4)
    config = PlannerConfig(
        connectivity=connectivity,
        heuristic=rng.choice(heuristics),
        heuristic_weight=rng.choice([1, 1, 1, 1.01, 1.21, 2, 100]),
        cost_weight=rng.choice([0, 0.01, 0.7, 2, 100]),
        allow_unknown=bool(rng.integers(2)),
        **EXACT,
    )
    grid = Grid(oracle.random_costs(rng), rng.choice([0.05, 1.0]), rng.uniform(-3, 3, 3))
    planner = Planner(grid, config)
    goal = oracle.free_cell(rng, grid, config)
    best = oracle.costs_from(grid, config, goal)
    np.testing.assert_allclose(planner.cost_to_go(grid.centres(goal)), best, rtol=3e-5)

    for _ in range(15):
        col, row = oracle.free_cell(rng, grid, config)
        if best[row, col] == math.inf:
            with pytest.raises(PlanningError, match='blocked'):
                planner.plan(*grid.centres([(col, row), goal]))
            continue
        plan = planner.plan(*grid.centres([(col, row), goal]))
        assert best[row, col] * (1 - 1e-12) <= plan.cost
        assert plan.cost <= best[row, col] * config.heuristic_weight * (1 + 5e-5)
        assert plan.cells[[0, -1]].tolist() == [[col, row], list(goal)]
        steps = np.abs(np.diff(plan.cells, axis=0))
        assert ((steps.max(axis=1) if connectivity == 8 else steps.sum(axis=1)) == 1).all()


@pytest.mark.parametrize('prepared', [False, True])
@pytest.mark.slow
def test_costs_match_the_published_moving_ai_lengths(prepared):
    files = sorted(shared_file('movingai').glob('*.scen'))
    assert len(files) == 10
    for file in files:
        name = file.name.removesuffix('.scen').removesuffix('-even-1').removesuffix('.map')
        planner = Planner(load_map(file.with_name(f'{name}.map')), PlannerConfig(smooth=False))
        if prepared:
            planner.prepare()
        scenarios = load_scenarios(file)
        for start, goal, length, _ in scenarios[:: len(scenarios) // 60]:
            assert planner.plan(start, goal).cost == pytest.approx(length, rel=1e-5), name


def test_weighted_a_star_expands_less():
    grid = floor(200)
    grid.data[20:180, 100] = 100
    exact, weighted = (
        Planner(grid, PlannerConfig(heuristic_weight=weight)).plan((5, 90), (195, 110))
        for weight in (1, 2)
    )
    assert weighted.expansions < exact.expansions


def test_equal_calls_give_equal_results():
    planner = Planner(Grid(np.random.default_rng(0).integers(3, size=(60, 60)) * 20, 1.0))
    first, _, again = (planner.plan((1, 1), goal) for goal in [(55, 40), (2, 50), (55, 40)])
    assert (first.poses.tolist(), first.expansions) == (again.poses.tolist(), again.expansions)


@pytest.mark.parametrize('prepared', [False, True])
def test_a_cost_too_large_for_32_bits_is_exact(prepared):
    planner = Planner(serpentine(401, cost=98), PlannerConfig(cost_weight=100, **EXACT))
    if prepared:
        planner.prepare((400, 400))
    assert planner.plan((0, 0), (400, 400)).cost == (201 * 400 + 400) * 101


def test_the_epoch_wraps_round():
    planner = Planner(serpentine(21), PlannerConfig(**EXACT))
    kernel = planner._costmap.graph.kernel
    kernel.next_epoch = 2**62 - 10
    for _ in range(3):
        assert planner.plan((0, 0), (20, 20)).cost == 11 * 20 + 20
        assert planner.plan((20, 20), (0, 18)).cost == 22
    assert kernel.next_epoch < 2**40


BODIES = pytest.mark.parametrize('footprint', ['', '[[2, 1], [-2, 1], [-2, -1], [2, -1]]'])


@BODIES
def test_a_search_has_a_time_limit(footprint):
    config = PlannerConfig(footprint=footprint, max_planning_time=0.002, heuristic='none')
    planner = Planner(floor(3000), config)
    with pytest.raises(PlanningError, match='max_planning_time') as failure:
        planner.plan((0, 0), (2999, 2999))
    assert failure.value.reason == 'timeout'


def test_a_search_under_way_ends_at_its_time_limit(monkeypatch):
    planner = Planner(floor(300), PlannerConfig(max_planning_time=1, heuristic='none'))
    times = itertools.chain([0.0, 0.0], itertools.repeat(1.0))  # the deadline passes at once
    with monkeypatch.context() as patch:
        patch.setattr(time, 'monotonic', lambda: next(times))
        with pytest.raises(PlanningError, match='max_planning_time'):
            planner.plan((0, 0), (299, 299))
    assert 0 < planner._costmap.graph.kernel.expansions < 2000


@pytest.fixture
def no_preemption():
    """A thread keeps the GIL until it lets go. Python would otherwise take it away after 5 ms."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.usefixtures('no_preemption')
@BODIES
def test_another_thread_runs_during_a_search_and_cancels_it(footprint):
    planner = Planner(
        floor(4000), PlannerConfig(footprint=footprint, heuristic='none', max_planning_time=600)
    )
    searching = threading.Event()

    class Cancel(threading.Event):
        def is_set(self):
            cancelled = super().is_set()
            searching.set()
            return cancelled

    cancel = Cancel()
    threading.Thread(target=lambda: searching.wait() and cancel.set()).start()
    with pytest.raises(PlanningError) as failure:
        planner.plan((0, 0), (3999, 3999), cancel=cancel)
    assert failure.value.reason == 'cancelled'
    assert planner.plan((0, 0), (3, 0)).cost == 3


@pytest.mark.parametrize('goal', [None, (9, 9)])
def test_preparing_can_be_cancelled(goal):
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(PlanningError) as failure:
        Planner(floor(10)).prepare(goal, cancel=cancel)
    assert failure.value.reason == 'cancelled'


def test_a_short_trip_on_a_huge_map_expands_no_more_than_on_a_small_one():
    small, huge = (Planner(floor(side)).plan((100, 100), (180, 130)) for side in (400, 4000))
    assert huge.expansions == small.expansions


@pytest.mark.parametrize(
    ('start', 'goal', 'reason'),
    [
        ((-0.51, 0), (2, 0), 'start_outside_map'),
        ((0, 0), (4.5, 0), 'goal_outside_map'),
        ((0, 0), (1e300, 0), 'goal_outside_map'),
        ((1, 0), (0, 0), 'start_occupied'),
        ((0, 0), (1, 0), 'goal_occupied'),
        ((0, 0), (4, 0), 'goal_occupied'),
        ((0, 0), (2, 0), 'no_valid_path'),
    ],
)
def test_each_failure_has_its_reason(start, goal, reason):
    with pytest.raises(PlanningError) as failure:
        Planner(Grid([[0, 100, 0, 0, -1]], 1.0, (-0.5, -0.5, 0))).plan(start, goal)
    assert failure.value.reason == reason


@pytest.mark.parametrize('pose', [(math.nan, 0), (0, 0, math.inf), (1,), (1, 2, 3, 4), 'ab', None])
def test_a_bad_pose_is_refused(pose):
    with pytest.raises(ValueError, match='the goal must be a finite'):
        Planner(floor(3)).plan((0, 0), pose)


def test_manhattan_with_eight_neighbours_is_refused():
    with pytest.raises(ValueError, match='overestimates'):
        PlannerConfig(heuristic='manhattan')
