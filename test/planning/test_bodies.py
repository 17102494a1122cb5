"""A polygon's paths, checked with shapely and against Nav2's recorded answers."""

import cmath
import math
import re
import threading

import numpy as np
import pytest
from body_oracle import (
    CARS,
    CART,
    assert_promises,
    body_queries,
    gap_world,
    least_gap,
    obstacle_squares,
    rectangle,
    shapely,
    turns,
)
from shared_data import shared_file

from grid_astar_planner import Grid, Planner, PlannerConfig, PlanningError, load_map
from grid_astar_planner.model.route import Route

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
    drive = str(rng.choice(['differential', 'omnidirectional', 'ackermann']))
    padding, turning_radius = float(rng.choice([0, 0.04])), rng.uniform(0.2, 1.0)
    config = PlannerConfig(
        footprint=str([[z.real, z.imag] for z in corners.round(3).tolist()]),
        footprint_padding=padding,
        drive=drive,
        minimum_turning_radius=turning_radius if drive == 'ackermann' else 0.0,
        allow_reversing=bool(rng.integers(3)),
        goal_tolerance=float(rng.choice([0, 0.3])),
    )
    planner, squares, ends = Planner(grid, config), obstacle_squares(grid), []
    while len(ends) < 2:
        pose = (*grid.to_world(rng.uniform(0, cells[::-1])), rng.uniform(-3, 3))
        if least_gap(squares, config.corners, np.array([pose] * 2)) > padding + 0.01:
            ends.append(pose)
    return planner, grid, *ends


@pytest.mark.parametrize('seed', range(150))
def test_a_random_polygon_keeps_its_padding_and_moves_as_its_base_can(seed):
    planner, grid, *ends = random_case(seed)
    start, goal = ends[0][: 3 if seed % 7 else 2], ends[1][: 3 if seed % 5 else 2]
    try:
        plan = planner.plan(start, goal)
    except PlanningError as error:
        # A drive that turns on the spot can follow any disc that holds its body.
        config = planner.config
        radius = config.body.radius + config.footprint_padding + 2 * grid.resolution
        disc = Planner(grid, PlannerConfig(robot_radius=radius, goal_tolerance=0))
        assert error.reason in ('no_valid_path', 'goal_occupied')  # noqa: PT017
        assert config.is_car or not has_a_free_path(disc, start, goal)
    else:
        # Within two radii of a tight start, the body may lack its padding.
        (lacking,) = np.isinf(planner.segment_costs(plan.poses)).nonzero()
        distances = np.hypot(*(plan.poses[lacking, :2] - start[:2]).T)
        assert (distances <= 2 * planner.config.body.radius + grid.resolution).all()
        assert_promises(planner.config, grid, plan, start, goal, room=0 if len(lacking) else None)


def has_a_free_path(planner, start, goal):
    try:
        return np.isfinite(planner.segment_costs(planner.plan(start, goal).poses)).all()
    except PlanningError:
        return False


@pytest.mark.parametrize('seed', range(60))
def test_a_path_is_found_through_clutter_that_was_laid_round_a_random_drive(seed):
    planner, grid, start, _ = random_case(seed, boxes=0)
    config, rng = planner.config.changed(goal_tolerance=0), np.random.default_rng(seed)
    poses, middle = [], grid.to_world((25, 30))
    pose = np.array([*middle, start[2]])
    for _ in range(4):
        step = 0.02 * (rng.choice([1, -1]) if config.allow_reversing else 1)
        turn = step * rng.uniform(-1, 1) / (config.minimum_turning_radius or 0.2)
        for _ in range(28):
            heading = pose[2] + turn / 2
            pose = pose + np.array([step * math.cos(heading), step * math.sin(heading), turn])
            poses.append(pose)
    x, y, yaw = np.array(poses).T[:, :, None]
    outlines = np.array(config.corners) @ (1, 1j) * np.exp(1j * yaw) + x + 1j * y
    swept = shapely.union_all(shapely.polygons(np.stack([outlines.real, outlines.imag], axis=-1)))
    centres = shapely.points(grid.centres(np.argwhere(grid.data >= 0)[:, ::-1]))
    is_aside = shapely.distance(swept, centres) > config.footprint_padding + 1.7 * grid.resolution
    grid = grid.with_data((is_aside & (rng.random(len(centres)) < 0.3)).reshape(60, 50) * 100)
    ends = tuple(poses[0]), tuple(poses[-1])
    assert_promises(config, grid, Planner(grid, config).plan(*ends), *ends)


@pytest.mark.parametrize('seed', range(12))
def test_a_planner_whose_map_has_changed_plans_as_a_new_one_does(seed):
    planner, grid, start, goal = random_case(seed)
    changed = Planner(grid.with_data(np.roll(grid.data, 9, axis=0)), planner.config)
    changed.prepare()
    changed.patch(0, 0, grid.data[:30])
    changed.update(grid)

    def outcome(candidate):
        try:
            return candidate.plan(start, goal).poses.tolist()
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
    assert_promises(planner.config, grid, planner.plan(start, goal), start, goal)


@pytest.mark.parametrize('seed', range(30))
def test_any_drive_passes_a_gap_that_is_two_cells_wider_than_its_padded_body(seed):
    rng = np.random.default_rng(seed)
    cell, angle = rng.choice([0.025, 0.05, 0.1]), rng.uniform(0, math.pi / 2)
    config = [
        PlannerConfig(footprint=CART),
        PlannerConfig(footprint=CART, drive='omnidirectional'),
        CARS['hunter2'].changed(footprint=rectangle(-0.165, 0.815, 0.6)),
    ][seed % 3].changed(footprint_padding=0.04, goal_tolerance=0)
    rasterising = 2 * cell * (math.cos(angle) + math.sin(angle))  # what rasterising the walls adds
    grid, *ends = gap_world(0.68 + 2 * cell + rasterising, rng.choice([0.1, 3]), angle, cell=cell)
    assert_promises(config, grid, Planner(grid, config).plan(*ends), *ends)


def floor_with_a_tight_bend():
    """30 by 30 m, halved by a wall whose only way through is 0.7 m wide, and bends at (15, 15)."""
    data = np.zeros((600, 600), np.int8)
    data[270:330] = 100
    data[270:307, 293:307] = data[293:307, 293:360] = data[293:330, 346:360] = 0
    return Grid(data, 0.05)


@pytest.mark.parametrize('drive', ['differential', 'omnidirectional'])
def test_a_bend_that_only_the_inscribed_circle_passes_fails_early_and_is_located(drive):
    grid, config = floor_with_a_tight_bend(), PlannerConfig(footprint=CART, drive=drive)
    ends = (3, 3, 0), (27, 27, 0)
    assert Planner(grid, config.inscribed).plan(*ends).goal_offset == 0
    planner = Planner(grid, config)
    with pytest.raises(PlanningError) as raised:
        planner.plan(*ends)
    place = re.search(r'at \((.*), (.*)\)', str(raised.value)).groups()
    assert raised.value.reason == 'no_valid_path'
    assert math.dist(map(float, place), (15, 15)) < 0.6
    assert planner.expanded(*ends).mean() < 0.05


def test_a_cart_takes_a_long_detour_round_a_bend_that_only_the_inscribed_circle_passes():
    grid, config = floor_with_a_tight_bend(), PlannerConfig(footprint=CART)
    grid.data[270:330, 20:35] = 0
    ends = (15, 12, 0), (17.5, 18, 0)
    assert_promises(config, grid, Planner(grid, config).plan(*ends), *ends)


def test_a_long_search_can_be_timed_out_and_cancelled():
    config = PlannerConfig(footprint=CART, max_planning_time=1e-3)
    with pytest.raises(PlanningError, match='no path was found in'):
        Planner(floor_with_a_tight_bend(), config).plan((3, 3, 0), (27, 27, 0))

    class SetAtTheSecondPoll(threading.Event):
        def is_set(self):
            was_set = super().is_set()
            self.set()
            return was_set

    planner = Planner(floor_with_a_tight_bend(), config.changed(max_planning_time=60))
    with pytest.raises(PlanningError, match='cancelled'):
        planner.plan((3, 3, 0), (27, 27, 0), cancel=SetAtTheSecondPoll())


OPEN_FLOOR = Grid(np.zeros((120, 160), np.int8), 0.05)


@pytest.mark.parametrize(
    ('settings', 'goal', 'length', 'turning'),
    [
        ({'footprint': CART}, (4, 3, 1.0), 0, 1.0),
        ({'footprint': CART}, (4, 3, 0), 0, 0),
        ({'footprint': CART}, (3.7, 3, 0), 0.3, 0),
        ({'footprint': CART}, (0.5, 3, math.pi), 3.5, math.pi),
        ({'footprint': CART, 'allow_reversing': False}, (3.7, 3), 0.3, math.pi),
        ({'footprint': CART, 'drive': 'omnidirectional'}, (4, 3.5, 0), 0.5, 0),
        ({'drive': 'omnidirectional'}, (4, 3.5, 0), 0.5, 0),
        ({'drive': 'ackermann', 'minimum_turning_radius': 1}, (4, 5, math.pi), math.pi, math.pi),
    ],
)
def test_on_open_floor_each_drive_makes_the_obvious_move(settings, goal, length, turning):
    config = PlannerConfig(**settings)
    plan = Planner(OPEN_FLOOR, config).plan((4, 3, 0), goal)
    assert_promises(config, OPEN_FLOOR, plan, (4, 3, 0), goal)
    assert (plan.length, turns(plan.poses).sum()) == pytest.approx((length, turning), abs=0.01)


def test_turning_reversing_and_a_cusp_each_add_their_cost():
    planner, radius = Planner(OPEN_FLOOR, PlannerConfig(footprint=CART)), math.hypot(0.5, 0.3)
    costs = planner.segment_costs([(4, 3, 1), (4, 3, 0), (5, 3, 0), (4, 3, 0)])
    assert costs == pytest.approx([radius / 2, 1, 2 + radius])
    plan = planner.plan((4, 3, 0), (3.5, 2.9, 1))
    assert plan.cost == pytest.approx(planner.segment_costs(plan.poses).sum())


def test_a_post_that_lies_wholly_inside_the_body_blocks_it():
    grid = OPEN_FLOOR.copy()
    grid.data[60, 87] = 100
    planner = Planner(grid, PlannerConfig(footprint=CART, goal_tolerance=0))
    assert np.isinf(planner.segment_costs([(4, 3, 0), (4, 3, 0.01), (4, 3, 0.02)])).all()
    with pytest.raises(PlanningError, match='at the goal'):
        planner.plan((1, 1, 0), (4, 3, 0))


@pytest.mark.parametrize('config', [PlannerConfig(footprint=CART), CARS['hunter2']])
def test_a_start_without_a_yaw_gets_one_at_which_the_body_fits(config):
    grid, start = beside_a_shelf(), (3.0, 1.45)
    for goal in ((3.0, 3.0), (3.0, 3.0, math.pi / 2), (3.2, 2.5, 1.0)):
        assert_promises(config, grid, Planner(grid, config).plan(start, goal), start, goal)


def test_a_body_keeps_out_of_a_slow_zone_that_it_can_go_round():
    mask = OPEN_FLOOR.copy()
    mask.data[40:80, 70:90] = 90
    for config in (PlannerConfig(footprint=CART), CARS['limo']):
        x, y, _ = Planner(OPEN_FLOOR, config, speed_mask=mask).plan((1, 3, 0), (7, 3, 0)).poses.T
        assert np.abs(y[np.abs(x - 4) < 0.5] - 3).min() > 1


@pytest.mark.parametrize(('length', 'width', 'cell'), [(3, 1.2, 0.025), (3.5, 0.8, 0.05)])
def test_a_large_body_on_fine_cells_takes_few_expansions(length, width, cell):
    grid, *_ = gap_world(width + 0.4, 0.2, 0.3, cell=cell, side=16)
    config = PlannerConfig(footprint=rectangle(0.5 - length, 0.5, width))
    plan = Planner(grid, config).plan((4, 3, 2), (12, 12, -1))
    assert_promises(config, grid, plan, (4, 3, 2), (12, 12, -1))
    assert plan.expansions < 2000


def test_a_failure_says_how_wide_a_gap_the_body_needs():
    grid, start, goal = gap_world(0.58, 0.1, 0.0)
    with pytest.raises(PlanningError, match=r'narrower than the 0\.70 m'):
        Planner(grid, PlannerConfig(footprint=CART)).plan(start, goal)


def beside_a_shelf():
    """6 by 4 m, with a shelf below y = 1."""
    data = np.zeros((80, 120), np.int8)
    data[:20] = 100
    return Grid(data, 0.05)


@pytest.mark.parametrize('pose', [(3.0, 1.4, 0.0), (3.0, 1.52, -math.pi / 2), (3.0, 1.31, 0.0)])
def test_a_cart_leaves_and_reaches_a_pose_beside_or_facing_a_shelf(pose):
    grid, elsewhere = beside_a_shelf(), (1.0, 3.0, 2.0)
    planner = Planner(grid, PlannerConfig(footprint=CART))
    for ends in ((pose, elsewhere), (elsewhere, pose)):
        plan = planner.plan(*ends)
        assert plan.goal_offset == 0
        assert_promises(planner.config, grid, plan, *ends)


@pytest.mark.parametrize('angle', np.linspace(0, math.pi / 2, 7).round(3))
def test_a_cart_pulls_away_from_a_long_wall_at_any_angle(angle):
    grid, _, goal = gap_world(0.0, 0.2, angle)
    parked = 4 + 4j + cmath.rect(1, angle) * (0.1 + 0.3 + 0.15 + 0.1j)  # 0.1 m clear, and a cell
    grid.data[[0, -1]] = grid.data[:, [0, -1]] = 100
    planner = Planner(
        grid, PlannerConfig(footprint=CART, footprint_padding=0.04, goal_tolerance=0)
    )
    start = parked.real, parked.imag, angle + math.pi / 2
    for ends in ((start, goal), (goal, start)):
        assert_promises(planner.config, grid, planner.plan(*ends), *ends)


def test_a_goal_too_near_a_shelf_keeps_its_padding_and_less_than_a_cell_more():
    planner = Planner(beside_a_shelf(), PlannerConfig(footprint=CART, footprint_padding=0.04))
    assert 1.34 <= planner.plan((1, 3, 0), (3, 1.3, 0)).poses[-1, 1] < 1.39


def test_a_cart_that_faces_a_shelf_cannot_leave_without_reversing():
    planner = Planner(beside_a_shelf(), PlannerConfig(footprint=CART, allow_reversing=False))
    with pytest.raises(PlanningError, match='without reversing'):
        planner.plan((3.0, 1.52, -math.pi / 2), (1.0, 3.0, 2.0))


def test_a_forklift_takes_a_post_between_its_forks():
    grid = Grid(np.zeros((80, 120), np.int8), 0.05)
    grid.data[39:41, 80:82] = 100
    start, goal = (1.0, 1.0, 2.0), (3.5, 2.0, 0.0)
    planner = Planner(grid, PlannerConfig(footprint=FORKLIFT, goal_tolerance=0))
    assert_promises(planner.config, grid, planner.plan(start, goal), start, goal)


@pytest.mark.parametrize('drive', ['differential', 'omnidirectional'])
def test_into_a_short_bay_an_omnidirectional_base_slides_and_a_differential_one_shunts(drive):
    grid = beside_a_shelf()
    grid.data[:36, :48] = grid.data[:36, 72:] = 100
    planner = Planner(grid, PlannerConfig(footprint=CART, drive=drive, goal_tolerance=0))
    ends = (1.0, 3.0, 0.0), (3.0, 1.35, 0.0)
    plan = planner.plan(*ends)
    assert_promises(planner.config, grid, plan, *ends)
    halts = Route(plan.poses, is_oriented=True).stop_distances
    assert (len(halts) <= 2) == (drive == 'omnidirectional')


def test_a_path_is_blocked_where_only_a_corner_of_the_body_touches():
    planner = Planner(beside_a_shelf(), PlannerConfig(footprint=CART))
    diagonal = cmath.phase(0.5 + 0.3j)
    costs = planner.segment_costs([(2, 1.55, 0), (3, 1.55, 0), (3, 1.55, 2 * diagonal + 0.2)])
    assert np.isinf(costs).tolist() == [False, True]


def test_a_turn_on_the_spot_keeps_the_turning_padding_too():
    data = np.zeros((80, 80), np.int8)
    data[:, 70:] = 100
    config = PlannerConfig(footprint=CART, footprint_padding=0.04, allow_reversing=False)
    ends = [(3.5 - config.body.radius - 0.05, 2.0, yaw) for yaw in (0.0, math.pi)]
    assert Planner(Grid(data, 0.05), config.changed(turning_padding=0.005)).plan(*ends).length < 2
    with pytest.raises(PlanningError, match='too tight to turn in'):
        Planner(Grid(data, 0.05), config.changed(turning_padding=0.02)).plan(*ends)
