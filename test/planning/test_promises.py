"""The guarantees in docs/planning.md, on random maps and where other planners went wrong."""

import contextlib
import csv
import dataclasses
import math
from threading import Event

import numpy as np
import oracle
import pytest
from scipy.spatial import KDTree
from shared_data import shared_file

from grid_astar_planner import Grid, Planner, PlannerConfig, PlanningError, load_map


def room(*obstacles):
    data = np.zeros((100, 100), dtype=np.int8)
    for obstacle in obstacles:
        data[obstacle] = 100
    return Grid(data, 0.05)


def obstacle_tree(grid):
    return KDTree(grid.centres(np.argwhere(grid.data == 100)[:, ::-1]))


def reason(planner, start, goal):
    with pytest.raises(PlanningError) as failure:
        planner.plan(start, goal)
    return failure.value.reason


def has_a_cusp(plan):
    steps = np.diff(plan.poses[:, 0] + 1j * plan.poses[:, 1])
    return (np.abs(np.angle(steps[1:] / steps[:-1])) > math.pi / 2 + 1e-6).any()


def random_trips(seed):
    """Yield the costmap, the settings, the ends, and the smoothed and the raw plan."""
    rng = np.random.default_rng(seed)
    config = PlannerConfig(
        robot_radius=rng.choice([0, 0.12, 0.22]),
        inflation_radius=rng.choice([0, 0.4, 0.7]),
        allow_unknown=bool(seed % 2),
        connectivity=rng.choice([4, 8, 8]),
    )
    grid = oracle.random_rooms(rng)
    smooth, raw = Planner(grid, config), Planner(grid, dataclasses.replace(config, smooth=False))
    costmap = smooth.costmap
    for trip in range(12):
        cells = np.array([oracle.free_cell(rng, costmap, config) for _ in range(2)])
        if trip < 3:
            cells[1] = np.clip(cells[0] + rng.integers(-2, 3, 2), 0, 49)
        ends = grid.to_world(cells + rng.uniform(0.001, 0.999, (2, 2)))
        start, goal = np.column_stack([ends, rng.uniform(-3, 3, 2)])
        try:
            yield costmap, config, start, goal, smooth.plan(start, goal), raw.plan(start, goal)
        except PlanningError:
            continue


@pytest.mark.parametrize('seed', range(60))
def test_paths_are_free_exact_at_their_ends_and_no_costlier_when_smoothed(seed):
    trips = list(random_trips(seed))
    assert trips
    for costmap, config, start, goal, smooth, raw in trips:
        costs, peaks = [], []
        for plan in (smooth, raw):
            points, lengths = oracle.samples(plan.poses, 0.001)
            weights = oracle.weights(oracle.values_under(costmap, points), config)
            assert np.isfinite(weights).all()
            costs.append(weights @ lengths)
            peaks.append(np.sort(weights)[::-1])

            assert plan.poses[0].tolist() == start.tolist()
            assert plan.poses[-1, 2] == goal[2]
            assert math.dist(plan.poses[-1, :2], goal[:2]) == plan.goal_offset <= 0.25
            steps = np.diff(plan.poses[:, 0] + 1j * plan.poses[:, 1])
            assert np.abs(steps).min() > 1e-9
            assert plan.length == pytest.approx(np.abs(steps).sum())
            assert np.angle(steps[1:]) == pytest.approx(plan.poses[1:-1, 2])
            assert not has_a_cusp(plan)

        steps = np.diff(smooth.poses[:, 0] + 1j * smooth.poses[:, 1])
        assert np.abs(steps).max() <= costmap.resolution * (1 + 1e-6)
        assert costs[0] <= costs[1] + 0.004  # the error of sampling
        assert (peaks[0] > peaks[1][0]).mean() <= 0.002  # slivers of cells, at their corners
        if (costmap.data == 100).any():
            tree = obstacle_tree(costmap)
            ours, theirs = (tree.query(plan.poses[:, :2])[0].min() for plan in (smooth, raw))
            assert ours >= min(theirs, config.inflation_radius) - costmap.resolution


@pytest.mark.parametrize('seed', range(30))
def test_a_blocked_start_is_left_safely_and_a_blocked_goal_moves_to_the_nearest_cell(seed):
    rng = np.random.default_rng(seed)
    grid = oracle.random_rooms(rng)
    grid.data[20, 20] = 100
    planner, tree = Planner(grid), obstacle_tree(grid)
    costmap = planner.costmap
    inscribed = np.argwhere(costmap.data == 99)[:, ::-1]
    solved = 0
    for ends in inscribed[rng.integers(len(inscribed), size=(30, 2))]:
        start, goal = grid.to_world(ends + rng.uniform(0.01, 0.99, (2, 2)))
        try:
            plan = planner.plan(start, goal)
        except PlanningError:
            continue
        solved += 1
        assert not has_a_cusp(plan)
        assert (oracle.values_under(costmap, oracle.samples(plan.poses, 0.002)[0]) != 100).all()
        values = costmap.data[plan.cells[:, 1], plan.cells[:, 0]]
        blocked = np.count_nonzero((values < 0) | (values == 99))
        assert (values[blocked:] >= 0).all()
        assert (values[blocked:] < 99).all()
        escape_path = grid.centres(plan.cells[: blocked + 1])
        assert np.linalg.norm(np.diff(escape_path, axis=0), axis=1).sum() <= 2 * 0.22 + 0.05 + 1e-9
        assert (np.diff(np.minimum(tree.query(escape_path)[0], 0.7)) > -1e-9).all()

        assert 0 < plan.goal_offset <= 0.25
        sight = oracle.samples(np.array([goal, plan.poses[-1, :2]]), 0.001)[0]
        assert (oracle.values_under(costmap, sight) != 100).all()
        reachable = np.isfinite(oracle.costs_from(costmap, planner.config, plan.cells[-1]))
        for other in grid.centres(np.argwhere(reachable)[:, ::-1]):
            if math.dist(other, goal) < plan.goal_offset - 1e-9:
                sight = oracle.samples(np.array([goal, other]), 0.0002)[0]
                assert (oracle.values_under(costmap, sight) == 100).any()
    assert solved


@pytest.mark.parametrize('smooth', [False, True])
def test_ends_on_the_edges_and_corners_of_cells_give_valid_paths(smooth):
    rng, solved = np.random.default_rng(0), 0
    for _ in range(150):
        config = PlannerConfig(map_kind='costmap', smooth=smooth, connectivity=rng.choice([4, 8]))
        grid = Grid(oracle.random_costs(rng), 0.25, (-3.0, 1.5, 0.0))
        planner = Planner(grid, config)
        for _ in range(10):
            cells = np.array([oracle.free_cell(rng, grid, config) for _ in range(2)])
            with contextlib.suppress(PlanningError):
                plan = planner.plan(*grid.to_world(cells + rng.choice([0, 0, 0.5], (2, 2))))
                solved += 1
                assert np.isfinite(planner.segment_costs(plan.poses)).all()
                assert plan.length == 0 or not has_a_cusp(plan)
    assert solved > 1000


def test_a_line_from_a_corner_may_pass_one_blocked_cell_but_not_two():
    line = [(1.0, 1.0), (0.5, 0.5)]
    planner = Planner(Grid([[0, 100], [0, 0]], 1.0), PlannerConfig(map_kind='costmap'))
    assert planner.segment_costs(line) == pytest.approx([math.sqrt(0.5)])
    planner.patch(0, 1, [[100]])
    assert planner.segment_costs(line) == [math.inf]


def test_open_ground_gives_a_straight_line():
    plan = Planner(room()).plan((0.31, 0.27), (4.4, 1.93))
    assert plan.length == pytest.approx(math.hypot(4.09, 1.66))


@pytest.mark.parametrize('degrees', [10, 20, 30, 38])
def test_a_slanted_corridor_loses_most_of_its_zigzag(degrees):
    along = np.exp(1j * math.radians(degrees))
    rows, cols = np.indices((200, 200))
    grid = Grid(100 * (np.abs(((cols + 1j * (rows - 20)) / along).imag) > 10), 0.05)
    ends = [(point.real, point.imag) for point in (1j + 0.5 * along, 1j + 9 * along)]
    smooth, raw = (
        oracle.turning(Planner(grid, PlannerConfig(smooth=on)).plan(*ends).poses)
        for on in (True, False)
    )
    assert smooth < raw / 4


def test_a_goal_in_the_robots_cell_keeps_its_yaw():
    plan = Planner(room()).plan((1.01, 1.01, 0.5), (1.02, 1.03, 2.0))
    assert plan.poses.tolist() == [[1.01, 1.01, 0.5], [1.02, 1.03, 2.0]]


def test_the_start_may_be_the_goal():
    plan = Planner(room()).plan((1, 1, 0.5), (1, 1, 2.0))
    assert (plan.poses.tolist(), plan.cost) == ([[1, 1, 0.5], [1, 1, 2.0]], 0)


def test_a_goal_without_a_yaw_faces_along_the_path():
    assert Planner(room()).plan((1, 1), (1, 2)).poses[:, 2] == pytest.approx(math.pi / 2)


def test_a_diagonal_wall_one_cell_thick_has_no_gaps():
    planner = Planner(room(np.diag_indices(100)), PlannerConfig(robot_radius=0))
    assert reason(planner, (1, 4), (4, 1)) == 'no_valid_path'
    assert reason(planner, (1, 4), (2.575, 2.525)) == 'no_valid_path'  # a cell past the wall


def test_an_inflated_start_gets_the_shortest_way_out():
    plan = Planner(room(np.s_[:, 0])).plan((0.125, 2.525), (0.4, 4.5))
    assert plan.cells[:4].tolist() == [[2, 50], [3, 50], [4, 50], [5, 50]]


def test_a_start_in_a_tight_doorway_leaves_on_the_goals_side():
    planner = Planner(room(np.s_[:47, 50], np.s_[54:, 50]))
    for goal_x in (1, 4):
        assert planner.plan((2.575 - 0.05, 2.525), (goal_x, 2.5)).goal_offset == 0


def test_a_start_deep_in_a_tight_corridor_is_occupied():
    planner = Planner(room(np.s_[47, :80], np.s_[53, :80]))
    assert reason(planner, (1, 2.525), (4.7, 1)) == 'start_occupied'


def test_a_start_in_a_patch_of_unknown_gets_out():
    grid = room()
    grid.data[16:25, 16:25] = -1
    assert Planner(grid).plan((1.02, 1.02), (4, 4)).goal_offset == 0


def test_a_goal_in_a_wall_moves_and_the_offset_is_reported():
    grid = room(np.s_[:, 80:])
    assert Planner(grid).plan((1, 1), (3.975, 2.525)).goal_offset == pytest.approx(0.2)
    tolerant = Planner(grid, PlannerConfig(goal_tolerance=0.5))
    assert tolerant.plan((1, 1), (4.125, 2.525)).goal_offset == pytest.approx(0.35)
    exact = Planner(grid, PlannerConfig(goal_tolerance=0))
    assert reason(exact, (1, 1), (3.975, 2.525)) == 'goal_occupied'


def test_a_goal_never_moves_to_the_far_side_of_a_wall():
    planner = Planner(room(np.s_[:, 50]), PlannerConfig(goal_tolerance=2))
    assert reason(planner, (1, 1), (2.6, 2.5)) == 'no_valid_path'


def test_a_goal_in_unknown_space_needs_allow_unknown():
    grid = room()
    grid.data[:, 50:] = -1
    assert reason(Planner(grid), (1, 1), (4, 1)) == 'goal_occupied'
    assert Planner(grid, PlannerConfig(allow_unknown=True)).plan((1, 1), (4, 1)).goal_offset == 0


def test_with_no_cost_weight_an_obstacle_is_still_passed_a_robot_radius_away():
    grid = room(np.s_[30:70, 30:70])
    plan = Planner(grid, PlannerConfig(cost_weight=0)).plan((0.5, 2.4), (4.5, 2.6))
    assert obstacle_tree(grid).query(oracle.samples(plan.poses, 0.002)[0])[0].min() > 0.22


@pytest.mark.filterwarnings('ignore:.*free_thresh')
@pytest.mark.slow
def test_paths_are_as_short_as_navfns_and_as_clear_as_smacs():
    with shared_file('nav2/queries.csv').open() as file:
        rows = list(csv.DictReader(file))
    ours = []
    for name in ('depot', 'warehouse'):
        grid = load_map(shared_file(f'ros/nav2/{name}.yaml'))
        planner, tree = Planner(grid, PlannerConfig(allow_unknown=True)), obstacle_tree(grid)
        planner.prepare()
        extra_lengths = []
        for row in (row for row in rows if (row['map'], row['planner']) == (name, 'navfn')):
            ends = [[float(row[f'{end}_{axis}']) for axis in 'xy'] for end in ('start', 'goal')]
            plan = planner.plan(*ends)
            ours.append(tree.query(plan.poses[:, :2])[0].min())
            if row['length_m']:
                extra_lengths.append(plan.length - float(row['length_m']))
        assert np.mean(extra_lengths) <= 0
    smacs = [row['min_clearance_m'] for row in rows if row['planner'] == 'smac2d']
    assert len(ours) == 200
    assert np.median(ours) >= np.median([float(text) for text in smacs if text])


def test_the_way_out_of_a_blocked_start_keeps_to_the_time_limit_and_can_be_cancelled():
    world = Grid(np.pad(np.zeros((280, 280), np.int8), 1, constant_values=100), 0.01)
    cancel = Event()
    cancel.set()
    for limit, event, reason in ((1e-6, None, 'timeout'), (100.0, cancel, 'cancelled')):
        planner = Planner(world, PlannerConfig(robot_radius=1.5, max_planning_time=limit))
        with pytest.raises(PlanningError) as failure:
            planner.plan((0.5, 0.5), (1.4, 1.4), cancel=event)
        assert failure.value.reason == reason


def test_a_goal_deep_inside_an_obstacle_moves_to_the_nearest_of_all_free_cells():
    data = np.zeros((400, 400), np.int8)
    data[60:340, 50:370] = 100
    planner, goal = Planner(Grid(data, 0.02), PlannerConfig(goal_tolerance=4)), (4.1, 3.9)
    free = planner.costmap.centres(np.argwhere(planner.costmap.data < 99)[:, ::-1])
    nearest = np.linalg.norm(free - goal, axis=1).min()
    assert planner.plan((0.3, 0.3), goal).goal_offset == pytest.approx(nearest)
