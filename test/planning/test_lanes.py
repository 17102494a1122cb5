"""One-way lanes, against scipy's Dijkstra on the directed graph and against plain geometry."""

import math

import numpy as np
import oracle
import pytest
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from grid_astar_planner import Grid, Planner, PlannerConfig, PlanningError, Reason

CART = {'footprint': '[[0.4, 0.25], [-0.4, 0.25], [-0.4, -0.25], [0.4, -0.25]]'}
BODIES = {
    'disc': {},
    'cart': CART,
    'sliding cart': CART | {'drive': 'omnidirectional'},
    'car': CART | {'drive': 'ackermann', 'minimum_turning_radius': 0.6},
}


def as_settings(lanes):
    return [' '.join(map(repr, map(float, lane))) for lane in lanes]


def against(lanes, points, steps, margin=0.0):
    """Return how far each step goes against a lane that holds its point, `margin` inside."""
    worst = np.zeros(len(points))
    for x1, y1, x2, y2, width in lanes:
        length = math.hypot(x2 - x1, y2 - y1)
        turn = complex(x2 - x1, y1 - y2) / length
        local = (points - complex(x1, y1)) * turn
        is_in = np.abs(local.real - length / 2) <= length / 2 - margin
        is_in &= np.abs(local.imag) <= width / 2 - margin
        worst = np.maximum(worst, -(steps * turn).real * is_in)
    return worst


def wrong_way(lanes, poses, margin):
    points = poses[:, 0] + 1j * poses[:, 1]
    return against(lanes, (points[1:] + points[:-1]) / 2, np.diff(points), margin)


def directed_graph(grid, config, lanes):
    weight = np.pad(oracle.weights(grid.data, config), 1, constant_values=math.inf)
    width, flat, edges = weight.shape[1], weight.ravel(), []
    here = np.flatnonzero(np.isfinite(flat))
    turn = grid.resolution * np.exp(1j * grid.origin.yaw)
    places = (here % width - 0.5 + 1j * (here // width - 0.5)) * turn + complex(*grid.origin[:2])
    moves = [1, 1j, -1, -1j, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]
    for move in moves[: config.connectivity]:
        col, row, step = int(move.real), int(move.imag), move * turn
        there = here + row * width + col
        ok = np.isfinite(flat[there] + flat[here + col] + flat[here + row * width])
        ok &= against(lanes, places, step) + against(lanes, places + step, step) < 1e-9
        edges.append(((abs(step) * (flat[here] + flat[there]) / 2)[ok], here[ok], there[ok]))
    cost, tails, heads = map(np.concatenate, zip(*edges, strict=True))
    return sparse.csr_matrix((cost, (tails, heads)), shape=(flat.size, flat.size)), weight.shape


def random_lanes(rng, grid):
    """Lanes at any angle, which may cross. No two run opposite ways, which has its own rule."""
    size, first, lanes = np.array(grid.data.shape[::-1]), rng.uniform(0, math.tau), []
    for _ in range(rng.integers(1, 4)):
        start, angle = grid.to_world(rng.uniform(0, size)), first + rng.uniform(0, 2.5)
        length, width = rng.uniform(1.5, (30, 12)) * grid.resolution
        end = start + length * np.array([math.cos(angle), math.sin(angle)])
        lanes.append((*start, *end, width))
    return lanes


@pytest.mark.parametrize('seed', range(200))
def test_costs_match_scipys_dijkstra_on_the_directed_graph(seed):
    rng = np.random.default_rng(seed)
    grid = Grid(oracle.random_costs(rng), rng.choice([0.05, 1.0]), rng.uniform(-3, 3, 3))
    lanes = random_lanes(rng, grid)
    config = PlannerConfig(
        map_kind='costmap',
        goal_tolerance=0.0,
        connectivity=rng.choice([4, 8, 8]),
        heuristic=rng.choice(['auto', 'auto', 'none']),
        one_way_lanes=as_settings(lanes),
    )
    planner = Planner(grid, config)
    graph, shape = directed_graph(grid, config, lanes)
    for _ in range(6):  # one planner, as it keeps what failed searches have found
        start, goal = (oracle.free_cell(rng, grid, config) for _ in range(2))
        to_goal = dijkstra(graph.T, indices=(goal[1] + 1) * shape[1] + goal[0] + 1)
        to_goal = to_goal.reshape(shape)[1:-1, 1:-1]
        if rng.random() < 0.3:
            planner.prepare(grid.centres(goal))
            assert planner.cost_to_go(grid.centres(goal)) == pytest.approx(to_goal, rel=1e-4)
        if math.isinf(expected := to_goal[start[::-1]]):
            with pytest.raises(PlanningError, match='every way'):
                planner.plan(grid.centres(start), grid.centres(goal))
            continue
        plan = planner.plan(grid.centres(start), grid.centres(goal))
        assert plan.cost == pytest.approx(expected, rel=1e-4)
        assert wrong_way(lanes, plan.poses, 0.71 * grid.resolution).max() < 1e-6
        assert np.isfinite(planner.segment_costs(plan.poses)).all()


def ring():
    """12 by 8 m, with a block in the middle that leaves 2.5 m all round."""
    data = np.full((160, 240), 100, np.int8)
    data[1:-1, 1:-1], data[50:110, 50:190] = 0, 100
    return Grid(data, 0.05)


def corridor(width):
    """A corridor from x = 4 to 10 m, on y = 2, between two rooms."""
    data, half = np.full((80, 280), 100, np.int8), round(width / 0.1)
    data[1:-1, 1:80] = data[1:-1, 200:-1] = data[40 - half : 40 + half, 80:200] = 0
    return Grid(data, 0.05)


@pytest.mark.parametrize('body', BODIES)
@pytest.mark.parametrize('seed', range(8))
def test_no_body_goes_against_a_lane(body, seed):
    rng, lanes = np.random.default_rng(seed), [(3, 1.25, 9, 1.25, 2.6), (9, 6.75, 3, 6.75, 2.6)]
    planner = Planner(ring(), PlannerConfig(one_way_lanes=as_settings(lanes), **BODIES[body]))
    start, goal = ((x + rng.random(), rng.uniform(1, 1.5), rng.uniform(-0.5, 0.5)) for x in (7, 4))
    plan = planner.plan(start, goal)
    assert plan.poses[:, 1].max() > 5.5
    assert wrong_way(lanes, plan.poses, 0.05).sum() < 0.06  # the ends are not at cells' centres
    assert np.isfinite(planner.segment_costs(plan.poses)).all()
    assert np.isinf(planner.segment_costs(plan.poses[::-1])).any()


@pytest.mark.parametrize('body', BODIES)
@pytest.mark.parametrize('angle', [0, 0.3, 1.0])
def test_two_lanes_side_by_side_keep_right_and_can_be_crossed(body, angle):
    def place(x, y, yaw=0.0):
        point = complex(8, 8) + complex(x, y) * np.exp(1j * angle)
        return point.real, point.imag, angle + yaw

    lanes = [(*place(-7 * to, -to)[:2], *place(7 * to, -to)[:2], 2) for to in (1, -1)]
    config = PlannerConfig(one_way_lanes=as_settings(lanes), lane_padding=0.3, **BODIES[body])
    planner = Planner(Grid(np.zeros((320, 320), np.int8), 0.05), config)
    for side, yaw in ((1, 0), (-1, math.pi)):
        poses = planner.plan(place(-7.5 * side, 0.2 * side, yaw), place(7.5 * side, 0, yaw)).poses
        local = (poses[:, 0] + 1j * poses[:, 1] - complex(8, 8)) * np.exp(-1j * angle)
        assert (side * local.imag[np.abs(local.real) < 5]).max() < -0.25
    across = planner.plan(place(0, -3, math.pi / 2), place(0, 3, math.pi / 2))
    assert across.length < 7


@pytest.mark.parametrize('body', BODIES)
def test_no_path_squeezes_along_the_line_between_two_lanes(body):
    grid, settings = corridor(3), BODIES[body] or {'robot_radius': 0.25}
    grid.data[:30, 130:150] = 100  # a pallet leaves 0.5 m of the right lane
    config = PlannerConfig(one_way_lanes=['4 1 10 1 2', '10 3 4 3 2'], **settings)
    assert Planner(grid, config).plan((2, 1, 0), (12, 1, 0)).length < 11
    with pytest.raises(PlanningError, match='one-way lane'):
        Planner(grid, config.changed(lane_padding=0.5)).plan((2, 1, 0), (12, 1, 0))


@pytest.mark.parametrize('body', ['cart', 'sliding cart', 'car'])
def test_no_path_gains_ground_by_a_slant_into_the_opposite_lane(body):
    lanes = [(3, 1.5, 11, 1.5, 3), (11, 4.5, 3, 4.5, 3)]
    config = PlannerConfig(one_way_lanes=as_settings(lanes), lane_padding=0.75, **BODIES[body])
    planner = Planner(Grid(np.zeros((120, 280), np.int8), 0.05), config)
    assert wrong_way(lanes, planner.plan((6, 2, 1.15), (6.75, 3.7, 1.15)).poses, 0.2).sum() < 0.03


@pytest.mark.parametrize('body', BODIES)
def test_a_failure_names_the_lane(body):
    config = PlannerConfig(one_way_lanes=['1 3 2 3 1', '9 2 5 2 2'], **BODIES[body])
    planner = Planner(corridor(1.5), config)
    with pytest.raises(PlanningError, match="against '9 2 5 2 2'") as caught:
        planner.plan((2, 2, 0), (12, 2, 0))
    assert caught.value.reason == Reason.NO_VALID_PATH
    assert abs(caught.value.place - (5 + 2j)) < 0.3
    assert planner.plan((12, 2, math.pi), (2, 1, math.pi)).length < 11
    planner.set_obstacles([(7, y) for y in np.arange(1.2, 2.8, 0.05)])
    with pytest.raises(PlanningError, match='is blocked') as caught:
        planner.plan((2, 2, 0), (12, 2, 0))
    assert caught.value.lane is None


@pytest.mark.parametrize('body', ['cart', 'car'])
def test_a_robot_that_faces_the_wrong_way_and_cannot_turn_gets_out(body):
    grid, lanes = ring(), [(3, 1, 9, 1, 2)]
    grid.data[28:50, 50:190] = grid.data[:12, 50:190] = 100  # 0.8 m are left
    start, goal = (4.0, 1.0, math.pi), (10.8, 4.0, math.pi / 2)
    config = PlannerConfig(one_way_lanes=as_settings(lanes), **BODIES[body])
    assert wrong_way(lanes, Planner(grid, config).plan(start, goal).poses, 0).sum() < 1e-6
    poses = Planner(grid, config.changed(allow_reversing=False)).plan(start, goal).poses
    assert wrong_way(lanes, poses, 0).sum() == pytest.approx(1.0, abs=0.1)


def test_getting_out_is_no_excuse_to_go_against_another_lane():
    config = PlannerConfig(
        one_way_lanes=['6 2 4 2 2', '10 2 8 2 2'], allow_reversing=False, **BODIES['cart']
    )
    with pytest.raises(PlanningError, match='one-way lane'):
        Planner(corridor(0.8), config).plan((5, 2, 0), (12, 2, 0))


@pytest.mark.parametrize(
    'lane',
    ['1 1 1 1 2', '0 0 5 0 0', '0 0 5 0 -1', '0 0 5 0', '0 0 nan 0 1', '-1e308 0 1e308 0 1'],
)
def test_a_bad_lane_is_refused_in_one_line(lane):
    with pytest.raises(ValueError, match=r"^one_way_lanes.*'.*'[^\n]*$"):
        PlannerConfig(one_way_lanes=[lane])


def test_a_lane_off_the_map_or_thinner_than_a_cell():
    grid = Grid(np.zeros((1, 9), np.int8), 1.0)
    far = PlannerConfig(one_way_lanes=['1e9 0 1.000001e9 0 1', ''])
    assert Planner(grid, far).plan((8.5, 0.5), (0.5, 0.5)).length == pytest.approx(8)
    with pytest.raises(PlanningError, match='one-way'):
        Planner(grid, PlannerConfig(one_way_lanes=['3.9 0.2 4.1 0.2 0.1'])).plan((8, 0), (0, 0))
