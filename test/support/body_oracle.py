"""A body's promises, checked with shapely and with no code of the planner's."""

import csv
import math

import numpy as np
import pytest
from shared_data import shared_file, skip_or_fail

try:
    import shapely
except ImportError:
    skip_or_fail('this needs shapely')

from grid_astar_planner import Grid, PlannerConfig

CART = '[[0.5, 0.3], [-0.5, 0.3], [-0.5, -0.3], [0.5, -0.3]]'


def wrapped(angles):
    return np.angle(np.exp(1j * np.asarray(angles)))


def obstacle_squares(grid):
    """Return them in a tree. Those that lie side by side in a row make one rectangle."""
    x, y, yaw = grid.origin
    rows, cols = np.nonzero(np.diff(grid.data >= 65, prepend=False, append=False))
    left, right = (cols + 1j * rows).reshape(-1, 2).T
    corners = np.column_stack([left, right, right + 1j, left + 1j])
    corners = corners * grid.resolution * np.exp(1j * yaw) + complex(x, y)
    return shapely.STRtree(shapely.polygons(np.stack([corners.real, corners.imag], axis=-1)))


def least_gap(squares, corners, poses, samples=4):
    """Return the least distance from the squares, up to 1 m, at and between the poses."""
    steps = np.diff(poses, axis=0)
    steps[:, 2] = wrapped(steps[:, 2])
    parts = samples * (
        1 + (np.hypot(*steps[:, :2].T) / 0.051 + np.abs(steps[:, 2]) / 0.1).astype(int)
    )
    between = [
        pose + np.outer(np.arange(n) / n, step)
        for pose, step, n in zip(poses, steps, parts, strict=False)
    ]
    x, y, yaw = np.vstack([*between, poses[-1]]).T[:, :, None]
    outline = np.array([complex(*corner) for corner in corners]) * np.exp(1j * yaw) + x + 1j * y
    bodies = shapely.polygons(np.stack([outline.real, outline.imag], axis=-1))
    _, gaps = squares.query_nearest(
        bodies, max_distance=1.0, return_distance=True, all_matches=False
    )
    return gaps.min(initial=1.0)


def travel_angles(poses):
    """Return for each step that moves the angle between it and the body's yaw, and its length."""
    steps = np.diff(poses[:, 0] + 1j * poses[:, 1])
    yaws = poses[:-1, 2] + wrapped(np.diff(poses[:, 2])) / 2
    moves = np.abs(steps) > 1e-7
    return np.abs(wrapped(np.angle(steps) - yaws))[moves], np.abs(steps)[moves]


def gap_world(width, length, angle, shift=0.0, cell=0.05, side=8.0):
    """Return a wall of that `length` across a floor, and poses on each side of its only gap.

    Every cell that the wall touches at all is occupied, as on a map made by a lidar.
    """
    count = round(side / cell)
    turn, centre = np.exp(1j * angle), complex(side / 2 + shift, side / 2 + 0.4 * shift)
    cells = (np.arange(count) + 1j * np.arange(count)[:, None]) * cell
    inside = np.linspace(0.01, 0.99, 4) * cell
    local = (cells[..., None] + np.add.outer(inside, 1j * inside).ravel() - centre) / turn
    is_wall = ((np.abs(local.real) <= length / 2) & (np.abs(local.imag) >= width / 2)).any(axis=-1)
    ends = [centre + turn * side * complex(length / 2 + 1.3, 0.6) for side in (-1, 1)]
    return Grid(is_wall * 100, cell), *((end.real, end.imag, angle + 1) for end in ends)


def rectangle(rear, front, width):
    return str([[front, width / 2], [rear, width / 2], [rear, -width / 2], [front, -width / 2]])


def car(footprint, minimum_turning_radius, **settings):
    return PlannerConfig(
        footprint=footprint,
        drive='ackermann',
        minimum_turning_radius=minimum_turning_radius,
        **settings,
    )


# As Smac was given them.
CARS = {
    'hunter2': car(rectangle(-0.165, 0.815, 0.745), 1.31, inflation_radius=1.1),
    'limo': car(rectangle(-0.06, 0.26, 0.22), 0.46),
}


def assert_promises(config, grid, plan, start, goal, squares=None, room=None):
    """`room` is what it must keep in place of its padding."""
    poses, squares = plan.poses, squares or obstacle_squares(grid)
    corners = config.corners or shapely.get_coordinates(
        shapely.Point(0, 0).buffer(config.robot_radius)
    )
    gap = least_gap(squares, corners, poses, samples=2)
    assert gap > (config.footprint_padding if room is None else room)
    assert (tuple(poses[0, : len(start)]), *poses[-1, 2 : len(goal)]) == (tuple(start), *goal[2:])
    assert math.dist(poses[-1, :2], goal[:2]) == pytest.approx(plan.goal_offset)
    assert plan.goal_offset <= config.goal_tolerance
    angles, lengths = travel_angles(poses)
    assert lengths.max(initial=0) < grid.resolution * 1.001
    if not config.allow_reversing:
        assert angles.max(initial=0) < 0.01
    elif config.drive != 'omnidirectional':
        assert np.sin(angles).max(initial=0) < 0.01
    if config.drive == 'ackermann':
        chords = 2 * config.minimum_turning_radius * np.sin(turns(poses) / 2)
        assert (chords <= np.hypot(*np.diff(poses[:, :2], axis=0).T) + 1e-4).all()


def turns(poses):
    return np.abs(wrapped(np.diff(poses[:, 2])))


def body_queries(name, robot=None):
    """Return the cart's queries on that map, or those of a car."""
    with shared_file(f'nav2/{"car" if robot else "body"}_queries.csv').open() as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if (row.pop('map'), row.pop('robot', None)) == (name, robot)
        ]
    rows = [{key: float(value or math.nan) for key, value in row.items()} for row in rows]
    for row in rows:
        row['start'], row['goal'] = (
            tuple(row[f'{end}_{it}'] for it in ('x', 'y', 'yaw')) for end in ('start', 'goal')
        )
    return rows
