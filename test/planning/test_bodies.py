"""A polygon's paths, checked with shapely, scipy's Dijkstra and Nav2's recorded answers."""

import cmath
import math

import numpy as np
import pytest
from body_oracle import CART, body_queries, gap_world, least_gap, obstacle_squares, skews
from shared_data import shared_file

from grid_astar_planner import Grid, Planner, PlannerConfig, PlanningError, load_map

MIR100 = '[[0.506, 0.295], [-0.454, 0.295], [-0.454, -0.295], [0.506, -0.295]]'
FORKLIFT = '[[0.9, 0.3], [-0.2, 0.3], [-0.2, -0.3], [0.9, -0.3], [0.9, -0.2], [0.2, -0.2], [0.2, 0.2], [0.9, 0.2]]'  # noqa: E501


def random_case(seed, cells=(60, 50), boxes=7):
    """Return a planner for a polygon, often concave and off centre, and two poses on its map."""
    rng = np.random.default_rng(seed)
    data = rng.choice([0, 0, 0, 30], cells) * rng.integers(2)
    for row, col, height, width in rng.integers((0, 0, 1, 1), (*cells, 9, 9), (boxes, 4)):
        data[row : row + height, col : col + width] = 100
    grid = Grid(data, 0.1, rng.uniform(-3, 3, 3))
    count = rng.integers(3, 9)
    angles = (np.arange(count) + rng.uniform(-0.2, 0.2, count)) * math.tau / count
    corners = rng.uniform(0.2, 0.6, count) * np.exp(1j * angles) + rng.uniform(-0.07, 0.07)
    config = PlannerConfig(
        footprint=str([[it.real, it.imag] for it in corners.round(3).tolist()]),
        footprint_padding=float(rng.choice([0, 0.04])),
        drive=str(rng.choice(['differential', 'omnidirectional'])),
        allow_reversing=bool(rng.integers(3)),
        goal_tolerance=float(rng.choice([0, 0.3])),
    )
    planner, squares, ends = Planner(grid, config), obstacle_squares(grid), []
    while len(ends) < 2:
        pose = (*grid.to_world(rng.uniform(0, cells[::-1])), rng.uniform(-3, 3))
        if (
            least_gap(squares, config.corners, np.array([pose] * 2))
            > config.footprint_padding + 0.01
        ):
            ends.append(pose)
    return planner, grid, *ends


def assert_promises(planner, grid, plan, start, goal, room=None):
    config, poses = planner.config, plan.poses
    gap = least_gap(obstacle_squares(grid), config.corners, poses, samples=2)
    assert gap > max(config.footprint_padding - 0.005 if room is None else room, 0)
    assert (tuple(poses[0]), poses[-1, 2]) == (tuple(start), goal[2])
    assert math.dist(poses[-1, :2], goal[:2]) == pytest.approx(plan.goal_offset)
    assert plan.goal_offset <= config.goal_tolerance
    angles, lengths = skews(poses)
    assert lengths.max(initial=0) < grid.resolution * 1.001
    if not config.allow_reversing:
        assert angles.max(initial=0) < 0.01
    elif config.drive == 'differential':
        assert np.sin(angles).max(initial=0) < 0.01


@pytest.mark.parametrize('seed', range(120))
def test_a_random_polygon_keeps_its_room_and_moves_as_its_base_can(seed):
    planner, grid, start, goal = random_case(seed)
    try:
        plan = planner.plan(start, goal)
    except PlanningError:
        return
    is_tight = np.isinf(planner.segment_costs(plan.poses)).any()
    assert_promises(planner, grid, plan, start, goal, room=0 if is_tight else None)


@pytest.mark.parametrize('seed', range(12))
def test_after_a_change_it_plans_as_a_new_planner_does(seed):
    planner, grid, start, goal = random_case(seed)
    changed = Planner(grid.with_data(np.roll(grid.data, 9, axis=0)), planner.config)
    changed.prepare()
    changed.patch(0, 0, grid.data[:30])
    changed.update(grid)

    def outcome(each):
        try:
            return each.plan(start, goal).cost
        except PlanningError as error:
            return error.reason

    assert outcome(changed) == outcome(planner)


@pytest.mark.slow
@pytest.mark.parametrize('name', ['depot', 'warehouse'])
def test_every_recorded_query_is_solved_without_overlap_and_shorter_than_by_smac(name):
    grid = load_map(shared_file(f'ros/nav2/{name}.yaml'))
    planner = Planner(
        grid, PlannerConfig(footprint=CART, allow_unknown=True, max_planning_time=60)
    )
    squares, lengths = obstacle_squares(grid), []
    for query in body_queries(name):
        plan = planner.plan(query['start'], query['goal'])
        assert plan.goal_offset == 0
        assert least_gap(squares, planner.config.corners, plan.poses, samples=1) > 0, query
        if query['lattice_solved'] and query['hybrid_solved']:
            lengths.append((plan.length, query['lattice_length'], query['hybrid_length']))
    ours, *theirs = np.mean(lengths, axis=0)
    assert ours < min(theirs)


@pytest.mark.parametrize('angle', np.linspace(0, math.pi / 2, 7).round(3))
@pytest.mark.parametrize(
    ('footprint', 'width', 'length'), [(CART, 0.8, 0.1), (CART, 0.9, 3.0), (MIR100, 0.8, 0.1)]
)
@pytest.mark.slow(keep=3)
def test_a_cart_passes_a_door_or_an_aisle_at_any_angle(footprint, width, length, angle):
    grid, start, goal = gap_world(width, length, angle, shift=angle / 40)
    planner = Planner(grid, PlannerConfig(footprint=footprint))
    assert_promises(planner, grid, planner.plan(start, goal), start, goal)


def test_a_failure_says_how_wide_a_gap_it_needs():
    grid, start, goal = gap_world(0.58, 0.1, 0.0)
    with pytest.raises(PlanningError, match=r'narrower than the 0\.70 m'):
        Planner(grid, PlannerConfig(footprint=CART)).plan(start, goal)


def beside_a_shelf():
    """6 by 4 m, with a shelf below y = 1."""
    data = np.zeros((80, 120), np.int8)
    data[:20] = 100
    return Grid(data, 0.05)


@pytest.mark.parametrize('pose', [(3.0, 1.4, 0.0), (3.0, 1.52, -math.pi / 2), (3.0, 1.31, 0.0)])
def test_it_leaves_and_comes_to_a_place_beside_a_shelf_or_nose_to_it(pose):
    grid, elsewhere = beside_a_shelf(), (1.0, 3.0, 2.0)
    planner = Planner(grid, PlannerConfig(footprint=CART))
    for ends in ((pose, elsewhere), (elsewhere, pose)):
        plan = planner.plan(*ends)
        assert plan.goal_offset == 0
        assert_promises(planner, grid, plan, *ends)


@pytest.mark.parametrize('angle', np.linspace(0, math.pi / 2, 7).round(3))
def test_it_pulls_away_from_a_long_wall_at_any_angle(angle):
    grid, _, goal = gap_world(0.0, 0.2, angle)
    parked = 4 + 4j + cmath.rect(1, angle) * (0.1 + 0.3 + 0.15 + 0.1j)  # 0.1 m clear, and a cell
    grid.data[[0, -1]] = grid.data[:, [0, -1]] = 100
    planner = Planner(
        grid, PlannerConfig(footprint=CART, footprint_padding=0.04, goal_tolerance=0)
    )
    start = parked.real, parked.imag, angle + math.pi / 2
    for ends in ((start, goal), (goal, start)):
        assert_promises(planner, grid, planner.plan(*ends), *ends)


def test_a_goal_too_near_a_shelf_keeps_its_padding_and_less_than_a_cell_more():
    planner = Planner(beside_a_shelf(), PlannerConfig(footprint=CART, footprint_padding=0.04))
    assert 1.34 <= planner.plan((1, 3, 0), (3, 1.3, 0)).poses[-1, 1] < 1.39


def test_nose_to_a_shelf_it_cannot_leave_without_reversing():
    planner = Planner(beside_a_shelf(), PlannerConfig(footprint=CART, allow_reversing=False))
    with pytest.raises(PlanningError, match='without reversing'):
        planner.plan((3.0, 1.52, -math.pi / 2), (1.0, 3.0, 2.0))


def test_a_forklift_takes_a_post_between_its_forks():
    grid = Grid(np.zeros((80, 120), np.int8), 0.05)
    grid.data[39:41, 80:82] = 100
    start, goal = (1.0, 1.0, 2.0), (3.5, 2.0, 0.0)
    planner = Planner(grid, PlannerConfig(footprint=FORKLIFT, goal_tolerance=0))
    assert_promises(planner, grid, planner.plan(start, goal), start, goal)


@pytest.mark.parametrize('drive', ['differential', 'omnidirectional'])
def test_only_an_omnidirectional_base_slides_into_a_bay_of_its_own_length(drive):
    grid = beside_a_shelf()
    grid.data[:36, :48] = grid.data[:36, 72:] = 100
    planner = Planner(grid, PlannerConfig(footprint=CART, drive=drive, goal_tolerance=0))
    ends = (1.0, 3.0, 0.0), (3.0, 1.35, 0.0)
    if drive == 'omnidirectional':
        assert_promises(planner, grid, planner.plan(*ends), *ends)
    else:
        with pytest.raises(PlanningError):
            planner.plan(*ends)


def test_a_path_is_blocked_where_only_a_corner_of_the_body_touches():
    planner = Planner(beside_a_shelf(), PlannerConfig(footprint=CART))
    diagonal = cmath.phase(0.5 + 0.3j)
    costs = planner.segment_costs([(2, 1.55, 0), (3, 1.55, 0), (3, 1.55, 2 * diagonal + 0.2)])
    assert np.isinf(costs).tolist() == [False, True]
