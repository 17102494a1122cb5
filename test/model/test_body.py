"""The exact sweep, against moving the body in small steps."""

import cmath

import numpy as np
import pytest
from proving_ground import distances_to_segments, encloses

from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import Arc

SHAPES = {
    'round': '',
    'rectangle': '[[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]',
    'triangle, clockwise': '[[0.4, 0], [-0.1, -0.25], [-0.2, 0.3]]',
    'notched': '[[0.3, 0.3], [0, 0], [-0.3, 0.3], [-0.3, -0.2], [0.3, -0.2]]',
    'concave': '[[0.5, 0.2], [-0.2, 0.2], [-0.2, -0.2], [0.5, -0.2], [0.1, 0]]',
}
SWEEPS = [
    Arc(shift, turn)
    for shift in (0, 0.3, -0.1 + 0.2j)
    for turn in (0, 1e-7, -1e-4, 0.5, -1.3, 4.0, -7.0)
    if shift or abs(turn) > 0.1
]


@pytest.fixture(params=SHAPES)
def robot(request):
    return Robot(footprint=SHAPES[request.param])


def scatter(count, size):
    return np.random.default_rng(1).uniform(-size, size, (count, 2)) @ (1, 1j)


def true_clearance(robot, points):
    if not robot.footprint:
        return np.abs(points) - 0.22
    corners = np.array(robot.corners) @ (1, 1j)
    distances = distances_to_segments(points, corners, np.roll(corners, 1)).min(axis=1)
    return np.where(encloses(corners, points), -distances, distances)


def poses_along(sweep, steps):
    position = 0j
    for step in range(steps):
        position += sweep.shift / steps * cmath.rect(1, sweep.turn * (step + 0.5) / steps)
        yield position, sweep.turn * (step + 1) / steps


def test_clearance_is_the_signed_distance(robot):
    points = np.concatenate((scatter(500, 0.6), np.linspace(-0.61, 0.61, 50) + 0j))
    assert robot.body.clearance(points) == pytest.approx(true_clearance(robot, points))


def test_exit_distance_is_that_to_the_first_crossing_of_the_outline(robot):
    points = scatter(400, 0.4)
    points = points[true_clearance(robot, points) < 0]
    directions = np.exp(1j * np.arange(len(points)))
    distances = robot.body.exit_distance(points, directions)
    assert true_clearance(robot, points + distances * directions) == pytest.approx(0, abs=1e-9)
    for fraction in np.linspace(0, 0.99, 20):
        assert (true_clearance(robot, points + fraction * distances * directions) < 0).all()
    assert (distances > 0).all()


def test_exit_distance_is_zero_on_the_outline(robot):
    body = robot.body
    for slant in (1, 1 + 1j):
        directions = body.normals * slant / abs(slant)
        distances = body.exit_distance(body.outline, directions)
        assert np.median(distances) == pytest.approx(0, abs=1e-9)


def test_exit_distance_works_through_a_corner_and_is_zero_outside():
    body = Robot(footprint=SHAPES['rectangle']).body
    corners = np.array([0.3 + 0.2j, -0.3 + 0.2j, -0.3 - 0.2j, 0.3 - 0.2j])
    directions = corners / np.abs(corners)
    assert body.exit_distance(0 * corners, directions) == pytest.approx(np.abs(corners))
    assert body.exit_distance(1.001 * corners, directions).tolist() == [0] * 4


def test_the_outline_is_dense_and_its_normals_point_outwards(robot):
    body = robot.body
    assert true_clearance(robot, body.outline) == pytest.approx(0, abs=1e-9)
    assert np.abs(body.outline - np.roll(body.outline, 1)).max() < 0.015
    assert len(body.outline) < 200
    offsets = true_clearance(robot, body.outline + 0.001 * body.normals)
    assert np.mean(np.isclose(offsets, 0.001)) > 0.98
    assert body.radius == pytest.approx(np.abs(body.outline).max())


def test_a_sweep_hits_the_same_points_as_small_steps(robot):
    body, points = robot.body, scatter(300, 0.7)
    points = points[true_clearance(robot, points) > 0]
    before = true_clearance(robot, points)
    gaps = before * np.random.default_rng(2).uniform(0.05, 0.95, len(points))
    for sweep in filter(body.max_travel, SWEEPS):
        steps = int((abs(sweep.shift) + abs(sweep.turn)) / 0.02) + 1
        local = np.array(
            [(points - at) / cmath.rect(1, yaw) for at, yaw in poses_along(sweep, steps)]
        )
        least = true_clearance(robot, local.ravel()).reshape(local.shape).min(axis=0)
        meets = body.comes_within(gaps, points, sweep)
        assert meets[least < gaps - 1e-4].all(), sweep
        assert not meets[least > gaps + 0.011].any(), sweep
        assert (before - least).max() <= body.max_travel(sweep) + 1e-4


@pytest.mark.parametrize('sweep', SWEEPS)
def test_a_sweep_ends_where_small_steps_end(sweep):
    poses = list(poses_along(sweep, 1000))
    for fraction, (position, yaw) in ((0.5, poses[499]), (1.0, poses[-1])):
        assert sweep.end(fraction) == pytest.approx((position.real, position.imag, yaw), abs=1e-5)


def test_a_point_inside_a_polygon_forbids_every_motion():
    body, inside = Robot(footprint=SHAPES['rectangle']).body, np.array([0.1j])
    for sweep in SWEEPS:
        assert body.comes_within(body.clearance(inside), inside, sweep).all()
